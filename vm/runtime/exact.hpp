// Between exact numbers in the heap and GMP.
#pragma once

#include <gmp.h>

#include <optional>

#include "vm/runtime/numbers.hpp"

namespace jackdaw::vm {

// Has GMP allocate through functions that throw std::bad_alloc. GMP cannot clean up after that, so they first
// free all that it holds on this thread, and count the failure.
void install_gmp_allocator();
inline thread_local unsigned gmp_failures = 0;

// A rational in GMP's own memory. For an integer, use only the numerator.
class Rational {
 public:
  Rational() { mpq_init(value_); }
  Rational(const Rational&) = delete;
  ~Rational() {
    if (!is_lost()) mpq_clear(value_);
  }

  bool is_lost() const { return failures_ != gmp_failures; }
  operator mpq_ptr() { return value_; }
  mpz_ptr numerator() { return mpq_numref(value_); }
  mpz_ptr denominator() { return mpq_denref(value_); }

 private:
  mpq_t value_;
  unsigned failures_ = gmp_failures;
};

// An exact real, as GMP reads it in place. Stale after anything that collects, unless its parts are pinned.
class Exact {
 public:
  explicit Exact(Value number) {
    const bool ratio = is(number, Type::Ratnum);
    view(mpq_numref(value_), parts[0] = ratio ? slots(number)[0] : number, limbs_[0]);
    view(mpq_denref(value_), parts[1] = ratio ? slots(number)[1] : fixnum(1), limbs_[1]);
  }
  Exact(const Exact&) = delete;

  operator mpq_srcptr() const { return value_; }
  mpz_srcptr numerator() const { return mpq_numref(value_); }
  mpz_srcptr denominator() const { return mpq_denref(value_); }
  size_t limbs() const { return mpz_size(numerator()) + mpz_size(denominator()); }

  Value parts[2];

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
};

// The arguments must not be views.
Value make_integer(Thread&, mpz_srcptr);
Value make_rational(Thread&, mpq_srcptr);

[[noreturn]] void fail_integer_size();
inline void check_integer_bits(double bits) {
  if (bits > kMaxIntegerBits) fail_integer_size();
}

// Calls `operation` on views of two exact reals, as LongWork. `result_limbs` is for a result that may be far
// larger than they are. An operation on two integers costs the product of their sizes at worst, and any other
// the square.
template <class Operation>
void with_exact(Thread& t, Value a, Value b, Operation operation, size_t result_limbs = 0) {
  const Exact x(a), y(b);
  const size_t all = x.limbs() + y.limbs() + result_limbs;
  const bool is_binary = b != fixnum(0) && is_exact_integer(a) && is_exact_integer(b) && result_limbs == 0;
  const LongWork work(t, (is_binary ? x.limbs() * y.limbs() : all * all) / 4,
                      {x.parts[0], x.parts[1], y.parts[0], y.parts[1]});
  operation(x, y);
}

}  // namespace jackdaw::vm
