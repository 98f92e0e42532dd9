// Suspended stacks and frames: who keeps them alive, and what they cost.
#include <deque>

#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Its first slot holds its own owner, and the others numbers.
struct Fiber {
  Fiber(Attached& thread, size_t root, size_t depth) : slots(depth) {
    jd_add_stack(thread.m, &stack);
    for (uint64_t i = 1; i < depth; ++i) {
      const jd_value number = jd_ref(thread.make_number(i));
      slots[i] = number;
      stack.clean = stack.base;
    }
    slots[0] = thread.roots.at(root) = jd_ref(thread.make(1));
    stack.clean = stack.base;
    jd_suspend_stack(thread.m, &stack, thread.at(root), 0);
  }

  void resume_and_check(Attached& thread, jd_object* owner) {
    jd_resume_stack(thread.m, &stack, owner, 0);
    EXPECT_EQ(slots[0], jd_ref(owner));
    for (uint64_t i = 1; i < slots.size(); ++i) ASSERT_EQ(number_in(jd_deref(slots[i])), i);
  }

  std::vector<jd_value> slots;
  jd_stack stack{slots.data(), slots.data(), slots.data() + slots.size()};
};

class Fibers : public testing::TestWithParam<size_t> {};

TEST_P(Fibers, LiveWithTheirOwnersAndMoveBetweenThreads) {
  SteppedHeap heap("verify=on");
  Fiber fiber(heap, 0, GetParam());
  for (int i = 0; i < 3; ++i) heap.collect(JD_MINOR);
  EXPECT_EQ(heap.collect(JD_MINOR).root_slots, heap.roots.size());
  heap.run_cycle();
  heap.collect(JD_FULL);
  heap.on_threads(1, [&](Attached& thread, unsigned) {
    fiber.resume_and_check(thread, heap.at(0));
    jd_suspend_stack(thread.m, &fiber.stack, heap.at(0), 0);
  });
  heap.collect(JD_FULL);
  fiber.resume_and_check(heap, heap.at(0));
}

TEST_P(Fibers, DieWithTheirOwnersAndAreThenLeftAlone) {
  for (const bool in_a_cycle : {false, true}) {
    SteppedHeap heap("verify=on");
    auto fiber = std::make_unique<Fiber>(heap, 0, GetParam());
    jd_finalize_later(heap.m, heap.at(0));
    if (in_a_cycle) heap.run_cycle();
    heap.roots[0] = 0;
    in_a_cycle ? heap.run_cycle() : void(heap.collect(JD_FULL));
    EXPECT_NE(jd_next_finalizable(heap.m), nullptr);
    fiber.reset();
    EXPECT_EQ(heap.collect(JD_FULL).traced_objects, 0U);
  }
}

TEST_P(Fibers, KeepTheirObjectsIfResumedWhileACycleMarks) {
  SteppedHeap heap("verify=on");
  Fiber fiber(heap, 0, GetParam());
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  heap.start_cycle();
  fiber.resume_and_check(heap, heap.at(0));
  heap.finish_cycle();
  jd_suspend_stack(heap.m, &fiber.stack, heap.at(0), 0);
  fiber.resume_and_check(heap, heap.at(0));
}

INSTANTIATE_TEST_SUITE_P(Coroutines, Fibers, testing::Values(3, 3000, 3 * tuning::long_coroutine_slots));

TEST(Coroutines, AYoungOneDiesInAMinorCollection) {
  SteppedHeap heap;
  const Fiber fiber(heap, 0, 10);
  heap.roots[0] = 0;
  EXPECT_EQ(heap.collect(JD_MINOR).traced_objects, 0U);
}

TEST(Coroutines, SwitchingBringsNoPauseAndCopiesNothing) {
  RepeatableHeap heap;
  Fiber fiber(heap, 0, 100);
  for (int i = 0; i < 100'000; ++i) {
    jd_resume_stack(heap.m, &fiber.stack, heap.at(0), 0);
    jd_suspend_stack(heap.m, &fiber.stack, heap.at(0), 0);
  }
  heap.make(0);
  EXPECT_EQ(collections(heap.stats()), 0U);
  EXPECT_EQ(jd_load(heap.at(0), 0), 0U);
}

TEST(Coroutines, ManyLongOnesAreSavedAFewAtATimeAndFasterThanTheyCome) {
  RepeatableHeap heap;
  std::vector<jd_value> slots(2 * tuning::long_coroutine_slots, some_immediate);
  std::vector<jd_stack> stacks(400, {slots.data(), slots.data(), slots.data() + slots.size()});
  heap.make_array(0, stacks.size(), [&](size_t) { return heap.make(1); });
  const auto suspend = [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i, jd_poll(heap.m)) {
      jd_add_stack(heap.m, &stacks[i]);
      jd_suspend_stack(heap.m, &stacks[i], heap.at(0, i), 0);
    }
  };
  const auto saved = [&] {
    return std::ranges::count_if(all_slots_of(words_of(heap.at(0))),
                                 [](jd_value owner) { return jd_load(jd_deref(owner), 0) != 0; });
  };
  suspend(0, 200);
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  EXPECT_EQ(saved(), tuning::long_slots_per_pause / slots.size());
  suspend(200, 400);
  EXPECT_GT(saved(), 300);
}

