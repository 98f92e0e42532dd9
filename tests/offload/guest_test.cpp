// `gpu=auto` shares the card: with programs that need its memory, with work that makes it hang, and with the
// children of its own process.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

using gpu::emulated_card;

void wake_card() { emulated_card.copies_until_hang = UINT64_MAX; }

void expect_card_given_back() {
  EXPECT_EQ(emulated_card.contexts, 0U);
  EXPECT_EQ(emulated_card.used_bytes, 0U);
}

// Says how many full collections went by before the device worked again.
unsigned collections_until_used(AutoHeap& heap) {
  unsigned count = 0;
  for (; count < 100 && heap.next().work.gpu_launches == 0; ++count) heap.step();
  return count;
}

class GpuGuest : public testing::Test {
 protected:
  void TearDown() override {
    emulated_card.available_bytes = SIZE_MAX;
    wake_card();
  }
};

TEST_F(GpuGuest, GivesTheDeviceBackWhileItRestsAndThenOpensItAgain) {
  AutoHeap heap("", AutoHeap::slow);
  EXPECT_EQ(emulated_card.contexts, 1U);
  while (heap.next().marker == "cpu") ASSERT_THAT(heap.pauses.back().reason, HasSubstr("on trial"));
  expect_card_given_back();
  EXPECT_EQ(collections_until_used(heap), tuning::first_rest_collections);
}

TEST_F(GpuGuest, GivesTheDeviceBackWhenTheHeapIsSmallAgain) {
  AutoHeap heap;
  heap.roots[0] = 0;
  heap.next();
  expect_card_given_back();
}

TEST_F(GpuGuest, DoesNotTakeMostOfWhatIsFree) {
  size_t mirrored_bytes = 0;
  {
    const AutoHeap heap;
    mirrored_bytes = emulated_card.used_bytes;
  }
  emulated_card.available_bytes = mirrored_bytes * 19 / 10;
  AutoHeap heap;
  EXPECT_LE(emulated_card.used_bytes, emulated_card.available_bytes / 2);
  EXPECT_THAT(heap.next().reason, HasSubstr("that others leave"));
  expect_card_given_back();
}

TEST_F(GpuGuest, MakesWayAtAMinorPauseForOthersThatCameLater) {
  AutoHeap heap;
  emulated_card.available_bytes = emulated_card.used_bytes * 3 / 2;
  heap.step();  // The refresh that follows finds the card crowded.
  heap.step();
  expect_card_given_back();
  EXPECT_FALSE(heap.m->watch_stores);
  EXPECT_THAT(heap.next().reason, HasSubstr("that others leave"));

  emulated_card.available_bytes = SIZE_MAX;
  EXPECT_EQ(collections_until_used(heap), tuning::first_rest_collections - 1);
}

TEST_F(GpuGuest, EndsThePauseAtWhicheverCopyTheDeviceHangs) {
  bool hung_after_marking = false;
  for (uint64_t copy = 1;; copy += sanitized ? 3 : 1) {
    SCOPED_TRACE(copy);
    AutoHeap heap("gpu-threshold=256k");
    for (int trial = 0; trial < 2; ++trial) heap.next();
    heap.thin_out(0);
    heap.step();
    const uint64_t checksum = heap.checksum();

    emulated_card.copies_until_hang = copy;
    const FullPause pause = heap.collect_full();
    const bool hung =
        !pause.reason.starts_with("the device has matched") && !pause.reason.starts_with("the device last");
    if (hung) {
      EXPECT_THAT(pause.reason, testing::EndsWith(": it did not answer in time"));
      EXPECT_EQ(heap.collect_full().reason, "the device rests, having failed");
      EXPECT_EQ(emulated_card.contexts, 1U) << "it may yet write to its memory";
    }
    wake_card();
    heap.settle();
    heap.expect_intact(checksum);
    EXPECT_GT(pause.work.copied_bytes, 0U);
    if (!hung) break;
    expect_card_given_back();
    if (copy == 1) {
      EXPECT_EQ(collections_until_used(heap), tuning::first_rest_collections - 1);
    }
    hung_after_marking |= pause.reason.starts_with("the CPU finished");
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_TRUE(hung_after_marking);
}

TEST_F(GpuGuest, EndsThePauseIfTheRefreshHangs) {
  AutoHeap heap;
  emulated_card.copies_until_hang = 1;
  heap.store(0, 0, nullptr);
  heap.collect(JD_MINOR);
  while (emulated_card.copies_until_hang != 0) std::this_thread::yield();
  heap.collect(JD_MINOR);
  EXPECT_EQ(heap.collect_full().reason, "the device failed: it did not answer in time");

  wake_card();
  heap.settle();
  expect_card_given_back();
}

void destroy_heap_on_a_hung_card() {
  {
    AutoHeap heap;
    emulated_card.copies_until_hang = 1;
    EXPECT_THAT(heap.collect_full().reason, HasSubstr("did not answer"));
  }
  EXPECT_EQ(emulated_card.contexts, 1U);
  _exit(testing::Test::HasFailure());
}

TEST_F(GpuGuest, DestroyingTheHeapLeavesAHungDeviceAlone) {
  EXPECT_EXIT(destroy_heap_on_a_hung_card(), testing::ExitedWithCode(0), "");
}

TEST_F(GpuGuest, NeverOpensTheDeviceOfAProcessThatHasForked) {
  NotingHeap heap("gpu=auto-emulated,gpu-threshold=1m,workers=1");
  const pid_t child = fork();
  if (child == 0) _exit(0);
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  heap.make_tree(0, 100'000);
  heap.collect_full();
  heap.settle();
  EXPECT_EQ(emulated_card.contexts, 0U);
  EXPECT_EQ(heap.collect_full().reason, "this process forks, and its children would lose CUDA");
}

}  // namespace
}  // namespace jackdaw::test
