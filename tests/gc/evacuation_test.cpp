// Sparse old regions are emptied in minor pauses, whoever refers to them and whenever that began.
#include <thread>

#include "gc/heap/pause.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Root 0 holds one number in sixteen of those that filled 32 regions, and a cycle has just chosen them.
struct Evacuations : testing::Test {
  static constexpr size_t count = 8192;

  Evacuations() {
    heap.make_array(1, 16 * count, [&](size_t) { return heap.make(1, 48); });
    heap.collect(JD_FULL);
    heap.make_array(0, count, [&](size_t i) {
      number_in(heap.at(1, 16 * i)) = i;
      return heap.at(1, 16 * i);
    });
    heap.roots[1] = 0;
    heap.run_cycle();
  }

  // Says whether the object in this slot of root 0 has moved by the end of the cycle.
  bool moves(size_t slot) {
    const jd_object* before = heap.at(0, slot);
    const uint64_t checksum = heap.checksum();
    heap.finish_cycle();
    heap.expect_intact(checksum);
    return heap.at(0, slot) != before;
  }

  SteppedHeap heap{"verify=on"};
};

TEST_F(Evacuations, FreeTheRegionsWithoutAFullCollection) {
  const size_t used = heap.heap->space.regions.used_count();
  heap.start_cycle();
  EXPECT_TRUE(moves(100));
  EXPECT_GE(used, 32U);
  EXPECT_LE(heap.heap->space.regions.used_count(), 5U);
  EXPECT_EQ(heap.stats().full_count, 1U);
  EXPECT_GE(heap.stats().work.evacuated_bytes, count * 60);
}

TEST_F(Evacuations, UpdateEverySlotThatCameToReferToThem) {
  for (const size_t root : {2, 3}) heap.roots[root] = jd_ref(heap.make(2));
  heap.start_cycle();
  heap.run_to(CyclePhase::sweeping);
  heap.store(2, 0, heap.at(0, 700));                          // through the barrier
  jd_copy_slots(heap.m, heap.at(3), 0, heap.at(0), 1500, 2);  // likewise
  heap.make_array(4, 4, [&](size_t kind) {                    // by promotion
    jd_object* holder = kind == 0   ? heap.make(1)
                        : kind == 1 ? heap.make_pinned(1)
                                    : heap.make(kind == 2 ? 100 : 9000);
    jd_store(heap.m, holder, 0, jd_load(heap.at(0), 1000 + 1000 * kind));
    return holder;
  });
  jd_store(heap.m, heap.at(0, 5000), 0, jd_load(heap.at(0), 8000));  // between two that move
  jd_store(heap.m, heap.at(0, 8000), 0, jd_load(heap.at(0), 700));
  heap.roots[5] = jd_load(heap.at(0), 6000);
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  EXPECT_TRUE(moves(700));
}

TEST_F(Evacuations, UpdateTheSlotsOfTenuredObjects) {
  heap.start_cycle();
  heap.make_array(2, 500, [&](size_t i) { return heap.at(0, i); });
  {
    const HeapLock lock(*heap.heap);
    heap.heap->retire_all(MutatorState::of(heap.m));
    heap.heap->space.eden = {};
    heap.heap->tenure.promote_nursery();
    heap.heap->publish_barrier();
  }
  EXPECT_TRUE(moves(100));
}

TEST_F(Evacuations, LeaveWhatMinorCollectionsCannotUpdate) {
  const std::vector<std::function<void(jd_object*)>> holds{
      [&](jd_object* object) { jd_pin(heap.m, object); },
      [&](jd_object* object) { jd_finalize_later(heap.m, object); },
      [&](jd_object* object) { jd_global_new(heap.m, jd_ref(object)); },
      [&](jd_object* object) { heap.roots[2] = jd_ref(jd_ephemeron(heap.m, jd_ref(object), 0)); },
      [&](jd_object* object) { heap.make_array(3, 5000, [&](size_t) { return object; }); }};  // too popular
  heap.start_cycle();
  std::vector<jd_object*> held;
  for (const auto& hold : holds) hold(held.emplace_back(heap.at(0, 1000 * held.size())));
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  EXPECT_TRUE(moves(7000));
  for (size_t i = 0; i < held.size(); ++i) EXPECT_EQ(heap.at(0, 1000 * i), held[i]);
}

