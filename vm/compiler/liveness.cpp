// Finds the live registers, and removes the instructions that only fill a dead one.
#include <utility>

#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {
namespace {

bool is_useless(const Draft& draft, uint64_t live) {
  const Opcode opcode = draft.variant.opcode;
  return draft.writes != 0 && !(draft.writes & live) &&
         (opcode == Opcode::Copy || opcode == Opcode::Constant || opcode == Opcode::Free ||
          opcode == Opcode::Slot);
}

// True if anything changed that an earlier step of the sweep has used.
bool sweep_backwards(Assembly& assembly, const std::vector<bool>& is_loop_head) {
  std::vector<Draft>& drafts = assembly.drafts;
  bool changed = false;
  for (size_t i = drafts.size(); i-- > 0;) {
    Draft& draft = drafts[i];
    uint64_t live = info(draft.variant.opcode).shape == Shape::Transfer ? 0 : drafts[i + 1].live_before;
    if (draft.label() >= 0) live |= drafts[assembly.labels[draft.label()]].live_before;
    draft.is_removed = is_useless(draft, live);
    draft.live_after = live & ~draft.writes;
    live = draft.live_after | (draft.is_removed ? 0 : draft.reads());
    changed |= std::exchange(draft.live_before, live) != live && is_loop_head[i];
  }
  return changed;
}

}  // namespace

// A value that is reused may outlast the expression whose register it took.
void find_liveness(Assembly& assembly) {
  std::vector<bool> is_loop_head(assembly.drafts.size());
  for (const Draft& draft : assembly.drafts) {
    if (draft.variant.opcode == Opcode::Loop && draft.label() >= 0)
      is_loop_head[assembly.labels[draft.label()]] = true;
  }
  while (sweep_backwards(assembly, is_loop_head)) continue;
  for (Draft& draft : assembly.drafts)
    draft.registers = std::max<int32_t>(draft.registers, std::bit_width(draft.live_before));
  drop_removed(assembly);
}

}  // namespace jackdaw::vm
