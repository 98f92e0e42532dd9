// The mirror equals the heap at each full collection, and a pause sends only what has changed.
#include <malloc.h>

#include <atomic>
#include <random>

#include "gc/heap/heap.hpp"
#include "gc/offload/store_log.hpp"
#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

class TheMirror : public OnEachDevice {
 protected:
  static constexpr size_t row_slots = 30;
  const size_t rows = scaled(300'000);

  // Old objects that are nearly all slots, which is the worst case. The last collection moves them all.
  void make_table(NotingHeap& heap) const {
    heap.make_array(0, rows, [&](size_t) {
      heap.make(row_slots);
      return heap.make(row_slots);
    });
    ASSERT_GT(heap.collect_full().work.copied_bytes, rows * row_slots * 7);
  }

  static void write(Attached& heap, size_t slot, jd_value value) {
    jd_store(heap.m, heap.at(0, slot / row_slots), slot % row_slots, value);
  }

  // jd_store goes through the log, and jd_copy_slots through the bits.
  void expect_a_small_pause(const std::function<size_t(size_t)>& nth_slot) const {
    for (const bool copied : {false, true}) {
      NotingHeap heap(on("nursery=512m,verify=") + (copied ? "on" : "off"));
      make_table(heap);
      const size_t written = rows * row_slots / 100;
      for (size_t i = 0; i < written; ++i) {
        const size_t slot = nth_slot(i);
        if (copied)
          jd_copy_slots(heap.m, heap.at(0, slot / row_slots), slot % row_slots, heap.at(0), i % rows, 1);
        else
          write(heap, slot, i % 2 ? some_immediate : jd_ref(heap.at(0, i % rows)));
      }
      const uint64_t checksum = heap.checksum();

      const FullPause pause = heap.collect_full();
      const size_t sent_bytes = pause.work.gpu_sent_bytes + pause.work.gpu_refreshed_bytes;
      EXPECT_GT(sent_bytes, written * 7);
      EXPECT_LT(sent_bytes, pause.live_bytes / 40);
      EXPECT_LT(heap.collect_full().work.gpu_sent_bytes, pause.live_bytes / 1000);
      expect_all_on_device(heap.pauses);
      heap.expect_intact(checksum);
    }
  }
};

TEST_P(TheMirror, OnePercentWrittenInOnePlaceSendsUnderThreePercent) {
  expect_a_small_pause([&](size_t i) { return rows + i; });
}

TEST_P(TheMirror, OnePercentWrittenAllOverSendsUnderThreePercent) {
  std::mt19937_64 random(1);
  expect_a_small_pause([&](size_t i) { return i * 100 + random() % 100; });
}

TEST_P(TheMirror, StoresAreSentWhileTheMutatorRuns) {
  NotingHeap heap(on("verify=on,nursery=512m"));
  make_table(heap);
  constexpr size_t stores = 200'000;
  for (size_t i = 0; i < stores; ++i) write(heap, i * 7 % (rows * row_slots), jd_ref(heap.at(0, i % rows)));
  heap.settle();
  const FullPause pause = heap.collect_full();
  EXPECT_GT(pause.work.gpu_refreshed_bytes, 10 * pause.work.gpu_sent_bytes);
  expect_all_on_device(heap.pauses);
}

// More stores than the log holds, so some go through the bits.
TEST_P(TheMirror, TheLastOfRacingStoresToOneSlotCounts) {
  NotingHeap heap(on("verify=on"));
  constexpr size_t slots = 100;
  heap.make_array(0, slots, [&](size_t i) { return heap.make_number(i); });
  heap.roots[1] = jd_ref(heap.make(slots));
  heap.collect_full();
  const jd_value *numbers = jd_handle_new(heap.m, heap.roots[0]),
                 *target = jd_handle_new(heap.m, heap.roots[1]);
  for (const size_t stores : {1000, 30'000, 300'000}) {
    heap.on_threads(4, [&](Attached& thread, unsigned index) {
      std::mt19937_64 random(index);
      for (size_t i = 0; i < stores; ++i)
        jd_store(thread.m, jd_deref(*target), i % slots, jd_load(jd_deref(*numbers), random() % slots));
    });
    heap.collect_full();
  }
  expect_all_on_device(heap.pauses);
}

TEST_P(TheMirror, WhatMinorCollectionsPromoteIsSentBetweenPauses) {
  NotingHeap heap(on(unhurried + ",nursery=1m,min-heap=256m,verify=on"));
  heap.make_array(0, rows, [&](size_t) { return heap.make(row_slots); });
  for (int round = 0; round < 3; ++round) heap.step();
  const FullPause pause = heap.collect_full();
  EXPECT_GE(pause.work.gpu_refreshed_bytes, pause.live_bytes);
  EXPECT_LT(pause.work.gpu_sent_bytes, region_bytes / 8);  // no region, but perhaps the plan's moves
  expect_all_on_device(heap.pauses);
}

// The first collection needs the marks, to age the objects.
TEST_P(TheMirror, TheMarksOfOldRegionsThatStayAreNeverFetched) {
  NotingHeap heap(on("nursery=512m"));
  heap.make_array(0, rows, [&](size_t) { return heap.make(row_slots); });
  const uint64_t checksum = heap.checksum();
  const FullPause first = heap.collect_full();
  EXPECT_GT(first.work.gpu_received_bytes, first.live_bytes / 80);
  EXPECT_LT(heap.collect_full().work.gpu_received_bytes, first.live_bytes / 400);
  expect_all_on_device(heap.pauses);
  heap.expect_intact(checksum);
}

TEST_P(TheMirror, TheRawBytesOfLargeObjectsAreNeverSent) {
  NotingHeap heap(on("verify=on,nursery=512m"));
  heap.make_array(0, 16, [&](size_t) { return heap.make(1, MiB); });
  EXPECT_LT(heap.collect_full().work.gpu_sent_bytes, 2 * region_bytes);
  expect_all_on_device(heap.pauses);
}

// Each of these leaves an old slot that the mirror once had right.
TEST_P(TheMirror, SeesEveryWayInWhichOldMemoryChanges) {
  NotingHeap heap(on("verify=on"));
  const auto expect_equal_after = [&](const char* change, int minor_collections) {
    SCOPED_TRACE(change);
    const uint64_t checksum = heap.checksum();
    for (int i = 0; i < minor_collections; ++i) heap.step();
    heap.collect_full();
    heap.expect_intact(checksum);
  };
  heap.make_array(0, 10'000, [&](size_t i) { return heap.make_number(i); });
  heap.roots[1] = jd_ref(heap.make(100));
  expect_equal_after("young objects", 0);

  for (int minors = 0; minors < 3; ++minors) {
    jd_store(heap.m, heap.at(0), minors, some_immediate);
    expect_equal_after("an immediate over a reference", minors);
    jd_copy_slots(heap.m, heap.at(1), 3, heap.at(0), 100 * minors, 90);
    jd_copy_slots(heap.m, heap.at(0), 1001, heap.at(0), 1000, 5000);
    expect_equal_after("copied slots", minors);
    heap.roots[2] = jd_ref(heap.make(2));
    heap.store(1, 0, heap.at(2));
    expect_equal_after("a remembered slot, and promotion into a gap", minors);
    heap.store(1, 1, heap.make_pinned(2));
    jd_store(heap.m, heap.at(1, 1), 0, heap.roots[0]);
    heap.store(1, 2, heap.make(5000));
    jd_store(heap.m, heap.at(1, 2), 4999, heap.roots[1]);
    expect_equal_after("promotion in place", minors);
    heap.roots[2] = jd_ref(heap.make(1));
    heap.store(2, 0, heap.make_number(1));
    jd_pin(heap.m, heap.at(2));
    jd_identity_hash(heap.m, heap.at(1));
    expect_equal_after("a pinned young object, and a hash", minors);
    jd_unpin(heap.m, heap.at(2));
  }
  expect_all_on_device(heap.pauses);
}

// Each minor collection starts a refresh, and nothing waits for it.
TEST_P(TheMirror, EqualsTheHeapThoughMutatorsWriteDuringTheRefresh) {
  NotingHeap heap(on("verify=on,nursery=512m"));
  make_table(heap);
  const jd_value* table = jd_handle_new(heap.m, heap.roots[0]);
  std::atomic<bool> done{false};
  heap.on_threads(3, [&](Attached& thread, unsigned index) {
    thread.roots[0] = *table;
    std::mt19937_64 random(index);
    const auto write_some = [&] {
      for (int i = 0; i < 1000; ++i) {
        const jd_object* value = i % 50 ? thread.at(0, random() % rows) : thread.make(2);
        write(thread, random() % (rows * row_slots), i % 3 ? jd_ref(value) : some_immediate);
      }
    };
    while (index != 0 && !done) write_some();
    // Whether the refresh gets a CPU in time is up to the system.
    const auto goes_on = [&](int round) {
      return round <= 24 || (round <= 2000 && thread.stats().work.gpu_refreshed_bytes == 0);
    };
    for (int round = 1; index == 0 && goes_on(round); ++round) {
      write_some();
      thread.collect(round % 4 ? JD_MINOR : JD_FULL);
    }
    done = true;
  });
  EXPECT_GT(heap.stats().work.gpu_refreshed_bytes, 0U);
  expect_all_on_device(heap.pauses);
  heap.expect_intact();
}

TEST_P(TheMirror, TheVerifierNamesASlotThatWasWrittenWithoutTheBarrier) {
  for (const size_t slots : {10, 100'000})
    EXPECT_DEATH(
        {
          NotingHeap heap(on("verify=on"));
          heap.roots[0] = jd_ref(heap.make(slots));
          heap.collect_full();
          heap.heap->store_audit->note({jd_slots(heap.at(0)) + slots - 1, 1});  // which would name it first
          jd_slots(heap.at(0))[slots - 1] = some_immediate;
          heap.collect_full();
        },
        "the mirror differs from the object at .*, in slot " + std::to_string(slots - 1));
}

JACKDAW_ON_EACH_DEVICE(TheMirror);

TEST(TheStoreLog, LeavesToTheBitsWhatItHasNoRoomForAndWhatIsYoung) {
  NotingHeap heap("gpu=off");
  heap.roots[0] = jd_ref(heap.make(2));
  heap.collect_full();
  heap.store(0, 1, heap.make(1));
  const jd_value *old_valued = jd_slots(heap.at(0)), *young_valued = old_valued + 1;
  const Reservation& reservation = heap.heap->space.reservation;
  StoreLog log(reservation);
  RememberedSet bits(reservation);

  size_t batches = 0;
  for (; !bits.contains(old_valued); ++batches) {
    log.add(std::array{old_valued, young_valued}, bits);
    ASSERT_TRUE(bits.contains(young_valued));
  }
  std::vector<kernels::Store> stores(tuning::staging_bytes / sizeof(kernels::Store));
  EXPECT_EQ(batches - 1, stores.size() / tuning::buffered_slots);
  EXPECT_EQ(log.take(stores, log.end()), batches - 1);
  EXPECT_EQ(stores[0].heap_word, reservation.index_of(old_valued));
  EXPECT_TRUE(log.empty());
}

// The emulator's memory is the process's.
TEST(MemoryNeverGoesBack, TheMirrorShrinksWithTheHeap) {
  if (sanitized) GTEST_SKIP() << "the sanitizer keeps freed memory";
  NotingHeap heap(unhurried + ",gpu=emulated,nursery=4m");  // no clock decides what the heap keeps
  heap.collect_full();
  const size_t before_kib = process_status("VmRSS");
  heap.make_array(0, 12'000, [&](size_t) { return heap.make(1, 8000); });
  heap.collect_full();
  EXPECT_GT(process_status("VmRSS"), before_kib + 2 * 90 * KiB);

  heap.roots[0] = 0;
  heap.collect_full();
  heap.settle();
  malloc_trim(0);
  EXPECT_LT(process_status("VmRSS"), before_kib + 90 * KiB);
  heap.expect_intact();
}

}  // namespace
}  // namespace jackdaw::test
