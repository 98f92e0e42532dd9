// Shares tasks among the workers of one trace. A task is a word that only the trace understands.
//
// A worker keeps its tasks private, and moves a batch to its steal queue only while another wants tasks.
// A sleeper that misses such a batch loses time but no task, since the owner takes back what is left. It
// cannot miss the end: it counts itself asleep before its last look at the termination count, and the last
// worker lowers that count before it looks for sleepers.
#pragma once

#include <deque>
#include <functional>
#include <span>

#include "gc/options/options.hpp"
#include "gc/scheduler/steal_queue.hpp"
#include "gc/scheduler/termination.hpp"
#include "gc/scheduler/victim.hpp"
#include "gc/scheduler/worker_pool.hpp"
#include "gc/telemetry/timeline.hpp"

namespace jackdaw {

class Scheduler {
 public:
  Scheduler(const Options& options, unsigned cpus, Timeline& timeline);

  WorkerPool pool;

  // Runs `work` as WorkerPool::run does. Worker 0 starts busy; a helper starts by calling steal().
  void run(const std::function<void(unsigned)>& work);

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

  size_t batch_capacity() const { return members_[0].queue.capacity(); }
  bool is_offering(unsigned worker) const { return members_[worker].queue.size() != 0; }

  // Returns how many of `tasks`, from the first, went into the worker's queue.
  size_t offer(unsigned worker, std::span<const uint64_t> tasks);

  // Returns how many came back. Zero means that the worker's queue is empty.
  size_t take_back(unsigned worker, std::span<uint64_t> into);

  // For a busy worker that has no tasks left.
  void rest();

  // For a hungry worker. Returns how many tasks it stole, which makes it busy, or zero when the trace is
  // over. Between attempts it calls `deferred_work`, which says whether there was any.
  size_t steal(unsigned worker, std::span<uint64_t> into, const std::function<bool()>& deferred_work);

  // Adds the steals since the last call to `work`.
  void report(jd_work& work);

 private:
  class Thief;

  struct Member {
    Member(const Options& options, unsigned worker, unsigned workers)
        : queue(options.queue_size),
          chooser(worker, workers, sample_count(options.steal, workers), options.seed) {}

    StealQueue queue;
    std::atomic<Place> place{};
    alignas(cache_line) VictimChooser chooser;
    uint64_t attempts = 0, successes = 0;
    bool starved = false;
  };

  void wake(unsigned sleepers);

  TerminationPolicy policy_;
  Timeline& timeline_;
  std::deque<Member> members_;
  Termination termination_;
  alignas(cache_line) std::atomic<unsigned> sleepers_{0};
  Futex alarm_{0};
  alignas(cache_line) std::atomic<unsigned> starved_{0};
};

}  // namespace jackdaw
