// The invariants that the collections rest on, each in the situation that would break it.
#include <cstring>

#include "tests/gc/model/random.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

TEST(RememberedSlots, APromotedObjectsYoungReferenceIsRemembered) {
  size_t times_left_young = 0;
  for (const auto& [parent, child] : {std::pair{0, 1}, {1, 0}}) {  // whichever is copied first
    TestHeap heap("verify=on");
    heap.roots[parent] = jd_ref(heap.make(1));
    heap.collect(JD_MINOR);
    heap.roots[child] = jd_ref(heap.make_number(4));
    heap.store(parent, 0, heap.at(child));
    heap.collect(JD_MINOR);
    ASSERT_FALSE(is_young(heap.at(parent)));
    const bool young = is_young(heap.at(child));
    times_left_young += young;

    heap.roots[child] = 0;
    EXPECT_EQ(heap.collect(JD_MINOR).remembered_slots, young);
    EXPECT_EQ(number_in(heap.at(parent, 0)), 4U);
  }
  EXPECT_GT(times_left_young, 0U);
}

TEST(RememberedSlots, AFullCollectionPromotesAllAndForgetsThem) {
  TestHeap heap;
  heap.roots[0] = jd_ref(heap.make(3));
  heap.collect(JD_FULL);
  heap.store(0, 0, heap.make(1));
  heap.store(0, 1, heap.make_pinned(1));
  heap.store(0, 2, heap.make(5000));
  heap.collect(JD_FULL);
  for (size_t slot = 0; slot < 3; ++slot) EXPECT_FALSE(is_young(heap.at(0, slot)));
  const jd_work work = heap.collect(JD_MINOR);
  EXPECT_EQ(work.remembered_slots + work.traced_objects, 0U);
}

TEST(RememberedSlots, OnlyYoungValuesInOldObjectsCountAndEachOnce) {
  TestHeap heap;
  heap.roots[0] = jd_ref(heap.make(4));
  heap.collect(JD_FULL);
  heap.roots[1] = jd_ref(heap.make(1));
  heap.store(1, 0, heap.at(1));
  heap.store(0, 0, heap.at(0));
  jd_store(heap.m, heap.at(0), 1, some_immediate);
  for (int i = 0; i < 100; ++i) heap.store(0, 2, heap.at(1));
  heap.store(0, 3, heap.at(1));
  jd_store(heap.m, heap.at(0), 3, some_immediate);  // only a pause clears a bit
  EXPECT_EQ(heap.collect(JD_MINOR).remembered_slots, 2U);
}

TEST(RememberedSlots, ThreadsThatShareWordsOfTheSetLoseNoBit) {
  TestHeap heap("nursery=256m");
  const size_t slots = scaled(2'000'000);
  heap.roots[0] = jd_ref(heap.make(slots));
  heap.collect(JD_FULL);
  heap.on_threads(4, [&](Attached& thread, unsigned index) {
    const jd_value young = jd_ref(thread.make_number(index));
    for (size_t slot = index; slot < slots; slot += 4) jd_store(thread.m, heap.at(0), slot, young);
  });
  const uint64_t checksum = heap.checksum();
  EXPECT_EQ(heap.collect(JD_MINOR).remembered_slots, slots);
  heap.expect_intact(checksum);
}

TEST(Stacks, TheCleanMarkRisesOnlyPastSlotsWithNothingYoung) {
  TestHeap heap("verify=on");
  std::vector<jd_value> slots(1000, some_immediate);
  jd_stack stack{slots.data(), slots.data(), slots.data() + slots.size()};
  jd_add_stack(heap.m, &stack);
  slots[600] = jd_ref(heap.make_number(6));
  const auto scanned = [&](jd_collection kind) { return heap.collect(kind).root_slots - heap.roots.size(); };

  EXPECT_EQ(scanned(JD_MINOR), 1000U);
  EXPECT_EQ(stack.clean, &slots[600]);
  EXPECT_EQ(scanned(JD_MINOR), 400U);
  EXPECT_EQ(scanned(JD_MINOR), 0U);
  EXPECT_EQ(scanned(JD_FULL), 1000U);
  EXPECT_EQ(number_in(jd_deref(slots[600])), 6U);
  jd_remove_stack(heap.m, &stack);
  EXPECT_EQ(scanned(JD_FULL), 0U);
}

