// Cycles that a device marks. Under `verify=on` its marks and its lists of slots must equal those of a plain
// walk at the snapshot, and its holes the CPU's.
#include <sys/wait.h>
#include <unistd.h>

#include "gc/heap/heap.hpp"
#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

class DeviceCycles : public OnEachDevice {
 protected:
  // Root 0 holds one number in sixteen of those that filled a few regions.
  static void make_sparse(CyclingHeap& heap, size_t count) {
    heap.make_array(1, 16 * count, [&](size_t) { return heap.make(1, 48); });
    heap.collect(JD_MINOR);
    heap.collect(JD_MINOR);
    heap.make_array(0, count, [&](size_t i) {
      number_in(heap.at(1, 16 * i)) = i;
      return heap.at(1, 16 * i);
    });
    heap.roots[1] = 0;
  }
};

TEST_P(DeviceCycles, MarkTheSnapshotAndNotWhatTheHeapHasBecome) {
  CyclingHeap heap(on("verify=on"));
  constexpr size_t count = 3000;
  heap.make_array(0, count, [&](size_t i) { return heap.make_number(i); });
  heap.roots[1] = jd_ref(heap.make(count));
  const size_t bytes = count * jd_size_of(heap.at(0, 0)) + 2 * (count + 1) * word_bytes;
  heap.take_snapshot();
  for (size_t i = 0; i < count; ++i) {
    if (i % 2) jd_store(heap.m, heap.at(1), i, jd_load(heap.at(0), i));
    heap.store(0, i, heap.make_number(count + i));
    if (i % 1000 == 0) heap.pause();
  }
  EXPECT_FALSE(heap.step(SIZE_MAX));

  const uint64_t checksum = heap.checksum();
  const EndedCycle cycle = heap.finish();
  EXPECT_EQ(cycle.marker, marker());
  EXPECT_EQ(cycle.live_bytes, bytes);
  EXPECT_GT(cycle.work.gpu_launches, 0U);
  heap.expect_intact(checksum);
  EXPECT_EQ(heap.next().marker, marker());
}

TEST_P(DeviceCycles, LogTheirLaunches) {
  const Folder folder;
  CyclingHeap heap(on("log=" + folder / "log"));
  heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
  const uint64_t launches = heap.next().work.gpu_launches;
  EXPECT_THAT(read_file(folder / "log"), HasSubstr("\"gpu_launches\":" + std::to_string(launches) + ","));
}

// The mirror lacks the last stores before the snapshot, and by the time the device runs they are overwritten.
TEST_P(DeviceCycles, SeeTheValuesThatOnlyTheSnapshotsPauseSaw) {
  CyclingHeap heap(on("verify=on"));
  for (const size_t root : {0, 1}) heap.roots[root] = jd_ref(heap.make(3));
  heap.store(1, 0, heap.make_number(1));
  heap.next();
  heap.settle();
  jd_copy_slots(heap.m, heap.at(0), 0, heap.at(1), 0, 1);
  heap.store(1, 0, nullptr);
  heap.store(0, 1, heap.make(1));
  jd_object* number = heap.make_number(2);
  jd_store(heap.m, heap.at(0, 1), 0, jd_ref(number));
  ASSERT_EQ(heap.start_cycle(), 1U);
  heap.roots[2] = jd_load(heap.at(0), 0);
  heap.roots[3] = jd_load(heap.at(0, 1), 0);
  jd_store(heap.m, heap.at(0, 1), 0, 0);
  for (const size_t slot : {0, 1}) heap.store(0, slot, nullptr);
  heap.pause();
  EXPECT_EQ(heap.finish().marker, marker());
  EXPECT_EQ(number_in(heap.at(2)) + number_in(heap.at(3)), 3U);
}

// Without `verify=on` the device's holes are used as they are.
TEST_P(DeviceCycles, LeaveTheSameHolesAsTheCpu) {
  const auto holes_after_cycles = [](const std::string& options, const std::string& marker) {
    CyclingHeap heap(options);
    const std::vector<size_t> order = shuffled(6000);
    for (size_t root = 0; root < 3; ++root) {
      heap.make_array(root, order.size() >> 2 * root,
                      [&](size_t i) { return heap.make(i % 3, (order[i] % 13 + 1) * 8 << 3 * root); });
      for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
    }
    heap.collect(JD_FULL);
    for (size_t root = 0; root < 3; ++root)
      for (size_t i = 0; i < jd_slot_count(heap.at(root)); ++i)
        if (order[i] % 3) heap.store(root, i, nullptr);
    EXPECT_EQ(heap.next().marker, marker);

    const Space& space = heap.heap->space;
    std::vector<size_t> holes;
    for (const SizeClass size_class : all_size_classes) {
      EXPECT_GT(space.holes.account(size_class).bytes, 0U);
      space.holes.for_each_region(size_class, [&](RegionIndex region) {
        holes.insert(holes.end(), {index_of(size_class), region, space.holes.usable_bytes(region)});
        holes.insert(holes.end(), space.holes.bits(region).begin(), space.holes.bits(region).end());
      });
    }
    return holes;
  };
  EXPECT_EQ(holes_after_cycles(on(), marker()), holes_after_cycles("gpu=off", "cpu"));
}

