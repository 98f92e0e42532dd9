// Whatever fails on the device, the CPU ends the collection, and one line of the log says why.
#include <sys/wait.h>
#include <unistd.h>

#include <set>
#include <sstream>

#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

std::vector<std::string> lines_with(const std::string& path, const std::string& text) {
  std::vector<std::string> found;
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line);)
    if (line.find(text) != std::string::npos) found.push_back(line);
  return found;
}

class DeviceFailure : public OnEachDevice {
 protected:
  // Takes every path on the device: a refresh, a chain, a sweep, late roots, a census and a compaction.
  static void work_through_every_step(NotingHeap& heap) {
    for (int cell = 0; cell < 800; ++cell) ASSERT_TRUE(heap.try_push(0, 2));
    for (int i = 0; i < 2; ++i) heap.step();
    heap.make_array(1, 2100, [&](size_t i) { return heap.make_number(i); });
    heap.roots[2] = jd_ref(heap.make_number(2));
    heap.roots[2] = jd_ref(jd_ephemeron(heap.m, heap.roots[0], heap.roots[2]));
    const uint64_t checksum = heap.checksum();

    std::array<jd_census_row, 2> rows{};
    ASSERT_EQ(jd_census(heap.m, rows.data(), rows.size()), 2U);
    EXPECT_EQ(rows[0].objects, 800U + 2101 + 1);
    heap.expect_intact(checksum);
    EXPECT_GT(heap.pauses.back().work.copied_bytes, 0U);
  }

  Folder folder;
  const std::string log = folder / "log";
};

TEST_P(DeviceFailure, AtEachDeviceCallInTurn) {
  std::set<std::string> reasons;
  for (int call = 1;; call += sanitized ? 7 : 1) {
    SCOPED_TRACE(call);
    NotingHeap heap(on("max-heap=64m,log=" + log + ",gpu-fail=" + std::to_string(call)));
    work_through_every_step(heap);
    ASSERT_FALSE(HasFailure());
    const FullPause pause = heap.pauses.back();
    if (pause.reason.starts_with("gpu=")) {
      EXPECT_GT(pause.work.chain_splitters, 0U);
      RecordProperty("device_calls", call - 1);
      break;
    }
    reasons.insert(pause.reason);
    EXPECT_EQ(pause.marker, pause.reason.starts_with("the CPU finished") ? marker() : "cpu");

    if (call % 8 == 1) {
      const uint64_t checksum = heap.checksum();
      EXPECT_EQ(heap.collect_full().marker, marker());
      heap.expect_intact(checksum);
    }
    EXPECT_EQ(lines_with(log, "fail").size(), 1U);
  }
  if (sanitized) return;  // every seventh call need not include each kind
  for (const char* call : {"an allocation", "a copy", "a launch"}) {
    EXPECT_THAT(reasons, testing::Contains("the device failed: injected failure of " + std::string(call)));
  }
  EXPECT_THAT(reasons, testing::Contains(testing::StartsWith("the CPU finished")));
}

// With no ephemeron and no census, the marks of the regions that stay are still on the device at the end.
TEST_P(DeviceFailure, WhileTheCpuLacksSomeMarks) {
  for (int call = 1;; call += sanitized ? 7 : 2) {
    SCOPED_TRACE(call);
    NotingHeap heap(on("max-heap=64m,gpu-fail=" + std::to_string(call)));
    heap.make_array(0, 2100, [&](size_t) { return heap.make(1, 1000); });
    heap.make_array(1, 2100, [&](size_t) { return heap.make(1, 200); });
    for (size_t i = 1; i < 2100; i += 2) jd_store(heap.m, heap.at(0, i), 0, jd_ref(heap.at(1, i)));
    for (int i = 0; i < 2; ++i) heap.step();
    heap.thin_out(1);
    const uint64_t checksum = heap.checksum();
    jd_object* pinned = heap.at(0, 1000);
    jd_pin(heap.m, pinned);
    const FullPause pause = heap.collect_full();
    jd_unpin(heap.m, pinned);
    heap.expect_intact(checksum);
    ASSERT_GT(pause.work.copied_bytes, 0U);
    ASSERT_EQ(heap.collect_full().live_bytes, pause.live_bytes);
    ASSERT_FALSE(HasFailure());
    if (pause.reason.starts_with("gpu=")) break;
  }
}

TEST_P(DeviceFailure, AHeapLargerThanTheDevicesMemory) {
  const size_t limit = (GetParam() == Device::cuda ? 128 : 24) * MiB;
  NotingHeap heap(on("nursery=512m,log=" + log + ",gpu-memory=" + std::to_string(limit)));
  heap.make_array(0, limit / 8000, [&](size_t) { return heap.make(1000); });
  const uint64_t checksum = heap.checksum();
  EXPECT_EQ(heap.collect_full().marker, "cpu");
  heap.expect_intact(checksum);
  EXPECT_EQ(lines_with(log, "out of device memory").size(), 1U);

  // One more collection finds the heap small again.
  heap.roots[0] = jd_ref(heap.make_number(1));
  heap.collect_full();
  heap.collect_full();
  EXPECT_EQ(heap.collect_full().marker, marker());
}

// The parent's refresh may be running at each fork.
TEST_P(DeviceFailure, AForkedChildMarksOnTheCpu) {
  if (sanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork";
  NotingHeap heap(on("verify=on,log=" + log));
  constexpr size_t forks = 10;
  for (size_t round = 0; round < forks; ++round) {
    heap.make_array(0, 5000, [&](size_t i) { return heap.make_number(i); });
    heap.collect(JD_MINOR);
    const pid_t child = fork();
    heap.store(0, 0, heap.make_number(child));
    const uint64_t checksum = heap.checksum();
    EXPECT_EQ(heap.collect_full().marker, child == 0 ? "cpu" : marker());
    heap.expect_intact(checksum);
    if (child == 0) {
      EXPECT_THAT(heap.pauses.back().reason, HasSubstr("forked child"));
      jd_heap_destroy(heap.heap);
      _exit(HasFailure());
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_THAT(lines_with(log, "forked child"), testing::IsEmpty());
}

TEST_P(DeviceFailure, TheLogHasTheMarkerItsReasonTheBytesAndThePhases) {
  NotingHeap heap(on("log=" + log));
  work_through_every_step(heap);
  const std::vector<std::string> lines = lines_with(log, R"("kind":"full")");
  ASSERT_EQ(lines.size(), 1U);
  const jd_work& work = heap.pauses[0].work;
  for (const std::string& text : {R"("marker":")" + marker(), R"("marker_reason":")" + heap.pauses[0].reason,
                                  R"("gpu_sent_bytes":)" + std::to_string(work.gpu_sent_bytes),
                                  R"("gpu_refreshed_bytes":)" + std::to_string(work.gpu_refreshed_bytes),
                                  R"("gpu_received_bytes":)" + std::to_string(work.gpu_received_bytes)})
    EXPECT_THAT(lines[0], HasSubstr(text));
  for (const char* phase : {"send", "mark", "chains", "fetch", "weak", "plan", "compact"})
    EXPECT_THAT(lines[0], HasSubstr('"' + std::string(phase) + R"(":)"));
}

JACKDAW_ON_EACH_DEVICE(DeviceFailure);

}  // namespace
}  // namespace jackdaw::test
