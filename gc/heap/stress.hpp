// What the pauses of `stress=N` do, by the seed alone.
//
// At first each is a minor collection and then a full one, which moves all that can move. After that, cycles
// run back to back, with more full collections between some of them and in the middle of a few. One copy in
// four is abandoned at an early turn, and one nursery in sixteen is tenured untried. Some cycles and
// collections act as if wary of nepotism.
#pragma once

#include "gc/base/arithmetic.hpp"

namespace jackdaw {

class Stress {
 public:
  explicit Stress(uint64_t seed) : state_(mix(seed)) {}

  enum class Old { nothing, cycle, full };

  // Once for each pause.
  Old choose(bool cycle_is_running) {
    if (cycle_is_running) return one_in(256) ? Old::full : Old::nothing;
    if (fulls_left_ == 0 && one_in(4)) fulls_left_ = 16;
    if (fulls_left_ == 0) return Old::cycle;
    --fulls_left_;
    return Old::full;
  }

  bool is_wary() { return one_in(4); }
  bool tenures() { return one_in(16); }
  size_t turns_to_copy() { return one_in(4) ? next() % 4 : SIZE_MAX; }

 private:
  uint64_t next() { return mix(++state_); }
  bool one_in(uint64_t odds) { return next() % odds == 0; }

  uint64_t state_;
  unsigned fulls_left_ = 64;
};

}  // namespace jackdaw
