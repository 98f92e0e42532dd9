// Shortens the ways through jumps. Only a Loop goes backwards, and that stays so.
#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {
namespace {

using enum Opcode;

// Bounds the work for each instruction.
constexpr int kMostHops = 4;

size_t past_jumps(const Assembly& assembly, size_t at) {
  for (int hops = 0; hops < kMostHops && assembly.drafts[at].variant.opcode == Jump; ++hops)
    at = assembly.labels[assembly.drafts[at].label()];
  return at;
}

int add_label(Assembly& assembly, size_t at) {
  assembly.labels.push_back(at);
  return static_cast<int>(assembly.labels.size()) - 1;
}

// Where the code after the Copy of a constant goes, if all that it does first is to test the copy.
std::optional<size_t> past_known_test(const Assembly& assembly, size_t at) {
  const Draft& copy = assembly.drafts[at];
  if (copy.variant != Variant{Copy, true}) return {};
  at = past_jumps(assembly, at + 1);
  const Draft& test = assembly.drafts[at];
  const auto *given = std::get_if<Value>(&copy.k), *wanted = std::get_if<Value>(&test.k);
  if (!given || !wanted || !test.compares_with_constant(copy.a)) return {};
  return (*given == *wanted) == (test.variant.opcode == Eq) ? assembly.labels[test.target] : at + 1;
}

// `moved` has the new index of each old instruction, and of their end.
void move_labels(Assembly& assembly, const std::vector<size_t>& moved) {
  for (size_t& at : assembly.labels) at = at < moved.size() ? moved[at] : at;
}

}  // namespace

void drop_removed(Assembly& assembly) {
  std::vector<Draft>& drafts = assembly.drafts;
  std::vector<size_t> moved(drafts.size() + 1);
  for (size_t i = 0; i < drafts.size(); ++i) moved[i + 1] = moved[i] + !drafts[i].is_removed;
  std::erase_if(drafts, [](const Draft& draft) { return draft.is_removed; });
  move_labels(assembly, moved);
}

void skip_known_tests(Assembly& assembly) {
  std::vector<Draft>& drafts = assembly.drafts;
  std::vector<size_t> moved(drafts.size() + 1);
  std::vector<int> labels;
  for (size_t i = 0; i < drafts.size(); ++i) {
    if (const std::optional<size_t> at = past_known_test(assembly, i))
      labels.push_back(add_label(assembly, *at));
    moved[i + 1] = i + 1 + labels.size();
  }
  size_t i = drafts.size();
  for (drafts.resize(moved.back()); !labels.empty() && i-- > 0;) {
    if (moved[i + 1] - moved[i] > 1) {
      Draft& jump = drafts[moved[i] + 1] = drafts[i];
      jump.become({Jump, true}, link_to::Label{labels.back()});
      jump.writes = 0;
      labels.pop_back();
    }
    if (moved[i] != i) drafts[moved[i]] = std::move(drafts[i]);
  }
  move_labels(assembly, moved);
}

void shorten_jumps(Assembly& assembly) {
  std::vector<Draft>& drafts = assembly.drafts;
  std::vector<bool> is_target(drafts.size());
  for (size_t i = 0; i < drafts.size(); ++i) {
    Draft& draft = drafts[i];
    if (draft.label() < 0) continue;
    size_t at = assembly.labels[draft.label()];
    if (draft.variant.opcode != Loop) at = past_jumps(assembly, at);
    if (draft.variant.opcode == Jump && drafts[at].variant.opcode == Return) {
      draft = drafts[at];
      continue;
    }
    if (at != assembly.labels[draft.label()]) draft.set_label(add_label(assembly, at));
    is_target[at] = true;
  }
  for (size_t i = 0; i < drafts.size(); ++i) {
    Draft& draft = drafts[i];
    if (draft.label() < 0) continue;
    const size_t at = assembly.labels[draft.label()];
    if (draft.variant.opcode == Jump && at == i + 1) draft.remove();
    if (draft.target >= 0 && at == i + 2 && drafts[i + 1].variant.opcode == Jump && !is_target[i + 1]) {
      draft.variant.opcode = negated(draft.variant.opcode);
      draft.target = drafts[++i].label();
      drafts[i].remove();
    }
  }
  drop_removed(assembly);
}

}  // namespace jackdaw::vm