TEST_F(Evacuations, UpdateRunningAndSleepingStacks) {
  std::array<jd_value, 2> slots{};
  jd_stack running{&slots[0], &slots[0], &slots[1]}, sleeping{&slots[1], &slots[1], &slots[1] + 1};
  heap.start_cycle();
  slots = {jd_load(heap.at(0), 100), jd_load(heap.at(0), 5000)};
  for (jd_stack* stack : {&running, &sleeping}) jd_add_stack(heap.m, stack);
  jd_suspend_stack(heap.m, &sleeping, nullptr, 0);
  EXPECT_TRUE(moves(100));
  jd_resume_stack(heap.m, &sleeping, nullptr, 0);
  EXPECT_THAT(slots, testing::ElementsAre(jd_load(heap.at(0), 100), jd_load(heap.at(0), 5000)));
  for (jd_stack* stack : {&running, &sleeping}) jd_remove_stack(heap.m, stack);
}

// Each region holds one of the slots, and none has ever been remembered.
TEST(Fragmentation, EvacuatingTakesNoPageFaultForEachSlot) {
  if (sanitized) GTEST_SKIP() << "shadow memory takes faults of its own";
  constexpr size_t holders = 600, sparseness = 1024;
  SteppedHeap heap("nursery=512m");
  heap.make_array(1, holders * sparseness, [&](size_t) { return heap.make(1, 48); });
  heap.make_array(0, holders * 32, [&](size_t i) {
    jd_object* object = heap.make(1, region_bytes / 32);
    if (i % 32 == 0) jd_store(heap.m, object, 0, jd_load(heap.at(1), i / 32 * sparseness));
    return object;
  });
  heap.collect(JD_FULL);
  heap.roots[1] = 0;
  heap.run_cycle();
  heap.start_cycle();
  heap.run_to(CyclePhase::evacuating);
  const long before = page_faults();
  heap.finish_cycle();
  EXPECT_LT(page_faults() - before, long{holders} / 2);
  EXPECT_GT(heap.stats().work.evacuated_bytes, holders * 60);
}

TEST(Fragmentation, SizesThatShiftBringNoFullCollection) {
  const size_t live = (sanitized ? 32 : 96) * MiB;
  RepeatableHeap heap("max-heap=" + std::to_string(live * 3 / 2));
  heap.roots[0] = jd_ref(heap.make(live / 256));
  heap.roots[1] = jd_ref(heap.make(live / 2048));
  const auto replace = [&](size_t thinned, size_t filled, size_t bytes) {
    for (size_t slot = 0; slot < jd_slot_count(heap.at(thinned)); ++slot)
      if (slot % 10 != 0) heap.store(thinned, slot, nullptr);
    for (size_t slot = 0; slot < jd_slot_count(heap.at(filled)) / 100 * 85; ++slot)
      if (!heap.at(filled, slot)) heap.store(filled, slot, heap.make(0, bytes - 8));
  };
  replace(1, 0, 256);
  replace(0, 1, 2048);
  replace(1, 0, 256);
  EXPECT_EQ(heap.stats().full_count, 0U);
  EXPECT_GT(heap.stats().work.evacuated_bytes, 0U);
}

