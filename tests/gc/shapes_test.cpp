// Shapes of heap that have stalled or crashed other collectors. The tests count work, and time nothing.
#include <pthread.h>

#include <numeric>

#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Nothing is collected until a test asks.
const std::string roomy = "max-heap=16g,nursery=4g,";

std::string workers(unsigned count) { return "wake=all,workers=" + std::to_string(count); }

void expect_workers_add_no_work(size_t lists, size_t carried) {
  for (const unsigned count : {1, 2, 8}) {
    SCOPED_TRACE(workers(count));
    TestHeap heap(roomy + workers(count));
    const size_t objects = build_lists(heap, scaled(10'000'000), lists, carried);
    const uint64_t checksum = heap.checksum();

    const jd_work minor = heap.collect(JD_MINOR), full = heap.collect(JD_FULL);
    EXPECT_EQ(minor.traced_objects, objects);
    EXPECT_GE(full.traced_objects, objects);
    EXPECT_LE(full.traced_objects, objects + objects / 10);  // two workers may mark one object
    EXPECT_LE(minor.chain_steps, 2 * objects);
    EXPECT_LE(full.chain_steps, 2 * objects);
    if (lists == 1 && carried == 0) {
      EXPECT_GE(minor.chain_splitters, std::min(objects / 1000, tuning::runs_per_worker * count));
    }
    heap.expect_intact(checksum);
  }
}

TEST(LongListsIdleTheWorkers, OneList) { expect_workers_add_no_work(1, 0); }
TEST(LongListsIdleTheWorkers, ManyLists) { expect_workers_add_no_work(256, 0); }
TEST(LongListsIdleTheWorkers, ASpineOfSmallTrees) { expect_workers_add_no_work(1, 7); }

void run_on_small_stack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // ThreadSanitizer keeps a megabyte of its own on each stack.
  pthread_attr_setstacksize(&attributes, thread_sanitized ? 2 * MiB : 256 * KiB);
  pthread_t thread{};
  const auto start = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(DeepNestingOverflowsTheStack, ThroughAnySlot) {
  struct Level {
    size_t slots, raw_bytes;
    std::vector<size_t> links;
  };
  const Level first{2, 0, {0}}, last{2, 0, {1}}, both{2, 0, {0, 1}}, vector{34, 0, {17}}, closure{3, 8, {1}};
  for (const Level& level : {first, last, both, vector, closure})
    run_on_small_stack([&] {
      TestHeap heap("max-heap=8g");
      const size_t depth = scaled(5'000'000);
      for (size_t i = 0; i < depth; ++i) {
        jd_object* outer = heap.make(level.slots, level.raw_bytes);
        for (const size_t link : level.links) jd_store(heap.m, outer, link, heap.roots[0]);
        heap.roots[0] = jd_ref(outer);
      }
      heap.expect_intact();
      jd_census_row row;
      ASSERT_EQ(jd_census(heap.m, &row, 1), 1U);
      EXPECT_EQ(row.objects, depth);
      EXPECT_TRUE(jd_write_snapshot(heap.m, "/dev/null"));
    });
}

TEST(WorklistsFloodOrOverflow, OneArrayOfManySlots) {
  enum Contents { shared, distinct, immediates };
  const size_t slots = scaled(10'000'000);
  for (const char* queues : {"", ",queue-size=1"})
    for (const Contents contents : {shared, distinct, immediates}) {
      TestHeap heap(roomy + workers(4) + queues);
      heap.roots[1] = contents == shared ? jd_ref(heap.make_number(7)) : some_immediate;
      heap.make_array(0, slots,
                      [&](size_t i) { return contents == distinct ? heap.make_number(i) : heap.at(1); });
      const uint64_t checksum = heap.checksum();
      const size_t numbers = contents == distinct ? slots : contents == shared;

      EXPECT_EQ(heap.collect(JD_MINOR).traced_objects, 1 + numbers);
      heap.collect(JD_FULL);
      EXPECT_EQ(heap.stats().live_bytes, jd_size_of(heap.at(0)) + 16 * numbers);
      EXPECT_GT(heap.stats().scratch_bytes, 0U);
      EXPECT_LE(heap.stats().scratch_bytes, 4 * 512 * KiB);
      heap.expect_intact(checksum);
    }
}

