// What a runtime may say about its values and objects, and the calls that its own primitives need.
#include <jackdaw/heap.hpp>

#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

TEST(Tags, AFixnumWithTagZeroIsLeftAloneBesideSeveralPointerTags) {
  TestHeap heap("ref-tag=1+2+5,verify=on");
  const jd_value before = jd_ref(heap.make(2));
  for (size_t tag = 0; tag < 8; ++tag) heap.roots.at(tag) = before | tag;
  heap.collect(JD_MINOR);
  const jd_value after = heap.roots[1] - 1;
  EXPECT_NE(after, before);
  for (size_t tag = 0; tag < 8; ++tag)
    EXPECT_EQ(heap.roots.at(tag), (tag == 1 || tag == 2 || tag == 5 ? after : before) | tag);
  EXPECT_THAT(jd_heap_options(heap.heap), HasSubstr("ref-tag=0x1+0x2+0x5"));
}

TEST(Tags, ThoseThatCannotWorkAreRefused) {
  for (const auto& [options, message] :
       {std::pair{"ref-mask=15,ref-tag=9", "bits 3 to 46"},
        {"ref-tag=1+8", "outside 'ref-mask'"},
        {"ref-tag=1+", "several, like"},
        {"ref-mask=0xff00000000000000,ref-tag=0+0x100000000000000", "low four"}}) {
    EXPECT_EQ(jd_heap_create(options), nullptr);
    EXPECT_THAT(jd_last_error(), HasSubstr(message));
  }
}

TEST(Layouts, RawSlotsAreNeitherFollowedNorUpdated) {
  for (const size_t slots : {2, 3, 4, 40, 5000}) {
    SteppedHeap heap("verify=on");
    const jd_type type = jd_define_layout(heap.heap, "closure", 2);
    EXPECT_EQ(type, JD_FIRST_LAYOUT_TYPE);
    heap.roots[0] = jd_ref(jd_allocate(heap.m, type, slots, 0));
    const jd_value number = jd_ref(heap.make_number(9));
    jd_slots(heap.at(0))[0] = jd_slots(heap.at(0))[1] = number;
    for (size_t slot = 2; slot < slots; ++slot) heap.store(0, slot, jd_deref(number));

    EXPECT_EQ(heap.collect(JD_MINOR).traced_objects, slots > 2 ? 2U : 1U);
    heap.run_cycle();
    heap.collect(JD_FULL);
    EXPECT_EQ(jd_load(heap.at(0), 0), number);
    EXPECT_EQ(jd_load(heap.at(0), 1), number);
    for (size_t slot = 2; slot < slots; ++slot) ASSERT_EQ(number_in(heap.at(0, slot)), 9U);
  }
}

TEST(Layouts, ShareTheirNumbersWithPlainTypes) {
  TestHeap heap("verify=on");
  EXPECT_EQ(jd_define_layout(heap.heap, "wide", 256), JD_NO_TYPE);
  EXPECT_EQ(jd_define_layout(heap.heap, "first", 1), JD_FIRST_LAYOUT_TYPE);
  heap.roots[0] = jd_ref(jd_weak_array(heap.m, 1, 0));
  jd_type last = JD_NO_TYPE;
  while (const jd_type type = jd_define_type(heap.heap, "plain")) last = type;
  EXPECT_EQ(last, JD_MAX_TYPE - 1);
  EXPECT_STREQ(jd_type_name(heap.heap, JD_FIRST_LAYOUT_TYPE), "first");
  EXPECT_STREQ(jd_type_name(heap.heap, jd_type_of(heap.at(0))), "weak array");

  heap.roots[1] = jd_ref(jd_allocate(heap.m, last, 1, 0));
  const jd_object* number = heap.make_number(3);
  heap.store(1, 0, number);
  heap.collect(JD_MINOR);
  EXPECT_EQ(number_in(heap.at(1, 0)), 3U);
}

TEST(Alignment, OfSixteenHoldsForEverySizeThroughEveryCollection) {
  SteppedHeap heap("align=16");
  heap.make_array(
      0, 3001, [&](size_t i) { return i % 7 ? heap.make(i % 5, i % 29) : heap.make_pinned(i % 3, 9 * i); });
  for (const jd_collection kind : {JD_MINOR, JD_MINOR, JD_FULL}) {
    for (size_t slot = 0; slot < 3001; ++slot) ASSERT_EQ(jd_load(heap.at(0), slot) % 16, 0U);
    for (size_t slot = kind; slot < 3001; slot += 3) heap.store(0, slot, nullptr);
    heap.collect(kind);
  }
  heap.expect_intact();
}

TEST(Alignment, OfRawBytesCostsNoMemoryOnceTheObjectsAreDead) {
  TestHeap heap("verify=on");
  for (const size_t bytes : {1, 5000, 16'376, 100'000})
    for (size_t alignment = 1; alignment <= 4096; alignment *= 2) {
      jd_object* object = jd_allocate_aligned(heap.m, node_type, 1, bytes, alignment);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(jd_raw(object)) % alignment, 0U);
      jd_store(heap.m, object, 0, std::exchange(heap.roots[0], jd_ref(object)));
    }
  heap.expect_intact();
  heap.roots[0] = 0;
  heap.collect(JD_FULL);
  EXPECT_EQ(heap.heap->space.used_bytes(), 0U);
}

TEST(CompareAndSwap, LosesNoUpdateAndNoObject) {
  TestHeap heap("nursery=64k,verify=on");
  heap.roots[0] = jd_ref(heap.make_pinned(1));
  jd_object* head = heap.at(0);
  heap.on_threads(3, [&](Attached& thread, unsigned) {
    for (int i = 0; i < 3000; ++i) {
      jd_object* cell = thread.make(1);
      for (jd_value next = 0; !jd_compare_and_swap(thread.m, head, 0, &next, jd_ref(cell));)
        jd_store(thread.m, cell, 0, next);
    }
  });
  heap.expect_intact();
  size_t cells = 0;
  for (jd_value cell = jd_load(head, 0); cell; cell = jd_load(jd_deref(cell), 0)) ++cells;
  EXPECT_EQ(cells, 9000U);
}

TEST(DisabledCollection, EndsWhenItsMutatorIsGone) {
  TestHeap heap;
  heap.on_threads(1, [](Attached& thread, unsigned) { jd_disable_collection(thread.m); });
  heap.collect(JD_FULL);
  EXPECT_EQ(heap.stats().full_count, 1U);
}

TEST(DisabledCollection, MovesNothingAndEndsAtMaxHeap) {
  Heap heap("max-heap=16m,stress=1000");
  Mutator mutator(heap);
  const jd_type type = heap.define_type("cell");
  {
    const NoCollection outer(mutator), inner(mutator);
    size_t bytes = 0;
    while (const jd_object* object = jd_allocate(mutator.get(), type, 0, 1000)) bytes += jd_size_of(object);
    EXPECT_GT(bytes, 15 * MiB);
    mutator.collect();
    EXPECT_EQ(jd_census(mutator.get(), nullptr, 0), 0U);
    EXPECT_THAT(jd_last_error(), HasSubstr("disabled"));
    EXPECT_EQ(collections(heap.stats()), 0U);
  }
  EXPECT_TRUE(mutator.allocate(type, 0, 8 * MiB));
}

}  // namespace
}  // namespace jackdaw::test
