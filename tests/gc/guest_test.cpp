// The library leaves its host's memory limits, signals, CPUs and files alone.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstring>
#include <sstream>
#include <thread>

#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// The bytes of this process's mappings for which `counts(start, flags)` is true, with flags as in smaps.
size_t mapped_bytes(const std::function<bool(uintptr_t, const std::string&)>& counts) {
  size_t total = 0;
  uintptr_t start = 0, end = 0;
  std::istringstream lines(read_file("/proc/self/smaps"));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("VmFlags:")) total += counts(start, line) ? end - start : 0;
    if (line.find('-') > line.find(' ')) continue;
    start = std::stoull(line, nullptr, 16);
    end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
  }
  return total;
}

bool has(const std::string& flags, const char* flag) { return flags.find(flag) != std::string::npos; }

// Strict overcommit charges what is writable, and a core dump has all that is not marked.
TEST(Guest, AddressSpaceThatIsNotInUseIsNeitherCommittedNorDumped) {
  const auto exposed = [] {
    return mapped_bytes(
        [](uintptr_t, const std::string& flags) { return has(flags, " wr") || !has(flags, " dd"); });
  };
  if (sanitized) GTEST_SKIP() << "the sanitizers map more for each mapping";
  const size_t before = exposed();
  TestHeap heap("max-heap=16g,workers=1");
  heap.roots[0] = jd_ref(heap.make(1, 100 * KiB));
  heap.churn(8 * MiB);
  heap.collect(JD_FULL);
  EXPECT_LT(exposed() - before, 64 * MiB);
}

TEST(Guest, ARefusalToCommitIsOutOfMemory) {
  if (sanitized) GTEST_SKIP() << "the sanitizers need terabytes of address space";
  for (const size_t bytes : {200, 100'000}) {
    const auto body = [&] {
      RepeatableHeap heap;
      const rlimit limit{process_status("VmData") * KiB + 100 * MiB,
                         RLIM_INFINITY};  // on writable memory too
      ASSERT_EQ(setrlimit(RLIMIT_DATA, &limit), 0);
      size_t kept = 0;
      while (heap.try_push(0, 1, bytes)) kept += bytes;
      EXPECT_THAT(jd_last_error(), HasSubstr("out of memory"));
      EXPECT_GT(kept, 50 * MiB);
      heap.roots[0] = 0;
      heap.collect(JD_FULL);
      for (kept = 0; kept < 20 * MiB; kept += bytes) ASSERT_TRUE(heap.try_push(0, 1, bytes));
    };
    EXPECT_IN_CHILD(body);
  }
}

TEST(Guest, UnderMlockallTheResidentSizeFollowsUse) {
  if (sanitized || geteuid() != 0) GTEST_SKIP() << "it needs the right to lock memory, and no shadow memory";
  for (const int on_fault : {0, MCL_ONFAULT + 0}) {
    const auto body = [&] {
      if (mlockall(MCL_CURRENT | MCL_FUTURE | on_fault) != 0) return;
      const size_t before = resident_bytes();
      TestHeap heap("workers=2");
      EXPECT_LT(resident_bytes() - before, 16 * MiB);
      for (size_t kept = 0; kept < 128 * MiB; kept += KiB) ASSERT_TRUE(heap.try_push(0, 1, KiB));
      heap.roots[0] = 0;
      for (int i = 0; i < 3; ++i) heap.collect(JD_FULL);
      EXPECT_LT(resident_bytes() - before, 32 * MiB);
    };
    EXPECT_IN_CHILD(body);
  }
}

TEST(Guest, AHeapGetsHugePagesOnlyOnceItIsInUse) {
  if (!std::filesystem::exists("/sys/kernel/mm/transparent_hugepage")) GTEST_SKIP() << "no huge pages";
  TestHeap heap("workers=1");
  const auto base = reinterpret_cast<uintptr_t>(heap.heap->space.reservation.base());
  const auto starts_huge = [&] {
    return mapped_bytes([&](uintptr_t start, const std::string& flags) {
             return start == base && has(flags, " hg");
           }) != 0;
  };
  heap.churn(16 * KiB);
  EXPECT_FALSE(starts_huge());
  heap.churn(3 * MiB);
  EXPECT_TRUE(starts_huge());
}

TEST(Guest, HugePagesThatWentBackInPartAreNotFilledAgain) {
  TestHeap heap("max-heap=128m,pause-goal=none,workers=1,nursery=4m");  // no clock decides what is kept
  heap.make_array(0, 256, [&](size_t) { return heap.make(0, 300 * KiB); });
  for (size_t slot = 0; slot < 256; ++slot)
    if (slot % 5 != 0) heap.store(0, slot, nullptr);
  for (int i = 0; i < 3; ++i) heap.collect(JD_FULL);
  ASSERT_EQ(heap.heap->space.large.warm_bytes(), 0U);
  const Span used = heap.heap->space.large.extent();
  EXPECT_LE(mapped_bytes([&](uintptr_t start, const std::string& flags) {
              return start >= jd_ref(as_object(used.top)) && start < jd_ref(as_object(used.end)) &&
                     has(flags, " hg");
            }),
            16 * MiB);  // the tail, which has been opened ahead
}

TEST(Guest, ALogWhoseReaderHasLeftRaisesNoSignal) {
  const auto body = [] {
    const Folder folder;
    for (const std::string option : {"log", "trace"}) {
      ASSERT_EQ(mkfifo((folder / option).c_str(), 0600), 0);
      const int reader = open((folder / option).c_str(), O_RDONLY | O_NONBLOCK);
      TestHeap heap(option + "=" + folder / option);
      close(reader);
      heap.collect(JD_MINOR);
    }
    sigset_t signals;
    sigpending(&signals);
    EXPECT_FALSE(sigismember(&signals, SIGPIPE));
    pthread_sigmask(SIG_BLOCK, nullptr, &signals);
    EXPECT_FALSE(sigismember(&signals, SIGPIPE));
  };
  EXPECT_IN_CHILD(body);
}

TEST(Guest, AForkedChildLeavesItsParentsLogAlone) {
  if (sanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork";
  const Folder folder;
  TestHeap heap("log=" + folder / "log");
  const pid_t child = fork();
  heap.collect(JD_MINOR);
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  EXPECT_EQ(std::ranges::count(read_file(folder / "log"), '\n'), 1);
}

TEST(Guest, WorkersUseTheHeapsCpusAndNotThoseOfTheThreadThatStartsThem) {
  TestHeap heap("wake=all,workers=2");
  const unsigned cpus = Limits::of_this_process().cpus;
  heap.on_threads(1, [&](Attached& thread, unsigned) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    thread.roots[0] = jd_ref(thread.make(0));
    thread.collect(JD_FULL);
  });
  size_t workers = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (!read_file(task.path() / "comm").starts_with("jackdaw-worker")) continue;
    cpu_set_t allowed;
    ASSERT_EQ(sched_getaffinity(std::stoi(task.path().filename()), sizeof allowed, &allowed), 0);
    EXPECT_GE(CPU_COUNT(&allowed), cpus);
    ++workers;
  }
  EXPECT_EQ(workers, 1U);
}