TEST(Coroutines, ARingOfLongOnesBringsNoPause) {
  RepeatableHeap heap;
  std::vector<jd_value> slots(4 * tuning::long_coroutine_slots, some_immediate);
  std::vector<jd_stack> stacks(16, {slots.data(), slots.data(), slots.data() + slots.size()});
  for (jd_stack& stack : stacks) {
    jd_add_stack(heap.m, &stack);
    jd_suspend_stack(heap.m, &stack, nullptr, 0);
  }
  for (size_t turn = 0; turn < 1000; ++turn, jd_poll(heap.m)) {
    jd_resume_stack(heap.m, &stacks[turn % stacks.size()], nullptr, 0);
    jd_suspend_stack(heap.m, &stacks[turn % stacks.size()], nullptr, 0);
  }
  EXPECT_EQ(collections(heap.stats()), 0U);
}

TEST(Coroutines, ALongOneThatKeepsRunningIsNeverSaved) {
  SteppedHeap heap("verify=on");
  Fiber fiber(heap, 0, 2 * tuning::long_coroutine_slots);
  for (int i = 0; i < 3; ++i) {
    heap.collect(JD_MINOR);
    EXPECT_EQ(jd_load(heap.at(0), 0), 0U);
    fiber.resume_and_check(heap, heap.at(0));
    jd_suspend_stack(heap.m, &fiber.stack, heap.at(0), 0);
  }
}

TEST(Coroutines, OneFibersPopLeavesAnothersFrames) {
  TestHeap heap("verify=on");
  jd_frame* home = jd_suspend_frames(heap.m, nullptr, 0);
  jd_value number = jd_ref(heap.make_number(42));
  jd_frame frame;
  jd_push_frame(heap.m, &frame, &number, 1);
  jd_frame* fiber = jd_suspend_frames(heap.m, nullptr, 0);

  jd_resume_frames(heap.m, home, nullptr, 0);
  heap.expect_intact();
  jd_resume_frames(heap.m, fiber, nullptr, 0);
  EXPECT_EQ(number_in(jd_deref(number)), 42U);
  jd_pop_frame(heap.m, &frame);
  EXPECT_EQ(heap.collect(JD_FULL).root_slots, heap.roots.size());

  jd_remove_frames(heap.m, jd_suspend_frames(heap.m, nullptr, 0));
  EXPECT_EQ(heap.collect(JD_FULL).root_slots, 0U);
}

TEST(Coroutines, WithNoRoomToSaveOneItStaysARoot) {
  RepeatableHeap heap("max-heap=4m");
  Fiber fiber(heap, 0, 30'000);
  jd_resume_stack(heap.m, &fiber.stack, heap.at(0), 0);
  while (heap.try_push(1, 1, 1000)) {
  }
  jd_disable_collection(heap.m);
  while (heap.try_push(1, 1, 1000)) {
  }
  jd_enable_collection(heap.m);
  jd_suspend_stack(heap.m, &fiber.stack, heap.at(0), 0);
  heap.collect(JD_FULL);
  EXPECT_EQ(jd_load(heap.at(0), 0), 0U);
  fiber.resume_and_check(heap, heap.at(0));
}

TEST(Coroutines, AbandonedOnesDoNotFillANearlyFullHeap) {
  RepeatableHeap heap("max-heap=16m," + unhurried);
  for (int i = 0; i < 1500; ++i) ASSERT_TRUE(heap.try_push(1, 1, 8000));
  std::deque<Fiber> fibers;
  for (int i = 0; i < 2000; ++i) {
    Fiber& fiber = fibers.emplace_back(heap, 0, 2);
    const jd_object* held = heap.make(0, 8000);
    fiber.resume_and_check(heap, heap.at(0));
    fiber.slots[1] = jd_ref(held);
    fiber.stack.clean = fiber.stack.base;
    jd_suspend_stack(heap.m, &fiber.stack, heap.at(0), 0);
  }
}

TEST(Coroutines, ALongOneThatHasJustDiedMakesRoom) {
  RepeatableHeap heap("max-heap=64m");
  Fiber fiber(heap, 0, 2 * tuning::long_coroutine_slots);
  const jd_object* held = heap.make(0, 40 * MiB);
  fiber.resume_and_check(heap, heap.at(0));
  fiber.slots[1] = jd_ref(held);
  fiber.stack.clean = fiber.stack.base;
  jd_suspend_stack(heap.m, &fiber.stack, heap.at(0), 0);
  heap.roots[0] = 0;
  EXPECT_NE(jd_allocate(heap.m, node_type, 0, 40 * MiB), nullptr);
}

TEST(Coroutines, MisuseIsNamed) {
  const auto play = [](const std::function<void(TestHeap&, Fiber&)>& misuse) {
    TestHeap heap;
    Fiber fiber(heap, 0, 4);
    heap.collect(JD_MINOR);
    misuse(heap, fiber);
  };
  EXPECT_DEATH(play([](TestHeap& heap, Fiber& fiber) { jd_suspend_stack(heap.m, &fiber.stack, nullptr, 0); }),
               "not running");
  EXPECT_DEATH(play([](TestHeap& heap, Fiber& fiber) { jd_resume_stack(heap.m, &fiber.stack, nullptr, 0); }),
               "not with this owner");
  EXPECT_DEATH(play([](TestHeap& heap, Fiber& fiber) {
                 --fiber.stack.top;
                 fiber.resume_and_check(heap, heap.at(0));
               }),
               "changed while it was suspended");
}

}  // namespace
}  // namespace jackdaw::test
