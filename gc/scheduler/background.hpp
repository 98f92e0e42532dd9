// A thread that works beside the mutators, in steps short enough to wait for.
//
// Any thread may wake it, and none takes a lock to do so. While it is idle, and nobody can wake it, the
// caller may touch all that a step does. Every change of `state_` is sequentially consistent.
#pragma once

#include <functional>

#include "gc/os/atomic.hpp"
#include "gc/os/thread.hpp"

namespace jackdaw {

class Background {
 public:
  // `step` says whether there is more to do. The thread starts when it is first woken.
  Background(const ThreadSettings& settings, std::function<bool()> step)
      : settings_(settings), step_(std::move(step)) {}
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() { stop(); }

  bool idle() const { return !(state_ & (wanted | running)); }

  // Has it start at least one more step. False if the system refuses a thread.
  bool wake();

  // Each returns once it is idle: after the current step, or after the last. One thread at a time may wait.
  void halt() { await(halting | awaited); }
  void finish() { await(awaited); }

  // For a step. False if the thread is to stop.
  bool sleep(double ms);

  // For good.
  void stop();

  // In a forked child, where it does not exist.
  void forget_thread() { state_ = 0; }

 private:
  enum : uint32_t {
    starting = 1,
    started = 2,
    wanted = 4,
    running = 8,
    halting = 16,
    awaited = 32,
    quitting = 64
  };

  bool start();
  void await(uint32_t flags);
  void serve();

  ThreadSettings settings_;
  std::function<bool()> step_;
  pthread_t thread_{};
  Futex state_{0};
};

}  // namespace jackdaw
