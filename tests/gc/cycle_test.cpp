// Cycles, a step at a time: what they keep and free, whatever the program does in each phase.
#include <nlohmann/json.hpp>

#include "gc/heap/collection.hpp"
#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

using testing::ElementsAre;

struct Cycles : testing::Test {
  // Makes all that the roots hold old, and leaves no garbage.
  void settle() { heap.collect(JD_FULL); }

  jd_value make_finalizable(uint64_t number) {
    jd_object* object = heap.make(1, 8);
    number_in(object) = number;
    jd_finalize_later(heap.m, object);
    return jd_ref(object);
  }

  std::vector<uint64_t> finalize_all() {
    std::vector<uint64_t> numbers;
    while (jd_object* object = jd_next_finalizable(heap.m)) numbers.push_back(number_in(object));
    return numbers;
  }

  SteppedHeap heap{"verify=on"};
};

TEST_F(Cycles, FreeEveryKindOfObjectAndMoveNone) {
  heap.make_array(0, 3000, [&](size_t i) {
    return i % 100 == 0 ? heap.make(0, 100 * KiB) : i % 2 ? heap.make_pinned(0, 1000) : heap.make(0, 1000);
  });
  heap.roots[1] = jd_ref(heap.make_number(7));
  settle();
  const jd_value kept = heap.roots[1];
  heap.roots[0] = 0;
  heap.run_cycle();
  EXPECT_EQ(heap.stats().cycles, 1U);
  EXPECT_EQ(heap.stats().live_bytes, 16U);
  EXPECT_EQ(heap.heap->space.used_bytes(), region_bytes);
  EXPECT_EQ(heap.roots[1], kept);
  EXPECT_EQ(number_in(heap.at(1)), 7U);
}

TEST_F(Cycles, WhatIsOverwrittenOrCopiedOverWhileTheyMarkSurvives) {
  heap.make_array(0, 200, [&](size_t i) { return heap.make_number(i); });
  settle();
  heap.start_cycle();
  heap.roots[1] = jd_ref(heap.make(200));
  heap.roots[2] = jd_ref(heap.make(100));
  jd_copy_slots(heap.m, heap.at(1), 0, heap.at(0), 0, 200);
  for (size_t slot = 0; slot < 100; ++slot) jd_store(heap.m, heap.at(0), slot, some_immediate);
  jd_copy_slots(heap.m, heap.at(0), 100, heap.at(2), 0, 100);
  heap.finish_cycle();
  for (size_t i = 0; i < 200; ++i) EXPECT_EQ(number_in(heap.at(1, i)), i);
}

TEST_F(Cycles, TheBarriersRingMayOverflow) {
  SteppedHeap tiny("verify=on,queue-size=1");
  tiny.make_array(0, 50'000, [&](size_t i) { return tiny.make_number(i); });
  tiny.collect(JD_FULL);
  tiny.start_cycle();
  tiny.make_array(1, 50'000, [&](size_t i) {
    jd_object* moved = tiny.at(0, i);
    tiny.store(0, i, nullptr);
    return moved;
  });
  const uint64_t checksum = tiny.checksum();
  tiny.finish_cycle();
  tiny.expect_intact(checksum);
}

TEST_F(Cycles, PromotionFillsHolesOfItsOwnClassWhileTheyMark) {
  constexpr size_t count = 20'000;
  for (const size_t bytes : {32, 500, 3000}) {
    SCOPED_TRACE(bytes);
    const size_t objects = count * 100 / (bytes + 68);
    heap.make_array(0, objects, [&](size_t) { return heap.make(0, bytes); });
    settle();
    for (size_t i = 0; i < objects; i += 4) heap.store(0, i, nullptr);
    heap.run_cycle();

    const size_t old_bytes = heap.heap->space.old_bytes();
    heap.start_cycle();
    for (size_t i = 0; i < objects / 2; i += 4)
      number_in((heap.store(0, i, heap.make(0, bytes)), heap.at(0, i))) = i;
    for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
    EXPECT_EQ(heap.heap->space.used_bytes(), old_bytes);
    const uint64_t checksum = heap.checksum();
    heap.finish_cycle();
    heap.expect_intact(checksum);
  }
}

