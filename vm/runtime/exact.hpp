// Between exact numbers in the heap and GMP.
#pragma once

#include <gmp.h>

#include <optional>

#include "vm/runtime/numbers.hpp"

namespace jackdaw::vm {

// A rational in GMP's own memory. For an integer, use only the numerator.
class Rational {
 public:
  Rational() { mpq_init(value_); }
  Rational(const Rational&) = delete;
  ~Rational() { mpq_clear(value_); }

  operator mpq_ptr() { return value_; }
  mpz_ptr numerator() { return mpq_numref(value_); }
  mpz_ptr denominator() { return mpq_denref(value_); }

 private:
  mpq_t value_;
};

// An exact real, as GMP reads it in place. Stale after anything that collects, unless detached.
class Exact {
 public:
  explicit Exact(Value number) {
    const bool ratio = is(number, Type::Ratnum);
    view(mpq_numref(value_), ratio ? slots(number)[0] : number, limbs_[0]);
    view(mpq_denref(value_), ratio ? slots(number)[1] : fixnum(1), limbs_[1]);
  }
  Exact(const Exact&) = delete;

  operator mpq_srcptr() const { return value_; }
  mpz_srcptr numerator() const { return mpq_numref(value_); }
  mpz_srcptr denominator() const { return mpq_denref(value_); }
  size_t bits() const { return GMP_NUMB_BITS * std::max(mpz_size(numerator()), mpz_size(denominator())); }

  void detach() {
    mpq_ptr copy = copy_.emplace();
    mpq_set(copy, value_);
    *value_ = *copy;
  }

 private:
  static void view(mpz_ptr z, Value integer, mp_limb_t& limb) {
    if (is_fixnum(integer)) {
      const int64_t n = fixnum_value(integer);
      limb = std::abs(n);
      *z = {0, n < 0 ? -1 : n > 0, &limb};
    } else {
      *z = {0, static_cast<int>(fixnum_value(slots(integer)[0])), slots(integer) + 1};
    }
  }

  mpq_t value_;
  mp_limb_t limbs_[2];
  std::optional<Rational> copy_;
};

// The arguments must not be views.
Value make_integer(Thread&, mpz_srcptr);
Value make_rational(Thread&, mpq_srcptr);

[[noreturn]] void fail_integer_size();
inline void check_integer_bits(double bits) {
  if (bits > kMaxIntegerBits) fail_integer_size();
}

// Calls `operation` on views of two exact reals. If that could take long, the thread parks meanwhile.
template <class Operation>
void with_exact(Thread& t, Value a, Value b, Operation operation) {
  constexpr size_t kBriefBits = 1 << 17;  // multiplying these takes a tenth of a millisecond
  Exact x(a), y(b);
  std::optional<Parked> parked;
  if (x.bits() + y.bits() > kBriefBits) {
    x.detach();
    y.detach();
    parked.emplace(t);
  }
  operation(x, y);
}

}  // namespace jackdaw::vm
