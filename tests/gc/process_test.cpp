// A heap as a guest in a process: threads, safepoints, forks, containers and limits.
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <thread>

#include "gc/heap/heap.hpp"
#include "gc/options/options.hpp"
#include "gc/os/clock.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

using namespace std::chrono_literals;

// None of the three ends before the collections have, so a pause that waited for one would never return.
TEST(AThreadNeverReachesASafepoint, LoopsAndBlockedThreadsYield) {
  TestHeap heap;
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  std::latch started(4);
  std::atomic<bool> done{false};
  heap.on_threads(4, [&](Attached& thread, unsigned role) {
    thread.roots[0] = jd_ref(thread.make_number(role));
    thread.roots[1] = jd_ref(thread.make(scaled(10'000'000)));
    started.count_down();
    if (role == 0) {
      while (!done) jd_poll(thread.m);
    } else if (role == 1) {
      for (size_t slot = 0; !done; slot = (slot + 1) % jd_slot_count(thread.at(1)), jd_poll(thread.m))
        thread.store(1, slot, thread.at(0));
    } else if (role == 2) {
      char byte = 0;
      jd_park(thread.m);
      EXPECT_EQ(read(ends[0], &byte, 1), 1);
      jd_unpark(thread.m);
    } else {
      while (!started.try_wait()) jd_poll(thread.m);
      for (int i = 0; i < 10; ++i) thread.collect(i % 2 ? JD_FULL : JD_MINOR);
      done = true;
      EXPECT_EQ(write(ends[1], "x", 1), 1);
    }
    EXPECT_EQ(number_in(thread.at(0)), role);
  });
  for (const int end : ends) close(end);
  EXPECT_GE(collections(heap.stats()), 10U);
  heap.expect_intact();
}

TEST(AThreadNeverReachesASafepoint, ALateOneIsNamedInTheLog) {
  const Folder folder;
  TestHeap heap("log=" + folder / "log");
  double safepoint_ms = 0;
  jd_on_pause(
      heap.heap, [](const jd_pause* pause, void* ms) { *static_cast<double*>(ms) = pause->safepoint_ms; },
      &safepoint_ms);
  const std::chrono::milliseconds delay(scaled(2000));
  std::latch attached(2);
  heap.on_threads(2, [&](Attached& thread, unsigned index) {
    attached.arrive_and_wait();
    if (index == 0) return jd_collect(thread.m, JD_MINOR);
    pthread_setname_np(pthread_self(), "slow \"one\"");
    while (!jd_should_poll(thread.m)) std::this_thread::yield();
    std::ignore = heap.heap->safepoints.activity();  // takes the lock under which the request is timed
    std::this_thread::sleep_for(delay);
    jd_poll(thread.m);
  });
  EXPECT_GE(safepoint_ms, delay.count());
  EXPECT_THAT(read_file(folder / "log"), HasSubstr(R"("last_thread":"slow \"one\" ()"));
  heap.expect_intact();
}

TEST(Threads, ComeAndGoDuringPauses) {
  TestHeap heap("nursery=64k");
  heap.on_threads(4, [&](Attached& thread, unsigned) {
    jd_park(thread.m);
    for (uint64_t round = 0; round < 100; ++round) {
      Attached visitor(heap.heap);
      visitor.roots[0] = jd_ref(visitor.make_number(round));
      visitor.churn(40 * KiB);
      ASSERT_EQ(number_in(visitor.at(0)), round);
      if (round % 2) jd_park(visitor.m);
    }
  });
  EXPECT_GT(heap.stats().minor_count, 100U);
}

TEST(Threads, ParkAndUnparkDuringPauses) {
  TestHeap heap("nursery=64k");
  heap.on_threads(4, [&](Attached& thread, unsigned) {
    for (uint64_t round = 0; round < 20'000; ++round) {
      thread.roots[0] = jd_ref(thread.make(0, 200));
      number_in(thread.at(0)) = round;
      jd_park(thread.m);
      jd_unpark(thread.m);
      ASSERT_EQ(number_in(thread.at(0)), round);
    }
  });
  EXPECT_GT(heap.stats().minor_count, 100U);
}

