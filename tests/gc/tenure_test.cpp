// Copies that pass their deadline, and nurseries that become old where they are.
#include "gc/heap/pause.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Its deadline has passed whenever it is first looked at.
struct HurriedHeap : TestHeap {
  explicit HurriedHeap(const std::string& options = "")
      : TestHeap("pause-goal=0.001us,nursery=64m," + options) {
    heap->committer.stop_thread();  // while that is behind, a pause tenures without trying to copy
  }

  void pause() {
    run_pause(MutatorState::of(m), {.cause = Cause::allocation});
    MutatorState::of(m).next_assist_ms = INFINITY;
  }
};

TEST(Undo, LeavesEveryObjectWhereItWas) {
  for (const char* workers : {"workers=1", "wake=all,workers=4", "wake=all,workers=4,forwarding=cas"}) {
    HurriedHeap heap(std::string("verify=on,") + workers);
    heap.roots[2] = jd_ref(heap.make(100));
    heap.collect(JD_FULL);
    heap.make_array(0, 30'000, [&](size_t i) {
      return i % 500 == 0  ? heap.make(3000)
             : i % 50 == 0 ? heap.make_pinned(1)
             : i % 5 == 0  ? heap.make(1, 2000)
                           : heap.make_number(i);
    });
    for (size_t slot = 0; slot < 100; ++slot) heap.store(2, slot, heap.at(0, slot));
    jd_pin(heap.m, heap.at(0, 1));
    const std::vector before(jd_slots(heap.at(0)), jd_slots(heap.at(0)) + 30'000);
    const uint64_t checksum = heap.checksum();
    heap.pause();
    EXPECT_EQ(heap.stats().undone_copies, 1U);
    EXPECT_GT(heap.stats().work.traced_objects, 0U);
    EXPECT_TRUE(std::ranges::equal(before, all_slots_of(words_of(heap.at(0)))));
    heap.expect_intact(checksum);
    heap.expect_intact();
  }
}

// The strong trace ends within the first turn, so it is a weak object's that is given up.
TEST(Undo, TakesBackWhatWasClearedOrRevived) {
  HurriedHeap heap("verify=on,workers=1");
  heap.make_array(1, 20'000, [&](size_t i) { return heap.make_number(i); });
  jd_finalize_later(heap.m, heap.at(1));
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], heap.roots[1]));
  const jd_value key = std::exchange(heap.roots[1], 0);
  heap.pause();
  ASSERT_EQ(heap.stats().undone_copies, 1U);
  EXPECT_EQ(jd_next_finalizable(heap.m), nullptr);
  jd_value found = 0;
  EXPECT_TRUE(jd_ephemeron_get(heap.at(0), &found, nullptr));
  EXPECT_EQ(found, key);

  heap.collect(JD_FULL);
  EXPECT_TRUE(is_cleared(heap.at(0)));
  EXPECT_EQ(jd_slot_count(jd_next_finalizable(heap.m)), 20'000U);
}

