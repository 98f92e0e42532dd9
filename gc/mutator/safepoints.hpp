// Stops and restarts a heap's mutators.
//
// A mutator is running, waiting for a pause to end, or parked. A stop request marks each one held, and counts
// those that are not parked; the pause begins when they have all reported. Parking and unparking change the
// same word, so they take the lock only if they find the mark. A mutator that is still waking from one pause
// counts as running in the next, so back-to-back pauses cannot starve it. Only a running thread changes the
// list of mutators, so a pause may read it without the lock.
//
// Many mutators answer one request at once, so a poll takes no lock. It finds its own mark, waits until the
// leader has counted, and reports. That pause cannot end before then, so what it has read is of this one.
//
// A thread may attach again while it is parked, as a callback from foreign code does. Whichever of its
// mutators then waits for a pause stands for all of them.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "gc/mutator/mutator_state.hpp"
#include "gc/scheduler/worker_pool.hpp"

namespace jackdaw {

class Safepoints {
 public:
  using Mutators = std::vector<std::unique_ptr<MutatorState>>;

  // Stopped mutators stand by to help `pool`.
  explicit Safepoints(WorkerPool& pool) : pool_(pool) {}

  const Mutators& mutators() const { return mutators_; }
  size_t count() const { return count_.load(std::memory_order_relaxed); }

  // Throws Error if the thread is already attached, and not parked.
  MutatorState& attach(std::unique_ptr<MutatorState> mutator);
  void detach(MutatorState& mutator);
  void park(MutatorState& mutator);
  void unpark(MutatorState& mutator);

  // Says whether there was a pause to wait for.
  bool poll(MutatorState& mutator);

  // Sends the mutator's next poll to its slow path, though no pause has been requested.
  static void request_poll(MutatorState& mutator) { store_relaxed(mutator.stop_requested, 1); }

  // Returns true once every other mutator has stopped. Returns false after sitting out another thread's
  // pause.
  bool stop(MutatorState& leader);
  void resume();

  // For a thread that is no mutator: stops the world if every mutator is parked, and never waits.
  bool stop_if_all_parked();
  void request_polls() {
    for_each([](MutatorState& mutator) { request_poll(mutator); });
  }

  // Outside a pause.
  void for_each(FunctionRef<void(MutatorState&)> visit);

  // A number that changes if any mutator has run since it was last read.
  uint64_t activity();

  // Of the current pause: when it was requested, and the last other thread that it had to wait for.
  double requested_ms() const { return requested_ms_; }
  const char* last_thread() const { return last_thread_.data(); }

  // The mutators that were not parked when it was requested.
  unsigned stopped_count() const { return stopped_count_; }

  // Around fork(). The child keeps only the forking thread's mutator.
  void lock() { lock_.lock(); }
  void unlock() { lock_.unlock(); }
  void forget_other_threads();

 private:
  using Guard = std::unique_lock<Mutex>;

  void count_down(MutatorState& mutator);
  void report_stopped(MutatorState& mutator);
  void report_thread_stopped(MutatorState& mutator, const MutatorState* except = nullptr);
  void sit_out_pause(Guard& guard);
  void await_end(uint32_t ended);
  void remind_late_threads(double at_ms);

  WorkerPool& pool_;
  Mutex lock_;
  Mutators mutators_;
  std::atomic<size_t> count_{0};
  uint64_t activity_ = 0;
  bool stopping_ = false;
  unsigned arriving_ = 0;  // threads that wait to attach
  double requested_ms_ = 0;
  unsigned stopped_count_ = 0;
  std::array<char, 32> last_thread_{};

  // Stopped mutators spin on the first two, which those that arrive must not disturb.
  alignas(cache_line) Futex pauses_ended_{0};
  std::atomic<bool> counted_{false};  // from when `running_` is set until the pause ends

  // The threads that have yet to report, and one more until the last has left its name.
  alignas(cache_line) Futex running_{0};
  std::atomic<unsigned> sleepers_{0};
};

}  // namespace jackdaw
