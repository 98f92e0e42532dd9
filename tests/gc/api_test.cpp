// Objects and roots, through the C API, the offsets of <jackdaw/jit.h> and the C++ layer.

#include <cstring>
#include <jackdaw/heap.hpp>
#include <numeric>
#include <set>
#include <thread>

#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

TEST(Objects, HaveTheirSizesAndStartZeroedInReusedMemory) {
  TestHeap heap("max-heap=32m,nursery=1m");
  for (const size_t slots : {0, 1, 2, 33, 2045, 2046, 2047, 2048, 70000})
    for (const size_t raw_bytes : {0, 1, 8, 9, 16367, 16368, 16369, 16384, 2000000})
      for (const auto allocate : {jd_allocate_slow, jd_allocate_pinned}) {
        jd_object* object = allocate(heap.m, JD_MAX_TYPE, slots, raw_bytes);
        ASSERT_EQ(jd_type_of(object), JD_MAX_TYPE);
        ASSERT_EQ(jd_slot_count(object), slots);
        ASSERT_EQ(jd_raw_size(object), raw_bytes);
        ASSERT_EQ(jd_size_of(object), std::max<size_t>(16, 8 + 8 * slots + round_up(raw_bytes, 8)));
        const std::span body(jd_slots(object), jd_size_of(object) / 8 - 1);
        ASSERT_TRUE(std::ranges::all_of(body, std::logical_not()));
        std::ranges::fill(body, some_immediate);
      }
}

