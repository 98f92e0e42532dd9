// The threads that help with a pause. Worker 0 is the thread that collects; the others sleep until invited.
//
// An invitation is a ticket. A helper counts itself inside before it takes one, and the leader withdraws the
// tickets before it waits for that count to fall, so a job never waits for a thread that has not woken yet,
// and no helper enters a job that has ended. All of those accesses are sequentially consistent.
#pragma once

#include <pthread.h>

#include <deque>
#include <functional>

#include "gc/options/policies.hpp"
#include "gc/os/atomic.hpp"
#include "gc/os/topology.hpp"

namespace jackdaw {

class WorkerPool {
 public:
  // Lazy waking never uses more workers than there are CPUs.
  WorkerPool(unsigned workers, unsigned cpus, WakePolicy wake);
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

  // Work for a helper between pauses. It calls `errand` until that returns false. Set before the threads
  // start.
  void set_errand(std::function<bool()> errand) { errand_ = std::move(errand); }
  void start_errand() { wake(1); }

  // In a forked child, where they do not exist.
  void forget_threads();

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
  void run(const std::function<void(unsigned)>& job);
  void invite(unsigned helpers);
  unsigned invited() const { return invited_.load(std::memory_order_relaxed); }

  // Calls `body(index, worker)` for each index below `count`, starting them in order.
  // Invites a helper for each `grain` of them.
  void for_each(size_t count, size_t grain, const std::function<void(size_t, unsigned)>& body);

 private:
  struct Helper {
    WorkerPool* pool;
    pthread_t thread{};
    bool took_part = false;
    double cpu_ms = 0;
  };

  void serve(Helper& helper);
  bool take_ticket();
  void wake(unsigned helpers);

  unsigned size_, limit_;
  WakePolicy wake_;
  bool started_ = false;
  Topology topology_;
  std::deque<Helper> helpers_;
  const std::function<void(unsigned)>* job_ = nullptr;
  std::function<bool()> errand_ = [] { return false; };
  std::atomic<bool> in_pause_{false}, quitting_{false};
  alignas(cache_line) std::atomic<unsigned> invited_{0};
  std::atomic<unsigned> joined_{0};
  alignas(cache_line) std::atomic<uint32_t> tickets_{0};
  Futex wakeups_{0};  // changes after anything that a sleeping helper should see
  Futex inside_{0};
};

}  // namespace jackdaw
