#include "gc/scheduler/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace jackdaw {

// The actions of find_work, on real threads.
class Scheduler::Thief {
 public:
  Thief(Scheduler& scheduler, unsigned worker, std::span<uint64_t> into,
        const std::function<bool()>& deferred_work)
      : scheduler_(scheduler),
        self_(scheduler.members_[worker]),
        worker_(worker),
        into_(into),
        deferred_work_(deferred_work) {}

  size_t stolen() const { return stolen_; }

  std::optional<unsigned> choose_victim() {
    ++self_.attempts;
    const Place here = self_.place.load(std::memory_order_relaxed);
    return self_.chooser.choose([&](unsigned worker) {
      const Member& other = scheduler_.members_[worker];
      const size_t tasks = other.queue.size();
      return Candidate{
          tasks, tasks ? distance(here, other.place.load(std::memory_order_relaxed)) : Distance::remote};
    });
  }

  bool steal_from(unsigned victim) {
    StealQueue& queue = scheduler_.members_[victim].queue;
    stolen_ = queue.take(into_.first(std::min(into_.size(), fair_share(queue.size(), scheduler_.hungry()))));
    self_.successes += stolen_ != 0;
    return stolen_ != 0;
  }

  bool do_deferred_work() {
    const bool any = deferred_work_();
    if (any) scheduler_.timeline_.enter(worker_, Activity::stealing);
    return any;
  }

  static void relax(unsigned failures) {
    if (failures % tuning::spins_before_yield == tuning::spins_before_yield - 1)
      sched_yield();
    else
      cpu_relax();
  }

  void sleep() {
    const uint32_t alarm = scheduler_.alarm_.load();
    ++scheduler_.sleepers_;
    const bool offered =
        std::ranges::any_of(scheduler_.members_, [](const Member& m) { return m.queue.size() != 0; });
    if (!offered && !scheduler_.termination_.over()) {
      scheduler_.timeline_.enter(worker_, Activity::asleep);
      scheduler_.alarm_.sleep_if(alarm);
      scheduler_.timeline_.enter(worker_, Activity::stealing);
    }
    --scheduler_.sleepers_;
  }

  void wake_all() { scheduler_.wake(most_workers); }

 private:
  Scheduler& scheduler_;
  Member& self_;
  unsigned worker_;
  std::span<uint64_t> into_;
  const std::function<bool()>& deferred_work_;
  size_t stolen_ = 0;
};

Scheduler::Scheduler(const Options& options, unsigned cpus, Timeline& timeline)
    : pool(options.workers, cpus, options.wake), policy_(options.termination), timeline_(timeline) {
  for (unsigned worker = 0; worker < pool.size(); ++worker)
    members_.emplace_back(options, worker, pool.size());
}

void Scheduler::run(const std::function<void(unsigned)>& work) {
  termination_.restart();
  pool.run([&](unsigned worker) {
    members_[worker].place.store(pool.topology().here(), std::memory_order_relaxed);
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
  const size_t offered = members_[worker].queue.push(tasks);
  wake(offered);
  return offered;
}

size_t Scheduler::take_back(unsigned worker, std::span<uint64_t> into) {
  StealQueue& queue = members_[worker].queue;
  while (queue.size() != 0)
    if (const size_t taken = queue.take(into)) return taken;
  return 0;
}

void Scheduler::rest() {
  if (termination_.rest()) wake(most_workers);
}

size_t Scheduler::steal(unsigned worker, std::span<uint64_t> into,
                        const std::function<bool()>& deferred_work) {
  timeline_.enter(worker, Activity::stealing);
  Thief thief(*this, worker, into, deferred_work);
  return find_work(termination_, policy_, thief) ? thief.stolen() : 0;
}

void Scheduler::set_starved(unsigned worker, bool starved) {
  if (std::exchange(members_[worker].starved, starved) != starved)
    starved_.fetch_add(starved ? 1 : -1, std::memory_order_relaxed);
}

size_t Scheduler::steal_more(unsigned worker, std::span<uint64_t> into) {
  if (pool.invited() == 0) return 0;
  const std::function<bool()> no_deferred_work;
  Thief thief(*this, worker, into, no_deferred_work);
  const auto victim = thief.choose_victim();
  return victim && thief.steal_from(*victim) ? thief.stolen() : 0;
}

void Scheduler::report(jd_work& work) {
  for (Member& member : members_) {
    work.steal_attempts += std::exchange(member.attempts, 0);
    work.steal_successes += std::exchange(member.successes, 0);
  }
}

}  // namespace jackdaw