TEST(Objects, UnfilledOnesStillStartWithEmptySlots) {
  TestHeap heap;
  for (const size_t slots : {0, 3, 29, 30, 5000}) {
    for (const size_t raw_bytes : {10, 100'000}) {
      std::memset(jd_raw(heap.make(0, slots * 8 + raw_bytes)), 0xff, slots * 8 + raw_bytes);
      heap.collect(JD_MINOR);
      const jd_object* object = jd_allocate_unfilled(heap.m, node_type, slots, raw_bytes);
      ASSERT_EQ(jd_slot_count(object), slots);
      EXPECT_EQ(jd_raw_size(object), raw_bytes);
      for (size_t slot = 0; slot < slots; ++slot) ASSERT_EQ(jd_load(object, slot), 0U);
    }
  }
}

TEST(Objects, SizesThatCannotFitAreRefusedWithoutACollection) {
  TestHeap heap("max-heap=64m");
  for (const auto& [slots, raw_bytes] :
       std::initializer_list<std::pair<size_t, size_t>>{{SIZE_MAX, 0},
                                                        {0, SIZE_MAX},
                                                        {SIZE_MAX / 8 + 1, 0},
                                                        {1, SIZE_MAX - 7},
                                                        {0, 65 * MiB},
                                                        {5 * MiB, 30 * MiB}}) {
    EXPECT_EQ(jd_allocate(heap.m, node_type, slots, raw_bytes), nullptr);
    EXPECT_EQ(jd_allocate_pinned(heap.m, node_type, slots, raw_bytes), nullptr);
    EXPECT_THAT(jd_last_error(), HasSubstr("out of memory"));
  }
  EXPECT_EQ(collections(heap.stats()), 0U);
}

TEST(Objects, TypesHaveNamesAndALimit) {
  TestHeap heap;
  EXPECT_STREQ(jd_type_name(heap.heap, node_type), "node");
  EXPECT_STREQ(jd_type_name(heap.heap, JD_EPHEMERON_TYPE), "ephemeron");
  EXPECT_EQ(jd_type_name(heap.heap, JD_NO_TYPE), nullptr);
  EXPECT_EQ(jd_type_name(heap.heap, node_type + 1), nullptr);
  for (jd_type type = node_type + 1; type <= JD_MAX_TYPE; ++type)
    ASSERT_EQ(jd_define_type(heap.heap, "t"), type);
  EXPECT_EQ(jd_define_type(heap.heap, "one more"), JD_NO_TYPE);
  EXPECT_THAT(jd_last_error(), HasSubstr("too many types"));
}

TEST(Objects, HashesAreDistinctSpreadAndStable) {
  TestHeap heap;
  const size_t count = 20'000;
  std::vector<uint64_t> hashes;
  heap.make_array(0, count, [&](size_t i) {
    jd_object* object = heap.make(i % 1000 ? 1 : 3000);
    hashes.push_back(jd_identity_hash(heap.m, object));
    return object;
  });
  heap.expect_intact();
  std::array<int, 16> low{}, high{};
  for (size_t i = 0; i < count; ++i) {
    ASSERT_EQ(jd_identity_hash(heap.m, heap.at(0, i)), hashes[i]);
    ++low[hashes[i] % 16];
    ++high[hashes[i] >> 60];
  }
  EXPECT_EQ(std::set(hashes.begin(), hashes.end()).size(), count);
  EXPECT_GT(std::min(std::ranges::min(low), std::ranges::min(high)), 1100);
}

TEST(Objects, CopiedSlotsMayOverlapAndPassTheBarrier) {
  for (const size_t at : {0, 1, 63, 100})
    for (const size_t start : {0, 2, 64, 100})
      for (const size_t count : {0, 1, 64, 200}) {
        TestHeap heap("max-heap=8m");
        heap.roots[0] = jd_ref(heap.make(300));
        heap.collect(JD_FULL);
        std::vector<uint64_t> expected(300);
        for (size_t i = start; i < start + count; i += 3)
          heap.store(0, i, heap.make_number(expected[i] = i + 1));
        jd_copy_slots(heap.m, heap.at(0), at, heap.at(0), start, count);
        std::memmove(&expected[at], &expected[start], count * sizeof(uint64_t));
        heap.expect_intact();
        for (size_t i = 0; i < 300; ++i) ASSERT_EQ(heap.at(0, i) ? number_in(heap.at(0, i)) : 0, expected[i]);
      }
}

TEST(Roots, PinsNestAndKeepAlive) {
  TestHeap heap("stress=1,verify=on");
  jd_object* object = heap.make_number(3);
  for (int i = 0; i < 2; ++i) jd_pin(heap.m, object);
  heap.make(0);
  jd_unpin(heap.m, object);
  heap.make(0);
  EXPECT_EQ(number_in(object), 3U);
  heap.roots[0] = jd_ref(object);
  jd_unpin(heap.m, object);
  heap.make(0);
  EXPECT_NE(heap.at(0), object);
}

TEST(Roots, ManyPinsAtOnceAllHold) {
  TestHeap heap("verify=on");
  std::vector<jd_object*> objects;
  for (uint64_t i = 0; i < 100; ++i) jd_pin(heap.m, objects.emplace_back(heap.make_number(i)));
  for (size_t i = 0; i < objects.size(); i += 2) jd_unpin(heap.m, objects[i]);
  heap.expect_intact();
  for (size_t i = 1; i < objects.size(); i += 2) EXPECT_EQ(number_in(objects[i]), i);
  EXPECT_EQ(heap.stats().live_bytes, objects.size() / 2 * JD_MIN_OBJECT_BYTES);
}

TEST(Roots, AnotherThreadMayUnpinBeforeTheHeapHasHeardOfThePin) {
  TestHeap heap;
  jd_object* object = heap.make_number(1);
  jd_pin(heap.m, object);
  heap.on_threads(1, [&](Attached& other, unsigned) { jd_unpin(other.m, object); });
  heap.collect(JD_FULL);
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

TEST(Roots, PoppingAFrameDropsTheNewerOnes) {
  TestHeap heap;
  jd_value values[3] = {};
  jd_frame frames[3];
  for (size_t i = 0; i < 3; ++i) {
    values[i] = jd_ref(heap.make(0));
    jd_push_frame(heap.m, &frames[i], &values[i], 1);
  }
  jd_pop_frame(heap.m, &frames[1]);
  EXPECT_EQ(heap.collect(JD_MINOR).traced_objects, 1U);
  jd_pop_frame(heap.m, &frames[0]);
}

TEST(Roots, HandlesOutliveTheirThreadAndAnyThreadFreesThem) {
  TestHeap heap;
  std::vector<jd_value*> handles;
  heap.on_threads(1, [&](Attached& thread, unsigned) {
    for (size_t i = 0; i < 2000; ++i)
      handles.push_back(jd_handle_new(thread.m, jd_ref(thread.make_number(i))));
  });
  heap.expect_intact();
  for (size_t i = 0; i < handles.size(); ++i) ASSERT_EQ(number_in(jd_deref(*handles[i])), i);

  std::thread unattached([&] {
    for (jd_value* handle : handles) jd_handle_free(heap.heap, handle);
  });
  for (int i = 0; i < 20; ++i) heap.collect(JD_FULL);
  unattached.join();
  EXPECT_EQ(heap.collect(JD_FULL).root_slots, heap.roots.size());
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

// Misuse of the C++ layer fails to compile.
template <class Target, class Value>
constexpr bool can_store =
    requires(Mutator& mutator, Target target, Value value) { mutator.store(target, 0, value); };
static_assert(can_store<Root, Root> && can_store<Root, Immediate>);
static_assert(!can_store<Root, jd_value> && !can_store<Root, jd_object*> && !can_store<Root, int>);
static_assert(!can_store<jd_object*, Root> && !can_store<jd_value, Root> && !can_store<Handle, Root>);
static_assert(!std::is_default_constructible_v<Root> && !std::is_convertible_v<Root, jd_value>);
static_assert(!std::is_constructible_v<Mutator, Heap&&> && !std::is_copy_constructible_v<Heap>);
static_assert(!std::is_move_constructible_v<Mutator> && !std::is_move_constructible_v<Pin> &&
              !std::is_move_constructible_v<Parked> && !std::is_copy_constructible_v<Handle>);

TEST(Cpp, RootsFollowTheirObjectsUnderAnyTags) {
  for (const std::string tags :
       {"", "ref-mask=3,ref-tag=1", "ref-mask=0xffff000000000000,ref-tag=0xfffc000000000000"}) {
    Heap heap("stress=1,verify=on," + tags);
    const jd_type type = heap.define_type("cell");
    Mutator mutator(heap);
    std::vector<Root> cells;
    for (size_t i = 0; i < 20; ++i) {
      cells.push_back(mutator.allocate(type, 2, i));
      mutator.store(cells.back(), 0, mutator.allocate(type, 0, i));
      mutator.store(cells.back(), 1, Immediate{6});
    }
    cells.erase(cells.begin() + 5, cells.begin() + 10);
    mutator.collect();
    for (const Root& cell : cells) {
      EXPECT_EQ(mutator.raw_size(mutator.load(cell, 0)), mutator.raw_size(cell));
      EXPECT_EQ(mutator.load(cell, 1).value(), 6U);
    }
    mutator.copy_slots(cells[0], 0, cells[1], 0, 1);
    EXPECT_EQ(mutator.load(cells[0], 0), mutator.load(cells[1], 0));
    cells.clear();
    mutator.collect();
    EXPECT_EQ(heap.stats().live_bytes, 0U);
  }
}

TEST(Cpp, RootsOfOldObjectsGiveAMinorCollectionNothingToTrace) {
  Heap heap;
  Mutator mutator(heap);
  std::vector<Root> roots;
  roots.reserve(1000);
  for (size_t slots = 0; slots < 1000; ++slots) roots.push_back(mutator.allocate(JD_FIRST_TYPE, slots % 7));
  mutator.collect(JD_FULL);
  roots[500] = mutator.allocate(JD_FIRST_TYPE, 500 % 7);
  const uint64_t before = heap.stats().work.root_slots;
  mutator.collect(JD_MINOR);
  EXPECT_EQ(heap.stats().work.root_slots - before, 1U);
  for (size_t slots = 0; slots < 1000; ++slots) EXPECT_EQ(mutator.slot_count(roots[slots]), slots % 7);
}

TEST(Cpp, FailuresAreExceptions) {
  EXPECT_THAT([] { Heap("workers=many"); }, testing::ThrowsMessage<Error>(HasSubstr("workers")));
  Heap heap("max-heap=2m");
  Mutator mutator(heap);
  EXPECT_THROW(Mutator{heap}, Error);
  EXPECT_THROW(std::ignore = mutator.allocate(node_type, 0, 3 * MiB), OutOfMemory);
}

TEST(Cpp, HandlesPinsAndParkingCrossThreads) {
  Heap heap("stress=1,verify=on");
  Mutator mutator(heap);
  const Root buffer = mutator.allocate(node_type, 0, 8);
  Handle handle(mutator, mutator.allocate(node_type, 1));
  {
    const Pin pin(mutator, buffer);
    const Parked parked(mutator);
    std::thread other([&] {
      Mutator second(heap);
      second.store(handle.get(second), 0, second.allocate(node_type, 5));
      handle.set(second.load(handle.get(second), 0));
    });
    other.join();
    *static_cast<uint64_t*>(pin.raw()) = 12;
  }
  EXPECT_EQ(mutator.slot_count(handle.get(mutator)), 5U);
  EXPECT_EQ(*static_cast<uint64_t*>(mutator.raw(buffer)), 12U);
}

TEST(Cpp, EphemeronsAndFinalization) {
  Heap heap("stress=1,verify=on");
  Mutator mutator(heap);
  Root key = mutator.allocate_pinned(node_type, 1);
  const uint64_t hash = mutator.identity_hash(key);
  const Root entry = mutator.ephemeron(key, key);
  mutator.set_ephemeron_value(entry, mutator.allocate(node_type, 3));
  mutator.finalize_later(key);
  mutator.collect();
  EXPECT_EQ(mutator.slot_count(mutator.ephemeron_value(entry).value()), 3U);
  EXPECT_FALSE(mutator.next_finalizable());

  key = Root(mutator);
  mutator.collect();
  EXPECT_FALSE(mutator.ephemeron_value(entry));
  EXPECT_EQ(mutator.identity_hash(mutator.next_finalizable().value()), hash);
}

}  // namespace
}  // namespace jackdaw::test
