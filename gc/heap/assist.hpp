// The collector's work that mutators do between pauses, and the waits that they may be put to. The next pause
// reports both.
//
// A mutator assists with one step when marking lags, or when no idle thread is getting any CPU. It then runs
// at least as long, whatever it allocates, unless the heap is outgrowing its limit. It stalls when memory
// runs out, when outside memory outgrows a cycle, or when marking lags and it finds no step to do.
#pragma once

#include "gc/heap/heap.hpp"

namespace jackdaw {

// Adds the time that it lasts to a total of milliseconds.
class Stopwatch {
 public:
  explicit Stopwatch(std::atomic<double>& total_ms) : total_ms_(total_ms) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ms_.fetch_add(now_ms() - start_ms_, std::memory_order_relaxed); }

 private:
  std::atomic<double>& total_ms_;
  double start_ms_ = now_ms();
};

// Does a step, or leads the pause that a cycle is waiting for, if either is due. Collects.
void assist(MutatorState& mutator);

// Works on the running cycle until it ends, or so many bytes are free. Collects.
void wait_for_cycle(MutatorState& mutator, size_t wanted_bytes);

// Returns all the memory that is due to go back, parked meanwhile. Collects.
void release_memory(MutatorState& mutator);

}  // namespace jackdaw