TEST(AHugeOldArrayStallsMinorCollections, SparseStoresCostTheirNumber) {
  TestHeap heap(roomy);
  const size_t slots = scaled(16'000'000);
  heap.roots[0] = jd_ref(heap.make(slots));
  heap.collect(JD_FULL);
  for (const size_t slot : {size_t{0}, slots - 1}) heap.store(0, slot, heap.make_number(slot));
  const uint64_t checksum = heap.checksum();

  const jd_work work = heap.collect(JD_MINOR);
  EXPECT_EQ(work.remembered_slots, 2U);
  EXPECT_EQ(work.traced_objects, 2U);
  EXPECT_EQ(heap.collect(JD_MINOR).remembered_slots, 0U);
  heap.expect_intact(checksum);
}

TEST(AHugeOldArrayStallsMinorCollections, DenseStoresAreLinearAndShared) {
  TestHeap heap(roomy + workers(4));
  const size_t slots = scaled(16'000'000);
  heap.roots[0] = jd_ref(heap.make(slots));
  // Whether a helper gets a CPU in time is up to the system.
  uint64_t steals = 0;
  for (int round = 0; round < 1000 && steals == 0; ++round) {
    heap.collect(JD_FULL);  // or earlier rounds would bring a cycle, and its pauses
    for (size_t slot = 0; slot < slots; ++slot) heap.store(0, slot, heap.make_number(slot));
    const uint64_t checksum = heap.checksum();
    const jd_work work = heap.collect(JD_MINOR);
    EXPECT_EQ(work.remembered_slots, slots);
    EXPECT_EQ(work.traced_objects, slots);
    steals = work.steal_successes;
    heap.expect_intact(checksum);
  }
  EXPECT_GT(steals, 0U);
}

// Root 0 holds the ephemerons, made in this order, and root 1 the first key. Returns the steps of a minor
// and a full collection together.
uint64_t collect_ephemeron_chain(const std::vector<size_t>& order) {
  TestHeap heap(roomy);
  heap.make_array(2, order.size() + 1, [&](size_t i) { return heap.make_number(i); });
  heap.make_array(0, order.size(), [&](size_t i) {
    jd_object* value = heap.make(1);
    jd_store(heap.m, value, 0, jd_load(heap.at(2), order[i] + 1));
    return jd_ephemeron(heap.m, jd_load(heap.at(2), order[i]), jd_ref(value));
  });
  heap.roots[1] = jd_load(heap.at(2), 0);
  heap.roots[2] = 0;
  const uint64_t checksum = heap.checksum();
  const uint64_t steps = heap.collect(JD_MINOR).ephemeron_steps + heap.collect(JD_FULL).ephemeron_steps;
  heap.expect_intact(checksum);

  heap.roots[1] = 0;
  heap.collect(JD_FULL);
  size_t cleared = 0;
  for (size_t i = 0; i < order.size(); ++i) cleared += is_cleared(heap.at(0, i));
  EXPECT_EQ(cleared, order.size());
  heap.expect_intact();
  return steps;
}

TEST(EphemeronChainsGoQuadratic, FourTimesTheChainIsFourTimesTheWork) {
  const auto forward = [](size_t count) {
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    return order;
  };
  const auto reversed = [&](size_t count) {
    std::vector<size_t> order = forward(count);
    std::ranges::reverse(order);
    return order;
  };
  const size_t count = scaled(100'000);
  for (const auto& order :
       std::vector<std::function<std::vector<size_t>(size_t)>>{forward, reversed, shuffled}) {
    const uint64_t few = collect_ephemeron_chain(order(count)),
                   many = collect_ephemeron_chain(order(4 * count));
    EXPECT_LE(few, 16 * count);
    EXPECT_NEAR(static_cast<double>(many) / static_cast<double>(few), 4, 0.2);
  }
}

TEST(EphemeronChainsGoQuadratic, AValueThatHoldsItsOwnKeyDies) {
  for (const jd_collection kind : {JD_MINOR, JD_FULL}) {
    TestHeap heap;
    heap.roots[1] = jd_ref(heap.make(0));
    ASSERT_TRUE(heap.try_push(1, 1));
    heap.roots[0] = jd_ref(jd_ephemeron(heap.m, jd_load(heap.at(1), 0), heap.roots[1]));
    heap.roots[1] = 0;
    EXPECT_EQ(heap.collect(kind).traced_objects, 1U);
    EXPECT_TRUE(is_cleared(heap.at(0)));
    heap.expect_intact();
  }
}

}  // namespace
}  // namespace jackdaw::test
