// Puts Relacy's atomics under the scheduler's own headers. Inside namespace jackdaw, `std::atomic` then finds
// the class below, and every other `std::` name finds the standard one.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <optional>
#include <span>

#include "gc/os/atomic.hpp"

#include <relacy/relacy.hpp>

#undef memory_order_relaxed
#undef memory_order_acquire
#undef memory_order_release
#undef memory_order_acq_rel
#undef memory_order_seq_cst
#undef new
#undef delete

namespace jackdaw {

// A planted bug: this kind of access is relaxed, whatever the code asks for.
enum class Weakened { nothing, loads, stores, updates };
inline Weakened weakened = Weakened::nothing;

namespace std {

using namespace ::std;

template <class T>
class atomic {
 public:
  explicit atomic(T value = 0) { value_($).store(value, rl::mo_relaxed); }

  T load(memory_order order = memory_order_seq_cst) const {
    return value_($).load(checked(order, Weakened::loads));
  }
  void store(T value, memory_order order) { value_($).store(value, checked(order, Weakened::stores)); }
  T fetch_add(T value, memory_order order = memory_order_seq_cst) {
    return value_($).fetch_add(value, checked(order, Weakened::updates));
  }
  T fetch_sub(T value, memory_order order = memory_order_seq_cst) {
    return value_($).fetch_sub(value, checked(order, Weakened::updates));
  }
  bool compare_exchange_strong(T& expected, T value, memory_order order = memory_order_seq_cst) {
    return value_($).compare_exchange_strong(expected, value, checked(order, Weakened::updates));
  }

  // A spurious failure only repeats the loop around it, which an exhaustive search could do for ever.
  bool compare_exchange_weak(T& expected, T value, memory_order order = memory_order_seq_cst) {
    return compare_exchange_strong(expected, value, order);
  }

 private:
  static rl::memory_order checked(memory_order order, Weakened kind) {
    switch (kind == weakened ? memory_order_relaxed : order) {
      case memory_order_relaxed:
        return rl::mo_relaxed;
      case memory_order_acquire:
        return rl::mo_acquire;
      case memory_order_release:
        return rl::mo_release;
      case memory_order_acq_rel:
        return rl::mo_acq_rel;
      default:
        return rl::mo_seq_cst;
    }
  }

  rl::atomic<T> value_;
};

}  // namespace std
}  // namespace jackdaw
