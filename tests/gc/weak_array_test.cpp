// Weak arrays, in each kind of collection.
#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

constexpr jd_value tombstone = 3;

// Root 0 is the array. Root 1 holds the objects of its even entries.
class WeakArrays : public testing::TestWithParam<size_t> {
 protected:
  WeakArrays() {
    heap.roots[0] = jd_ref(jd_weak_array(heap.m, length, tombstone));
    heap.make_array(1, length, [&](size_t i) { return heap.make_number(i); });
    for (size_t i = 0; i < length; ++i) jd_weak_set(heap.m, heap.at(0), i, jd_load(heap.at(1), i));
  }
  void drop_odd() {
    for (size_t i = 1; i < length; i += 2) heap.store(1, i, nullptr);
  }
  jd_value get(size_t index) const { return jd_weak_get(heap.m, heap.at(0), index); }
  void expect_only_even() const {
    for (size_t i = 0; i < length; ++i) ASSERT_EQ(get(i), i % 2 ? tombstone : jd_load(heap.at(1), i));
  }

  const size_t length = GetParam();
  SteppedHeap heap{"verify=on"};
};

TEST_P(WeakArrays, ClearInAMinorCollectionWhichThenPassesThemOver) {
  drop_odd();
  for (int i = 0; i < 3; ++i) {
    heap.collect(JD_MINOR);
    expect_only_even();
  }
  jd_weak_set(heap.m, heap.at(0), 1, jd_ref(heap.make(0)));
  heap.collect(JD_MINOR);
  expect_only_even();
}

TEST_P(WeakArrays, ClearInAFullCollection) {
  heap.collect(JD_FULL);
  drop_odd();
  heap.collect(JD_FULL);
  expect_only_even();
}

TEST_P(WeakArrays, ClearInACycleUnlessTheyAreReadWhileItMarks) {
  heap.collect(JD_FULL);
  drop_odd();
  heap.start_cycle();
  heap.roots[2] = get(1);
  heap.run_to(CyclePhase::clearing);
  EXPECT_EQ(get(3), tombstone);
  heap.finish_cycle();
  EXPECT_EQ(get(1), heap.roots[2]);
  EXPECT_EQ(number_in(heap.at(2)), 1U);
  jd_weak_set(heap.m, heap.at(0), 1, tombstone);
  expect_only_even();
}

TEST_P(WeakArrays, ClearBeforeFinalizationRevivesTheirObjectsOrThemselves) {
  jd_finalize_later(heap.m, heap.at(1, 1));
  jd_finalize_later(heap.m, heap.at(0));
  drop_odd();
  heap.roots[0] = 0;
  heap.collect(JD_MINOR);
  EXPECT_EQ(number_in(jd_next_finalizable(heap.m)), 1U);
  heap.roots[0] = jd_ref(jd_next_finalizable(heap.m));
  expect_only_even();
}

INSTANTIATE_TEST_SUITE_P(Lengths, WeakArrays, testing::Values(4, 20'000));

TEST(WeakArray, AnEntryThatIsAlwaysYoungIsNotListedEverMoreOften) {
  SteppedHeap heap;
  heap.roots[0] = jd_ref(jd_weak_array(heap.m, 1, tombstone));
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 100; ++i) {
      heap.roots[1] = jd_ref(heap.make(0));
      for (const jd_value value : {jd_value{0}, heap.roots[1]}) jd_weak_set(heap.m, heap.at(0), 0, value);
    }
    heap.collect(JD_MINOR);
  }
  EXPECT_LE(heap.heap->weak.arrays.young_entry_count(), 101U);
  EXPECT_EQ(jd_weak_get(heap.m, heap.at(0), 0), heap.roots[1]);
}

TEST(WeakArray, MisuseIsNamedAndAHugeOneIsRefused) {
  TestHeap heap;
  EXPECT_EQ(jd_weak_array(heap.m, SIZE_MAX, 0), nullptr);
  EXPECT_DEATH(jd_weak_get(heap.m, heap.make(2), 0), "not a weak array");
  EXPECT_DEATH(jd_weak_set(heap.m, jd_weak_array(heap.m, 2, 0), 2, 0), "index 2 is out of range");
}

TEST(WeakArray, AnEntryThatIsSetOverAndOverBetweenPausesIsNotListedEachTime) {
  SteppedHeap heap;
  heap.roots[0] = jd_ref(jd_weak_array(heap.m, 1, some_immediate));
  heap.roots[1] = jd_ref(heap.make(0));
  for (size_t i = 0; i < 8 * tuning::listed_weak_slots; ++i)
    for (const jd_value value : {jd_value{0}, heap.roots[1]}) jd_weak_set(heap.m, heap.at(0), 0, value);
  EXPECT_LE(heap.heap->weak.arrays.young_entry_count(), 2 * tuning::listed_weak_slots);
  heap.collect(JD_MINOR);
  EXPECT_EQ(jd_weak_get(heap.m, heap.at(0), 0), heap.roots[1]);
}

}  // namespace
}  // namespace jackdaw::test
