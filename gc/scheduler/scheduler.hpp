// Shares tasks among the workers of a pause's trace.
//
// A worker keeps its tasks private, and moves a batch to its steal queue only while another wants tasks.
// A sleeper that misses such a batch loses time but no task, since the owner takes back what is left. It
// cannot miss the end: it counts itself asleep before its last look at the termination count, and the last
// worker lowers that count before it looks for sleepers.
#pragma once

#include <span>
#include <vector>

#include "gc/scheduler/steal_queues.hpp"
#include "gc/scheduler/termination.hpp"
#include "gc/scheduler/worker_pool.hpp"
#include "gc/telemetry/timeline.hpp"

namespace jackdaw {

class Scheduler {
 public:
  Scheduler(const Options& options, SpareMemory* spare, Timeline& timeline);

  WorkerPool pool;
  StealQueues queues;

  // Runs `work` as WorkerPool::run does. Worker 0 starts busy; a helper starts by calling steal().
  void run(FunctionRef<void(unsigned)> work);

  // The workers that have been invited and have no tasks.
  unsigned hungry() const {
    const unsigned present = pool.invited() + 1;
    return present == 1 ? 0 : present - std::min(present, termination_.busy());
  }

  // Those, and the busy workers whose tasks are too few to overlap their cache misses.
  unsigned wanting() const { return hungry() + starved_.load(std::memory_order_relaxed); }
  void set_starved(unsigned worker, bool starved);

  // One attempt, for a busy worker. Returns how many tasks it stole.
  size_t steal_more(unsigned worker, std::span<uint64_t> into);

  // StealQueues::offer, which also wakes sleepers.
  size_t offer(unsigned worker, std::span<const uint64_t> tasks);

  // For a busy worker that has no tasks left.
  void rest();

  // For a hungry worker. Returns how many tasks it stole, which makes it busy, or zero when the trace is
  // over. Between attempts it calls `deferred_work`, which says whether there was any.
  size_t steal(unsigned worker, std::span<uint64_t> into, FunctionRef<bool()> deferred_work);

 private:
  class Thief;

  struct alignas(cache_line) Flag {
    bool value = false;
  };

  void wake(unsigned sleepers);

  TerminationPolicy policy_;
  IdleLimits idle_limits_;
  Timeline& timeline_;
  std::vector<Flag> is_starved_;
  Termination termination_;
  alignas(cache_line) std::atomic<unsigned> sleepers_{0};
  Futex alarm_{0};
  alignas(cache_line) std::atomic<unsigned> starved_{0};
};

}  // namespace jackdaw
