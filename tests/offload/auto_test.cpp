// `gpu=auto` on hardware that it has never seen: none, a slow device, a failing one and a wrong one.
#include "gc/offload/arbiter.hpp"
#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

// CUDA reads this when it is first used. Each such test has a process of its own.
void hide_every_gpu() { setenv("CUDA_VISIBLE_DEVICES", "", 1); }

template <class Body>
void without_a_gpu(Body body) {
  EXPECT_EXIT((hide_every_gpu(), body(), _exit(testing::Test::HasFailure())), testing::ExitedWithCode(0), "");
}

TEST(WithNoGpu, DemandingOneFailsAtCreationAndSaysWhy) {
  without_a_gpu([] {
    EXPECT_EQ(jd_heap_create("gpu=on"), nullptr);
    EXPECT_THAT(jd_last_error(), testing::ContainsRegex("^heap option 'gpu': no usable GPU: .+"));
  });
}

TEST(WithNoGpu, ALargeHeapLooksOnceAndKeepsThePlainBarrier) {
  without_a_gpu([] {
    NotingHeap heap("gpu=auto,gpu-threshold=1m,workers=1");
    heap.make_tree(0, 100'000);
    heap.collect_full();
    heap.settle();
    heap.collect(JD_MINOR);
    const FullPause pause = heap.collect_full();
    EXPECT_EQ(pause.marker, "cpu");
    EXPECT_THAT(pause.reason, HasSubstr("no usable GPU"));
    EXPECT_FALSE(heap.m->watch_stores);
  });
}

TEST(GpuAuto, LeavesTheDeviceAloneWhileTheHeapIsSmall) {
  const size_t threads = process_status("Threads");
  NotingHeap heap("gpu=auto-emulated,workers=1");
  heap.make_tree(0, 100'000);
  heap.expect_intact();
  EXPECT_EQ(heap.collect_full().reason, "the heap is small");
  EXPECT_FALSE(heap.m->watch_stores);
  EXPECT_EQ(process_status("Threads"), threads);
}

TEST(GpuAuto, IsNotTheDefault) {
  NotingHeap heap("gpu-threshold=1m,workers=1");
  const size_t threads = process_status("Threads");
  heap.make_tree(0, 100'000);
  heap.collect_full();
  EXPECT_EQ(heap.collect_full().reason, "gpu=off");
  EXPECT_EQ(process_status("Threads"), threads);
}

TEST(GpuAuto, KeepsUsingADeviceThatIsFaster) {
  AutoHeap heap;
  while (heap.next().marker == "cpu") ASSERT_THAT(heap.pauses.back().reason, HasSubstr("on trial"));
  EXPECT_EQ(heap.next().reason, "the device last took 50% of the CPU's time");
}

TEST(GpuAuto, TriesADeviceTimesItAndRestsItIfItIsSlower) {
  AutoHeap heap("gpu-threshold=512k", AutoHeap::slow);
  heap.thin_out(0);
  for (const char* purpose : {"its marks", "its compaction"}) {
    const FullPause trial = heap.next();
    EXPECT_EQ(trial.marker, "cpu") << purpose;
    EXPECT_THAT(trial.reason, HasSubstr("on trial, and matched")) << purpose;
    EXPECT_GT(trial.work.gpu_launches, 0U);
  }
  EXPECT_EQ(heap.next().marker, "emulated");
  for (unsigned rest = 0; rest < tuning::first_rest_collections; ++rest) {
    EXPECT_FALSE(heap.m->watch_stores);
    EXPECT_THAT(heap.next().reason, HasSubstr("slower than the CPU"));
  }
  heap.step();
  EXPECT_EQ(heap.next().marker, "emulated");
}

// A store that passes the barrier by makes the device's marks wrong.
TEST(GpuAuto, NeverAgainUsesADeviceWhoseMarksDiffer) {
  AutoHeap heap;
  heap.store(0, 1, heap.make_number(7));
  heap.roots[1] = jd_ref(heap.at(0, 1));
  for (int i = 0; i < 2; ++i) heap.step();
  heap.store(0, 1, nullptr);
  for (int i = 0; i < 2; ++i) heap.step();
  jd_slots(heap.at(0))[1] = std::exchange(heap.roots[1], 0);

  const FullPause trial = heap.next();
  EXPECT_EQ(trial.marker, "cpu");
  EXPECT_EQ(trial.reason, "the device failed: its marks differed from the CPU's");
  EXPECT_EQ(number_in(heap.at(0, 1)), 7U);
  for (int later = 0; later < 10; ++later) EXPECT_THAT(heap.next().reason, HasSubstr("once disagreed"));
  EXPECT_FALSE(heap.m->watch_stores);
}

TEST(GpuAuto, RestsADeviceThatFails) {
  AutoHeap heap("gpu-memory=10m");
  EXPECT_THAT(heap.next().reason, HasSubstr("out of device memory"));
  EXPECT_EQ(heap.next().reason, "the device rests, having failed");
  EXPECT_FALSE(heap.m->watch_stores);
}

TEST(GpuAuto, DropsTheMirrorAtAMinorPauseIfStoresAreTooMany) {
  AutoHeap heap("", {.cpu_ms = 2, .device_ms = 1, .between_pauses_ms = 10});
  for (size_t i = 0; i < 500'000; ++i) jd_store(heap.m, heap.at(0, i % 1000), 0, some_immediate);
  heap.step();
  EXPECT_FALSE(heap.m->watch_stores);
  EXPECT_THAT(heap.next().reason, HasSubstr("watching stores cost more"));
}

TEST(GpuAuto, DropsTheMirrorWhenTheHeapIsSmallAgain) {
  AutoHeap heap;
  heap.roots[0] = 0;
  heap.next();
  EXPECT_EQ(heap.next().reason, "the heap is small");
  EXPECT_FALSE(heap.m->watch_stores);
}

// With times that no emulator gives.
class AFastDevice : public testing::Test {
 protected:
  static Arbiter::Timing took(double ms, size_t live_bytes = GiB) { return {ms, live_bytes}; }
  RunsOn next() const { return arbiter.decide(GiB, 0).runs_on; }

  void SetUp() override {
    ASSERT_EQ(next(), RunsOn::cpu);
    arbiter.ran_on_cpu(took(100));
    ASSERT_EQ(next(), RunsOn::both);
    arbiter.passed_trial(false);
  }

  Arbiter arbiter{256 * MiB};
};

TEST_F(AFastDevice, IsUsedUntilTheCpuIsDueToBeTimedAgain) {
  for (unsigned i = 0; i < tuning::collections_per_timing; ++i) {
    ASSERT_EQ(next(), RunsOn::device);
    arbiter.ran_on_device(took(40), false);
  }
  EXPECT_EQ(next(), RunsOn::cpu);
  arbiter.ran_on_cpu(took(80));
  EXPECT_EQ(arbiter.decide(GiB, 0).reason, "the device last took 50% of the CPU's time");
}

TEST_F(AFastDevice, IsComparedByTheByteAndNotByThePause) {
  arbiter.ran_on_device(took(150, 2 * GiB), false);
  EXPECT_EQ(arbiter.reason_for_no_mirror(GiB, true), nullptr);
  arbiter.ran_on_device(took(60, GiB / 2), false);
  EXPECT_NE(arbiter.reason_for_no_mirror(GiB, true), nullptr);
}

TEST_F(AFastDevice, IsOnTrialOnceMoreAfterItsFirstCompaction) {
  arbiter.ran_on_device(took(40), true);
  ASSERT_EQ(next(), RunsOn::both);
  arbiter.passed_trial(true);
  EXPECT_EQ(next(), RunsOn::device);
}

TEST_F(AFastDevice, IsPassedOverWhileItsMirrorIsFarBehind) {
  EXPECT_EQ(arbiter.decide(GiB, GiB / 2).runs_on, RunsOn::cpu);
}

TEST_F(AFastDevice, RestsOnceWatchingStoresCostsMoreThanItCouldSave) {
  const auto stores = [](double ms) { return static_cast<uint64_t>(ms / tuning::watched_store_ms); };
  arbiter.mutators_ran(100'000, stores(1000), GiB);
  arbiter.ran_on_device(took(40), false);
  arbiter.mutators_ran(500, stores(90), GiB);
  EXPECT_EQ(arbiter.reason_for_no_mirror(GiB, true), nullptr);
  arbiter.mutators_ran(500, stores(90), GiB);
  EXPECT_THAT(arbiter.reason_for_no_mirror(GiB, true), HasSubstr("watching stores"));
}

TEST_F(AFastDevice, RestsLongerAfterEachLossInARow) {
  for (const unsigned expected : {4, 16, 64}) {
    arbiter.ran_on_device(took(101), false);
    unsigned rested = 0;
    for (; arbiter.reason_for_no_mirror(GiB, false); ++rested) arbiter.ran_on_cpu(took(100));
    EXPECT_EQ(rested, expected);
  }
}

}  // namespace
}  // namespace jackdaw::test
