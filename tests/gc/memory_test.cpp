// How much memory a heap takes, when it gives it back, and when it runs out.
#include <atomic>
#include <cstring>
#include <latch>
#include <utility>

#include "tests/gc/model/random.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

std::string max_heap(size_t bytes) { return "max-heap=" + std::to_string(bytes); }

// What any heap holds back, for handling failure and for making progress.
constexpr size_t fixed_minimum = 3 * region_bytes;

TEST(MemoryNeverGoesBack, TheResidentSizeFallsWithTheLiveData) {
  if (sanitized) GTEST_SKIP() << "shadow memory stays resident";
  const size_t kept = std::max(scaled(512 * MiB), 256 * MiB);
  for (const size_t object_bytes : {size_t{256}, 100 * KiB}) {
    SCOPED_TRACE(object_bytes);
    const size_t before = process_status("VmRSS") * KiB;
    const auto resident = [&] { return saturating_minus(process_status("VmRSS") * KiB, before); };
    RepeatableHeap heap;
    for (size_t i = 0; i < kept / object_bytes; ++i) {
      const size_t root = i % (kept / (8 * MiB)) == 0;
      ASSERT_TRUE(heap.try_push(root, 1, object_bytes - 16));
      std::memset(jd_raw(heap.at(root)), 1, object_bytes - 16);
    }
    EXPECT_GT(resident(), kept);

    heap.roots[0] = 0;
    const uint64_t checksum = heap.checksum();
    for (int rounds = 0; rounds < 20 && resident() > kept / 2; ++rounds) heap.churn(kept);
    EXPECT_LT(resident(), kept / 2);
    EXPECT_LT(heap.stats().committed_bytes, kept / 2);
    heap.expect_intact(checksum);
  }
}

TEST(Memory, MinHeapIsCommittedAtOnceAndKept) {
  const size_t before = process_status("VmRSS") * KiB;
  TestHeap heap("min-heap=128m");
  EXPECT_GE(process_status("VmRSS") * KiB, before + 120 * MiB);
  for (int i = 0; i < 3; ++i) heap.collect(JD_FULL);
  EXPECT_GE(heap.stats().committed_bytes, 128 * MiB);
}

TEST(Memory, SideTablesAndWorklistsTakeUnderATenthOfTheHeap) {
  if (sanitized) GTEST_SKIP() << "shadow memory stays resident";
  constexpr size_t heap_bytes = 512 * MiB, object_bytes = 8 * KiB;
  constexpr size_t rounding = 4 * MiB;  // of the tables to huge pages, and what any heap takes
  const size_t before = process_status("VmRSS") * KiB;
  RepeatableHeap heap("min-heap=512m,max-heap=512m");
  for (size_t i = 0; i < heap_bytes / object_bytes / 10 * 9; ++i)
    ASSERT_TRUE(heap.try_push(0, object_bytes / word_bytes - 1));
  heap.collect(JD_FULL);
  heap.roots[1] = jd_ref(heap.make(0));
  for (jd_object* object = heap.at(0); object; object = jd_deref(jd_load(object, 0)))
    jd_store(heap.m, object, 1, heap.roots[1]);  // uses every page of the remembered set
  heap.collect(JD_MINOR);
  EXPECT_LT(process_status("VmRSS") * KiB - before, heap_bytes + heap_bytes / 10 + rounding);
}

TEST(Memory, TheHeapFollowsTheLiveData) {
  RepeatableHeap heap(unhurried);
  heap.make_array(0, 4096, [&](size_t) { return heap.make(0); });
  model::Random random(1);
  for (size_t i = 0; i < scaled(4 * GiB) / KiB; ++i) heap.store(0, random.below(4096), heap.make(0, KiB));
  EXPECT_LT(heap.stats().committed_bytes, 128 * MiB);
}

TEST(Memory, AFixedNurseryDoesNotPaceFullCollections) {
  RepeatableHeap heap("max-heap=8m,nursery=32k");
  for (size_t kept = 0; kept < 6800 * KiB; kept += 128) ASSERT_TRUE(heap.try_push(0, 1, 112));
  const uint64_t before = heap.stats().full_count;
  heap.churn(8 * MiB);
  EXPECT_THAT(heap.stats().full_count - before, testing::AllOf(testing::Gt(0U), testing::Lt(40U)));
  heap.expect_intact();
}

