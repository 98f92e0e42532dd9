// Makes the handlers: one for each variant of each opcode, and one for each pair of frequent variants.
//
// A pair's handler runs the first instruction and falls into the code of the second, which saves an indirect
// jump. The second keeps its own handler, so jumps and slow paths may still land on it.
#include <algorithm>
#include <array>
#include <utility>

#include "vm/interpreter/arithmetic.hpp"

namespace jackdaw::vm {
namespace {

template <Opcode>
struct Operation;
#define JACKDAW_OPERATION(name) \
  template <>                   \
  struct Operation<Opcode::name> : op::name {};
#define X(name, shape, procedure, arguments) JACKDAW_OPERATION(name)
JACKDAW_OPERATIONS(X)
#undef X
#define X(name, procedure, arguments) JACKDAW_OPERATION(name) JACKDAW_OPERATION(Not##name)
JACKDAW_TESTS(X)
#undef X

template <Variant kVariant, class Next = op::Dispatch>
struct Step {
  [[gnu::always_inline]] static void go(JACKDAW_STATE) {
    Operation<kVariant.opcode>::template run<Next>(t, pc, fp, m, kVariant.constant ? pc->k : fp[pc->k]);
  }
};

using enum Opcode;

// The most frequent variants in a range of programs. Those that have a next instruction come first.
constexpr Variant kFrequent[] = {{Copy},
                                 {Copy, true},
                                 {Free},
                                 {Unbox},
                                 {Unbox, true},
                                 {Car},
                                 {Cdr},
                                 {Cons},
                                 {Add},
                                 {Add, true},
                                 {Subtract},
                                 {Subtract, true},
                                 {Multiply},
                                 {VectorRef},
                                 {VectorRef, true},
                                 {Eq, true},
                                 {NotEq, true},
                                 {NotEq},
                                 {Eq},
                                 {IsPair},
                                 {NotIsPair},
                                 {Same, true},
                                 {Less},
                                 {NotLess},
                                 {RecordRef, true},
                                 {Loop, true},
                                 {CallKnown, true},
                                 {Call},
                                 {TailCall},
                                 {Return},
                                 {Return, true}};
constexpr size_t kSeconds = std::size(kFrequent), kFirsts = kSeconds - 4;

template <size_t... kIndex>
constexpr auto singles(std::index_sequence<kIndex...>) {
  return std::array<Handler, sizeof...(kIndex)>{Step<Variant{Opcode{kIndex / 2}, kIndex % 2 != 0}>::go...};
}

template <size_t... kIndex>
constexpr auto pairs(std::index_sequence<kIndex...>) {
  return std::array<Handler, sizeof...(kIndex)>{
      Step<kFrequent[kIndex / kSeconds], Step<kFrequent[kIndex % kSeconds]>>::go...};
}

constexpr auto kSingles = singles(std::make_index_sequence<2 * static_cast<size_t>(Entry)>());
constexpr auto kPairs = pairs(std::make_index_sequence<kFirsts * kSeconds>());

size_t rank(Variant variant) { return std::ranges::find(kFrequent, variant) - kFrequent; }

}  // namespace

Handler handler_for(Variant first, Variant next) {
  if (first.opcode == Entry) return nullptr;
  if (rank(first) < kFirsts && rank(next) < kSeconds) return kPairs[rank(first) * kSeconds + rank(next)];
  return kSingles[2 * static_cast<size_t>(first.opcode) + first.constant];
}

}  // namespace jackdaw::vm
