// Decides when a parallel trace is over, and what a worker does until then when it has no tasks.
//
// A worker is busy, hungry or asleep. Only a busy worker creates tasks, and it stays busy until its own stack
// and queue are empty, so the trace is over once none is busy. A worker counts itself busy before it steals,
// not after: otherwise the last task could be in flight while the count reads zero. Zero is final until the
// next restart(). Each change of the count acquires and releases, so whoever reads zero sees all that the
// trace wrote.
#pragma once

#include <atomic>

#include "gc/options/policies.hpp"
#include "gc/os/atomic.hpp"

namespace jackdaw {

class Termination {
 public:
  // The leader starts busy, and helpers join hungry.
  void restart() { busy_.store(1, std::memory_order_relaxed); }

  unsigned busy() const { return busy_.load(); }
  bool over() const { return busy() == 0; }

  // From busy to hungry. True if that ended the trace.
  bool rest() { return busy_.fetch_sub(1) == 1; }

  // From hungry to busy. False if the trace is over.
  bool resume() {
    unsigned count = busy_.load();
    while (count != 0 && !busy_.compare_exchange_weak(count, count + 1)) {
    }
    return count != 0;
  }

 private:
  alignas(cache_line) std::atomic<unsigned> busy_{0};
};

// How many steals in a row may fail before a worker gives up its CPU for a moment, and before it sleeps.
struct IdleLimits {
  unsigned before_yield = tuning::spins_before_yield;
  unsigned before_sleep = tuning::failed_steals_before_sleep;
};

// With more workers than CPUs, the one that holds the tasks may be waiting for the thief's CPU. Sleeping
// still sooner loses more in wake-ups than it saves.
constexpr IdleLimits idle_limits(size_t workers, size_t cpus) {
  return workers > cpus ? IdleLimits{.before_yield = 8, .before_sleep = 64} : IdleLimits{};
}

// The life of a hungry worker. Returns true, as a busy worker, with stolen tasks, or false when the trace is
// over.
//
// Spin-less termination (Horie et al., ISMM 2019): a worker that fails to steal does deferred work instead of
// spinning. Our addition: when there is none, it soon sleeps. `thief` supplies the actions, so that a
// simulation can run this loop too: choose_victim(), steal_from(worker), do_deferred_work(), relax(failures),
// sleep(), wake_all().
template <class Thief>
bool find_work(Termination& termination, TerminationPolicy policy, Thief& thief, IdleLimits limits = {}) {
  for (unsigned failures = 0; !termination.over(); ++failures) {
    if (const auto victim = thief.choose_victim()) {
      if (!termination.resume()) break;
      if (thief.steal_from(*victim)) return true;
      if (termination.rest()) thief.wake_all();
    }
    if (policy == TerminationPolicy::spinless && thief.do_deferred_work()) {
      failures = 0;
    } else if (policy == TerminationPolicy::spinless && failures >= limits.before_sleep) {
      thief.sleep();
      failures = 0;
    } else {
      thief.relax(failures);
    }
  }
  return false;
}

}  // namespace jackdaw
