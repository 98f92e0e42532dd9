// The instructions that compute and compare. Fixnums come first, then flonums that tag themselves, then any
// other mix of fixnums and flonums; all else is left to runtime/numbers.hpp.
#pragma once

#include <functional>

#include "vm/interpreter/operations.hpp"
#include "vm/runtime/numbers.hpp"

namespace jackdaw::vm::op {

constexpr bool both_fixnums(Value a, Value b) { return is_fixnum(a | b); }
constexpr bool both_small_flonums(Value a, Value b) { return is_fixnum((a - 2) | (b - 2)); }

// What an operation on two fixnums, still tagged, gives. It is not `ok` if the general case must decide.
struct Attempt {
  bool ok;
  int64_t result;
};

template <class Next>
[[gnu::always_inline]] inline void give_flonum(JACKDAW_STATE, double x) {
  if (!is_small_flonum(encode_flonum(x))) [[unlikely]]
    return slow::flonum(t, pc, fp, m, x);
  fp[pc->a] = encode_flonum(x);
  Next::go_after_flonum(t, pc + 1, fp, m, x);
}

template <Attempt kOnFixnums(int64_t, int64_t), slow::Binary kGeneral, class OnDoubles = void>
struct Arithmetic {
  JACKDAW_RUN {
    const Value left = fp[pc->b];
    if (both_fixnums(left, k)) [[likely]] {
      const Attempt attempt = kOnFixnums(static_cast<int64_t>(left), static_cast<int64_t>(k));
      if (attempt.ok) [[likely]]
        return give<Next>(t, pc, fp, m, attempt.result);
    } else if constexpr (!std::is_void_v<OnDoubles>) {
      if (both_small_flonums(left, k)) [[likely]]
        return give_flonum<Next>(t, pc, fp, m, OnDoubles()(decode_flonum(left), decode_flonum(k)));
      return run_mixed(t, pc, fp, m, k);
    }
    slow::binary(t, pc, fp, m, k, kGeneral);
  }

  [[gnu::noinline]] static void run_mixed(JACKDAW_STATE, Value k)
    requires(!std::is_void_v<OnDoubles>)
  {
    const Value left = fp[pc->b];
    if (!is_plain(left) || !is_plain(k)) return slow::binary(t, pc, fp, m, k, kGeneral);
    give_flonum<Dispatch>(t, pc, fp, m, OnDoubles()(plain_to_double(left), plain_to_double(k)));
  }

