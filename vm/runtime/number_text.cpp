// Numbers to and from text, in the syntax of R7RS section 7.1.1.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "vm/runtime/exact.hpp"

namespace jackdaw::vm {
namespace {

struct RealText {
  bool negative = false;
  bool decimal = false;           // has a point or an exponent
  std::optional<double> special;  // infinite or NaN
  std::string_view digits, fraction, denominator;
  int64_t exponent = 0;
};

// Splits a number into its parts, and touches no heap.
class NumberText {
 public:
  NumberText(std::string_view text, int default_radix) : radix(default_radix), rest_(text) {
    valid = take_prefixes() && take_complex() && rest_.empty();
  }

  bool is_inexact(const RealText& part) const {
    return exactness == 'i' || (exactness != 'e' && (part.decimal || part.special));
  }

  bool valid;
  int radix;
  char exactness = 0;
  char form = 0;  // 'i' or '@' if there is a second part
  RealText first, second;

 private:
  static char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
  char peek() const { return rest_.empty() ? '\0' : lower(rest_[0]); }
  bool at_sign() const { return peek() == '+' || peek() == '-'; }

  bool take(std::string_view word) {
    if (!std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool take_one_of(std::string_view letters) {
    if (letters.find(peek()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take_digits() {
    const std::string_view start = rest_;
    for (char c; (c = peek()), (c >= '0' && c <= '9' ? c - '0' : c >= 'a' ? c - 'a' + 10 : radix) < radix;)
      rest_.remove_prefix(1);
    return start.substr(0, start.size() - rest_.size());
  }

  bool take_prefixes() {
    for (bool has_radix = false; take_one_of("#");) {
      const char letter = peek();
      if (!exactness && take_one_of("ei")) {
        exactness = letter;
      } else if (!has_radix && take_one_of("bodx")) {
        radix = letter == 'b' ? 2 : letter == 'o' ? 8 : letter == 'd' ? 10 : 16;
        has_radix = true;
      } else {
        return false;
      }
    }
    return true;
  }

  bool take_exponent(RealText& part) {
    constexpr int64_t kHuge = int64_t{1} << 40;
    const bool negative = peek() == '-';
    take_one_of("+-");
    const std::string_view digits = take_digits();
    for (const char digit : digits) part.exponent = std::min(kHuge, 10 * part.exponent + digit - '0');
    if (negative) part.exponent = -part.exponent;
    return part.decimal = !digits.empty();
  }

  bool take_real(RealText& part) {
    part.negative = peek() == '-';
    if (take_one_of("+-")) {
      if (take("inf.0")) part.special = HUGE_VAL;
      if (!part.special && take("nan.0")) part.special = NAN;
      if (part.special) return exactness != 'e';
      if (rest_.size() == 1 && peek() == 'i' && radix <= 18) return part.digits = "1", true;
    }
    part.digits = take_digits();
    if (!part.digits.empty() && take_one_of("/")) {
      part.denominator = take_digits();
      return part.denominator.find_first_not_of('0') != std::string_view::npos;
    }
    if (take_one_of(".")) {
      part.decimal = true;
      part.fraction = take_digits();
    }
    if (part.digits.empty() && part.fraction.empty()) return false;
    return radix != 10 || !take_one_of("esfdl") || take_exponent(part);
  }

  bool take_complex() {
    const bool has_sign = at_sign();
    if (!take_real(first)) return false;
    if (rest_.empty()) return true;
    form = peek() == '@' ? '@' : 'i';
    if (take_one_of("@")) return take_real(second);
    if (at_sign()) return take_real(second) && take_one_of("i");
    second = std::exchange(first, {});
    first.digits = "0";
    return has_sign && take_one_of("i");
  }

  std::string_view rest_;
};

// The value of a part, if it is a flonum that needs no exact arithmetic.
std::optional<double> simple_flonum(const NumberText& number, const RealText& part) {
  if (!number.is_inexact(part) || !(part.special || (number.radix == 10 && part.denominator.empty())))
    return {};
  if (part.special) return part.negative && std::isinf(*part.special) ? -HUGE_VAL : *part.special;
  std::string text(part.negative ? "-" : "");
  text.append(part.digits).append(part.fraction) += 'e';
  text += std::to_string(part.exponent - std::ssize(part.fraction));
  double x = 0;
  const bool in_range = std::from_chars(text.data(), text.data() + text.size(), x).ec == std::errc();
  return in_range ? x : std::strtod(text.c_str(), nullptr);
}

// The value of a part, or kUnbound if it needs an object.
Value immediate_value(const NumberText& number, const RealText& part) {
  if (const auto x = simple_flonum(number, part))
    return is_small_flonum(encode_flonum(*x)) ? encode_flonum(*x) : kUnbound;
  int64_t n = 0;
  if (number.is_inexact(part) || part.decimal || !part.denominator.empty() ||
      std::from_chars(part.digits.begin(), part.digits.end(), n, number.radix).ec != std::errc() ||
      !fits_fixnum(n))
    return kUnbound;
  return fixnum(part.negative ? -n : n);
}

Value make_part(Thread& t, const NumberText& number, const RealText& part) {
  const size_t digits = std::max(part.digits.size() + part.fraction.size(), part.denominator.size());
  if (const auto x = (LongWork(t, digits), simple_flonum(number, part))) return make_flonum(t, *x);
  if (const Value small = (LongWork(t, digits), immediate_value(number, part)); small != kUnbound)
    return small;
  const int64_t scale = part.exponent - std::ssize(part.fraction);
  check_integer_bits(static_cast<double>(digits + std::abs(scale)) * std::log2(number.radix));
  Rational value, power;
  {
    const Parked parked(t);
    mpz_set_str(value.numerator(), std::string(part.digits).append(part.fraction).c_str(), number.radix);
    if (!part.denominator.empty())
      mpz_set_str(value.denominator(), std::string(part.denominator).c_str(), number.radix);
    mpq_canonicalize(value);
    mpz_ui_pow_ui(power.numerator(), number.radix, std::abs(scale));
    (scale < 0 ? mpq_div : mpq_mul)(value, value, power);
  }
  const Value magnitude = make_rational(t, value);
  const Value result = number.is_inexact(part) ? to_inexact(t, magnitude) : magnitude;
  return part.negative ? multiply(t, fixnum(-1), result) : result;
}

// The fewest digits that read back as `x`, with a point, and with an exponent only far from 1.
Buffer flonum_to_string(double x) {
  if (std::isnan(x)) return "+nan.0";
  if (std::isinf(x)) return x > 0 ? "+inf.0" : "-inf.0";
  char buffer[40];
  const bool plain = x == 0 || (std::abs(x) >= 1e-7 && std::abs(x) < 1e21);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  Buffer text(buffer, std::to_chars(buffer, std::end(buffer), x, format).ptr);
  if (!plain && text[text.find('e') + 2] == '0') text.erase(text.find('e') + 2, 1);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

Buffer exact_to_string(Thread& t, Value number, int radix) {
  char buffer[64];
  if (is_fixnum(number))
    return {buffer, std::to_chars(buffer, std::end(buffer), fixnum_value(number), radix).ptr};
  Buffer text;
  with_exact(t, number, fixnum(0), [&](const Exact& x, const Exact&) {
    text.resize(mpz_sizeinbase(x.numerator(), radix) + mpz_sizeinbase(x.denominator(), radix) + 3);
    text.resize(std::strlen(mpq_get_str(text.data(), radix, x)));
  });
  return text;
}

// A flonum is an integer over a power of two, so its digits end in any even radix.
Buffer flonum_to_string(Thread& t, double x, int radix) {
  if (radix == 10 || !std::isfinite(x)) return flonum_to_string(x);
  if (radix % 2 != 0) fail_type("an even radix for an inexact number", fixnum(radix));
  Rational scaled, factor;
  mpq_set_d(scaled, std::abs(x));
  mpq_set_ui(factor, radix, 1);
  size_t places = 0;
  for (; places == 0 || mpz_cmp_ui(scaled.denominator(), 1) != 0; ++places) mpq_mul(scaled, scaled, factor);
  Buffer text = exact_to_string(t, make_rational(t, scaled), radix);
  if (text.size() <= places) text.insert(0, places + 1 - text.size(), '0');
  text.insert(text.size() - places, ".");
  return std::signbit(x) ? "-" + text : text;
}

}  // namespace

Buffer number_to_string(Thread& t, Value number, int radix) {
  if (is_flonum(number)) return flonum_to_string(t, flonum_value(number), radix);
  if (is_real(number)) return exact_to_string(t, number, radix);
  const Root z(t, number);
  Buffer text = real_part(z) == fixnum(0) ? "" : number_to_string(t, real_part(z), radix);
  Buffer imaginary = number_to_string(t, imaginary_part(z), radix);
  const LongWork work(t, text.size() + imaginary.size());
  if (imaginary[0] != '-' && imaginary[0] != '+') text += '+';
  if (imaginary == "1" || imaginary == "-1") imaginary.pop_back();
  return text + imaginary + "i";
}

Value string_to_number(Thread& t, std::string_view text, int radix) {
  const NumberText number = (LongWork(t, text.size()), NumberText(text, radix));
  if (!number.valid) return kFalse;
  const Root first(t, make_part(t, number, number.first));
  if (!number.form) return first;
  const Value second = make_part(t, number, number.second);
  if (number.form == 'i' || second == fixnum(0)) return make_rectangular(t, first, second);
  const Value z = make_complex(t, to_double(first) * std::polar(1.0, to_double(second)));
  return number.exactness == 'e' ? to_exact(t, z) : z;
}

bool is_number_text(std::string_view text, Value& immediate) {
  if (text.empty() || text[0] > '9') return false;
  const NumberText number(text, 10);
  if (number.valid) immediate = number.form ? kUnbound : immediate_value(number, number.first);
  return number.valid;
}

}  // namespace jackdaw::vm
