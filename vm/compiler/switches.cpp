// Turns the first of a long chain of tests into a Switch.
//
// The other tests stay, because jumps may land on them.
#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {
namespace {

// Fewer tests run about as fast as a look in a table.
constexpr size_t kLeastChain = 8;

}  // namespace

void find_switches(Assembly& assembly) {
  std::vector<Draft>& drafts = assembly.drafts;
  std::vector<bool> is_chained(drafts.size());
  Chain chain;
  for (size_t first = 0; first < drafts.size(); ++first) {
    chain.tests.clear();
    size_t at = first;
    while (!is_chained[at] && drafts[at].compares_with_constant(drafts[first].b)) {
      is_chained[at] = true;
      const size_t target = assembly.labels[drafts[at].target];
      const bool jumps_if_equal = drafts[at].variant.opcode == Opcode::Eq;
      chain.tests.push_back({at, jumps_if_equal ? target : at + 1});
      at = jumps_if_equal ? at + 1 : target;
    }
    if (chain.tests.size() < kLeastChain) continue;
    chain.otherwise = at;
    assembly.chains.push_back(chain);
    drafts[first].variant.opcode = Opcode::Switch;
  }
}

}  // namespace jackdaw::vm
