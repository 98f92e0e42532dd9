#include "gc/scheduler/worker_pool.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "gc/os/clock.hpp"

namespace jackdaw {
namespace {
constexpr size_t helper_stack_bytes = 512 * KiB;  // nothing here recurses
}

WorkerPool::WorkerPool(unsigned workers, unsigned cpus, WakePolicy wake)
    : size_(wake == WakePolicy::lazy ? std::min(workers, cpus) : workers), limit_(size_), wake_(wake) {}

void WorkerPool::wake(unsigned helpers) {
  ++wakeups_;
  wakeups_.wake(helpers);
}

void WorkerPool::stop_threads() {
  quitting_ = true;
  wake(size_);
  for (const Helper& helper : helpers_) pthread_join(helper.thread, nullptr);
  helpers_.clear();
}

void WorkerPool::start_threads() {
  if (started_) return;
  started_ = true;
  if (size_ > 2) topology_ = Topology::discover();  // with two workers there is no victim to choose

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, helper_stack_bytes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_attr_setsigmask_np(&attributes, &all_signals);  // the host's handlers run on the host's threads
  const auto main = [](void* argument) -> void* {
    auto& helper = *static_cast<Helper*>(argument);
    pthread_setname_np(pthread_self(), "jackdaw-worker");
    helper.pool->serve(helper);
    return nullptr;
  };
  while (helpers_.size() + 1 < size_) {
    Helper& helper = helpers_.emplace_back(Helper{.pool = this});
    if (pthread_create(&helper.thread, &attributes, main, &helper) == 0) continue;
    helpers_.pop_back();
    break;
  }
  pthread_attr_destroy(&attributes);
}

void WorkerPool::forget_threads() {
  helpers_.clear();
  started_ = false;
  inside_ = 0;
}

bool WorkerPool::take_ticket() {
  uint32_t tickets = tickets_.load();
  while (tickets != 0 && !tickets_.compare_exchange_weak(tickets, tickets - 1)) {
  }
  return tickets != 0;
}

void WorkerPool::serve(Helper& helper) {
  for (;;) {
    for (unsigned spins = 0; spins < tuning::spins_before_sleep && in_pause_ && tickets_ == 0; ++spins)
      cpu_relax();
    const uint32_t seen = wakeups_;
    if (quitting_) return;
    if (tickets_ == 0) {
      if (in_pause_ || !errand_()) wakeups_.sleep_if(seen);
      continue;
    }
    ++inside_;
    if (take_ticket()) {
      const double start = thread_cpu_ms();
      (*job_)(++joined_);
      helper.cpu_ms += thread_cpu_ms() - start;
      helper.took_part = true;
    }
    if (--inside_ == 0) inside_.wake();
  }
}

void WorkerPool::begin_pause() {
  limit_ = size_;
  in_pause_ = wake_ == WakePolicy::lazy;
}

WorkerPool::Effort WorkerPool::end_pause() {
  in_pause_ = false;
  Effort effort{.workers = 1, .helper_cpu_ms = 0};
  for (Helper& helper : helpers_) {
    effort.workers += std::exchange(helper.took_part, false);
    effort.helper_cpu_ms += std::exchange(helper.cpu_ms, 0);
  }
  return effort;
}

void WorkerPool::invite(unsigned helpers) {
  if (helpers == 0 || limit_ == 1) return;
  start_threads();  // only the leader can find them unstarted
  const unsigned most = std::min<size_t>(limit_ - 1, helpers_.size());
  unsigned before = invited(), after = 0;
  do {
    after = std::min(before + helpers, most);
    if (after <= before) return;
  } while (!invited_.compare_exchange_weak(before, after, std::memory_order_relaxed));
  tickets_ += after - before;
  wake(after - before);
}

void WorkerPool::run(const std::function<void(unsigned)>& job) {
  job_ = &job;
  joined_.store(0, std::memory_order_relaxed);
  if (wake_ == WakePolicy::all) invite(size_);
  job(0);
  if (invited() == 0) return;
  if (wake_ == WakePolicy::all) spin_until([&] { return tickets_ == 0; });
  tickets_ = 0;
  inside_.await([](uint32_t inside) { return inside == 0; });
  invited_.store(0, std::memory_order_relaxed);
}

void WorkerPool::for_each(size_t count, size_t grain, const std::function<void(size_t, unsigned)>& body) {
  if (count == 0) return;
  std::atomic<size_t> next{0};
  run([&](unsigned worker) {
    if (worker == 0) invite(std::min<size_t>((count - 1) / grain, size_));
    for (size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;)
      body(index, worker);
  });
}

}  // namespace jackdaw
