// Which cycles `gpu=auto` gives to a device.
#include "gc/heap/heap.hpp"
#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

// With the mirror whole. Root 0 is an array of pairs.
struct AutoCycles : CyclingHeap {
  static constexpr size_t pairs = 12'000;

  explicit AutoCycles(const Offload::Times& times = AutoHeap::fast, const std::string& more = "")
      : CyclingHeap("gpu=auto-emulated,gpu-threshold=256k," + more) {
    heap->offload.assume(times);
    make_array(0, pairs, [&](size_t) { return make(2); });
    for (int i = 0; i < 4; ++i) rest();
    EXPECT_TRUE(has_mirror());
  }

  void rest() {
    collect(JD_MINOR);
    settle();
  }
  bool has_mirror() {
    for (int i = 0; i < 2; ++i) rest();
    return heap->space.listener;
  }
};

TEST(GpuAutoCycles, UseADeviceOnceItHasMatchedTheCpu) {
  AutoCycles heap;
  const EndedCycle trial = heap.next();
  EXPECT_EQ(trial.marker, "cpu");
  EXPECT_GT(trial.work.gpu_launches, 0U);
  for (int i = 0; i < 2; ++i) {
    const EndedCycle cycle = heap.next();
    EXPECT_EQ(cycle.marker, "emulated");
    EXPECT_EQ(cycle.live_bytes, trial.live_bytes);
  }
}

// What is new lies in holes and pinned regions, and what only an ephemeron holds is marked after the trial.
TEST(GpuAutoCycles, ATrialAllowsForWhatOnlyTheCpuMarks) {
  AutoCycles heap;
  for (size_t i = 0; i < AutoCycles::pairs; i += 4) heap.store(0, i, nullptr);
  heap.roots[1] = jd_ref(heap.make_number(1));
  heap.roots[1] = jd_ref(jd_ephemeron(heap.m, heap.roots[0], heap.roots[1]));
  heap.roots[2] = jd_ref(heap.make_pinned(1));
  heap.pause();
  heap.run_cycle();  // for which the mirror has not caught up
  const size_t hole_bytes = heap.heap->space.holes.bytes();

  heap.take_snapshot();
  heap.make_array(3, 100, [&](size_t i) { return i % 10 ? heap.make(2) : heap.make_pinned(1); });
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  ASSERT_LT(heap.heap->space.holes.bytes(), hole_bytes);
  EXPECT_EQ(heap.finish().marker, "cpu");
  EXPECT_EQ(heap.next().marker, "emulated");
}

TEST(GpuAutoCycles, ATrialInWhichAWeakKeyWasFetchedIsRepeated) {
  AutoCycles heap;
  heap.roots[2] = jd_ref(heap.make_number(1));
  heap.roots[1] = jd_ref(jd_ephemeron(heap.m, heap.roots[2], some_immediate));
  ASSERT_TRUE(heap.has_mirror());
  heap.roots[2] = 0;
  heap.take_snapshot();
  ASSERT_TRUE(jd_ephemeron_get(heap.at(1), &heap.roots[2], nullptr));
  EXPECT_EQ(heap.finish().marker, "cpu");
  EXPECT_EQ(heap.next().marker, "cpu");
  EXPECT_EQ(heap.next().marker, "emulated");
}

// A store that passes the barrier by makes the device mark too little, or too much.
TEST(GpuAutoCycles, NeverAgainUseADeviceWhoseMarksDiffer) {
  for (const bool too_little : {true, false}) {
    AutoCycles heap;
    heap.roots[1] = jd_ref(heap.make_number(7));
    heap.store(0, 1, too_little ? nullptr : heap.at(1));
    ASSERT_TRUE(heap.has_mirror());
    jd_slots(heap.at(0))[1] = too_little ? heap.roots[1] : 0;
    heap.roots[1] = 0;
    for (int i = 0; i < 2 * static_cast<int>(tuning::first_rest_collections); ++i) {
      EXPECT_EQ(heap.next().marker, "cpu");
      EXPECT_FALSE(heap.has_mirror());
    }
  }
}

TEST(GpuAutoCycles, RestADeviceThatSavesNoCpuTimeAndThenTryItAgain) {
  AutoCycles heap(AutoHeap::slow);
  EXPECT_EQ(heap.next().marker, "cpu");
  EXPECT_EQ(heap.next().marker, "emulated");
  for (unsigned rest = 0; rest < tuning::first_rest_collections; ++rest) {
    EXPECT_FALSE(heap.has_mirror());
    EXPECT_EQ(heap.next().marker, "cpu");
  }
  EXPECT_TRUE(heap.has_mirror());
  EXPECT_EQ(heap.next().marker, "emulated");
}

// The device saves a millisecond.
TEST(GpuAutoCycles, CountWhatWatchingStoresHasCost) {
  AutoCycles heap;
  heap.next();
  for (const double ms : {0.8, 1.2}) {
    for (size_t i = 0; i < static_cast<size_t>(ms / tuning::watched_store_ms); ++i)
      jd_store(heap.m, heap.at(0, i % 1000), 0, some_immediate);
    EXPECT_EQ(heap.next().marker, "emulated");
    EXPECT_EQ(heap.has_mirror(), ms < 1);
  }
}

TEST(GpuAutoCycles, RestADeviceThatIsLate) {
  AutoCycles heap({.cpu_ms = 2, .device_ms = 1, .between_pauses_ms = 1000, .cycle_timeout_ms = 0});
  heap.take_snapshot();
  heap.finish_cycle();
  EXPECT_FALSE(heap.has_mirror());
}

TEST(GpuAutoCycles, RestADeviceWhoseMirrorNeverCatchesUp) {
  AutoCycles heap;
  heap.pause();
  for (unsigned missed = 0; missed < tuning::most_missed_cycles; ++missed) {
    EXPECT_TRUE(heap.heap->space.listener);
    heap.run_cycle();
  }
  EXPECT_FALSE(heap.has_mirror());
}

TEST(GpuAutoCycles, LeaveToTheCpuACycleInWhichTheMirrorAppears) {
  CyclingHeap heap("gpu=auto-emulated,gpu-threshold=256k,verify=on");
  heap.heap->offload.assume(AutoHeap::fast);
  heap.make_array(0, AutoCycles::pairs, [&](size_t) { return heap.make(2); });
  heap.heap->cycle.start(Cause::stress, Cycle::Survivors::may_stay_young);
  heap.advance_to(CyclePhase::marking);
  ASSERT_FALSE(heap.heap->space.listener);
  heap.store(0, 0, heap.make_number(1));
  EXPECT_EQ(heap.finish().marker, "cpu");
  ASSERT_TRUE(heap.heap->space.listener);
  EXPECT_GT(heap.next().work.gpu_launches, 0U);
  EXPECT_EQ(heap.next().marker, "emulated");
}

}  // namespace
}  // namespace jackdaw::test