// The waiter is asleep on the lock when the first pause ends, and must have had it before the next begins.
TEST(Guest, AThreadThatAsksForStatisticsWaitsForOnePauseAtMost) {
  TestHeap heap;
  heap.roots[0] = jd_ref(heap.make(0));
  struct Waiter {
    const TestHeap& heap;
    std::jthread thread = {};
    uint64_t seen = 0;
  } waiter{heap};
  const auto start_waiter = [](jd_object*, void* context) {
    Waiter& self = *static_cast<Waiter*>(context);
    self.thread = std::jthread([&self] { self.seen = self.heap.stats().full_count; });
    spin_until([&] { return self.heap.heap->lock.has_sleepers(); });
  };
  jd_walk(heap.m, start_waiter, &waiter);
  for (int i = 0; i < 20; ++i) jd_collect(heap.m, JD_FULL);
  waiter.thread.join();
  EXPECT_EQ(waiter.seen, 1U);
}

TEST(Guest, AThreadThatAttachesAgainWhileParkedMayRunBothMutators) {
  TestHeap heap("verify=on");
  heap.roots[0] = jd_ref(heap.make_number(1));
  jd_park(heap.m);
  Attached inner(heap.heap);
  inner.roots[0] = jd_ref(inner.make_number(2));
  jd_unpark(heap.m);
  heap.collect(JD_MINOR);

  std::atomic<bool> done{false};
  const std::jthread other([&] {
    Attached thread(heap.heap);
    for (int i = 0; i < 200; ++i) jd_collect(thread.m, JD_MINOR);
    done = true;
  });
  for (bool outer = false; !done; outer = !outer) {
    jd_poll(outer ? heap.m : inner.m);
    jd_park(inner.m);
    jd_unpark(inner.m);
  }
  EXPECT_EQ(number_in(heap.at(0)) + number_in(inner.at(0)), 3U);
}

}  // namespace
}  // namespace jackdaw::test
