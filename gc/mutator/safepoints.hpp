// Stops and restarts a heap's mutators.
//
// A mutator is running, waiting for a pause to end, or parked. A stop request marks each one held, and counts
// those that are not parked; the pause begins when they have all reported. Parking and unparking change the
// same word, so they take the lock only if they find the mark. A mutator that is still waking from one pause
// counts as running in the next, so back-to-back pauses cannot starve it. Only a running thread changes the
// list of mutators, so a pause may read it without the lock.
#pragma once

#include <memory>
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
  using Guard = std::unique_lock<Mutex>;

  void report_stopped(MutatorState& mutator);
  void sit_out_pause(Guard& guard);
  void remind_late_threads(double at_ms);

  Mutex lock_;
  Mutators mutators_;
  std::atomic<size_t> count_{0};
  bool stopping_ = false;
  unsigned arriving_ = 0;  // threads that wait to attach
  bool any_waiting_ = false;
  Futex running_{0};  // while stopping, the threads that have yet to report
  Futex pauses_ended_{0};
  double requested_ms_ = 0;
  std::string last_thread_;
};

}  // namespace jackdaw