TEST_F(Cycles, AFullCollectionMayComeInAnyPhase) {
  for (const CyclePhase phase :
       {CyclePhase::marking, CyclePhase::clearing, CyclePhase::reviving, CyclePhase::sweeping})
    for (const size_t turns : {0, 1, 3}) {
      heap.roots[1] = make_finalizable(1);
      heap.roots[2] = make_finalizable(2);
      heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], heap.roots[2]));
      settle();
      heap.roots[1] = heap.roots[2] = 0;
      heap.start_cycle();
      heap.run_to(phase);
      ASSERT_EQ(heap.phase(), phase);
      heap.step(turns);
      heap.collect(JD_FULL);
      EXPECT_EQ(heap.phase(), CyclePhase::idle);
      EXPECT_TRUE(is_cleared(heap.at(0)));
      EXPECT_THAT(finalize_all(), ElementsAre(1, 2));
    }
}

TEST_F(Cycles, AKeyThatIsFetchedWhileTheyMarkSurvivesWithEveryValueThatItKeeps) {
  heap.roots[1] = jd_ref(heap.make_number(1));
  heap.make_array(
      0, 2, [&](size_t i) { return jd_ephemeron(heap.m, heap.roots[1], jd_ref(heap.make_number(10 + i))); });
  settle();
  heap.roots[1] = 0;
  heap.start_cycle();
  for (int rounds = 0; rounds < 2; ++rounds) {  // as far as the table
    heap.step(SIZE_MAX);
    if (rounds == 0) heap.pause();
  }
  ASSERT_EQ(heap.phase(), CyclePhase::marking);
  ASSERT_TRUE(jd_ephemeron_get(heap.at(0, 0), &heap.roots[1], nullptr));
  heap.finish_cycle();
  jd_value value = 0;
  ASSERT_TRUE(jd_ephemeron_get(heap.at(0, 1), nullptr, &value));
  EXPECT_EQ(number_in(jd_deref(value)), 11U);
}

TEST_F(Cycles, AWhiteKeyIsDeadOnceMarkingIsOverAndAskingWithoutPointersKeepsNothing) {
  heap.roots[1] = make_finalizable(1);
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], heap.roots[1]));
  settle();
  heap.roots[1] = 0;
  heap.start_cycle();
  EXPECT_FALSE(is_cleared(heap.at(0)));
  for (const CyclePhase phase : {CyclePhase::clearing, CyclePhase::reviving}) {
    heap.run_to(phase);
    ASSERT_EQ(heap.phase(), phase);
    EXPECT_TRUE(is_cleared(heap.at(0)));
    EXPECT_THAT(finalize_all(), ElementsAre());
  }
  heap.finish_cycle();
  EXPECT_THAT(finalize_all(), ElementsAre(1));
}

TEST_F(Cycles, ARevivedEphemeronWithALiveKeyKeepsItsValue) {
  heap.roots[1] = jd_ref(heap.make(0));
  heap.roots[0] = make_finalizable(1);
  heap.store(0, 0, jd_ephemeron(heap.m, heap.roots[1], jd_ref(heap.make_number(8))));
  settle();
  heap.roots[0] = 0;
  heap.run_cycle();
  jd_value value = 0;
  ASSERT_TRUE(jd_ephemeron_get(jd_deref(jd_load(jd_next_finalizable(heap.m), 0)), nullptr, &value));
  EXPECT_EQ(number_in(jd_deref(value)), 8U);
}

TEST_F(Cycles, AShuffledChainOfEphemeronsTakesLinearWork) {
  constexpr size_t count = 30'000;
  heap.make_array(1, count + 1, [&](size_t i) { return heap.make_number(i); });
  const std::vector<size_t> order = shuffled(count);
  heap.make_array(0, count, [&](size_t i) {
    return jd_ephemeron(heap.m, jd_load(heap.at(1), order[i]), jd_load(heap.at(1), order[i] + 1));
  });
  settle();
  heap.roots[1] = jd_load(heap.at(1), count / 2);
  const uint64_t steps = heap.stats().work.ephemeron_steps;
  heap.run_cycle();
  EXPECT_LT(heap.stats().work.ephemeron_steps - steps, 6 * count);
  for (size_t i = 0; i < count; ++i) ASSERT_EQ(is_cleared(heap.at(0, i)), order[i] < count / 2);
}

TEST_F(Cycles, ObjectsAreQueuedInTheOrderOfTheCallsAndStayIntactWhileTheyWait) {
  constexpr size_t count = 40'000;  // more than one pause copies
  heap.make_array(0, count, [&](size_t i) { return jd_deref(make_finalizable(i)); });
  settle();
  heap.roots[0] = 0;
  heap.run_cycle();
  EXPECT_GT(heap.start_cycle(), 1U);
  heap.finish_cycle();
  const std::vector<uint64_t> numbers = finalize_all();
  EXPECT_EQ(numbers.size(), count);
  EXPECT_TRUE(std::ranges::is_sorted(numbers));
}