// Objects start in either half of a mark's 16 bytes, and those of 64 words or more do not fit its length.
TEST(Marks, LiveBytesAreExactWhenWorkersScanObjectsTwice) {
  TestHeap heap("nursery=256m,wake=all,workers=8");
  const size_t count = scaled(500'000);
  model::Random random(3);
  size_t bytes = 0;
  heap.make_array(0, count, [&](size_t i) {
    heap.make(i % 3);
    jd_object* object = heap.make(4, i % 7 ? i % 20 : 8 * random.between(55, 65));
    bytes += jd_size_of(object);
    return object;
  });
  for (size_t i = 0; i < 4 * count; ++i)
    jd_store(heap.m, heap.at(0, i / 4), i % 4, jd_load(heap.at(0), random.below(count)));
  const uint64_t checksum = heap.checksum();
  for (int round = 0; round < 3; ++round) {
    heap.collect(JD_FULL);
    EXPECT_EQ(heap.stats().live_bytes, bytes + jd_size_of(heap.at(0)));
  }
  heap.expect_intact(checksum);
}

TEST(Plans, WhatOnlyEphemeronsAndFinalizersKeepIsMovedToo) {
  TestHeap heap("verify=on,nursery=64m");
  heap.roots[1] = jd_ref(heap.make(0));
  heap.churn(1 * MiB);
  const jd_value before = jd_ref(heap.make_number(1));
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], before));
  heap.churn(1 * MiB);
  jd_object* dying = heap.make_number(2);
  jd_finalize_later(heap.m, dying);
  heap.collect(JD_FULL);

  jd_value value = 0;
  ASSERT_TRUE(jd_ephemeron_get(heap.at(0), nullptr, &value));
  jd_object* revived = jd_next_finalizable(heap.m);
  EXPECT_NE(value, before);
  EXPECT_NE(revived, dying);
  EXPECT_EQ(number_in(jd_deref(value)), 1U);
  EXPECT_EQ(number_in(revived), 2U);
}

// A live list among everything that could mislead a walk: dead cells that join it, loop or dangle, raw bytes
// that look like cells, and a dead list that only an ephemeron's dead key leads to.
TEST(ChainSkipping, GarbageMisleadsNoWalk) {
  for (const jd_collection kind : {JD_MINOR, JD_FULL})
    for (const char* workers : {"workers=1", "wake=all,workers=4"}) {
      TestHeap heap(std::string("nursery=256m,") + workers);
      const size_t count = 40'000;
      std::vector<jd_object*> live, dead, fakes;
      for (size_t i = 0; i < count; ++i) {
        live.push_back(heap.make(2));
        dead.push_back(heap.make(2));
        fakes.push_back(heap.make(0, 24));
      }
      model::Random random(5);
      random.shuffle(live);
      for (size_t i = 0; i < count; ++i) {
        const auto any = [&](const std::vector<jd_object*>& objects) {
          return jd_ref(objects[random.below(count)]);
        };
        const jd_value misleading[] = {any(live),      any(dead),           jd_ref(dead[i]), any(fakes) + 8,
                                       any(live) + 16, any(dead) + 1 * GiB, random.next()};
        jd_slots(live[i])[1] = i + 1 < count ? jd_ref(live[i + 1]) : 0;
        jd_slots(dead[i])[1] = misleading[random.below(std::size(misleading))];
        const Word fake[] = {jd_header_make(node_type, i % 2 ? 2 : 2000, 0), 0, any(dead)};
        std::memcpy(jd_raw(fakes[i]), fake, sizeof fake);
      }
      jd_slots(live.back())[1] = jd_ref(jd_ephemeron(heap.m, jd_ref(dead[0]), jd_ref(dead[1])));
      heap.roots[0] = jd_ref(live[0]);

      EXPECT_GT(heap.collect(kind).chain_splitters, 0U);
      EXPECT_EQ(heap.stats().live_bytes, count * 24 + 32);
      heap.expect_intact();
    }
}

TEST(ChainSkipping, ChainsMayMergeAndCycle) {
  for (const jd_collection kind : {JD_MINOR, JD_FULL}) {
    TestHeap heap("nursery=256m,wake=all,workers=4");
    const size_t count = 100'000;
    const std::vector<size_t> order = shuffled(count);
    heap.make_array(7, count, [&](size_t) { return heap.make(2); });
    for (size_t i = 0; i < count; ++i) {
      const size_t next = i + 1 == count / 2 ? count * 3 / 4 : i + 1 == count ? count * 3 / 5 : i + 1;
      jd_store(heap.m, heap.at(7, order[i]), 1, jd_load(heap.at(7), order[next]));
    }
    heap.roots = {jd_load(heap.at(7), order[0]), jd_load(heap.at(7), order[count / 2])};
    const uint64_t checksum = heap.checksum();
    EXPECT_GT(heap.collect(kind).chain_splitters, 0U);
    EXPECT_EQ(heap.stats().live_bytes, count * 24);
    heap.expect_intact(checksum);
  }
}