TEST_P(DeviceCycles, KeepWhatFillsHolesWhileTheDeviceMarks) {
  CyclingHeap heap(on());
  make_sparse(heap, 500);
  heap.next();
  const size_t hole_bytes = heap.heap->space.holes.bytes();
  heap.take_snapshot();
  heap.make_array(2, 1000, [&](size_t i) { return i % 100 ? heap.make_number(i) : heap.make_pinned(1); });
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  ASSERT_LT(heap.heap->space.holes.bytes(), hole_bytes);
  const uint64_t checksum = heap.checksum();
  EXPECT_EQ(heap.finish().marker, marker());
  heap.expect_intact(checksum);
}

TEST_P(DeviceCycles, SettleEphemeronsAndFinalizersAfterwards) {
  CyclingHeap heap(on("verify=on"));
  for (size_t root = 0; root < 3; ++root) {
    heap.roots[3 + root] = jd_ref(heap.make_number(root));
    heap.roots[root] = jd_ref(heap.make_number(10 + root));
    heap.roots[root] = jd_ref(jd_ephemeron(heap.m, heap.roots[3 + root], heap.roots[root]));
  }
  heap.roots[6] = jd_ref(heap.make_number(20));
  jd_finalize_later(heap.m, heap.at(6));
  heap.next();
  heap.roots[4] = heap.roots[5] = heap.roots[6] = 0;
  heap.take_snapshot();
  ASSERT_TRUE(jd_ephemeron_get(heap.at(1), &heap.roots[4], nullptr));
  EXPECT_EQ(heap.finish().marker, marker());

  for (size_t root = 0; root < 2; ++root) {
    jd_value value = 0;
    ASSERT_TRUE(jd_ephemeron_get(heap.at(root), nullptr, &value));
    EXPECT_EQ(number_in(jd_deref(value)), 10 + root);
  }
  EXPECT_TRUE(is_cleared(heap.at(2)));
  jd_object* finalizable = jd_next_finalizable(heap.m);
  ASSERT_NE(finalizable, nullptr);
  EXPECT_EQ(number_in(finalizable), 20U);
}

TEST_P(DeviceCycles, ListTheSlotsForEvacuationAndLeaveAPopularRegion) {
  CyclingHeap heap(on("verify=on"));
  constexpr size_t count = 8192;
  make_sparse(heap, count);
  heap.make_array(2, tuning::slots_per_candidate + 1, [&](size_t) { return heap.at(0, count / 2); });
  heap.make_array(3, 100, [&](size_t i) { return heap.at(0, i); });
  heap.next();
  const jd_object *lonely = heap.at(0, 50), *popular = heap.at(0, count / 2);
  EXPECT_EQ(heap.next().marker, marker());
  EXPECT_NE(heap.at(0, 50), lonely);
  EXPECT_EQ(heap.at(0, count / 2), popular);
  EXPECT_EQ(heap.next().marker, marker());
  EXPECT_EQ(heap.stats().full_count, 0U);
}

