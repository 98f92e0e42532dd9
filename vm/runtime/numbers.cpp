// Generic arithmetic: the cases that the interpreter does not inline.
#include "vm/runtime/numbers.hpp"

#include <cmath>
#include <functional>
#include <numeric>

#include "vm/runtime/exact.hpp"

namespace jackdaw::vm {
namespace {

using IntegerOperation = void (*)(mpz_ptr, mpz_srcptr, mpz_srcptr);
using RationalOperation = void (*)(mpq_ptr, mpq_srcptr, mpq_srcptr);

// An operation is done at the higher of its operands' levels.
enum class Level { Integer, Rational, Real, Complex };

[[gnu::always_inline]] inline Level level_of(Value v) {
  if (!(v & 1)) return is_fixnum(v) ? Level::Integer : Level::Real;
  if (is_object(v)) {
    const Type type = type_of(v);
    if (type == Type::Bignum) return Level::Integer;
    if (type == Type::Compnum) return Level::Complex;
    if (type == Type::Flonum) return Level::Real;
    if (type == Type::Ratnum) return Level::Rational;
  }
  fail_type("a number", v);
}

Level level_of(Value a, Value b) {
  const Level first = level_of(a);
  return std::max(first, level_of(b));
}

Value on_integers(Thread& t, Value a, Value b, IntegerOperation operation, size_t result_limbs = 0) {
  constexpr int kKeptLimbs = 4096;
  thread_local std::optional<Rational> scratch;  // saves a malloc for each operation
  if (!scratch || scratch->is_lost()) scratch.emplace();
  mpz_ptr result = scratch->numerator();
  with_exact(
      t, a, b, [&](const Exact& x, const Exact& y) { operation(result, x.numerator(), y.numerator()); },
      result_limbs);
  const Value integer = make_integer(t, result);
  if (result->_mp_alloc > kKeptLimbs) scratch.reset();
  return integer;
}

// A rational whose parts are so small that a sum of two products of them is a fixnum.
struct Fraction {
  int64_t top, bottom;
};

std::optional<Fraction> as_fraction(Value q) {
  const auto is_small = [](Value part) { return is_fixnum(part) && std::abs(fixnum_value(part)) < 1 << 30; };
  const bool is_ratio = is(q, Type::Ratnum);
  const Value top = is_ratio ? slots(q)[0] : q, bottom = is_ratio ? slots(q)[1] : fixnum(1);
  if (!is_small(top) || !is_small(bottom)) return {};
  return Fraction{fixnum_value(top), fixnum_value(bottom)};
}

Fraction operator+(Fraction a, Fraction b) {
  return {a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom};
}
Fraction operator-(Fraction a, Fraction b) { return a + Fraction{-b.top, b.bottom}; }
Fraction operator*(Fraction a, Fraction b) { return {a.top * b.top, a.bottom * b.bottom}; }
Fraction operator/(Fraction a, Fraction b) { return a * Fraction{b.bottom, b.top}; }

template <class OnFractions>
Value on_rationals(Thread& t, Value a, Value b, RationalOperation operation) {
  if (const auto x = as_fraction(a), y = as_fraction(b); x && y) {
    const auto [top, bottom] = OnFractions()(*x, *y);
    const int64_t common = std::gcd(top % bottom, bottom) * (bottom < 0 ? -1 : 1);
    if (common == bottom) return fixnum(top / common);
    return t.make(Type::Ratnum, {fixnum(top / common), fixnum(bottom / common)});
  }
  Rational result;
  with_exact(t, a, b, [&](const Exact& x, const Exact& y) { operation(result, x, y); });
  return make_rational(t, result);
}

// Exact complex arithmetic, on the parts of a + bi and c + di.
template <class Operation>
Value on_parts(Thread& t, Value x, Value y, Operation operation) {
  const Root a(t, real_part(x)), b(t, imaginary_part(x)), c(t, real_part(y)), d(t, imaginary_part(y));
  Root real(t, 0);
  const Value imaginary = operation(a, b, c, d, real);
  return make_rectangular(t, real, imaginary);
}

using Operation = Value (*)(Thread&, Value, Value);

// a * b, plus or minus c * d.
Value products(Thread& t, const Root& a, const Root& b, Operation combine, const Root& c, const Root& d) {
  const Root first(t, multiply(t, a, b));
  const Value second = multiply(t, c, d);
  return combine(t, first, second);
}

Value componentwise(Thread& t, Value x, Value y, Operation operation) {
  return on_parts(t, x, y, [&](auto& a, auto& b, auto& c, auto& d, Root& real) {
    real = operation(t, a, c);
    return operation(t, b, d);
  });
}

// Division and gcd, which take inexact integers too.
Value on_any_integers(Thread& t, Value a, Value b, IntegerOperation operation) {
  if (is_exact_integer(a) && is_exact_integer(b)) return on_integers(t, a, b, operation);
  if (!is_integer(a) || !is_integer(b)) fail_type("an integer", is_integer(a) ? b : a);
  Root x(t, a), y(t, b);
  x = to_exact(t, x);
  y = to_exact(t, y);
  return to_inexact(t, on_integers(t, x, y, operation));
}

// Refuses before the work, not after it.
void multiply_within_limit(mpz_ptr product, mpz_srcptr a, mpz_srcptr b) {
  if ((mpz_size(a) + mpz_size(b)) * GMP_NUMB_BITS > kMaxIntegerBits + GMP_NUMB_BITS) fail_integer_size();
  mpz_mul(product, a, b);
}

Value divide_integers(Thread& t, Value a, Value b, IntegerOperation operation) {
  if (b == fixnum(0) || (is_flonum(b) && flonum_value(b) == 0)) fail("division by zero");
  return on_any_integers(t, a, b, operation);
}

Value on_bits(Thread& t, Value a, Value b, IntegerOperation operation, size_t result_limbs = 0) {
  if (!is_exact_integer(a) || !is_exact_integer(b))
    fail_type("an exact integer", is_exact_integer(a) ? b : a);
  return on_integers(t, a, b, operation, result_limbs);
}

// Rounds to nearest, ties to even; GMP's own conversions truncate.
double nearest_double(mpz_srcptr numerator, mpz_srcptr denominator) {
  const auto size = [](mpz_srcptr z) { return static_cast<int64_t>(mpz_sizeinbase(z, 2)); };
  const double sign = mpz_sgn(numerator);
  const int64_t scale = size(numerator) - size(denominator) - 62;  // leaves 62 or 63 bits
  if (scale > 1024) return sign * HUGE_VAL;
  if (scale < -1074 - 63) return sign * 0.0;
  Rational work;
  mpz_ptr top = work.numerator(), bottom = work.denominator();
  mpz_mul_2exp(top, numerator, std::max<int64_t>(-scale, 0));
  mpz_mul_2exp(bottom, denominator, std::max<int64_t>(scale, 0));
  mpz_tdiv_qr(top, bottom, top, bottom);
  const uint64_t digits = mpz_get_ui(top) | (mpz_sgn(bottom) != 0);
  const int64_t dropped = std::max<int64_t>(size(top) - 53, -1074 - scale);
  const uint64_t half = uint64_t{1} << (dropped - 1), rest = digits & (2 * half - 1);
  uint64_t kept = digits >> dropped;
  kept += rest > half || (rest == half && (kept & 1));
  return sign * std::ldexp(static_cast<double>(kept), static_cast<int>(scale + dropped));
}

// The leading limbs of a huge ratio bound it from both sides, which nearly always decides.
double nearest_double(const Exact& x) {
  constexpr size_t kLeadingLimbs = 4;
  const size_t shorter = std::min(mpz_size(x.numerator()), mpz_size(x.denominator()));
  const size_t longer = std::max(mpz_size(x.numerator()), mpz_size(x.denominator()));
  if (shorter > 16 * kLeadingLimbs && longer < shorter + 32) {
    Rational cut, next;
    mpz_tdiv_q_2exp(cut.numerator(), x.numerator(), GMP_NUMB_BITS * (shorter - kLeadingLimbs));
    mpz_tdiv_q_2exp(cut.denominator(), x.denominator(), GMP_NUMB_BITS * (shorter - kLeadingLimbs));
    (mpz_sgn(x.numerator()) < 0 ? mpz_sub_ui : mpz_add_ui)(next.numerator(), cut.numerator(), 1);
    mpz_add_ui(next.denominator(), cut.denominator(), 1);
    const double bound = nearest_double(cut.numerator(), next.denominator());
    if (bound == nearest_double(next.numerator(), cut.denominator())) return bound;
  }
  return nearest_double(x.numerator(), x.denominator());
}

bool has_part_beyond_flonums(Value z) {
  return is(z, Type::Compnum) ? is_beyond_flonums(slots(z)[0]) || is_beyond_flonums(slots(z)[1])
                              : is_beyond_flonums(z);
}

// Whether one is inexact, and the other would lose its value as a flonum.
bool needs_exact_result(Value a, Value b) {
  return is_exact(a) != is_exact(b) && (has_part_beyond_flonums(a) || has_part_beyond_flonums(b));
}

// For such a pair. With a zero, an infinity or a NaN, only the sign of the exact one matters to a product or
// a quotient.
Value rounded_once(Thread& t, Value a, Value b, Operation operation) {
  const std::complex<double> inexact = to_complex(is_exact(a) ? b : a);
  const bool is_finite = std::isfinite(inexact.real()) && std::isfinite(inexact.imag());
  Root x(t, a), y(t, b);
  if (is_finite && (inexact != 0.0 || operation == add || operation == subtract)) {
    x = to_exact(t, x);
    y = to_exact(t, y);
    return to_inexact(t, operation(t, x, y));
  }
  Root& exact = is_exact(x) ? x : y;
  const auto sign = [](Value real) { return real == fixnum(0) ? real : fixnum(is_negative(real) ? -1 : 1); };
  exact = make_rectangular(t, sign(real_part(exact)), sign(imaginary_part(exact)));
  return operation(t, x, y);
}

}  // namespace

void fail_integer_size() {
  fail(ErrorKind::Resource,
       "an integer would be above the limit of " + std::to_string(kMaxIntegerBits) + " bits");
}

Value make_integer(Thread& t, mpz_srcptr z) {
  const size_t limbs = mpz_size(z);
  const mp_limb_t low = mpz_getlimbn(z, 0);
  if (limbs <= 1 && low <= mp_limb_t{kMaxFixnum} + (mpz_sgn(z) < 0))
    return fixnum(mpz_sgn(z) * static_cast<int64_t>(low));
  if (limbs * GMP_NUMB_BITS > kMaxIntegerBits) fail_integer_size();
  const Value bignum = t.allocate_unfilled(Type::Bignum, 1, limbs * sizeof(mp_limb_t));
  slots(bignum)[0] = fixnum(z->_mp_size);
  slots(bignum)[1] = low;
  const LongWork work(t, limbs, {bignum});
  if (limbs > 1) std::memcpy(slots(bignum) + 2, z->_mp_d + 1, (limbs - 1) * sizeof(mp_limb_t));
  return bignum;
}

Value make_rational(Thread& t, mpq_srcptr q) {
  const Root numerator(t, make_integer(t, mpq_numref(q)));
  const Value denominator = make_integer(t, mpq_denref(q));
  return denominator == fixnum(1) ? numerator : t.make(Type::Ratnum, {numerator, denominator});
}

Value box_flonum(Thread& t, double x) {
  const Value boxed = t.allocate(Type::Flonum, 0, sizeof x);
  slots(boxed)[0] = std::bit_cast<uint64_t>(x);
  return boxed;
}

bool is_integer(Value v) {
  if (!is_flonum(v)) return is_exact_integer(v);
  return std::isfinite(flonum_value(v)) && flonum_value(v) == std::floor(flonum_value(v));
}

Value real_part(Value z) { return level_of(z) == Level::Complex ? slots(z)[0] : z; }
Value imaginary_part(Value z) { return level_of(z) == Level::Complex ? slots(z)[1] : fixnum(0); }
bool is_exact(Value z) { return !is_flonum(real_part(z)); }

bool is_negative(Value real) {
  return is_flonum(real) ? flonum_value(real) < 0 : mpz_sgn(Exact(real).numerator()) < 0;
}

bool is_beyond_flonums(Value real) {
  return (is(real, Type::Bignum) || is(real, Type::Ratnum)) && !std::isnormal(to_double(real));
}

double other_to_double(Value v) {
  if (!is_real(v)) fail_type("a real number", v);
  return nearest_double(Exact(v));
}

Value make_complex(Thread& t, std::complex<double> z) {
  const Value small[] = {encode_flonum(z.real()), encode_flonum(z.imag())};
  if (is_small_flonum(small[0]) && is_small_flonum(small[1])) {
    const Value result = t.allocate(Type::Compnum, 2);
    std::memcpy(slots(result), small, sizeof small);
    return result;
  }
  const Root real(t, make_flonum(t, z.real()));
  const Value imaginary = make_flonum(t, z.imag());
  return t.make(Type::Compnum, {real, imaginary});
}

// Both parts are exact, or both inexact.
Value make_rectangular(Thread& t, Value real, Value imaginary) {
  if (!is_real(real) || !is_real(imaginary)) fail_type("a real number", is_real(real) ? imaginary : real);
  if (imaginary == fixnum(0)) return real;
  if (is_flonum(real) || is_flonum(imaginary))
    return make_complex(t, {to_double(real), to_double(imaginary)});
  return t.make(Type::Compnum, {real, imaginary});
}

Value to_exact(Thread& t, Value z) {
  if (is_exact(z)) return z;
  if (!is_real(z))
    return componentwise(t, z, z, [](Thread& thread, Value part, Value) { return to_exact(thread, part); });
  const double x = flonum_value(z);
  if (std::abs(x) < 0x1p61 && x == std::floor(x)) return fixnum(static_cast<int64_t>(x));
  if (!std::isfinite(x)) fail_type("a finite number", z);
  Rational result;
  mpq_set_d(result, x);
  return make_rational(t, result);
}

Value to_inexact(Thread& t, Value z) {
  return is_real(z) ? make_flonum(t, to_double(z)) : make_complex(t, to_complex(z));
}

Value add(Thread& t, Value a, Value b) {
  const Level level = level_of(a, b);
  if (level == Level::Integer) return on_integers(t, a, b, mpz_add);
  if (level == Level::Rational) return on_rationals<std::plus<>>(t, a, b, mpq_add);
  if (needs_exact_result(a, b)) return rounded_once(t, a, b, add);
  if (level == Level::Real) return make_flonum(t, to_double(a) + to_double(b));
  if (is_exact(a) && is_exact(b)) return componentwise(t, a, b, add);
  return make_complex(t, to_complex(a) + to_complex(b));
}

Value subtract(Thread& t, Value a, Value b) {
  const Level level = level_of(a, b);
  if (level == Level::Integer) return on_integers(t, a, b, mpz_sub);
  if (level == Level::Rational) return on_rationals<std::minus<>>(t, a, b, mpq_sub);
  if (needs_exact_result(a, b)) return rounded_once(t, a, b, subtract);
  if (level == Level::Real) return make_flonum(t, to_double(a) - to_double(b));
  if (is_exact(a) && is_exact(b)) return componentwise(t, a, b, subtract);
  return make_complex(t, to_complex(a) - to_complex(b));
}

Value multiply(Thread& t, Value x, Value y) {
  const Level level = level_of(x, y);
  if (level == Level::Integer) return on_integers(t, x, y, multiply_within_limit);
  if (level == Level::Rational) return on_rationals<std::multiplies<>>(t, x, y, mpq_mul);
  if (needs_exact_result(x, y)) return rounded_once(t, x, y, multiply);
  if (level == Level::Real) return make_flonum(t, to_double(x) * to_double(y));
  if (is_real(y)) std::swap(x, y);
  if (!is_exact(x) || !is_exact(y))
    return make_complex(t, is_real(x) ? to_double(x) * to_complex(y) : to_complex(x) * to_complex(y));
  return on_parts(t, x, y, [&](auto& a, auto& b, auto& c, auto& d, Root& real) {
    real = products(t, a, c, subtract, b, d);
    return products(t, a, d, add, b, c);
  });
}

Value divide(Thread& t, Value x, Value y) {
  const Level level = level_of(x, y);
  if (y == fixnum(0) && is_exact(x)) fail("division by zero");
  if (level <= Level::Rational) return on_rationals<std::divides<>>(t, x, y, mpq_div);
  if (needs_exact_result(x, y)) return rounded_once(t, x, y, divide);
  if (level == Level::Real) return make_flonum(t, to_double(x) / to_double(y));
  if (!is_exact(x) || !is_exact(y))
    return make_complex(t, is_real(y) ? to_complex(x) / to_double(y) : to_complex(x) / to_complex(y));
  return on_parts(t, x, y, [&](auto& a, auto& b, auto& c, auto& d, Root& real) {
    const Root norm(t, products(t, c, c, add, d, d));
    real = products(t, a, c, add, b, d);
    real = divide(t, real, norm);
    const Value imaginary = products(t, b, c, subtract, a, d);
    return divide(t, imaginary, norm);
  });
}

Value quotient(Thread& t, Value a, Value b) { return divide_integers(t, a, b, mpz_tdiv_q); }
Value remainder(Thread& t, Value a, Value b) { return divide_integers(t, a, b, mpz_tdiv_r); }
Value modulo(Thread& t, Value a, Value b) { return divide_integers(t, a, b, mpz_fdiv_r); }
Value bit_and(Thread& t, Value a, Value b) { return on_bits(t, a, b, mpz_and); }
Value bit_or(Thread& t, Value a, Value b) { return on_bits(t, a, b, mpz_ior); }
Value bit_xor(Thread& t, Value a, Value b) { return on_bits(t, a, b, mpz_xor); }

Value gcd(Thread& t, Value a, Value b) {
  if (is_fixnum(a | b) && a != fixnum(kMinFixnum) && b != fixnum(kMinFixnum))
    return fixnum(std::gcd(fixnum_value(a), fixnum_value(b)));
  return on_any_integers(t, a, b, mpz_gcd);
}

Value shift(Thread& t, Value a, Value count) {
  const double bits = a != fixnum(0) && is_exact_integer(count) ? std::max(0.0, to_double(count)) : 0;
  check_integer_bits(bits);
  const size_t limbs = static_cast<size_t>(bits) / GMP_NUMB_BITS;
  const auto operation = [](mpz_ptr result, mpz_srcptr n, mpz_srcptr places) {
    const mp_bitcnt_t distance =
        mpz_cmpabs_ui(places, kMaxIntegerBits) > 0 ? kMaxIntegerBits : mpz_get_ui(places);
    (mpz_sgn(places) < 0 ? mpz_fdiv_q_2exp : mpz_mul_2exp)(result, n, distance);
  };
  return on_bits(t, a, count, operation, limbs > LongWork::kBriefSteps ? limbs : 0);
}

// An exact and an inexact number are compared exactly, which keeps the order transitive.
std::partial_ordering compare(Thread& t, Value a, Value b) {
  if (!is_real(a) || !is_real(b)) fail_type("a real number", is_real(a) ? b : a);
  const auto fits_double = [](Value v) {
    return is_flonum(v) || (is_fixnum(v) && std::abs(fixnum_value(v)) <= int64_t{1} << 53);
  };
  if (fits_double(a) && fits_double(b)) return to_double(a) <=> to_double(b);
  if (is_flonum(b)) return 0 <=> compare(t, b, a);
  int order = 0;
  if (is_flonum(a)) {
    if (!std::isfinite(flonum_value(a))) return flonum_value(a) <=> 0.0;
    Rational exact;
    mpq_set_d(exact, flonum_value(a));
    with_exact(t, b, fixnum(1), [&](const Exact& y, const Exact&) { order = mpq_cmp(exact, y); });
  } else {
    with_exact(t, a, b, [&](const Exact& x, const Exact& y) { order = mpq_cmp(x, y); });
  }
  return order <=> 0;
}

bool same_number(Thread& t, Value a, Value b) {
  if (level_of(a, b) != Level::Complex) return compare(t, a, b) == 0;
  const Root x(t, a), y(t, b);
  return compare(t, real_part(x), real_part(y)) == 0 && compare(t, imaginary_part(x), imaginary_part(y)) == 0;
}

}  // namespace jackdaw::vm
