// Runs the steal queue and the termination count themselves under Relacy, through every interleaving and
// every stale read that it allows under the C++ memory model.
//
//   orderings queue|termination 2|3 [loads|stores|updates]
//
// The last word plants a bug (see Weakened). The exit status is 0 if the search finds nothing.

#include <array>
#include <iostream>
#include <map>
#include <string>

#include "tests/model/checked_atomic.hpp"

#include "gc/scheduler/steal_queue.hpp"
#include "gc/scheduler/termination.hpp"

namespace {

using jackdaw::StealQueue;

// A task is the index of a plain variable, so Relacy reports a race if a hand-over does not order its uses.
class Tasks {
 public:
  bool offer(uint64_t task) {
    runs_[task]($) = 0;
    return queue_->push({&task, 1}) == 1;
  }

  void run(uint64_t task) { ++runs_[task]($); }

  bool take_and_run() {
    uint64_t task = 0;
    const bool taken = queue_->take({&task, 1}) == 1;
    if (taken) run(task);
    return taken;
  }

  void take_back() {
    while (queue_->size() != 0) take_and_run();
  }
  void expect_each_ran_once() {
    for (auto& runs : runs_) RL_ASSERT(runs($) == 1);
  }

 private:
  std::unique_ptr<StealQueue> queue_ = std::make_unique<StealQueue>(1);
  std::array<rl::var<int>, 2> runs_;
};

// The ring has one slot, so the owner's second task overwrites the first while thieves may be reading it.
template <int workers>
struct Queue : rl::test_suite<Queue<workers>, workers> {
  Tasks tasks;

  void before() {
    if (workers > 2) tasks.offer(0);
  }

  void thread(unsigned worker) {
    if (worker != 0) {
      tasks.take_and_run();
      return;
    }
    if (workers == 2) tasks.offer(0);
    if (!tasks.offer(1)) tasks.run(1);
    if (workers == 2) tasks.take_back();
  }

  void after() {
    tasks.take_back();
    tasks.expect_each_ran_once();
  }
};

// Whoever sees the trace end must see what every worker wrote while it was busy. Worker 1's steal succeeds
// and worker 2's fails; termination.pml joins the count to the queues.
template <int workers>
struct Termination : rl::test_suite<Termination<workers>, workers> {
  std::unique_ptr<jackdaw::Termination> termination = std::make_unique<jackdaw::Termination>();
  std::array<rl::var<bool>, workers> worked;

  struct Thief {
    struct GaveUp {};
    bool lucky;

    static std::optional<unsigned> choose_victim() { return 0; }
    bool steal_from(unsigned /*victim*/) const { return lucky; }
    static bool do_deferred_work() { return false; }
    static void relax(unsigned /*failures*/) { throw GaveUp(); }  // another attempt would repeat this one
    static void sleep() {}
    static void wake_all() {}
  };

  void before() {
    termination->restart();
    for (auto& flag : worked) flag($) = false;
  }

  void thread(unsigned worker) {
    Thief thief{worker == 1};
    try {
      if (worker == 0 || jackdaw::find_work(*termination, jackdaw::TerminationPolicy::spin, thief)) {
        worked[worker]($) = true;
        if (!termination->rest()) return;
      }
    } catch (const typename Thief::GaveUp&) {
      return;
    }
    for (auto& flag : worked) flag($).load();
    RL_ASSERT(worked[0]($));
  }

  void after() { RL_ASSERT(termination->over()); }
};

}  // namespace

int main(int argc, char** argv) {
  using jackdaw::Weakened;
  const std::map<std::string, bool (*)(rl::test_params&)> checks{
      {"queue2", rl::simulate<Queue<2>>},
      {"queue3", rl::simulate<Queue<3>>},
      {"termination2", rl::simulate<Termination<2>>},
      {"termination3", rl::simulate<Termination<3>>}};
  const std::map<std::string, Weakened> bugs{
      {"loads", Weakened::loads}, {"stores", Weakened::stores}, {"updates", Weakened::updates}};
  if (argc < 3) return 2;
  if (argc > 3) jackdaw::weakened = bugs.at(argv[3]);
  rl::test_params search;
  search.search_type = rl::sched_full;
  return checks.at(std::string(argv[1]) + argv[2])(search) ? 0 : 1;
}
