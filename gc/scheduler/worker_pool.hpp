// The threads that help with a pause. Worker 0 is the thread that collects. Stopped mutators stand by to
// help, since they are awake and have a CPU each; the pool's own threads sleep until more are invited.
//
// An invitation is a ticket. A helper counts itself inside before it takes one, and the leader withdraws the
// tickets before it waits for that count to fall, so a job never waits for a thread that has not woken yet,
// and no helper enters a job that has ended. All of those accesses are sequentially consistent.
#pragma once

#include <pthread.h>

#include <vector>

#include "gc/base/function_ref.hpp"
#include "gc/options/options.hpp"
#include "gc/os/atomic.hpp"
#include "gc/os/spare_memory.hpp"
#include "gc/os/topology.hpp"

namespace jackdaw {

class WorkerPool {
 public:
  // Helpers run their jobs in the scope of `spare`, which may be null.
  WorkerPool(const Options& options, SpareMemory* spare);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { stop_threads(); }

  // Worker numbers are below this.
  unsigned size() const { return size_; }
  const Topology& topology() const { return topology_; }

  // Called ahead of need, to keep the cost out of a pause. If the system refuses threads, there are fewer
  // helpers.
  void start_threads();

  void stop_threads();

  // In a forked child, where they do not exist.
  void forget_threads();

  // For a stopped mutator: takes part in jobs until the pause is `over`, or has had none for it for a while.
  void stand_by(FunctionRef<bool()> over);

  // Until end_pause, at most `limit` workers join a job, and helpers stay awake briefly between jobs.
  void begin_pause();
  void limit_workers(unsigned limit) { limit_ = std::min(limit, size_); }
  unsigned limit() const { return limit_; }

  struct Effort {
    unsigned workers;
    double helper_cpu_ms;
  };
  Effort end_pause();

  // Calls `job(0)`, and `job(worker)` on each helper that accepts an invitation. Returns when all have
  // returned. Workers are numbered as they join, so under a limit every job uses the same few workers' state,
  // whichever threads wake. A thread may join twice. No worker may invite once `job(0)` has returned.
  void run(FunctionRef<void(unsigned)> job);
  void invite(unsigned helpers);
  unsigned invited() const { return invited_.load(std::memory_order_relaxed); }

  // Calls `body(index, worker)` for each index below `count`, starting them in order.
  // Invites a helper for each `grain` of them.
  void for_each(size_t count, size_t grain, FunctionRef<void(size_t, unsigned)> body);

 private:
  void serve();
  void join_job();
  bool take_ticket();
  void wake(unsigned helpers);

  const Options& options_;
  SpareMemory* spare_;
  unsigned size_, limit_, most_joined_ = 0;
  bool started_ = false;
  Topology topology_;
  std::vector<pthread_t> threads_;
  FunctionRef<void(unsigned)> job_;
  std::atomic<bool> in_pause_{false}, quitting_{false};
  std::atomic<double> helper_cpu_ms_{0};
  alignas(cache_line) std::atomic<unsigned> invited_{0};
  std::atomic<unsigned> joined_{0};
  alignas(cache_line) std::atomic<uint32_t> tickets_{0};
  std::atomic<unsigned> standing_by_{0};
  Futex wakeups_{0};  // changes after anything that a sleeping helper should see
  Futex inside_{0};
};

}  // namespace jackdaw
