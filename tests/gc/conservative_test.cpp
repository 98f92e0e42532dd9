// `stacks=conservative`: what a word of a native stack keeps, and at what cost.
//
// A stale word may keep anything, so these tests never expect one particular object to die.
#include <ucontext.h>

#include <latch>
#include <thread>

#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

const std::string conservative = "stacks=conservative,verify=on,";

// The address of its last word, which holds `value`. Its first slot holds a number with that value too.
[[gnu::noinline]] uint64_t* make_pointer_into(Attached& thread, uint64_t value, size_t words,
                                              bool pinned = false) {
  jd_object* object = pinned ? thread.make_pinned(1, 8 * words) : thread.make(1, 8 * words);
  jd_store(thread.m, object, 0, jd_ref(thread.make_number(value)));
  return &(static_cast<uint64_t*>(jd_raw(object))[words - 1] = value);
}

void expect_whole(Attached& thread, const uint64_t* inside, uint64_t value) {
  EXPECT_EQ(*inside, value);
  const jd_object* object = jd_object_at(thread.m, inside);
  ASSERT_NE(object, nullptr);
  EXPECT_EQ(number_in(jd_deref(jd_load(object, 0))), value);
}

TEST(Conservative, APointerIntoAnyKindOfObjectKeepsItAliveAndInPlace) {
  SteppedHeap heap(conservative);
  const std::array<uint64_t* volatile, 4> inside{
      make_pointer_into(heap, 0, 1), make_pointer_into(heap, 1, 1500), make_pointer_into(heap, 2, 100'000),
      make_pointer_into(heap, 3, 5, true)};
  const std::array<std::function<void()>, 6> stages{[] {},
                                                    [&] { heap.collect(JD_MINOR); },
                                                    [&] { heap.run_cycle(); },
                                                    [&] { heap.run_cycle(); },
                                                    [&] {
                                                      heap.start_cycle();
                                                      heap.run_to(CyclePhase::sweeping);
                                                      heap.collect(JD_FULL);
                                                    },
                                                    [&] { heap.collect(JD_FULL); }};
  for (const auto& stage : stages) {
    stage();
    heap.churn(1 * MiB);
    for (size_t i = 0; i < inside.size(); ++i) expect_whole(heap, inside.at(i), i);
  }
  EXPECT_EQ(jd_object_at(heap.m, &heap), nullptr);
}

TEST(Conservative, APointerThatAnotherThreadWritesToAParkedStackCounts) {
  TestHeap heap(conservative);
  uint64_t* volatile inside = nullptr;
  jd_park(heap.m);
  std::jthread([&] {
    Attached thread(heap.heap);
    inside = make_pointer_into(thread, 5, 3);
  }).join();
  std::jthread([&] { Attached(heap.heap).collect(JD_FULL); }).join();
  jd_unpark(heap.m);
  expect_whole(heap, inside, 5);
}

TEST(Conservative, AHeldObjectStaysYoungAndItsRegionIsFilledAgain) {
  SteppedHeap heap(conservative);
  heap.churn(10 * KiB);
  const jd_object* volatile held = heap.make_number(7);
  for (int i = 0; i < 4; ++i) heap.collect(JD_MINOR);
  EXPECT_TRUE(is_young(held));
  EXPECT_EQ(heap.stats().pin_waste_bytes, 0U);

  const size_t used = heap.heap->space.used_bytes();
  heap.churn(200 * KiB);
  EXPECT_EQ(heap.heap->space.used_bytes(), used);
  EXPECT_EQ(number_in(const_cast<jd_object*>(held)), 7U);
}

TEST(Conservative, GarbageStillDies) {
  SteppedHeap heap(conservative);
  heap.make_array(0, 10'000, [&](size_t) { return heap.make(0, 1000); });
  heap.collect(JD_FULL);
  for (size_t slot = 0; slot < 10'000; ++slot) heap.store(0, slot, nullptr);
  heap.run_cycle();
  EXPECT_LT(heap.stats().live_bytes, 1 * MiB);
}

TEST(Conservative, AnAddressInAHoleKeepsNothing) {
  SteppedHeap heap(conservative);
  heap.make_array(0, 4000, [&](size_t i) { return heap.make_number(i); });
  heap.collect(JD_FULL);
  std::vector<const jd_object*> dead;
  for (size_t slot = 0; slot < 4000; slot += 2) {
    dead.push_back(heap.at(0, slot));
    heap.store(0, slot, nullptr);
  }
  heap.run_cycle();
  const auto found =
      std::ranges::count_if(dead, [&](const void* address) { return jd_object_at(heap.m, address); });
  EXPECT_LT(found, 100);
  const void* volatile stale = dead[1000];
  heap.expect_intact();
  EXPECT_NE(stale, nullptr);
}

// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] void recurse(Attached& thread, uint64_t depth, const std::function<void()>& at_the_bottom) {
  uint64_t* volatile inside = make_pointer_into(thread, depth, 30);
  depth == 0 ? at_the_bottom() : recurse(thread, depth - 1, at_the_bottom);
  EXPECT_EQ(*inside, depth);
}

TEST(Conservative, ADeepStackHasItsObjectsPromotedAndFoundOverSeveralPauses) {
  SteppedHeap heap(conservative);
  recurse(heap, 3000, [&] {
    EXPECT_GT(heap.collect(JD_MINOR).promoted_bytes, 3000U * 250);
    heap.run_cycle();
    heap.collect(JD_FULL);
  });

  heap.make_array(0, 400'000, [&](size_t i) { return heap.make_number(i); });
  heap.collect(JD_MINOR);
  heap.heap->tenure.finish_relabelling();
  std::array<const jd_object* volatile, 100> scattered{};
  for (size_t i = 0; i < scattered.size(); ++i) scattered.at(i) = heap.at(0, 4000 * i);
  heap.roots[0] = 0;
  heap.run_cycle();
  for (size_t i = 0; i < scattered.size(); ++i)
    EXPECT_EQ(number_in(const_cast<jd_object*>(scattered.at(i))), 4000 * i);
}

TEST(Conservative, AParkedThreadKeepsWhatItsLocalsHold) {
  TestHeap heap(conservative);
  std::latch parked(1), collected(1);
  std::jthread other([&] {
    Attached thread(heap.heap);
    const uint64_t* inside = make_pointer_into(thread, 5, 3);
    jd_park(thread.m);
    parked.count_down();
    collected.wait();
    jd_unpark(thread.m);
    expect_whole(thread, inside, 5);
  });
  parked.wait();
  heap.expect_intact();
  heap.churn(1 * MiB);
  collected.count_down();
}

struct Switching {
  Switching() {
    getcontext(&fiber);
    fiber.uc_stack = {.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
    fiber.uc_link = &home;
    makecontext(&fiber, [] { current->body(); }, 0);
    current = this;
  }
  static inline Switching* current = nullptr;
  std::vector<char> memory = std::vector<char>(1 * MiB);
  ucontext_t home{}, fiber{};
  std::function<void()> body;
};

TEST(Conservative, NativeStacksThatTakeTurnsAreAllScanned) {
  if (sanitized) GTEST_SKIP() << "the sanitizers must be told of each switch";
  TestHeap heap(conservative);
  Switching stacks;
  stacks.body = [&] {
    const uint64_t* inside = make_pointer_into(heap, 1, 3);
    heap.collect(JD_FULL);
    jd_switch_native_stack(heap.m, nullptr, 0);
    swapcontext(&stacks.fiber, &stacks.home);
    expect_whole(heap, inside, 1);
    jd_switch_native_stack(heap.m, nullptr, 0);
  };
  const uint64_t* inside = make_pointer_into(heap, 2, 3);
  for (int turn = 0; turn < 2; ++turn) {
    ASSERT_TRUE(jd_switch_native_stack(heap.m, stacks.memory.data(), stacks.memory.size()));
    swapcontext(&stacks.home, &stacks.fiber);
    heap.collect(JD_FULL);
    expect_whole(heap, inside, 2);
  }
  jd_forget_native_stack(heap.m, stacks.memory.data());
  stacks.memory = {};
  heap.expect_intact();
}

TEST(Conservative, AThreadMayAttachOnAFiber) {
  if (sanitized) GTEST_SKIP() << "the sanitizers must be told of each switch";
  Switching stacks;
  stacks.body = [&] {
    TestHeap heap(conservative);
    jd_switch_native_stack(heap.m, stacks.memory.data(), stacks.memory.size());
    const uint64_t* inside = make_pointer_into(heap, 1, 3);
    heap.collect(JD_FULL);
    expect_whole(heap, inside, 1);
  };
  swapcontext(&stacks.home, &stacks.fiber);
}

TEST(Conservative, ASwitchThatWasNotAnnouncedIsNamed) {
  if (sanitized) GTEST_SKIP() << "the sanitizers must be told of each switch";
  const auto play = [] {
    TestHeap heap(conservative);
    Switching stacks;
    stacks.body = [&] { heap.collect(JD_MINOR); };
    swapcontext(&stacks.home, &stacks.fiber);
  };
  EXPECT_DEATH(play(), "call jd_switch_native_stack");
}

}  // namespace
}  // namespace jackdaw::test