TEST(Memory, ShortLivedLargeObjectsDieInMinorCollections) {
  RepeatableHeap heap("max-heap=128m");
  for (size_t i = 0; i < scaled(20'000); ++i) {
    auto* bytes = static_cast<char*>(jd_raw(heap.make(0, 200 * KiB + i)));
    ASSERT_EQ(std::exchange(bytes[0], 1) + std::exchange(bytes[200 * KiB - 1], 1), 0);
  }
  EXPECT_GT(heap.stats().minor_count, 0U);
  EXPECT_EQ(heap.stats().full_count, 0U);
}

// Keeps two objects in three until allocation fails. Returns the bytes kept.
size_t fill(TestHeap& heap, const std::function<jd_object*()>& allocate) {
  size_t kept = 0;
  for (size_t i = 0; jd_object* object = allocate(); ++i) {
    if (i % 3 == 2) continue;
    jd_store(heap.m, object, 0, heap.roots[0]);
    heap.roots[0] = jd_ref(object);
    kept += jd_size_of(object);
  }
  return kept;
}

TEST(FalseOrFatalOutOfMemory, ItComesOnlyPast83Percent) {
  // The last stands for a mixture. 15,424 bytes waste the most of a region.
  for (const size_t bytes : {16, 24, 200, 3000, 15424, 16376, 16384, 20000, 70000, 300000, 0})
    for (const size_t size : {1 * MiB, 7 * MiB, scaled(400) * MiB})
      for (const auto allocate : {jd_allocate_slow, jd_allocate_pinned}) {
        if (sanitized && bytes < 200 && size > MiB) continue;
        RepeatableHeap heap(max_heap(size));
        model::Random random(size);
        const size_t kept = fill(heap, [&] {
          const size_t wanted = bytes ? bytes : 16 + random.below(size_t{16} << random.below(13));
          return allocate(heap.m, node_type, 1, wanted - 16);
        });
        EXPECT_GE(kept + bytes + fixed_minimum, size / 100 * 83)
            << bytes << " bytes each in " << size << (allocate == jd_allocate_pinned ? ", pinned" : "");
        EXPECT_LE(heap.stats().committed_bytes, size);
      }
}

TEST(FalseOrFatalOutOfMemory, AParkedThreadsPinDoesNotCauseIt) {
  const size_t size = 32 * MiB;
  TestHeap heap(max_heap(size));
  jd_object* buffer = heap.make(0, 1000);
  jd_pin(heap.m, buffer);
  number_in(buffer) = 99;
  heap.on_threads(8, [&](Attached& thread, unsigned index) {
    const size_t count = size / 8 * 3 / 10 / 256;
    thread.make_array(0, count, [&](size_t) { return thread.make(0, 240); });
    model::Random random(index);
    for (size_t i = 0; i < scaled(100) * count; ++i)
      thread.store(0, random.below(count), thread.make(0, 240));
  });
  EXPECT_EQ(number_in(buffer), 99U);

  while (heap.try_push(0, 2)) {
  }
  EXPECT_THAT(jd_last_error(), testing::AllOf(HasSubstr("out of memory"), HasSubstr("max-heap=32m")));
  const uint64_t checksum = heap.checksum();
  heap.churn(100 * KiB);  // as a handler would
  heap.expect_intact(checksum);

  heap.roots[0] = 0;
  heap.churn(2 * size);
  heap.make(0, size / 4 * 3);
  heap.expect_intact();
}

TEST(FalseOrFatalOutOfMemory, ItCanComeAgainAndAgain) {
  RepeatableHeap heap("max-heap=4m");
  for (int round = 0; round < 3; ++round) {
    for (int failures = 0; failures < 5;) failures += !heap.try_push(0, 1, 100);
    EXPECT_GT(heap.stats().live_bytes, 3 * MiB);
    heap.expect_intact();
    heap.roots[0] = 0;
    heap.churn(8 * MiB);
  }
}

TEST(FalseOrFatalOutOfMemory, SmallAndLargeObjectsShareTheLimit) {
  RepeatableHeap heap("max-heap=16m");
  for (const size_t bytes : {500, 50000, 500, 1000000, 500}) {
    heap.roots[0] = 0;
    EXPECT_GT(fill(heap, [&] { return jd_allocate(heap.m, node_type, 1, bytes); }), 13 * MiB) << bytes;
    EXPECT_LE(heap.stats().committed_bytes, 16 * MiB);
  }
}

TEST(FalseOrFatalOutOfMemory, AGrowingArrayFindsAddressSpace) {
  RepeatableHeap heap("max-heap=32m");
  for (size_t slots = 4096; slots * 8 < 12 * MiB; slots += slots / 16) {
    ASSERT_TRUE(heap.try_push(1, 1, 20000));  // these stay, between the arrays
    heap.roots[0] = jd_ref(heap.make(slots));
  }
  heap.expect_intact();
}

TEST(FalseOrFatalOutOfMemory, HolesAmongPinnedObjectsServeEveryKind) {
  for (const auto allocate : {jd_allocate_slow, jd_allocate_pinned}) {
    RepeatableHeap heap("max-heap=8m," + unhurried);
    for (size_t i = 0; jd_object* object = jd_allocate_pinned(heap.m, node_type, 1, 240); ++i) {
      jd_store(heap.m, object, 0, heap.roots[1 + (i % 8 != 0)]);
      heap.roots[1 + (i % 8 != 0)] = jd_ref(object);
    }
    heap.roots[2] = 0;
    const uint64_t before = collections(heap.stats());
    EXPECT_GT(fill(heap, [&] { return allocate(heap.m, node_type, 1, 48); }), 5 * MiB + MiB / 2);
    EXPECT_LT(collections(heap.stats()) - before, 100U);
    heap.expect_intact();
  }
}

TEST(FalseOrFatalOutOfMemory, FillingPinnedHolesLeavesTheHandlerItsReserve) {
  RepeatableHeap heap("max-heap=32m");
  for (size_t i = 0; jd_object* object = jd_allocate_pinned(heap.m, node_type, 1, 240); ++i) {
    jd_store(heap.m, object, 0, heap.roots[1 + i % 2]);
    heap.roots[1 + i % 2] = jd_ref(object);
  }
  heap.roots[2] = 0;
  heap.collect(JD_FULL);
  while (heap.try_push(0, 2)) {
  }
  for (int cell = 0; cell < 1000; ++cell) ASSERT_TRUE(heap.try_push(0, 2));
}

TEST(Pins, AParkedThreadMayAskForAPinnedObjectsBytes) {
  TestHeap heap("workers=1");
  std::atomic<int> rounds_left{200};
  heap.on_threads(2, [&](Attached& thread, unsigned index) {
    if (index == 0) {
      thread.make_array(0, 2000, [&](size_t i) { return thread.make_number(i); });
      while (rounds_left > 0) thread.collect(JD_MINOR);
      return;
    }
    for (size_t wrong = 0; rounds_left > 0; --rounds_left) {
      jd_object* buffer = thread.make(0, 100);
      const void* bytes = jd_raw(buffer);
      jd_pin(thread.m, buffer);
      jd_park(thread.m);
      do {
        wrong += jd_raw(buffer) != bytes || jd_raw_size(buffer) != 100;
      } while (is_young(buffer));
      jd_unpark(thread.m);
      jd_unpin(thread.m, buffer);
      EXPECT_EQ(std::exchange(wrong, 0), 0U);
    }
  });
}

TEST(MemoryNeverGoesBack, ExplicitMinorCollectionsDoNotPutOffFullOnes) {
  const auto play = [](const std::string& options) {
    RepeatableHeap heap(options);
    for (int frame = 0; frame < 600; ++frame) {
      heap.roots[frame % 2] = jd_ref(heap.make(0, MiB / 2));
      heap.collect(JD_MINOR);
    }
    return heap.stats();
  };
  const jd_stats stats = play("max-heap=1g,pause-goal=none");
  EXPECT_GT(stats.full_count, 0U);
  EXPECT_LT(stats.committed_bytes, 64 * MiB);
  EXPECT_GT(play("max-heap=200m").cycles, 0U);
}

// Keeps one object of 64 bytes for each MiB of garbage, and checks that none has moved.
std::vector<jd_object*> churn_around(TestHeap& heap, const std::function<jd_object*()>& pinned_object) {
  std::vector<jd_object*> kept;
  heap.make_array(0, scaled(2048), [&](size_t i) {
    heap.churn(1 * MiB);
    number_in(kept.emplace_back(pinned_object())) = i;
    return kept.back();
  });
  heap.expect_intact();
  for (size_t i = 0; i < kept.size(); ++i) {
    EXPECT_EQ(heap.at(0, i), kept[i]);
    EXPECT_EQ(number_in(kept[i]), i);
  }
  return kept;
}

TEST(PinsFragmentTheHeap, ObjectsAllocatedPinnedPackTightly) {
  RepeatableHeap heap;
  churn_around(heap, [&] {
    for (int i = 0; i < 100; ++i) heap.make_pinned(0, 56);
    return heap.make_pinned(0, 56);
  });
  EXPECT_LE(heap.stats().pinned_bytes, 2 * region_bytes);
  heap.roots[0] = 0;
  heap.expect_intact();
  EXPECT_EQ(heap.stats().pinned_bytes, 0U);
}

TEST(PinsFragmentTheHeap, ThreadsShareARegion) {
  constexpr unsigned threads = 32;
  TestHeap heap;
  std::latch all_hold_one(threads);
  heap.on_threads(threads, [&](Attached& thread, unsigned) {
    thread.roots[0] = jd_ref(thread.make_pinned(0, 64));
    jd_park(thread.m);
    all_hold_one.arrive_and_wait();
    jd_unpark(thread.m);
  });
  EXPECT_EQ(heap.stats().pinned_bytes, region_bytes);
}

TEST(PinsFragmentTheHeap, DeadOnesGiveTheirRegionsBackInAMinorCollection) {
  RepeatableHeap heap("nursery=1m");
  model::Random random(1);
  jd_park(heap.m);
  for (int visit = 0; visit < 5000; ++visit) Attached(heap.heap).make_pinned(0, random.below(9000));
  jd_unpark(heap.m);
  heap.collect(JD_MINOR);
  EXPECT_EQ(heap.stats().pinned_bytes, 0U);
  EXPECT_EQ(heap.stats().full_count, 0U);
}

TEST(PinsFragmentTheHeap, ObjectsPinnedAfterwardsHoldARegionEach) {
  RepeatableHeap heap;
  const std::vector<jd_object*> kept = churn_around(heap, [&] {
    jd_object* object = heap.make(0, 56);
    jd_pin(heap.m, object);
    return object;
  });
  EXPECT_GT(heap.stats().pin_waste_bytes, kept.size() * region_bytes / 2);
  EXPECT_LT(heap.stats().pin_waste_bytes, kept.size() * region_bytes);

  for (jd_object* object : kept) jd_unpin(heap.m, object);
  heap.expect_intact();
  EXPECT_EQ(heap.stats().pin_waste_bytes, 0U);
  EXPECT_LT(heap.stats().committed_bytes, 128 * MiB);
}

// Keeps every `keep_every`th wrapper. Returns the most outside bytes that dead ones held.
size_t churn_wrappers(TestHeap& heap, size_t count, size_t keep_every) {
  constexpr int64_t buffer = 16 * MiB;
  size_t kept = 0, most_dead = 0;
  for (size_t i = 1; i <= count; ++i) {
    const size_t root = i % keep_every == 0;
    heap.roots[0] = 0;
    EXPECT_TRUE(heap.try_push(root, 1, 8));
    kept += root;
    jd_finalize_later(heap.m, heap.at(root));
    jd_adjust_external(heap.m, buffer);
    while (jd_next_finalizable(heap.m)) jd_adjust_external(heap.m, -buffer);
    most_dead = std::max<size_t>(most_dead, heap.stats().external_bytes - kept * buffer);
  }
  heap.expect_intact();
  return most_dead;
}

TEST(OutsideMemoryIsInvisible, ShortLivedWrappersAreCollectedInTime) {
  RepeatableHeap heap(unhurried);
  EXPECT_LE(churn_wrappers(heap, 10'000, SIZE_MAX), 256 * MiB);
  EXPECT_LT(collections(heap.stats()), 10'000U / 4);
}

TEST(OutsideMemoryIsInvisible, ManyKeptWrappersCostFewCollections) {
  RepeatableHeap heap(unhurried);
  EXPECT_LE(churn_wrappers(heap, 10'000, 2), 5000 * (16 * MiB) / 2);
  EXPECT_LT(collections(heap.stats()), 100U);
}

// Replaces the oldest wrapper in the array in root 0 by one that owns `bytes`.
void replace_wrapper(TestHeap& heap, size_t turn, int64_t bytes) {
  const size_t slot = turn % jd_slot_count(heap.at(0));
  heap.store(0, slot, heap.make_number(turn));
  jd_finalize_later(heap.m, heap.at(0, slot));
  jd_adjust_external(heap.m, bytes);
}

TEST(OutsideMemoryIsInvisible, ExplicitMinorCollectionsDoNotHideIt) {
  RepeatableHeap heap(unhurried);
  heap.roots[0] = jd_ref(heap.make(50));
  for (size_t i = 0; i < 2000; ++i) {
    replace_wrapper(heap, i, MiB);
    heap.collect(JD_MINOR);
    while (jd_next_finalizable(heap.m)) jd_adjust_external(heap.m, -int64_t{MiB});
    ASSERT_LT(heap.stats().external_bytes, 256 * MiB);
  }
}

TEST(OutsideMemoryIsInvisible, WrappersThatDieOldAreFoundToo) {
  RepeatableHeap heap(unhurried);
  heap.roots[0] = jd_ref(heap.make(50));
  for (size_t i = 0; i < 5000; ++i) {
    replace_wrapper(heap, i, 16 * MiB);
    while (jd_next_finalizable(heap.m)) jd_adjust_external(heap.m, -int64_t{16 * MiB});
    ASSERT_LE(heap.stats().external_bytes, 4 * 50 * (16 * MiB));
  }
  heap.expect_intact();
}

}  // namespace
}  // namespace jackdaw::test