// There are enough holes to ask for a cycle, and too few for it to make room.
TEST(Fragmentation, ThatACycleCannotMendEndsInAFullCollection) {
  RepeatableHeap heap("max-heap=256m");
  const size_t count = 240 * KiB, sparse = 14 * KiB;
  heap.make_array(0, count, [&](size_t) { return heap.make(0, 1016); });
  heap.collect(JD_FULL);
  for (size_t slot = 0; slot < count; ++slot)
    if (slot < sparse ? slot % 8 != 0 : slot % 4 == 0) heap.store(0, slot, nullptr);
  heap.roots[1] = jd_ref(heap.make(0, 20'000));
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  const uint64_t cycles = heap.stats().cycles;
  EXPECT_NE(heap.make(0, 12 * MiB), nullptr);
  EXPECT_LE(heap.stats().cycles, cycles + tuning::cycles_per_stall);
}

TEST(Fragmentation, IsMendedByExplicitMinorCollectionsToo) {
  RepeatableHeap heap("max-heap=1g");
  const size_t count = 64 * KiB;
  heap.make_array(0, count, [&](size_t) { return heap.make(0, 1016); });
  heap.collect(JD_FULL);
  for (size_t slot = 0; slot < count; ++slot)
    if (slot % 8 != 0) heap.store(0, slot, nullptr);
  size_t peak_bytes = 0;
  for (size_t i = 0; i < 30'000; ++i) {
    heap.store(0, 1 + 8 * (i % 4), heap.make(0, 20'000));
    heap.collect(JD_MINOR);
    peak_bytes = std::max(peak_bytes, heap.stats().committed_bytes);
  }
  EXPECT_GT(heap.stats().work.evacuated_bytes, 0U);
  EXPECT_LT(peak_bytes, 256 * MiB);
}

// The test is the idle timer, and its clock runs ahead.
TEST(IdlePrograms, GiveTheirDeadMemoryBackAndAreThenLeftAlone) {
  RepeatableHeap heap;
  IdleTimer& timer = heap.heap->idle_timer;
  const size_t count = (sanitized ? 48 : 160) * MiB / 256;
  heap.make_array(0, count, [&](size_t) { return heap.make(0, 248); });
  for (size_t slot = 0; slot < count; ++slot)
    if (slot % 10 != 0) heap.store(0, slot, nullptr);
  uint64_t calls = 0;
  jd_on_pause(heap.heap, [](const jd_pause*, void* seen) { ++*static_cast<uint64_t*>(seen); }, &calls);
  const uint64_t pauses_before = collections(heap.stats());

  double at_ms = now_ms();
  const auto look_until_quiet = [&] {
    for (int quiet = 0; quiet < 3;)
      quiet = timer.look_in(at_ms += 1e6) < tuning::idle_look_ms ? 0 : quiet + 1;
  };
  for (int visit = 0; visit < 3; ++visit) {  // it wakes now and then
    jd_park(heap.m);
    look_until_quiet();
    const uint64_t pauses = collections(heap.stats());
    look_until_quiet();
    EXPECT_EQ(collections(heap.stats()), pauses);
    jd_unpark(heap.m);
  }
  EXPECT_LT(heap.stats().committed_bytes, 2 * heap.stats().live_bytes + 16 * MiB);
  EXPECT_EQ(heap.stats().full_count, 0U);

  EXPECT_EQ(calls, 0U);
  heap.collect(JD_MINOR);
  EXPECT_EQ(calls, collections(heap.stats()) - pauses_before);
}

TEST(IdlePrograms, OneThatPollsLeadsThePausesItselfAndOneThatDoesNotIsLeftAlone) {
  RepeatableHeap heap;
  IdleTimer& timer = heap.heap->idle_timer;
  heap.make_array(0, 48, [&](size_t) { return heap.make(0, MiB); });
  heap.collect(JD_FULL);
  heap.roots[0] = 0;
  const jd_stats before = heap.stats();
  double at_ms = now_ms();
  for (int i = 0; i < 3; ++i) timer.look_in(at_ms += 1e6);
  EXPECT_EQ(collections(heap.stats()), collections(before));
  while (heap.stats().cycles == before.cycles) {
    jd_poll(heap.m);
    timer.look_in(at_ms += 1e6);
  }
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

TEST(IdlePrograms, TheTimersOwnThreadEndsTheCycleOfOneThatIsParked) {
  const std::unique_ptr<jd_heap, void (*)(jd_heap*)> timed(jd_heap_create("workers=1"), jd_heap_destroy);
  Attached thread(timed.get());
  thread.roots[0] = jd_ref(thread.make(0, 2 * tuning::idle_check_bytes));
  timed->cycle.start(Cause::stress);
  thread.collect(JD_MINOR);
  jd_park(thread.m);
  while (thread.stats().cycles == 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  jd_unpark(thread.m);
  EXPECT_GE(thread.stats().live_bytes, jd_size_of(thread.at(0)));
}

}  // namespace
}  // namespace jackdaw::test
