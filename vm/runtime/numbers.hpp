// The numeric tower. Each number has one representation: the smallest that holds it.
#pragma once

#include <compare>
#include <complex>
#include <cstring>
#include <string>
#include <string_view>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

inline bool is_flonum(Value v) { return is_small_flonum(v) || is(v, Type::Flonum); }
inline bool is_exact_integer(Value v) { return is_fixnum(v) || is(v, Type::Bignum); }
inline bool is_real(Value v) {
  return !(v & 1) || (is_object(v) && type_of(v) >= Type::Flonum && type_of(v) <= Type::Ratnum);
}
inline bool is_number(Value v) { return is_real(v) || is(v, Type::Compnum); }
bool is_integer(Value);

inline double flonum_value(Value v) {
  return is_small_flonum(v) ? decode_flonum(v) : std::bit_cast<double>(slots(v)[0]);
}

// A fixnum or a flonum.
inline bool is_plain(Value v) { return !(v & 1) || is(v, Type::Flonum); }
inline double plain_to_double(Value v) {
  return is_fixnum(v) ? static_cast<double>(fixnum_value(v)) : flonum_value(v);
}

Value box_flonum(Thread&, double);
inline Value make_flonum(Thread& t, double x) {
  const Value small = encode_flonum(x);
  return is_small_flonum(small) ? small : box_flonum(t, x);
}

// All of these check their arguments' types.
Value real_part(Value);
Value imaginary_part(Value);
bool is_exact(Value);
double other_to_double(Value real);
inline double to_double(Value real) { return is_plain(real) ? plain_to_double(real) : other_to_double(real); }
inline std::complex<double> to_complex(Value z) {
  if (is(z, Type::Compnum)) return {to_double(slots(z)[0]), to_double(slots(z)[1])};
  return to_double(real_part(z));
}
Value make_rectangular(Thread&, Value real, Value imaginary);
Value make_complex(Thread&, std::complex<double>);
Value to_exact(Thread&, Value);
Value to_inexact(Thread&, Value);

Value add(Thread&, Value, Value);
Value subtract(Thread&, Value, Value);
Value multiply(Thread&, Value, Value);
Value divide(Thread&, Value, Value);
Value quotient(Thread&, Value, Value);
Value remainder(Thread&, Value, Value);
Value modulo(Thread&, Value, Value);
Value gcd(Thread&, Value, Value);
Value bit_and(Thread&, Value, Value);
Value bit_or(Thread&, Value, Value);
Value bit_xor(Thread&, Value, Value);
Value shift(Thread&, Value, Value);
std::partial_ordering compare(Thread&, Value real, Value other);
bool same_number(Thread&, Value, Value);

// These two take a real. The second is for an exact one, not zero, whose nearest double is not a normal one.
bool is_negative(Value);
bool is_beyond_flonums(Value);

Buffer number_to_string(Thread&, Value, int radix);

// #f if the text, which must not lie in the heap, is not a number.
Value string_to_number(Thread&, std::string_view, int radix);

// Whether the text is a number, for code that may not touch the heap. Sets `immediate` to its value, or to
// kUnbound if it needs an object.
bool is_number_text(std::string_view, Value& immediate);

}  // namespace jackdaw::vm