TEST_P(DeviceCycles, SkipChains) {
  CyclingHeap heap(on());
  const size_t objects = build_lists(heap, 20'000, 1, 0);
  const EndedCycle cycle = heap.next();
  EXPECT_EQ(cycle.marker, marker());
  EXPECT_GT(cycle.work.chain_splitters, objects / 1000);
}

TEST_P(DeviceCycles, PutOffTheSnapshotWhileTheMirrorLagsButNotForEver) {
  CyclingHeap heap(on("verify=on"));
  heap.roots[0] = jd_ref(heap.make(1));
  heap.pause();
  EXPECT_EQ(heap.start_cycle(), tuning::most_snapshot_delays + 1);
  EXPECT_EQ(heap.finish().marker, "cpu");
  EXPECT_EQ(heap.next().marker, marker());
}

TEST_P(DeviceCycles, GetTheirSnapshotThoughEveryNurserySurvives) {
  CyclingHeap heap(on("nursery=6m"));
  heap.heap->cycle.start(Cause::stress);
  MutatorState::of(heap.m).next_assist_ms = INFINITY;
  for (uint64_t pauses = 0; heap.phase() == CyclePhase::preparing;) {
    ASSERT_TRUE(heap.try_push(0, 1, 8000));
    if (pauses == heap.heap->totals.minor_count) continue;
    pauses = heap.heap->totals.minor_count;
    heap.settle();
    MutatorState::of(heap.m).next_assist_ms = INFINITY;
  }
  EXPECT_EQ(heap.stats().minor_count, 3U);
  EXPECT_EQ(heap.stats().nursery_bytes, 6 * MiB);
  EXPECT_EQ(heap.finish().marker, marker());
}

TEST_P(DeviceCycles, GoToTheCpuWhenTheDeviceIsLate) {
  CyclingHeap heap(on("verify=on"));
  heap.heap->offload.assume({.cpu_ms = 2, .device_ms = 1, .between_pauses_ms = 1, .cycle_timeout_ms = 0});
  make_sparse(heap, 100);
  const uint64_t checksum = heap.checksum();
  heap.take_snapshot();
  heap.finish_cycle();
  EXPECT_EQ(heap.cycles.back().marker, "cpu");
  heap.expect_intact(checksum);
}

TEST_P(DeviceCycles, AFailureAtEachDeviceCallInTurn) {
  int failures = 0;
  for (int call = 1;; call += sanitized ? 13 : 1, ++failures) {
    SCOPED_TRACE(call);
    CyclingHeap heap(on("max-heap=64m,stress=1000000,gpu-fail=" + std::to_string(call)));
    make_sparse(heap, 150);
    for (int cell = 0; cell < 200; ++cell) ASSERT_TRUE(heap.try_push(2, 2));
    heap.roots[3] = jd_ref(heap.make(2100));
    heap.store(3, 0, heap.at(0, 0));

    // Under `stress` the second has candidates.
    testing::internal::CaptureStderr();
    const std::array<EndedCycle, 2> both{heap.next(), heap.next()};
    const std::string warning = testing::internal::GetCapturedStderr();
    ASSERT_FALSE(HasFailure());
    ASSERT_EQ(both[0].live_bytes, both[1].live_bytes);
    if (warning.find("injected failure") == std::string::npos) {
      EXPECT_EQ(both[0].marker + both[1].marker, marker() + marker());
      EXPECT_GT(heap.stats().work.evacuated_bytes, 0U);
      break;
    }
    if (both[0].marker == "cpu") {
      EXPECT_EQ(both[1].marker, marker());
    }
  }
  RecordProperty("failures", failures);
  EXPECT_GT(failures, sanitized ? 10 : 130);
}

// So many turns after the result has arrived, or before the device has started if that is -1.
class DeviceCyclesCutShort : public DeviceCycles {
 protected:
  void at_each_stage(const std::function<void(CyclingHeap&)>& interrupt) const {
    for (const int turns : {-1, 0, 2, 1000}) {
      SCOPED_TRACE(turns);
      CyclingHeap heap(on("verify=on"));
      make_sparse(heap, 600);
      heap.take_snapshot();
      heap.store(0, 0, heap.make_number(1));
      if (turns >= 0) {
        heap.settle();
        heap.step(turns);
      }
      interrupt(heap);
    }
  }
};

TEST_P(DeviceCyclesCutShort, ByAFullCollection) {
  at_each_stage([&](CyclingHeap& heap) {
    const uint64_t checksum = heap.checksum();
    EXPECT_GT(heap.collect(JD_FULL).gpu_launches, 0U);
    heap.expect_intact(checksum);
    EXPECT_EQ(heap.next().marker, marker());
  });
}

TEST_P(DeviceCyclesCutShort, ByAFork) {
  if (sanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork";
  at_each_stage([&](CyclingHeap& heap) {
    const uint64_t checksum = heap.checksum();
    const pid_t child = fork();
    const EndedCycle cycle = heap.finish();
    heap.expect_intact(checksum);
    if (child == 0) _exit(heap.next().marker != "cpu" || HasFailure());
    EXPECT_EQ(cycle.marker, marker());
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
}

TEST(EmulatedCycles, EndWithTheHeapWhileTheDeviceWorks) {
  for (int round = 0; round < 4; ++round) {
    SteppedHeap heap("gpu=emulated");
    for (int cell = 0; cell < 5000; ++cell) ASSERT_TRUE(heap.try_push(0, 2));
    ASSERT_EQ(heap.start_cycle(), 1U);
    if (round % 2) heap.collect(JD_FULL);
  }
  EXPECT_EQ(gpu::emulated_card.contexts, 0U);
}

JACKDAW_ON_EACH_DEVICE(DeviceCycles);
JACKDAW_ON_EACH_DEVICE(DeviceCyclesCutShort);

}  // namespace
}  // namespace jackdaw::test