  // As the second of a pair, when the first has given `x`. Taking that as it is saves the wait for its
  // tagging.
  template <class Next>
  [[gnu::always_inline]] static void run_after(JACKDAW_STATE, Value k, double x, bool k_is_x)
    requires(!std::is_void_v<OnDoubles>)
  {
    const Value left = fp[pc->b];
    if (!both_small_flonums(left, k)) [[unlikely]]
      return dispatch(t, pc, fp, m);
    if (pc->b == pc[-1].a) return give_flonum<Next>(t, pc, fp, m, OnDoubles()(x, decode_flonum(k)));
    give_flonum<Next>(t, pc, fp, m, OnDoubles()(decode_flonum(left), k_is_x ? x : decode_flonum(k)));
  }
};

namespace fixnums {

inline Attempt add(int64_t a, int64_t b) {
  const bool overflows = __builtin_add_overflow(a, b, &a);
  return {!overflows, a};
}
inline Attempt subtract(int64_t a, int64_t b) {
  const bool overflows = __builtin_sub_overflow(a, b, &a);
  return {!overflows, a};
}
inline Attempt multiply(int64_t a, int64_t b) {
  const bool overflows = __builtin_mul_overflow(a >> 2, b, &a);
  return {!overflows, a};
}
inline Attempt quotient(int64_t a, int64_t b) {
  if (b == 0) return {};
  const bool overflows = __builtin_mul_overflow(a / b, 4, &a);
  return {!overflows, a};
}
inline Attempt remainder(int64_t a, int64_t b) { return b == 0 ? Attempt{} : Attempt{true, a % b}; }
inline Attempt divide(int64_t a, int64_t b) { return b == 0 || a % b != 0 ? Attempt{} : quotient(a, b); }
inline Attempt modulo(int64_t a, int64_t b) {
  if (b == 0) return {};
  const int64_t rest = a % b;
  return {true, rest != 0 && (rest ^ b) < 0 ? rest + b : rest};
}
inline Attempt bit_and(int64_t a, int64_t b) { return {true, a & b}; }
inline Attempt bit_or(int64_t a, int64_t b) { return {true, a | b}; }
inline Attempt bit_xor(int64_t a, int64_t b) { return {true, a ^ b}; }
inline Attempt shift(int64_t a, int64_t b) {
  const int64_t places = b >> 2;
  if (places <= 0) return {places > -64, (a >> (-places & 63)) & ~3};
  return places > 60 ? Attempt{} : multiply(a, int64_t{4} << places);
}

}  // namespace fixnums

using Add = Arithmetic<fixnums::add, add, std::plus<>>;
using Subtract = Arithmetic<fixnums::subtract, subtract, std::minus<>>;
using Multiply = Arithmetic<fixnums::multiply, multiply, std::multiplies<>>;
using Divide = Arithmetic<fixnums::divide, divide, std::divides<>>;
using Quotient = Arithmetic<fixnums::quotient, quotient>;
using Remainder = Arithmetic<fixnums::remainder, remainder>;
using Modulo = Arithmetic<fixnums::modulo, modulo>;
using BitAnd = Arithmetic<fixnums::bit_and, bit_and>;
using BitOr = Arithmetic<fixnums::bit_or, bit_or>;
using BitXor = Arithmetic<fixnums::bit_xor, bit_xor>;
using Shift = Arithmetic<fixnums::shift, shift>;

// A test takes register `b` and operand `k`; a unary one ignores the first.
enum class Outcome { No, Yes, Unknown };
constexpr Outcome outcome(bool holds) { return holds ? Outcome::Yes : Outcome::No; }

template <Outcome kTest(Value, Value), Opcode kOpcode, Outcome kJumpsOn>
struct Branch {
  JACKDAW_RUN {
    const Outcome result = kTest(fp[pc->b], k);
    if (result == Outcome::Unknown) [[unlikely]]
      return slow::test(t, pc, fp, m, k, kOpcode);
    if (result == kJumpsOn) return dispatch(t, pc->at<Instruction>(pc->c), fp, m);
    Next::go(t, pc + 1, fp, m);
  }
};

namespace tests {

template <class Order>
[[gnu::always_inline]] inline Outcome ordered(Value a, Value b) {
  if (both_fixnums(a, b)) [[likely]]
    return outcome(Order()(static_cast<int64_t>(a), static_cast<int64_t>(b)));
  if (!is_small_flonum(a)) return Outcome::Unknown;
  if (is_small_flonum(b)) return outcome(Order()(decode_flonum(a), decode_flonum(b)));
  if (!is_fixnum(b) || b != static_cast<Value>(static_cast<int32_t>(b))) return Outcome::Unknown;
  return outcome(Order()(decode_flonum(a), static_cast<double>(fixnum_value(b))));  // which is exact
}

constexpr auto Same = ordered<std::equal_to<>>, Less = ordered<std::less<>>,
               Greater = ordered<std::greater<>>, AtMost = ordered<std::less_equal<>>,
               AtLeast = ordered<std::greater_equal<>>;

inline Outcome Eq(Value a, Value b) { return outcome(a == b); }
inline Outcome Eqv(Value a, Value b) {
  if (a == b) return Outcome::Yes;
  return is_object(a) && is_object(b) && type_of(a) != Type::Symbol ? Outcome::Unknown : Outcome::No;
}
inline Outcome Equal(Value a, Value b) {
  return a != b && is_pair(a) && is_pair(b) ? Outcome::Unknown : Eqv(a, b);
}
inline Outcome IsPair(Value, Value v) { return outcome(is_pair(v)); }
inline Outcome IsProcedure(Value, Value v) { return outcome(is_procedure(v)); }
inline Outcome IsChar(Value, Value v) { return outcome(is_char(v)); }
inline Outcome IsFixnum(Value, Value v) { return outcome(is_fixnum(v)); }
inline Outcome IsFlonum(Value, Value v) { return outcome(is_flonum(v)); }
inline Outcome HasType(Value v, Value type) { return outcome(is(v, static_cast<Type>(fixnum_value(type)))); }
inline Outcome IsRecord(Value v, Value type) { return outcome(is_record_of(v, type)); }

}  // namespace tests

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define X(name, procedure, arguments)                           \
  using name = Branch<tests::name, Opcode::name, Outcome::Yes>; \
  using Not##name = Branch<tests::name, Opcode::Not##name, Outcome::No>;
JACKDAW_TESTS(X)
#undef X
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace jackdaw::vm::op
