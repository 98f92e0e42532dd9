// What every collection works with, and each worker's state, which is kept from one pause to the next.
#pragma once

#include <deque>
#include <vector>

#include "gc/scheduler/scheduler.hpp"
#include "gc/space/space.hpp"
#include "gc/telemetry/pause_record.hpp"
#include "gc/trace/prefetch_ring.hpp"

namespace jackdaw {

struct alignas(cache_line) TraceWorker {
  TaskStack stack;
  PrefetchRing ring;
  size_t last_word = 0;                                // of the object visited last
  std::array<size_t, tuning::steps_per_turn> reached;  // the words of those that a watched turn visited
  size_t reached_count = 0;
  size_t busy_lanes = 0;  // of a minor collection
  size_t marked_words = 0;
  jd_work work{};

  size_t task_count() const { return stack.size() + ring.size() + busy_lanes; }
  bool has_tasks() const { return task_count() != 0; }
  void empty_ring() {
    while (ring.size() != 0) stack.push(ring.pop().task);
  }
  void drop_tasks() {
    stack.rewind();
    ring = {};
  }
};

struct Context {
  const Options& options;
  Space& space;
  Scheduler& scheduler;
  Timeline& timeline;
  PauseRecord& pause;
  std::deque<TraceWorker> workers{scheduler.pool.size()};

  // WorkerPool::for_each, shown on the timeline.
  void for_each(Activity activity, size_t count, size_t grain, FunctionRef<void(size_t)> body) {
    scheduler.pool.for_each(count, grain, [&](size_t index, unsigned worker) {
      timeline.enter(worker, activity);
      body(index);
      timeline.enter(worker, Activity::none);
    });
  }
};

}  // namespace jackdaw
