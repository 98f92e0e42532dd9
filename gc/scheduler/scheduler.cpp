#include "gc/scheduler/scheduler.hpp"

#include <utility>

namespace jackdaw {

// The actions of find_work, on real threads.
class Scheduler::Thief {
 public:
  Thief(Scheduler& scheduler, unsigned worker, std::span<uint64_t> into, FunctionRef<bool()> deferred_work)
      : scheduler_(scheduler), worker_(worker), into_(into), deferred_work_(deferred_work) {}

  size_t stolen() const { return stolen_; }

  std::optional<unsigned> choose_victim() { return scheduler_.queues.choose_victim(worker_); }

  bool steal_from(unsigned victim) {
    stolen_ = scheduler_.queues.steal(worker_, victim, scheduler_.hungry(), into_);
    return stolen_ != 0;
  }

  bool do_deferred_work() {
    const bool any = deferred_work_();
    if (any) scheduler_.timeline_.enter(worker_, Activity::stealing);
    return any;
  }

  void relax(unsigned failures) const {
    if ((failures + 1) % scheduler_.idle_limits_.before_yield == 0)
      sched_yield();
    else
      cpu_relax();
  }

  void sleep() {
    const uint32_t alarm = scheduler_.alarm_.load();
    ++scheduler_.sleepers_;
    if (!scheduler_.queues.any_offered() && !scheduler_.termination_.over()) {
      scheduler_.timeline_.enter(worker_, Activity::asleep);
      scheduler_.alarm_.sleep_if(alarm);
      scheduler_.timeline_.enter(worker_, Activity::stealing);
    }
    --scheduler_.sleepers_;
  }

  void wake_all() { scheduler_.wake(most_workers); }

 private:
  Scheduler& scheduler_;
  unsigned worker_;
  std::span<uint64_t> into_;
  FunctionRef<bool()> deferred_work_;
  size_t stolen_ = 0;
};

Scheduler::Scheduler(const Options& options, SpareMemory* spare, Timeline& timeline)
    : pool(options, spare),
      queues(options, pool.size()),
      policy_(options.termination),
      idle_limits_(idle_limits(pool.size(), options.limits.cpus)),
      timeline_(timeline),
      is_starved_(pool.size()) {}

void Scheduler::run(FunctionRef<void(unsigned)> work) {
  termination_.restart();
  pool.run([&](unsigned worker) {
    queues.set_place(worker, pool.topology().here());
    work(worker);
    timeline_.enter(worker, Activity::none);
  });
}

void Scheduler::wake(unsigned sleepers) {
  if (sleepers_ == 0) return;
  ++alarm_;
  alarm_.wake(sleepers);
}

size_t Scheduler::offer(unsigned worker, std::span<const uint64_t> tasks) {
  const size_t offered = queues.offer(worker, tasks);
  wake(offered);
  return offered;
}

void Scheduler::rest() {
  if (termination_.rest()) wake(most_workers);
}

size_t Scheduler::steal(unsigned worker, std::span<uint64_t> into, FunctionRef<bool()> deferred_work) {
  timeline_.enter(worker, Activity::stealing);
  Thief thief(*this, worker, into, deferred_work);
  return find_work(termination_, policy_, thief, idle_limits_) ? thief.stolen() : 0;
}

void Scheduler::set_starved(unsigned worker, bool starved) {
  if (std::exchange(is_starved_[worker].value, starved) != starved)
    starved_.fetch_add(starved ? 1 : -1, std::memory_order_relaxed);
}

size_t Scheduler::steal_more(unsigned worker, std::span<uint64_t> into) {
  const auto victim = pool.invited() == 0 ? std::nullopt : queues.choose_victim(worker);
  return victim ? queues.steal(worker, *victim, hungry(), into) : 0;
}

}  // namespace jackdaw