TEST(Threads, ABriefVisitCostsOnlyWhatItAllocates) {
  TestHeap heap;
  jd_park(heap.m);
  for (int visit = 0; visit < 10'000; ++visit) Attached(heap.heap).make(2);
  jd_unpark(heap.m);
  EXPECT_EQ(collections(heap.stats()), 0U);
  EXPECT_EQ(heap.stats().allocated_bytes, 10'000U * 24);
}

TEST(Threads, AttachingTwiceIsRefused) {
  TestHeap heap;
  EXPECT_EQ(jd_attach(heap.heap), nullptr);
  EXPECT_THAT(jd_last_error(), HasSubstr("already attached"));
  heap.expect_intact();
}

TEST(Threads, UnparkingKeepsErrno) {
  TestHeap heap;
  std::atomic<bool> done{false};
  heap.on_threads(2, [&](Attached& thread, unsigned index) {
    while (index == 0 && !done) thread.collect(JD_MINOR);
    while (index == 1 && thread.stats().minor_count < 200) {
      jd_park(thread.m);
      errno = ENOTTY;
      jd_unpark(thread.m);
      EXPECT_EQ(errno, ENOTTY);
    }
    done = true;
  });
}

TEST(Threads, EachHasItsOwnLastError) {
  ASSERT_EQ(jd_heap_create("mine=1"), nullptr);
  std::thread([] { EXPECT_EQ(jd_heap_create("theirs=1"), nullptr); }).join();
  EXPECT_THAT(jd_last_error(), HasSubstr("mine"));
}

// A long block is zeroed outside the lock, before it becomes an object.
TEST(AForkedChild, GetsBackTheBlockThatAnotherThreadWasZeroing) {
  if (sanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork";
  SteppedHeap heap;
  std::latch zeroing(1), forked(1);
  const std::jthread other([&] {
    const Attached thread(heap.heap);
    {
      const HeapLock lock(*heap.heap);
      const LargeSpace::Block block = heap.heap->space.reserve_large(MiB);
      MutatorState::of(thread.m).unadopted = {block.start, block.start + block.words};
    }
    zeroing.count_down();
    forked.wait();
  });
  zeroing.wait();
  EXPECT_EQ(heap.heap->space.large.used_bytes(), 8 * MiB);
  const pid_t child = fork();
  if (child == 0) _exit(heap.heap->space.large.used_bytes() != 0);
  forked.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// Allocation moves the top before it writes the header, and a fork may come between the two.
TEST(AForkedChild, TenuresItsObjectsBesideOneThatLacksItsHeader) {
  if (sanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork";
  SteppedHeap heap("nursery=256k");  // the buffers share a region
  std::latch allocating(1), forked(1);
  const std::jthread other([&] {
    Attached thread(heap.heap);
    thread.make(2);
    MutatorState& state = MutatorState::of(thread.m);
    std::fill(std::exchange(state.top, state.buffer_end), state.buffer_end, 0);
    allocating.count_down();
    forked.wait();
  });
  allocating.wait();
  const pid_t child = fork();
  if (child == 0) {
    heap.make_array(0, 100, [&](size_t i) { return heap.make_number(i); });
    const HeapLock lock(*heap.heap);
    heap.heap->retire_all(MutatorState::of(heap.m));
    heap.heap->tenure.promote_nursery();
    heap.heap->tenure.finish_relabelling();
    _exit(is_young(heap.at(0)) || is_young(heap.at(0, 99)));
  }
  forked.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(AForkedChildHangs, WhileAnotherMutatorAllocates) {
  if (sanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork";
  TestHeap heap("nursery=256k,wake=all,workers=3");
  std::atomic<bool> done{false};
  heap.on_threads(2, [&](Attached& thread, unsigned index) {
    thread.make_array(0, 1000, [&](size_t i) { return thread.make_number(i); });
    const uint64_t checksum = thread.checksum();
    while (index == 0 && !done) thread.store(0, 5, thread.make_number(5));
    for (int forks = 0; index == 1 && forks < 100; ++forks) {
      if (forks % 2) jd_park(thread.m);
      const pid_t child = fork();
      if (forks % 2) jd_unpark(thread.m);
      thread.churn(300 * KiB);
      thread.collect(JD_FULL);
      if (child == 0) {
        thread.expect_intact(checksum);
        jd_heap_destroy(heap.heap);
        _exit(testing::Test::HasFailure());
      }
      int status = -1;
      jd_park(thread.m);
      waitpid(child, &status, 0);
      jd_unpark(thread.m);
      EXPECT_EQ(status, 0);
    }
    done = true;
    EXPECT_EQ(thread.checksum(), checksum);
  });
  heap.expect_intact();
}

// A machine of 64 CPUs and 64 GiB, as seen through these cgroup files.
Options resolve_in(const std::vector<std::pair<std::string, std::string>>& files, const char* given = "") {
  const Folder root;
  for (const auto& [name, text] : files)
    root.write(name == "self" ? "proc/self/cgroup" : "sys/fs/cgroup/" + name, text);
  Limits limits{.cpus = 64, .ram_bytes = 64 * GiB};
  limits.apply_cgroups(root.path);
  Options options = Options::parse("", given);
  options.resolve(limits);
  return options;
}

TEST(ContainersThrottleTheCollector, LimitsSetTheDefaults) {
  const std::string v1 = "5:cpu,cpuacct:/pod/app\n4:memory:/pod/app\n3:cpuset:/\n", v2 = "0::/pod/app\n";
  const std::vector<std::vector<std::pair<std::string, std::string>>> containers = {
      {{"self", v2}, {"pod/app/cpu.max", "150000 100000\n"}, {"pod/app/memory.max", "268435456\n"}},
      {{"self", "0::/\n"}, {"cpu.max", "150000 100000\n"}, {"memory.high", "268435456\n"}},
      // A stricter parent.
      {{"self", v2},
       {"pod/app/cpu.max", "800000 100000\n"},
       {"pod/app/memory.max", "max\n"},
       {"pod/cpu.max", "75000 50000\n"},
       {"pod/memory.max", "268435456\n"}},
      {{"self", v1},
       {"cpu/pod/app/cpu.cfs_quota_us", "-1\n"},
       {"cpu/pod/app/cpu.cfs_period_us", "100000\n"},
       {"cpu/pod/cpu.cfs_quota_us", "150000\n"},
       {"cpu/pod/cpu.cfs_period_us", "100000\n"},
       {"memory/pod/app/memory.limit_in_bytes", "268435456\n"}},
      // The mount starts at the container's own group.
      {{"self", v1},
       {"cpu/cpu.cfs_quota_us", "150000\n"},
       {"cpu/cpu.cfs_period_us", "100000\n"},
       {"memory/memory.limit_in_bytes", "268435456\n"}},
  };
  for (const auto& files : containers) {
    SCOPED_TRACE(files[1].first);
    const Options options = resolve_in(files), given = resolve_in(files, "workers=6,max-heap=1g");
    EXPECT_EQ(options.workers, 2U);
    EXPECT_EQ(options.max_heap, 192 * MiB);
    EXPECT_EQ(given.workers, 6U);
    EXPECT_EQ(given.max_heap, 1 * GiB);
  }

  TestHeap heap(resolve_in(containers[0]).to_string());
  heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
  heap.expect_intact();
}

TEST(ContainersThrottleTheCollector, WithoutLimitsTheMachineSetsThem) {
  for (const Options& options :
       {resolve_in({}), resolve_in({{"self", "nonsense"}}),
        resolve_in({{"self", "0::/a\n"}, {"a/cpu.max", "max 100000\n"}, {"a/memory.max", "max\n"}}),
        resolve_in(
            {{"self", "2:memory:/a\n"}, {"memory/a/memory.limit_in_bytes", "9223372036854771712\n"}})}) {
    EXPECT_EQ(options.workers, 64U);
    EXPECT_EQ(options.max_heap, 32 * GiB);
  }
}

TEST(ContainersThrottleTheCollector, AffinitySetsTheWorkers) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(TestHeap().stats().workers, 1U);

    // More workers than CPUs start no threads.
    const size_t threads = process_status("Threads");
    TestHeap crowded("workers=64,min-heap=16m");
    crowded.make_array(0, 100'000, [&](size_t i) { return crowded.make_number(i); });
    crowded.expect_intact();
    EXPECT_LE(process_status("Threads"), threads);
  }).join();
}

TEST(Heaps, AreIndependent) {
  TestHeap first, second("verify=on");
  first.roots[0] = jd_ref(first.make(1));
  second.roots[0] = jd_ref(second.make_number(2));
  first.store(0, 0, second.at(0));  // foreign to the first
  first.collect(JD_MINOR);
  first.collect(JD_FULL);
  EXPECT_EQ(first.at(0, 0), second.at(0));
  EXPECT_EQ(collections(second.stats()), 0U);
  EXPECT_EQ(jd_define_type(first.heap, "a"), jd_define_type(second.heap, "b"));
}

TEST(Heaps, LeaveNoThreadMappingOrFileBehind) {
  const Folder folder;
  const auto use_one = [&] {
    TestHeap heap("wake=all,workers=4,log=" + folder / "log" + ",trace=" + folder / "trace");
    heap.make_array(0, 5000, [&](size_t i) { return i % 2 ? heap.make_pinned(1) : heap.make(1); });
    jd_handle_new(heap.m, heap.roots[0]);
    jd_finalize_later(heap.m, heap.make(0));
    heap.collect(JD_MINOR);
    heap.collect(JD_FULL);
  };
  const auto files = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  // The kernel counts a joined thread for a moment longer.
  const auto threads_fall_to = [](size_t count) {
    for (int tries = 0; tries < 60'000 && process_status("Threads") > count; ++tries)
      std::this_thread::sleep_for(1ms);
    return process_status("Threads") <= count;
  };

  mallopt(M_ARENA_MAX, 1);  // or a helper may add 64 MiB, whenever it first allocates
  const size_t threads = process_status("Threads") + thread_sanitized;
  use_one();
  const size_t address_kib = process_status("VmSize");
  const auto open_files = files();
  const size_t heaps = sanitized ? 50 : 400;
  for (size_t i = 0; i < heaps; ++i) use_one();
  EXPECT_TRUE(threads_fall_to(threads));
  EXPECT_EQ(files(), open_files);
  // A heap's smallest table is a page.
  if (!sanitized) {
    EXPECT_LT(process_status("VmSize") + 64, address_kib + heaps * 4);
  }
}

TEST(Heaps, DestroyingOneDropsItsMutatorsAndRunsNoFinalizer) {
  jd_heap* heap = jd_heap_create(nullptr);
  jd_mutator* mutator = jd_attach(heap);
  jd_finalize_later(mutator, jd_allocate(mutator, node_type, 0, 0));
  jd_collect(mutator, JD_FULL);
  jd_stats stats;
  jd_heap_stats(heap, &stats, sizeof stats);
  EXPECT_EQ(stats.live_bytes, 16U);
  jd_heap_destroy(heap);  // LeakSanitizer checks the rest
  jd_heap_destroy(nullptr);
}

TEST(Heaps, ALoweredAddressLimitGivesASmallerHeapOrAClearError) {
  if (sanitized) GTEST_SKIP() << "the sanitizers need terabytes of address space";
  const auto body = [] {
    const rlimit limit{1 * GiB, 1 * GiB};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
    EXPECT_EQ(jd_heap_create("max-heap=2g"), nullptr);
    EXPECT_THAT(jd_last_error(), testing::AllOf(HasSubstr("max-heap"), HasSubstr("ulimit -v")));

    // The second heap finds most of the space taken.
    const TestHeap first("max-heap=auto");
    RepeatableHeap second("max-heap=auto");
    EXPECT_EQ(first.stats().max_heap_bytes, 256 * MiB);
    EXPECT_LT(second.stats().max_heap_bytes, 256 * MiB);
    while (second.try_push(0, 1, 1000)) {
    }
    EXPECT_GT(second.stats().live_bytes, second.stats().max_heap_bytes / 100 * 83);
  };
  EXPECT_IN_CHILD(body);
}

TEST(Heaps, AnIdleOneUsesNoCpu) {
  for (const char* options : {"wake=lazy", "wake=all,termination=spin"}) {
    TestHeap heap(std::string("workers=8,") + options);
    heap.make_array(0, 200'000, [&](size_t i) { return heap.make_number(i); });
    heap.collect(JD_FULL);
    // Its threads may first finish what they were doing. One that spins uses CPU time in every period.
    double used_ms = INFINITY;
    for (int periods = 0; periods < 300 && used_ms >= 5; ++periods) {
      const double before = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
      std::this_thread::sleep_for(100ms);
      used_ms = clock_ms(CLOCK_PROCESS_CPUTIME_ID) - before;
    }
    EXPECT_LT(used_ms, 5);
  }
}

TEST(Heaps, WorkersTakeNoSignals) {
  TestHeap heap("wake=all,workers=3");
  heap.collect(JD_FULL);
  heap.make_array(0, 1, [&](size_t) { return heap.make(0); });
  heap.collect(JD_FULL);
  size_t blocking = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const std::string status = read_file(task.path() / "status");
    if (status.find("jackdaw-worker") == std::string::npos) continue;
    const uint64_t blocked = std::stoull(status.substr(status.find("SigBlk:") + 7), nullptr, 16);
    blocking += (blocked >> (SIGINT - 1) & blocked >> (SIGCHLD - 1) & blocked >> (SIGPROF - 1)) & 1;
  }
  EXPECT_GE(blocking, 1U);
}

}  // namespace
}  // namespace jackdaw::test
