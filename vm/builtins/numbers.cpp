// The numeric procedures that need GMP or the C library. The rest are in vm/lib/numbers.scm.
#include <cmath>
#include <numbers>

#include "vm/builtins/checks.hpp"
#include "vm/runtime/exact.hpp"

namespace jackdaw::vm {
namespace {

using Complex = std::complex<double>;

Value as_exact_integer(Value v) {
  if (!is_exact_integer(v)) fail_type("an exact integer", v);
  return v;
}

int as_radix(Arguments a) { return a.has(1) ? static_cast<int>(as_between(a[1], 2, 36)) : 10; }

// R7RS has no signed zero on a branch cut: a negative real has the angle pi.
Complex on_upper_side(Value z) { return {to_complex(z).real(), to_complex(z).imag() + 0.0}; }

// The real function serves from kLeast to kMost. `kZero` gives exact 0 for exact 0.
template <double kReal(double), Complex kComplex(const Complex&), bool kZero, int kLeast = 0, int kMost = 0>
Value transcendental(Thread& t, Arguments a) {
  if (kZero && a[0] == fixnum(0)) return a[0];
  if (is_real(a[0])) {
    const double x = to_double(a[0]);
    if (kLeast == kMost || !(x < kLeast || x > kMost)) return make_flonum(t, kReal(x));
    return make_complex(t, kComplex({x, x > 0 ? -0.0 : 0.0}));
  }
  return make_complex(t, kComplex(to_complex(a[0])));
}

// Of its magnitude.
double log_of(mpz_srcptr z) {
  long exponent = 0;
  const double mantissa = mpz_get_d_2exp(&exponent, z);
  return std::log(std::abs(mantissa)) + static_cast<double>(exponent) * std::numbers::ln2;
}

// Good for exact numbers beyond the range of a double too.
double log_magnitude(Value real) {
  if (!is_beyond_flonums(real)) return std::log(std::abs(to_double(real)));
  const Exact x(real);
  return log_of(x.numerator()) - log_of(x.denominator());
}

Value logarithm(Thread& t, Arguments a) {
  if (is_flonum(a[0]) && flonum_value(a[0]) > 0) return make_flonum(t, std::log(flonum_value(a[0])));
  if (a[0] == fixnum(1)) return fixnum(0);
  if (!is_real(a[0])) return make_complex(t, std::log(to_complex(a[0])));
  const double real = log_magnitude(a[0]);
  const bool is_below = is_negative(a[0]) || a[0] == encode_flonum(-0.0);
  return is_below ? make_complex(t, {real, std::numbers::pi}) : make_flonum(t, real);
}

// Below 2^52 a double's root is never rounded up to a whole number.
bool has_plain_root(Value n) { return is_fixnum(n) && n < fixnum(int64_t{1} << 52); }

Value integer_root(Thread& t, Value n) {
  if (has_plain_root(n)) return fixnum(static_cast<int64_t>(std::sqrt(to_double(n))));
  Rational root;
  with_exact(t, n, 0, [&](const Exact& x, const Exact&) { mpz_sqrt(root.numerator(), x.numerator()); });
  return make_integer(t, root.numerator());
}

// Of an exact number that is not negative.
Value exact_root(Thread& t, Value number) {
  constexpr int kExtraBits = 64;
  Rational root;
  bool is_square = false;
  with_exact(t, number, 0, [&](const Exact& x, const Exact&) {
    is_square = mpz_perfect_square_p(x.numerator()) && mpz_perfect_square_p(x.denominator());
    mpz_mul(root.numerator(), x.numerator(), x.denominator());
    mpz_mul_2exp(root.numerator(), root.numerator(), 2 * kExtraBits);
    mpz_sqrt(root.numerator(), root.numerator());
    mpz_mul_2exp(root.denominator(), x.denominator(), kExtraBits);
    mpq_canonicalize(root);
  });
  const Value result = make_rational(t, root);
  return is_square ? result : to_inexact(t, result);
}

Value square_root(Thread& t, Arguments a) {
  if (!is_real(a[0])) return make_complex(t, std::sqrt(on_upper_side(a[0])));
  if (is_flonum(a[0])) {
    const double x = flonum_value(a[0]);
    return x < 0 ? make_complex(t, {0, std::sqrt(-x)}) : make_flonum(t, std::sqrt(x));
  }
  if (has_plain_root(a[0])) {
    const double root = std::sqrt(to_double(a[0]));
    const auto whole = static_cast<int64_t>(root);
    return fixnum(whole * whole) == a[0] ? fixnum(whole) : make_flonum(t, root);
  }
  if (!is_negative(a[0])) return exact_root(t, a[0]);
  return make_rectangular(t, 0, exact_root(t, subtract(t, 0, a[0])));
}

// Of an exact real to a natural fixnum.
Value exact_power(Thread& t, Arguments a) {
  const auto exponent = static_cast<unsigned long>(fixnum_value(a[1]));
  const Exact view(a[0]);
  const double bits = std::max(log_of(view.numerator()), log_of(view.denominator())) / std::numbers::ln2 *
                      static_cast<double>(exponent);
  check_integer_bits(bits);
  Rational power;
  const auto raise = [&](const Exact& base, const Exact&) {
    mpz_pow_ui(power.numerator(), base.numerator(), exponent);
    mpz_pow_ui(power.denominator(), base.denominator(), exponent);
  };
  with_exact(t, a[0], 0, raise, static_cast<size_t>(bits) / GMP_NUMB_BITS);
  return make_rational(t, power);
}

Value inexact_power(Thread& t, Arguments a) {
  if (!is_real(a[0]) || !is_real(a[1]) ||
      (to_double(a[0]) < 0 && !is_integer(a[1]) && std::isfinite(to_double(a[1]))))
    return make_complex(t, std::pow(on_upper_side(a[0]), to_complex(a[1])));
  return make_flonum(t, std::pow(to_double(a[0]), to_double(a[1])));
}

// Of the point with x = a[1] and y = a[0]. Only their ratio matters, so those beyond flonums are scaled.
Value angle_of(Thread& t, Arguments a) {
  double parts[] = {to_double(a[0]), to_double(a[1])};
  if (is_beyond_flonums(a[0]) || is_beyond_flonums(a[1])) {
    const bool is_steep = log_magnitude(a[0]) > log_magnitude(a[1]);
    const Root scale(t, multiply(t, a[!is_steep], fixnum(is_negative(a[!is_steep]) ? -1 : 1)));
    for (size_t i = 0; i < 2; ++i) {
      const bool is_special = is_flonum(a[i]) && (parts[i] == 0 || !std::isfinite(parts[i]));
      if (!is_special) parts[i] = to_double(divide(t, a[i], scale));
    }
  }
  return make_flonum(t, std::atan2(parts[0], parts[1]));
}

template <double kRound(double)>
Value round_flonum(Thread& t, Arguments a) {
  return make_flonum(t, kRound(to_double(a[0])));
}

template <bool kTest(double)>
Value any_part(Thread&, Arguments a) {
  if (is_flonum(a[0])) return boolean(kTest(flonum_value(a[0])));
  return boolean(!is_exact(a[0]) && (kTest(to_complex(a[0]).real()) || kTest(to_complex(a[0]).imag())));
}

// For a negative number these two count the bits of its complement.
template <size_t kCount(mpz_srcptr)>
Value count_bits(Thread& t, Arguments a) {
  const Value natural_number = is_negative(as_exact_integer(a[0])) ? subtract(t, fixnum(-1), a[0]) : a[0];
  size_t count = 0;
  if (natural_number != fixnum(0))
    with_exact(t, natural_number, fixnum(1),
               [&](const Exact& n, const Exact&) { count = kCount(n.numerator()); });
  return natural(count);
}
size_t length_in_bits(mpz_srcptr z) { return mpz_sizeinbase(z, 2); }

// Bit a[0] of a[1], without the copy that a shift would make.
Value test_bit(Thread& t, Arguments a) {
  const auto index = static_cast<mp_bitcnt_t>(fixnum_value(a[0]));
  bool is_set = false;
  with_exact(t, as_exact_integer(a[1]), fixnum(1),
             [&](const Exact& n, const Exact&) { is_set = mpz_tstbit(n.numerator(), index) != 0; });
  return boolean(is_set);
}

Value to_text(Thread& t, Arguments a) {
  if (!is_number(a[0])) fail_type("a number", a[0]);
  return make_string(t, number_to_string(t, a[0], as_radix(a)));
}

constexpr Builtin kNumberBuiltins[] = {
    {"%number?", 1, 1, [](Thread&, Arguments a) { return boolean(is_number(a[0])); }},
    {"real?", 1, 1, [](Thread&, Arguments a) { return boolean(is_real(a[0])); }},
    {"%integer?", 1, 1, [](Thread&, Arguments a) { return boolean(is_integer(a[0])); }},
    {"exact?", 1, 1, [](Thread&, Arguments a) { return boolean(is_exact(a[0])); }},
    {"nan?", 1, 1, any_part<std::isnan>},
    {"infinite?", 1, 1, any_part<std::isinf>},
    {"exact", 1, 1, [](Thread& t, Arguments a) { return to_exact(t, a[0]); }},
    {"inexact", 1, 1, [](Thread& t, Arguments a) { return to_inexact(t, a[0]); }},
    {"real-part", 1, 1, [](Thread&, Arguments a) { return real_part(a[0]); }},
    {"imag-part", 1, 1, [](Thread&, Arguments a) { return imaginary_part(a[0]); }},
    {"make-rectangular", 2, 2, [](Thread& t, Arguments a) { return make_rectangular(t, a[0], a[1]); }},
    {"%gcd", 2, 2, [](Thread& t, Arguments a) { return gcd(t, a[0], a[1]); }},
    {"%floor", 1, 1, round_flonum<std::floor>},
    {"%ceiling", 1, 1, round_flonum<std::ceil>},
    {"%truncate", 1, 1, round_flonum<std::trunc>},
    {"%round", 1, 1, round_flonum<std::nearbyint>},
    {"%exp", 1, 1, transcendental<std::exp, std::exp<double>, false>},
    {"sin", 1, 1, transcendental<std::sin, std::sin<double>, true>},
    {"%cos", 1, 1, transcendental<std::cos, std::cos<double>, false>},
    {"tan", 1, 1, transcendental<std::tan, std::tan<double>, true>},
    {"asin", 1, 1, transcendental<std::asin, std::asin<double>, true, -1, 1>},
    {"acos", 1, 1, transcendental<std::acos, std::acos<double>, false, -1, 1>},
    {"%atan", 1, 1, transcendental<std::atan, std::atan<double>, true>},
    {"%atan2", 2, 2, angle_of},
    {"%hypot", 1, 1, [](Thread& t, Arguments a) { return make_flonum(t, std::abs(to_complex(a[0]))); }},
    {"%log", 1, 1, logarithm},
    {"%sqrt", 1, 1, square_root},
    {"%integer-root", 1, 1, [](Thread& t, Arguments a) { return integer_root(t, a[0]); }},
    {"%exact-power", 2, 2, exact_power},
    {"%inexact-power", 2, 2, inexact_power},
    {"bit-count", 1, 1, count_bits<mpz_popcount>},
    {"integer-length", 1, 1, count_bits<length_in_bits>},
    {"%bit-set?", 2, 2, test_bit},
    {"number->string", 1, 2, to_text},
    {"string->number", 1, 2,
     [](Thread& t, Arguments a) { return string_to_number(t, as_utf8(t, a[0]), as_radix(a)); }},
};

}  // namespace

std::span<const Builtin> number_builtins() { return kNumberBuiltins; }

}  // namespace jackdaw::vm
