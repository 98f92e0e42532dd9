// Makes the handlers: one for each variant of each opcode, and one for each pair of frequent variants.
//
// A pair's handler runs the first instruction and falls into the code of the second, which saves an indirect
// jump. The second keeps its own handler, so jumps and slow paths may still land on it.
#include <algorithm>
#include <array>
#include <span>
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

  [[gnu::always_inline]] static void go_after_flonum(JACKDAW_STATE, [[maybe_unused]] double x) {
    using Own = Operation<kVariant.opcode>;
    if constexpr (requires { Own::template run_after<Next>(t, pc, fp, m, 0, x, false); })
      Own::template run_after<Next>(t, pc, fp, m, kVariant.constant ? pc->k : fp[pc->k], x,
                                    !kVariant.constant && std::cmp_equal(pc->k, pc[-1].a));
    else
      go(t, pc, fp, m);
  }
};

using enum Opcode;

// The most frequent variants in a range of programs. The first three only begin pairs, because ending pairs
// with them measured no faster. The last six only end pairs, because what follows them is not known.
// clang-format off
constexpr Variant kFrequent[] = {
    {Loop, true}, {CallKnown, true}, {Jump, true},
    {Copy}, {Copy, true}, {Constant, true}, {Free}, {Unbox}, {Unbox, true}, {SetBox}, {Native, true}, {Make, true},
    {Close, true}, {Car}, {Cdr}, {Cadr}, {Cddr}, {Cons}, {VectorRef}, {VectorRef, true}, {VectorSet},
    {RecordRef, true}, {Slot}, {StringRef}, {CharCode},
    {Add}, {Add, true}, {Subtract}, {Subtract, true}, {Multiply}, {Multiply, true}, {BitAnd, true}, {Shift, true},
    {Eq}, {Eq, true}, {NotEq}, {NotEq, true}, {IsPair}, {NotIsPair}, {NotHasType, true}, {NotIsRecord, true},
    {Same}, {Same, true}, {NotSame, true}, {Less}, {Less, true}, {NotLess}, {AtLeast},
    {Call}, {TailCall}, {Return}, {Return, true}, {SampledReturn}, {SampledReturn, true}};
// clang-format on
constexpr auto kFirsts = std::span(kFrequent).first(std::size(kFrequent) - 6);
constexpr auto kSeconds = std::span(kFrequent).subspan(3);

template <size_t... kIndex>
constexpr auto singles(std::index_sequence<kIndex...>) {
  return std::array<Handler, sizeof...(kIndex)>{Step<Variant{Opcode{kIndex / 2}, kIndex % 2 != 0}>::go...};
}

template <size_t... kIndex>
constexpr auto pairs(std::index_sequence<kIndex...>) {
  return std::array<Handler, sizeof...(kIndex)>{
      Step<kFirsts[kIndex / kSeconds.size()], Step<kSeconds[kIndex % kSeconds.size()]>>::go...};
}

constexpr auto kSingles = singles(std::make_index_sequence<2 * static_cast<size_t>(Entry)>());
constexpr auto kPairs = pairs(std::make_index_sequence<kFirsts.size() * kSeconds.size()>());

}  // namespace

Handler handler_for(Variant first, Variant next) {
  if (first.opcode == Entry) return nullptr;
  const size_t row = std::ranges::find(kFirsts, first) - kFirsts.begin();
  const size_t column = std::ranges::find(kSeconds, next) - kSeconds.begin();
  if (row < kFirsts.size() && column < kSeconds.size()) return kPairs[row * kSeconds.size() + column];
  return kSingles[2 * static_cast<size_t>(first.opcode) + first.constant];
}

}  // namespace jackdaw::vm
