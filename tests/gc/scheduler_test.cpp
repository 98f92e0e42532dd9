// The scheduler's parts alone, and the choices that depend on the machine, on one that is made up.
#include <numeric>
#include <set>
#include <thread>

#include "gc/scheduler/scheduler.hpp"
#include "gc/space/region_pool.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// 2 sockets, each a NUMA node with 8 caches of 8 cores.
Topology big_machine() {
  const Folder root;
  const auto write = [&](const std::string& name, const std::string& list) {
    root.write("sys/devices/system/" + name, list + "\n");
  };
  write("cpu/online", "0-127");
  write("node/online", "0,2");
  write("node/node0/cpulist", "0-63");
  write("node/node2/cpulist", "64,65-99,100-127");
  for (unsigned cpu = 0; cpu < 128; ++cpu)
    write("cpu/cpu" + std::to_string(cpu) + "/cache/index3/shared_cpu_list",
          std::to_string(cpu / 8 * 8) + "-" + std::to_string(cpu / 8 * 8 + 7));
  return Topology::discover(root.path);
}

TEST(Topology, KnowsTheDistancesOnTwoSocketsOf64Cores) {
  const Topology machine = big_machine();
  ASSERT_EQ(machine.cpus(), 128U);
  const auto between = [&](size_t a, size_t b) { return distance(machine.place_of(a), machine.place_of(b)); };
  EXPECT_EQ(between(0, 7), Distance::same_cache);
  EXPECT_EQ(between(7, 8), Distance::same_node);
  EXPECT_EQ(between(63, 64), Distance::remote);
  EXPECT_EQ(between(64, 127), Distance::same_node);
  EXPECT_GE(Topology::discover().cpus(), 1U);
  EXPECT_EQ(Topology::discover(Folder().path).place_of(3).node, 0U);
}

TEST(Victims, TheNearestOfTheSampledQueuesWinsAndThenTheLongest) {
  const Topology machine = big_machine();
  const unsigned self = 70;
  const auto candidate = [&](unsigned worker) {
    return Candidate{worker % 3 ? worker : 0, distance(machine.place_of(self), machine.place_of(worker))};
  };
  const auto rank = [&](unsigned worker) { return std::pair(candidate(worker).distance, -int64_t{worker}); };
  VictimChooser chooser(self, 128, 32, 1);
  size_t remote = 0;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    std::vector<unsigned> offering;
    const unsigned victim = chooser
                                .choose([&](unsigned worker) {
                                  EXPECT_NE(worker, self);
                                  if (candidate(worker).tasks) offering.push_back(worker);
                                  return candidate(worker);
                                })
                                .value();
    ASSERT_EQ(victim, std::ranges::min(offering, {}, rank));
    remote += victim < 64;
  }
  EXPECT_LT(remote, 10U);
}

TEST(Victims, BestOfManyFindsALoneQueueThatBestOf2Misses) {
  const auto finds = [](StealPolicy policy, unsigned workers) {
    VictimChooser chooser(0, workers, sample_count(policy, workers), 1);
    int found = 0;
    for (int attempt = 0; attempt < 2000; ++attempt)
      found += chooser.choose([](unsigned worker) { return Candidate{worker == 1, Distance::remote}; })
                   .has_value();
    return found;
  };
  EXPECT_GT(finds(StealPolicy::best_of_many, 128), 3 * finds(StealPolicy::best_of_2, 128));
  EXPECT_EQ(finds(StealPolicy::best_of_many, 2), 2000);
  EXPECT_EQ(finds(StealPolicy::best_of_2, 2), 2000);
}

TEST(Regions, AThreadGetsOneFromItsOwnNodeWhileThereIsOne) {
  const Topology machine = big_machine();
  const unsigned left = machine.place_of(0).node, right = machine.place_of(127).node;
  Reservation reservation(Options::parse("", "max-heap=8m"), 0);
  RegionPool pool(reservation, RegionPool::Reuse::at_once);
  pool.warm_group(left);
  pool.warm_group(right);

  EXPECT_EQ(pool.take(RegionKind::eden, right), 8U);
  EXPECT_EQ(pool.take(RegionKind::eden, left), 0U);
  pool.give_back(8);
  for (RegionIndex region = 1; region < 8; ++region) EXPECT_EQ(pool.take(RegionKind::old, left), region);
  EXPECT_EQ(pool.take(RegionKind::old, left), 8U);  // remote memory is better than a page fault
  pool.give_back(3);
  EXPECT_EQ(pool.take(RegionKind::old, right), 9U);
}

TEST(StealQueue, EachTaskIsTakenOnce) {
  for (const size_t capacity : {1, 4, 512}) {
    StealQueue queue(capacity);
    std::vector<uint64_t> tasks(capacity == 512 ? 100'000 : 2000);
    std::iota(tasks.begin(), tasks.end(), 0);
    std::vector<int> taken(tasks.size());
    const auto take = [&] {
      std::array<uint64_t, 8> batch{};
      for (const uint64_t task : std::span(batch).first(queue.take(batch))) ++taken[task];
    };
    {
      const auto steal = [&](const std::stop_token& stop) {
        while (!stop.stop_requested()) take();
      };
      const std::jthread first(steal), second(steal);
      for (std::span<const uint64_t> left = tasks; !left.empty() || queue.size() != 0; take())
        left = left.subspan(queue.push(left));
    }
    EXPECT_EQ(static_cast<size_t>(std::ranges::count(taken, 1)), tasks.size());
  }
}

// The copy reserve pays for the to-space of only so many workers.
TEST(WorkerPool, UnderALimitEveryJobUsesTheSameWorkers) {
  const Options options = Options::parse("", "wake=all,workers=16");
  WorkerPool pool(options, nullptr);
  pool.begin_pause();
  pool.limit_workers(3);
  std::array<int, 16> jobs{};
  for (int i = 0; i < 50; ++i) pool.run([&](unsigned worker) { ++jobs[worker]; });
  pool.end_pause();
  EXPECT_EQ(jobs, (std::array<int, 16>{50, 50, 50}));
}

// A task n > 0 makes two of n - 1, and all go through the queues.
TEST(Scheduler, ATraceEndsOnlyWhenAllIsDoneAndCanRestart) {
  for (const char* policy : {"termination=spinless", "termination=spin,steal=best-of-2"}) {
    Timeline timeline("", 0);
    const Options options = Options::parse(policy, "wake=all,workers=6,queue-size=4");
    Scheduler scheduler(options, nullptr, timeline);
    for (uint64_t depth = 0; depth < 13; ++depth) {
      std::atomic<uint64_t> done{0};
      scheduler.run([&](unsigned worker) {
        std::vector<uint64_t> stack(worker == 0, depth);
        const auto refill = [&](auto take) {
          stack.resize(scheduler.queues.batch_capacity());
          stack.resize(take());
          return !stack.empty();
        };
        while (!stack.empty() ||
               refill([&] { return scheduler.steal(worker, stack, [] { return false; }); })) {
          while (!stack.empty() || refill([&] { return scheduler.queues.take_back(worker, stack); })) {
            const uint64_t task = stack.back();
            stack.pop_back();
            ++done;
            const uint64_t children[] = {task - 1, task - 1};
            if (task) stack.insert(stack.end(), 2 - scheduler.offer(worker, children), task - 1);
          }
          scheduler.rest();
        }
      });
      EXPECT_EQ(done, (uint64_t{2} << depth) - 1);
    }
  }
}

}  // namespace
}  // namespace jackdaw::test
