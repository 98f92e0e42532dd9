// eqv?, equal? and the hashes that agree with them.
#pragma once

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

bool is_eqv(Thread&, Value, Value);

// Ends on cycles, and uses no native stack for depth.
bool is_equal(Thread&, Value, Value);

// Negative, zero or positive.
int compare_strings(Thread&, Value, Value);

inline uint64_t mix(uint64_t a, uint64_t b) {
  const __uint128_t product = __uint128_t{a ^ std::rotl(b, 23) ^ 0x2545f4914f6cdd1d} * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// Whether it is equal only to itself, and its hash needs no call. Neighbouring fixnums share cache lines of a
// table.
inline bool is_simple_key(Value v) { return !is_reference(v) || is(v, Type::Symbol); }
inline uint64_t simple_hash(Value v) {
  return is_fixnum(v) ? (v >> 2) + mix(v >> 10, 0) : mix(is_reference(v) ? slots(v)[0] : v, 0);
}

uint64_t eqv_hash(Thread&, Value);
uint64_t equal_hash(Thread&, Value);

}  // namespace jackdaw::vm