TEST(DeferredCopies, OnlyAMinorCollectionDefersAndOnlyBodiesWithoutSlots) {
  const size_t count = 500;
  const auto deferred = [&](size_t slots, jd_collection kind) {
    TestHeap heap("nursery=256m,wake=all,workers=4");
    heap.roots[0] = jd_ref(heap.make(0, 4000));
    heap.collect(JD_MINOR);  // shows that long survivors are sparse, and so worth copying
    heap.make_array(0, count, [&](size_t i) {
      heap.make(0, 4000);
      jd_object* object = heap.make(slots, 4000);
      std::memset(jd_raw(object), static_cast<int>(i), 4000);
      return object;
    });
    heap.make_array(1, 8 * count, [&](size_t i) { return heap.at(0, i % count); });  // workers race for each
    const uint64_t checksum = heap.checksum();
    const jd_work work = heap.collect(kind);
    heap.expect_intact(checksum);
    return work.deferred_copies;
  };
  const uint64_t blobs = deferred(0, JD_MINOR);
  EXPECT_EQ(blobs != 0, JACKDAW_DEFERRED_COPIES);
  EXPECT_LE(blobs, count);
  EXPECT_EQ(deferred(1, JD_MINOR), 0U);
  EXPECT_EQ(deferred(0, JD_FULL), 0U);
}

TEST(ImmovableObjects, YoungOnesAreClaimedOnceAndPromotedInPlace) {
  TestHeap heap("nursery=256m,wake=all,workers=8");
  std::vector<jd_object*> fixed;
  for (size_t i = 0; i < 300; ++i) {
    fixed.push_back(i % 3 == 0 ? heap.make(3000) : i % 3 == 1 ? heap.make_pinned(1) : heap.make(1));
    jd_store(heap.m, fixed[i], 0, jd_ref(heap.make_number(i)));
    if (i % 3 == 2) jd_pin(heap.m, fixed[i]);
  }
  heap.make_array(0, 100'000, [&](size_t i) { return fixed[i % 300]; });
  const uint64_t checksum = heap.checksum();
  EXPECT_EQ(heap.collect(JD_MINOR).traced_objects, 1 + 200 + 300U);  // those of jd_pin count as roots
  for (size_t i = 0; i < 300; ++i) EXPECT_EQ(is_young(fixed[i]), i % 3 == 0);  // large ones age first
  EXPECT_EQ(heap.collect(JD_MINOR).traced_objects, 1 + 100 + 100U);
  for (size_t i = 0; i < 300; ++i) {
    EXPECT_EQ(heap.at(0, i), fixed[i]);
    EXPECT_FALSE(is_young(fixed[i]));
  }
  heap.expect_intact(checksum);
}

TEST(ImmovableObjects, TheyCountTowardTheNursery) {
  for (const size_t bytes : {1 * KiB, 64 * KiB}) {
    TestHeap heap(unhurried + ",nursery=1m");
    for (size_t made = 0; made < 20 * MiB; made += bytes) heap.make_pinned(0, bytes - 24);
    EXPECT_NEAR(heap.stats().minor_count, 20, 1);
    EXPECT_EQ(heap.stats().full_count, 0U);
  }
}

// All survives, at the size that wastes the most of a region, and ephemerons restart the trace many times.
TEST(CopyReserve, ATightHeapUsesFewerWorkersBeforeItGivesUpMinorCollections) {
  for (const size_t regions : {14, 20, 27, 40}) {
    TestHeap heap("wake=all,workers=16,nursery=1g,max-heap=" + std::to_string(regions * region_bytes));
    heap.roots[1] = heap.roots[2] = jd_ref(heap.make(1));
    heap.roots[0] = jd_ref(heap.make(16));
    for (size_t link = 0; link < 16; ++link) {
      heap.make_array(3, regions / 4, [&](size_t) { return heap.make(1, 15424 - 16); });
      heap.store(0, link, jd_ephemeron(heap.m, heap.roots[2], heap.roots[3]));
      heap.roots[2] = heap.roots[3];
    }
    heap.roots[2] = heap.roots[3] = 0;
    const uint64_t checksum = heap.checksum();
    for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
    EXPECT_EQ(heap.stats().full_count, 0U) << regions;
    heap.expect_intact(checksum);
  }
}

TEST(CopyReserve, WithoutOneAMinorCollectionBecomesFull) {
  RepeatableHeap heap("max-heap=4m");
  while (heap.try_push(0, 1, 1000)) {
  }
  heap.churn(8 * KiB);
  const jd_stats before = heap.stats();
  heap.collect(JD_MINOR);
  EXPECT_EQ(heap.stats().full_count, before.full_count + 1);
  EXPECT_EQ(heap.stats().minor_count, before.minor_count);
}

}  // namespace
}  // namespace jackdaw::test