TEST_F(Cycles, ADeepStackIsCopiedOverSeveralPausesWhileItChanges) {
  std::vector<jd_value> slots(100'000);
  jd_stack stack{slots.data(), slots.data(), slots.data() + slots.size()};
  jd_add_stack(heap.m, &stack);
  for (size_t i = 0; i < slots.size(); ++i) {
    slots[i] = jd_ref(heap.make_number(i));
    stack.clean = std::min(stack.clean, &slots[i]);
  }
  settle();
  heap.heap->cycle.start(Cause::stress);
  for (int i = 0; i < 2; ++i) heap.pause();
  ASSERT_EQ(heap.phase(), CyclePhase::preparing);
  stack.clean = slots.data();
  std::swap(slots.front(), slots.back());
  heap.finish_cycle();
  EXPECT_EQ(number_in(jd_deref(slots.front())), slots.size() - 1);
  jd_remove_stack(heap.m, &stack);
}

TEST_F(Cycles, SkipLongChains) {
  SteppedHeap lists;
  const size_t objects = build_lists(lists, 200'000, 1, 0);
  lists.collect(JD_FULL);
  const uint64_t checksum = lists.checksum(), before = lists.stats().work.chain_splitters;
  lists.run_cycle();
  EXPECT_GT(lists.stats().work.chain_splitters, before + 100);
  EXPECT_EQ(lists.stats().live_bytes, (objects - 1) * 24 + 16);
  lists.expect_intact(checksum);
}

TEST_F(Cycles, NoPauseReadsTheOldObjects) {
  SteppedHeap large;
  large.make_array(0, 200'000, [&](size_t i) {
    jd_object* object = large.make_number(i);
    jd_finalize_later(large.m, object);
    return jd_ephemeron(large.m, jd_ref(object), jd_ref(object));
  });
  large.collect(JD_FULL);
  uint64_t most = 0;
  const auto note = [](const jd_pause* pause, void* context) {
    // The last reports what the steps have done.
    const jd_work& work = pause->work;
    auto& so_far = *static_cast<uint64_t*>(context);
    if (!pause->cycle)
      so_far = std::max(so_far,
                        work.traced_objects + work.ephemeron_steps + work.finalizer_steps + work.root_slots);
  };
  jd_on_pause(large.heap, note, &most);
  large.run_cycle();
  EXPECT_EQ(most, large.roots.size());
}

TEST_F(Cycles, TheLogShowsTheirPhasesAndTheirEnd) {
  const Folder folder;
  SteppedHeap logged("log=" + folder / "log");
  logged.roots[0] = jd_ref(logged.make(1));
  logged.run_cycle();
  std::vector<std::string> phases;
  nlohmann::json last;
  std::istringstream lines(read_file(folder / "log"));
  for (std::string line; std::getline(lines, line);) {
    EXPECT_FALSE(last.contains("cycle"));
    last = nlohmann::json::parse(line);
    phases.push_back(last.at("cycle_phase"));
    EXPECT_EQ(last.at("assist_ms").get<double>() + last.at("stall_ms").get<double>(), 0);
  }
  EXPECT_THAT(phases, ElementsAre("marking", "sweeping", "idle"));
  const nlohmann::json& cycle = last.at("cycle");
  EXPECT_EQ(cycle.at("marker"), "cpu");
  EXPECT_EQ(cycle.at("cause"), "stress");
  EXPECT_EQ(cycle.at("live_bytes"), 16);
  EXPECT_LE(cycle.at("start_ms").get<double>(), last.at("start_ms").get<double>());
  EXPECT_GT(cycle.at("cpu_ms").get<double>(), 0);
}

// One mutator does all the work here, by assists and stalls.
TEST(DefaultHeaps, CollectOldObjectsInCyclesAlone) {
  for (const size_t bytes : {size_t{48}, 40 * KiB}) {
    RepeatableHeap heap("max-heap=64m,nursery=4m");  // in a larger one they might die young
    const size_t count = 12 * MiB / bytes;
    heap.make_array(0, count, [&](size_t) { return heap.make(0, bytes); });
    for (size_t i = 0; i < (sanitized ? 6 : 20) * count; ++i) heap.store(0, i % count, heap.make(0, bytes));
    EXPECT_GT(heap.stats().cycles, 0U);
    EXPECT_EQ(heap.stats().full_count, 0U);
    EXPECT_GT(heap.stats().assist_ns, 0U);
  }
}

TEST(DefaultHeaps, ThatAreSmallBesideManyRootsHaveCyclesToo) {
  for (const size_t count : {size_t{10}, size_t{300'000}}) {
    RepeatableHeap heap;
    for (size_t i = 0; i < count; ++i) jd_global_new(heap.m, some_immediate);
    for (int i = 0; i < 200; ++i) {
      heap.roots[0] = jd_ref(heap.make(0));
      jd_finalize_later(heap.m, heap.at(0));
      jd_adjust_external(heap.m, 16 * MiB);
    }
    EXPECT_EQ(heap.stats().full_count != 0, count == 10);
  }
}

// The pause is led by hand, so that nothing wakes the thread after it.
TEST(IdleThreads, RunOnlyOnCpusThatTheMutatorsLeave) {
  TestHeap heap("wake=all,workers=2");
  Cycle& cycle = heap.heap->cycle;
  heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
  heap.collect(JD_FULL);
  cycle.start(Cause::stress);
  {
    const HeapLock lock(*heap.heap);
    collect(*heap.heap, {.cause = Cause::requested, .kind = JD_MINOR});
  }
  ASSERT_EQ(cycle.phase(), CyclePhase::marking);
  const size_t threads = process_status("Threads");
  cycle.leave_cpus_to(std::max(2U, heap.heap->options.limits.cpus));
  cycle.wake_thread();
  EXPECT_EQ(process_status("Threads"), threads);
  cycle.leave_cpus_to(1);
  cycle.wake_thread();
  EXPECT_GT(process_status("Threads"), threads);
}

TEST(DefaultHeaps, WithoutAGoalHaveNoCycleAndNoTenure) {
  TestHeap heap("pause-goal=none,max-heap=64m,nursery=4m");
  const size_t count = 12 * MiB / 256;
  heap.make_array(0, count, [&](size_t) { return heap.make(0, 248); });
  for (size_t i = 0; i < 10 * count; ++i) heap.store(0, i % count, heap.make(0, 248));
  EXPECT_EQ(heap.stats().cycles + heap.stats().tenures, 0U);
  EXPECT_GT(heap.stats().full_count, 0U);
}

TEST(DefaultHeaps, AProgramThatOnlyStoresAndPollsEndsItsCycle) {
  TestHeap heap("workers=1");
  heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
  heap.heap->cycle.start(Cause::stress);
  heap.collect(JD_MINOR);
  while (heap.heap->cycle.phase() == CyclePhase::marking) {
    heap.store(0, 0, heap.at(0, 1));
    jd_poll(heap.m);
  }
  EXPECT_FALSE(heap.m->watch_stores);
}

// Steps go on through a pause, so one may come between the start of a copy and its undoing.
TEST_F(Cycles, AnUndoDoesNotTakeBackWhatAStepHasCleared) {
  heap.roots[0] = jd_ref(heap.make_pinned(0, 8));
  heap.roots[1] = jd_ref(jd_ephemeron(heap.m, heap.roots[0], some_immediate));
  settle();
  const jd_value key = std::exchange(heap.roots[0], 0);
  heap.start_cycle();
  heap.run_to(CyclePhase::clearing);
  heap.roots[2] = jd_ref(heap.make_pinned(0, 8));
  jd_ephemeron_set_value(heap.m, heap.at(1), heap.roots[2]);
  ASSERT_TRUE(heap.heap->space.reservation.may_be_young(key));

  heap.heap->weak.save();
  heap.step(SIZE_MAX);
  heap.heap->weak.restore();
  ASSERT_TRUE(Ephemeron::of(words_of(heap.at(1))).is_cleared());
  heap.finish_cycle();
  EXPECT_TRUE(is_cleared(heap.at(1)));
}

TEST(GreyObjects, AreSoughtOnlyInMemoryThatIsOpen) {
  if (sanitized) GTEST_SKIP() << "the sanitizers leave too little address space";
  SteppedHeap heap("max-heap=1t,queue-size=1");  // its flags take 16 MiB
  heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
  heap.collect(JD_FULL);
  const long before = page_faults();
  for (int round = 0; round < 2; ++round) {
    heap.start_cycle();
    jd_copy_slots(heap.m, heap.at(0), 0, heap.at(0), 0, 1000);
    heap.finish_cycle();
  }
  EXPECT_LT(page_faults() - before, 2000);
  heap.expect_intact();
}

}  // namespace
}  // namespace jackdaw::test
