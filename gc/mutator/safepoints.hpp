// Stops and restarts a heap's mutators.
//
// A mutator is running, waiting for a pause to end, or parked. A pause begins when the count of running ones
// reaches zero. Its end counts the waiting ones as running at once, before they wake, so that back-to-back
// pauses cannot starve them. Only a running thread changes the list of mutators, so a pause may read it
// without the lock.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gc/mutator/mutator_state.hpp"

namespace jackdaw {

class Safepoints {
 public:
  using Mutators = std::vector<std::unique_ptr<MutatorState>>;

  const Mutators& mutators() const { return mutators_; }
  size_t count() const { return count_.load(std::memory_order_relaxed); }

  // Throws Error if the thread is already attached, and not parked.
  MutatorState& attach(std::unique_ptr<MutatorState> mutator);
  void detach(MutatorState& mutator);
  void park(MutatorState& mutator);
  void unpark(MutatorState& mutator);
  void poll(MutatorState& mutator);

  // Returns true once every other mutator has stopped. Returns false after sitting out another thread's
  // pause.
  bool stop(MutatorState& leader);
  void resume();

  // Of the current pause: when it was requested, and the last other thread that it had to wait for.
  double requested_ms() const { return requested_ms_; }
  const std::string& last_thread() const { return last_thread_; }

  // Around fork(). The child keeps only the forking thread's mutator.
  void lock() { lock_.lock(); }
  void unlock() { lock_.unlock(); }
  void forget_other_threads();

 private:
  using Guard = std::unique_lock<std::mutex>;

  void stop_running(MutatorState& mutator);
  void start_running(Guard& guard);
  void check_for_ended_threads();

  std::mutex lock_;
  Mutators mutators_;
  std::atomic<size_t> count_{0};
  bool stopping_ = false;
  unsigned waiting_ = 0;
  Futex running_{0};
  Futex pauses_ended_{0};
  double requested_ms_ = 0;
  std::string last_thread_;
};

}  // namespace jackdaw
