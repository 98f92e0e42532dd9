// Atomic access to plain memory, and ways to wait for another thread.
#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include "gc/base/tuning.hpp"
#include "gc/os/clock.hpp"

namespace jackdaw {

// Twice the line size, since neighbouring lines are fetched together.
inline constexpr size_t cache_line = 128;

template <class T>
T load_relaxed(const T& from) {
  return __atomic_load_n(&from, __ATOMIC_RELAXED);
}
template <class T>
T load_acquire(const T& from) {
  return __atomic_load_n(&from, __ATOMIC_ACQUIRE);
}
template <class T>
void store_relaxed(T& to, std::type_identity_t<T> value) {
  __atomic_store_n(&to, value, __ATOMIC_RELAXED);
}
template <class T>
void store_release(T& to, std::type_identity_t<T> value) {
  __atomic_store_n(&to, value, __ATOMIC_RELEASE);
}

inline void cpu_relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("isb" ::: "memory");
#endif
}

// For short waits. Yields after a while, in case the other thread needs this CPU.
template <class Done>
void spin_until(Done done) {
  for (unsigned spins = 0; !done(); ++spins) {
    if (spins < tuning::spins_before_yield)
      cpu_relax();
    else
      sched_yield();
  }
}

// The same for at most `ms`. Says whether it is done.
template <class Done>
bool spin_for(double ms, Done done) {
  bool finished = done();
  const double end_ms = finished ? 0 : now_ms() + ms;
  spin_until([&] { return finished || (finished = done()) || now_ms() >= end_ms; });
  return finished;
}

// A lock that is held briefly, so that a thread does better to spin a little than to sleep at once.
class Mutex {
 public:
  void lock() {
    for (unsigned spins = 0; spins < tuning::spins_for_lock; ++spins) {
      if (!is_held() && mutex_.try_lock()) return note_held();
      for (unsigned wait = 0; wait <= spins / 4; ++wait) cpu_relax();
    }
    ++went_to_sleep_;
    mutex_.lock();
    ++woke_;
    note_held();
  }

  void unlock() {
    held_.store(false, std::memory_order_relaxed);
    mutex_.unlock();
  }

  // By any thread.
  bool is_held() const { return held_.load(std::memory_order_relaxed); }

  bool has_sleepers() const { return woke_ < went_to_sleep_; }

  // For a thread that is about to hold it for long, perhaps once again: waits until as many others have had
  // it as sleep on it now. They would lose every race with a thread that is awake.
  void let_sleepers_in() const {
    const uint64_t sleepers = went_to_sleep_;
    spin_until([&] { return woke_ >= sleepers; });
  }

  // In a forked child.
  void forget_sleepers() { woke_ = went_to_sleep_.load(); }

 private:
  void note_held() { held_.store(true, std::memory_order_relaxed); }

  std::mutex mutex_;
  std::atomic<bool> held_{false};  // a hint that waiters can read without taking the cache line
  std::atomic<uint64_t> went_to_sleep_{0}, woke_{0};
};

// A word to sleep on. Unlike a condition variable it has no hidden state, so it survives a fork.
struct Futex : std::atomic<uint32_t> {
  using std::atomic<uint32_t>::atomic;
  using std::atomic<uint32_t>::operator=;

  // May return early.
  void sleep_if(uint32_t expected, const timespec* at_most = nullptr) {
    syscall(SYS_futex, this, FUTEX_WAIT_PRIVATE, expected, at_most);
  }
  void wake(unsigned threads = INT_MAX) { syscall(SYS_futex, this, FUTEX_WAKE_PRIVATE, threads); }

  // Spins briefly, then sleeps, until `done(value)`. It asks again at least once in each `period`.
  template <class Done>
  void await(Done done, const timespec* period = nullptr) {
    if (spin_for(tuning::spin_before_sleep_ms, [&] { return done(load()); })) return;
    for (uint32_t value = 0; !done(value = load());) sleep_if(value, period);
  }
};

}  // namespace jackdaw
