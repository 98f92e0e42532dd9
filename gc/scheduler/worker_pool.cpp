#include "gc/scheduler/worker_pool.hpp"

#include <algorithm>
#include <utility>

#include "gc/base/arithmetic.hpp"
#include "gc/os/clock.hpp"
#include "gc/os/thread.hpp"

namespace jackdaw {

WorkerPool::WorkerPool(const Options& options, SpareMemory* spare)
    : options_(options), spare_(spare), size_(options.usable_workers()), limit_(size_) {
  threads_.reserve(size_ - 1);
}

void WorkerPool::wake(unsigned helpers) {
  if (helpers == 0) return;
  ++wakeups_;
  wakeups_.wake(helpers);
}

void WorkerPool::stop_threads() {
  quitting_ = true;
  wake(threads_.size());
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
  threads_.clear();
}

void WorkerPool::start_threads() {
  if (started_) return;
  started_ = true;
  if (size_ > 2) topology_ = Topology::discover();  // with two workers there is no victim to choose
  const auto main = [](void* pool) -> void* {
    static_cast<WorkerPool*>(pool)->serve();
    return nullptr;
  };
  while (threads_.size() + 1 < size_) {
    const auto thread = start_thread({"jackdaw-worker", options_.limits.affinity}, main, this);
    if (!thread) break;
    threads_.push_back(*thread);
  }
}

void WorkerPool::forget_threads() {
  threads_.clear();
  started_ = false;
  inside_ = standing_by_ = 0;
}

bool WorkerPool::take_ticket() {
  uint32_t tickets = tickets_.load();
  while (tickets != 0 && !tickets_.compare_exchange_weak(tickets, tickets - 1)) {
  }
  return tickets != 0;
}

void WorkerPool::join_job() {
  ++inside_;
  if (take_ticket()) {
    const SpareMemory::Scope scope(spare_);
    const double start = thread_cpu_ms();
    job_(++joined_);
    helper_cpu_ms_.fetch_add(thread_cpu_ms() - start, std::memory_order_relaxed);
  }
  if (--inside_ == 0) inside_.wake();
}

void WorkerPool::serve() {
  for (;;) {
    for (unsigned spins = 0; spins < tuning::spins_before_sleep && in_pause_ && tickets_ == 0; ++spins)
      cpu_relax();
    const uint32_t seen = wakeups_;
    if (quitting_) return;
    if (tickets_ == 0)
      wakeups_.sleep_if(seen);
    else
      join_job();
  }
}

// It looks at the tickets once more after it has stepped down, since an invitation may have counted on it.
void WorkerPool::stand_by(FunctionRef<bool()> over) {
  if (options_.wake == WakePolicy::all) return;
  for (bool again = true; again && !over();) {
    if (++standing_by_ < size_) spin_for(tuning::stand_by_ms, [&] { return over() || tickets_ != 0; });
    --standing_by_;
    again = tickets_ != 0;
    if (again) join_job();
  }
}

void WorkerPool::begin_pause() {
  limit_ = size_;
  in_pause_ = options_.wake == WakePolicy::lazy;
}

WorkerPool::Effort WorkerPool::end_pause() {
  in_pause_ = false;
  return {.workers = 1 + std::exchange(most_joined_, 0),
          .helper_cpu_ms = helper_cpu_ms_.exchange(0, std::memory_order_relaxed)};
}

void WorkerPool::invite(unsigned helpers) {
  if (helpers == 0 || limit_ == 1) return;
  start_threads();  // only the leader can find them unstarted
  const unsigned most = std::min<size_t>(limit_ - 1, threads_.size());
  unsigned before = invited(), after = 0;
  do {
    after = std::min(before + helpers, most);
    if (after <= before) return;
  } while (!invited_.compare_exchange_weak(before, after, std::memory_order_relaxed));
  const unsigned awake = standing_by_;  // first, or one that takes a ticket at once would not count
  wake(std::min<size_t>(after - before, saturating_minus(tickets_ += after - before, awake)));
}

void WorkerPool::run(FunctionRef<void(unsigned)> job) {
  job_ = job;
  joined_.store(0, std::memory_order_relaxed);
  if (options_.wake == WakePolicy::all) invite(size_);
  job(0);
  if (invited() == 0) return;
  if (options_.wake == WakePolicy::all) spin_until([&] { return tickets_ == 0; });
  tickets_ = 0;
  inside_.await([](uint32_t inside) { return inside == 0; });
  most_joined_ = std::max(most_joined_, joined_.load(std::memory_order_relaxed));
  invited_.store(0, std::memory_order_relaxed);
}

void WorkerPool::for_each(size_t count, size_t grain, FunctionRef<void(size_t, unsigned)> body) {
  if (count == 0) return;
  std::atomic<size_t> next{0};
  run([&](unsigned worker) {
    if (worker == 0) invite(std::min<size_t>((count - 1) / grain, size_));
    for (size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;)
      body(index, worker);
  });
}

}  // namespace jackdaw
