// A dead old object must not have all later ones promoted for ever.
#include "gc/heap/heap.hpp"
#include "gc/heap/young_snapshot.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Root 0 is an old object that holds the head and the tail of a linked queue.
struct Queue {
  Queue(Attached& on, size_t length) : heap(on) {
    heap.roots[0] = jd_ref(heap.make(2));
    const jd_object* first = heap.make(1, 16);
    for (const size_t end : {0, 1}) heap.store(0, end, first);
    for (size_t i = 0; i < length; ++i) push();
    heap.collect(JD_FULL);
  }
  void push() {
    jd_object* node = heap.make(1, 16);
    number_in(node) = ++pushed;
    jd_store(heap.m, heap.at(0, 1), 0, jd_ref(node));
    heap.store(0, 1, node);
  }

  // Returns the share of so many bytes that is promoted.
  double run(size_t bytes) {
    const size_t before = heap.stats().work.promoted_bytes;
    for (size_t i = 0; i < bytes / 32; ++i) {
      push();
      jd_store(heap.m, heap.at(0), 0, jd_load(heap.at(0, 0), 0));
      if (number_in(heap.at(0, 0)) != ++popped) throw std::logic_error("the queue is damaged");
    }
    return ratio(heap.stats().work.promoted_bytes - before, bytes);
  }

  Attached& heap;
  uint64_t pushed = 0, popped = 0;
};

TEST(Nepotism, EndsAndDoesNotComeBackWithTheNextCycle) {
  RepeatableHeap heap;
  heap.make_array(1, 100'000, [&](size_t i) { return heap.make_number(i); });
  Queue queue(heap, 100);
  EXPECT_GT(queue.run(8 * MiB), 0.4);
  queue.run(64 * MiB);
  EXPECT_LT(queue.run(32 * MiB), 0.02);

  const uint64_t cycles = heap.stats().cycles;
  heap.heap->cycle.start(Cause::shrink);
  EXPECT_LT(queue.run(32 * MiB), 0.02);
  EXPECT_GT(heap.stats().cycles, cycles);
  heap.expect_intact();
}

TEST(Nepotism, IsNotSuspectedOfAQueueThatReallySurvives) {
  RepeatableHeap heap;
  Queue queue(heap, 500'000);
  queue.run(256 * MiB);
  EXPECT_GT(heap.stats().cycles, 1U);
  EXPECT_FALSE(heap.heap->policy.nepotism.is_wary());
}

TEST(Nepotism, CuresThatDoNotLastAreTriedLessOften) {
  Nepotism nepotism;
  size_t cures = 0;
  for (int cycle = 0; cycle < 500; ++cycle) {
    nepotism.after_minor(1, 1);
    const Nepotism::Role role = nepotism.start_cycle();
    if (role == Nepotism::Role::test) nepotism.judge(1 * MiB, 0);
    cures += role == Nepotism::Role::cure;
  }
  EXPECT_THAT(cures, testing::AllOf(testing::Gt(5U), testing::Lt(20U)));
}

TEST(YoungSnapshots, KeepWhatOnlyAYoungObjectHeld) {
  SteppedHeap heap("verify=on");
  heap.roots[1] = jd_ref(heap.make_number(7));
  heap.collect(JD_FULL);
  heap.roots[2] = jd_ref(heap.make(1));
  heap.store(2, 0, heap.at(1));
  heap.roots[1] = 0;
  heap.heap->cycle.start(Cause::stress, Cycle::Survivors::may_stay_young);
  heap.pause();
  ASSERT_TRUE(heap.heap->cycle.left_young_objects() && is_young(heap.at(2)));
  heap.roots[1] = jd_load(heap.at(2), 0);
  heap.store(2, 0, nullptr);
  heap.finish_cycle();
  EXPECT_EQ(number_in(heap.at(1)), 7U);
}

TEST(YoungSnapshots, ForgetTheRememberedSlotsOfDeadObjectsAndNoOthers) {
  SteppedHeap heap;
  heap.make_array(0, 60, [&](size_t i) { return heap.make(std::array{1, 2, 70, 2000}[i / 2 % 4]); });
  heap.collect(JD_FULL);
  std::vector<jd_object*> holders(60);
  for (size_t i = 0; i < 60; ++i) holders[i] = heap.at(0, i);
  for (size_t i = 1; i < 60; i += 2) heap.store(0, i, nullptr);
  heap.start_cycle();
  heap.step(SIZE_MAX);

  Space& space = heap.heap->space;
  const auto slots_to_try = [](jd_object* holder) {
    return std::array{jd_slots(holder), jd_slots(holder) + jd_slot_count(holder) - 1};
  };
  for (jd_object* holder : holders)
    for (const jd_value* slot : slots_to_try(holder)) space.remembered().add(slot);
  ASSERT_TRUE(forget_slots_of_white_objects(space));
  for (size_t i = 0; i < 60; ++i)
    for (const jd_value* slot : slots_to_try(holders[i]))
      EXPECT_EQ(space.remembered().contains(slot), i % 2 == 0);
}

}  // namespace
}  // namespace jackdaw::test