TEST(Undo, AnExplicitCollectionHasNoDeadline) {
  HurriedHeap heap;
  heap.make_array(0, 30'000, [&](size_t i) { return heap.make_number(i); });
  EXPECT_EQ(heap.collect(JD_MINOR).traced_objects, 30'001U);
  EXPECT_EQ(heap.stats().tenures, 0U);
}

TEST(Tenure, AStoreIntoAnObjectThatStillSaysYoungIsRemembered) {
  HurriedHeap heap("workers=1");
  heap.make_array(0, 30'000, [&](size_t) { return heap.make(1); });
  heap.pause();
  jd_object* holder = heap.at(0, 29'999);
  ASSERT_TRUE(is_young(holder));
  const uint64_t hash = jd_identity_hash(heap.m, holder);
  jd_store(heap.m, holder, 0, jd_ref(heap.make_number(5)));
  EXPECT_EQ(heap.collect(JD_MINOR).remembered_slots, 1U);
  EXPECT_EQ(number_in(jd_deref(jd_load(holder, 0))), 5U);

  EXPECT_EQ(heap.m->skip_barrier, 0U);
  while (heap.heap->cycle.step({.end_ms = INFINITY})) {
  }
  EXPECT_FALSE(is_young(holder));
  EXPECT_EQ(jd_identity_hash(heap.m, holder), hash);
  heap.collect(JD_MINOR);
  EXPECT_EQ(heap.m->skip_barrier, uint64_t{JD_HEADER_YOUNG});
}

TEST(Tenure, AFloodOfRememberedSlotsIsForgottenUnread) {
  HurriedHeap heap("workers=1");
  constexpr size_t cards = 2000;
  heap.roots[0] = jd_ref(heap.make(cards * RememberedSet::card_slots));
  heap.collect(JD_FULL);
  for (int round = 0; round < 3; ++round) {  // in the second, the spare set is not clean yet
    const jd_object* young = heap.make_number(round);
    for (size_t card = 0; card < cards; ++card) heap.store(0, card * RememberedSet::card_slots, young);
    heap.pause();
    EXPECT_EQ(heap.collect(JD_MINOR).remembered_slots, 0U);
    EXPECT_EQ(heap.at(0, 0), young);
    if (round == 1) heap.heap->cycle.step({.end_ms = INFINITY});
  }
  EXPECT_EQ(heap.stats().work.remembered_slots, 0U);
  heap.expect_intact();
}

TEST(Tenure, ManyNewWeakOrImmovableObjectsBringThePauseForward) {
  const std::vector<std::function<void(TestHeap&)>> makers{
      [](TestHeap& heap) { jd_ephemeron(heap.m, 0, 0); },
      [](TestHeap& heap) { jd_finalize_later(heap.m, heap.make(0)); },
      [](TestHeap& heap) { heap.make_pinned(0); }};
  for (const auto& make : makers) {
    TestHeap heap("min-heap=64m");
    for (int i = 0; i < 50'000; ++i) make(heap);
    EXPECT_GE(collections(heap.stats()), 3U);
  }
}

// Each loop leaves the next pause one more thing to look at, and allocates nothing.
TEST(Polls, BringThePauseThatManyNewEntriesCallFor) {
  constexpr size_t count = 20'000;
  const std::vector<std::function<void(TestHeap&, size_t)>> loops{
      [](TestHeap& heap, size_t i) { jd_finalize_later(heap.m, heap.at(0, i)); },
      [](TestHeap& heap, size_t i) { jd_ephemeron_set_value(heap.m, heap.at(0, i), heap.roots[2]); },
      [](TestHeap& heap, size_t i) { jd_weak_set(heap.m, heap.at(1), i, heap.roots[2]); },
      [](TestHeap& heap, size_t) {
        for (int i = 0; i < 4; ++i) jd_global_new(heap.m, heap.roots[2]);
      }};
  for (const auto& loop : loops) {
    RepeatableHeap heap;
    heap.make_array(0, count, [&](size_t) { return jd_ephemeron(heap.m, heap.roots[0], 0); });
    heap.roots[1] = jd_ref(jd_weak_array(heap.m, count, 0));
    heap.collect(JD_FULL);
    heap.roots[2] = jd_ref(heap.make_number(7));
    const uint64_t before = heap.stats().minor_count;
    for (size_t i = 0; i < count; ++i, jd_poll(heap.m)) loop(heap, i);
    EXPECT_GT(heap.stats().minor_count, before) << &loop - loops.data();
    heap.verify("after the loop");
  }
}

TEST(Polls, BringAPauseForThePinsThatASnapshotMustCopy) {
  RepeatableHeap heap;
  heap.make_array(0, 5000, [&](size_t i) { return heap.make_number(i); });
  heap.collect(JD_FULL);
  heap.heap->cycle.start(Cause::stress);
  for (size_t i = 0; i < 5000; ++i, jd_poll(heap.m)) jd_pin(heap.m, heap.at(0, i));
  EXPECT_NE(heap.heap->cycle.phase(), CyclePhase::preparing);
}

// Each attachment leaves one short span.
TEST(Tenure, LeavesMoreSpansToTheStepsThanTheirQueueHolds) {
  constexpr size_t count = 3 * tuning::spans_to_relabel;
  for (const bool is_abandoned : {false, true}) {
    SteppedHeap heap("verify=on");
    heap.make_array(0, count, [&](size_t) {
      jd_park(heap.m);
      jd_object* object = Attached(heap.heap).make(tuning::relabel_at_once_words);
      jd_unpark(heap.m);
      return object;
    });
    const auto saying_young = [&] {
      return std::ranges::count_if(all_slots_of(words_of(heap.at(0))),
                                   [](jd_value object) { return is_young(jd_deref(object)); });
    };
    {
      const HeapLock lock(*heap.heap);
      heap.heap->retire_all(MutatorState::of(heap.m));
      heap.heap->space.close_eden();
      heap.heap->tenure.promote_nursery();
    }
    EXPECT_EQ(saying_young(), count);
    for (int pause = 0; pause < 3 && !is_abandoned; ++pause) {
      heap.pause();
      while (heap.step()) {
      }
    }
    if (is_abandoned) heap.collect(JD_FULL);
    EXPECT_EQ(saying_young(), 0);
    heap.expect_intact();
  }
}

}  // namespace
}  // namespace jackdaw::test
