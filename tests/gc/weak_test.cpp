// Ephemerons, weak references and finalization.
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

using testing::ElementsAre;

class Weak : public testing::TestWithParam<jd_collection> {
 protected:
  jd_work collect() { return heap.collect(GetParam()); }

  // A finalizable object with one slot and a number.
  void make_finalizable(size_t root, uint64_t number) {
    heap.roots[root] = jd_ref(heap.make(1, 8));
    number_in(heap.at(root)) = number;
    jd_finalize_later(heap.m, heap.at(root));
  }

  std::vector<uint64_t> finalize_all() {
    std::vector<uint64_t> numbers;
    while (jd_object* object = jd_next_finalizable(heap.m)) numbers.push_back(number_in(object));
    return numbers;
  }

  uint64_t number_of_value(size_t root) {
    jd_value value = 0;
    return jd_ephemeron_get(heap.at(root), nullptr, &value) ? number_in(jd_deref(value)) : 0;
  }

  TestHeap heap{"verify=on"};
};

std::string kind_name(const testing::TestParamInfo<jd_collection>& kind) {
  return kind.param == JD_MINOR ? "minor" : "full";
}
INSTANTIATE_TEST_SUITE_P(, Weak, testing::Values(JD_MINOR, JD_FULL), kind_name);

TEST_P(Weak, AValueLivesAsLongAsItsKey) {
  heap.roots[1] = jd_ref(heap.make(0));
  heap.roots[0] = jd_ref(heap.make_number(5));
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], heap.roots[0]));
  collect();
  jd_value key = 0;
  ASSERT_TRUE(jd_ephemeron_get(heap.at(0), &key, nullptr));
  EXPECT_EQ(key, heap.roots[1]);
  EXPECT_EQ(number_of_value(0), 5U);

  heap.roots[1] = 0;
  EXPECT_EQ(collect().traced_objects, 1U);
  key = some_immediate;
  EXPECT_FALSE(jd_ephemeron_get(heap.at(0), &key, nullptr));
  EXPECT_EQ(key, some_immediate);
  jd_ephemeron_set_value(heap.m, heap.at(0), heap.roots[0]);
  EXPECT_TRUE(is_cleared(heap.at(0)));
}

TEST_P(Weak, ImmediateAndForeignKeysNeverDie) {
  static const uint64_t outside = 0;
  for (const jd_value key : {jd_value{0}, some_immediate, jd_value{reinterpret_cast<uintptr_t>(&outside)}}) {
    heap.roots[0] = jd_ref(jd_ephemeron(heap.m, key, jd_ref(heap.make_number(6))));
    for (int i = 0; i < 3; ++i) collect();
    EXPECT_EQ(number_of_value(0), 6U);
  }
}

TEST_P(Weak, AnOldEphemeronKeepsAYoungValue) {
  heap.roots[1] = jd_ref(heap.make(0));
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], 0));
  heap.collect(JD_FULL);
  for (uint64_t number = 1; number <= 3; ++number) {
    const jd_value value = jd_ref(heap.make_number(number));
    jd_ephemeron_set_value(heap.m, heap.at(0), value);
    for (uint64_t i = 0; i < number; ++i) collect();
    EXPECT_EQ(number_of_value(0), number);
  }
}

TEST_P(Weak, EphemeronsClearBeforeTheirKeyIsRevived) {
  make_finalizable(1, 1);
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], heap.roots[1]));
  heap.roots[1] = 0;
  collect();
  EXPECT_TRUE(is_cleared(heap.at(0)));
  EXPECT_THAT(finalize_all(), ElementsAre(1));
}

TEST_P(Weak, ARevivedEphemeronWithALiveKeyKeepsItsValue) {
  heap.roots[1] = jd_ref(heap.make(0));
  make_finalizable(0, 1);
  const jd_value value = jd_ref(heap.make_number(8));
  heap.store(0, 0, jd_ephemeron(heap.m, heap.roots[1], value));
  heap.roots[0] = 0;
  collect();
  heap.roots[0] = jd_load(jd_next_finalizable(heap.m), 0);
  EXPECT_EQ(number_of_value(0), 8U);
}

TEST(Ephemerons, AnOldKeyDiesOnlyInAFullCollection) {
  TestHeap heap;
  heap.roots[0] = jd_ref(heap.make(0));
  heap.collect(JD_FULL);
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[0], heap.roots[0]));
  heap.collect(JD_MINOR);
  EXPECT_FALSE(is_cleared(heap.at(0)));
  heap.collect(JD_FULL);
  EXPECT_TRUE(is_cleared(heap.at(0)));
}

TEST(Ephemerons, MakingOneRootsItsArguments) {
  TestHeap heap("stress=1,verify=on");
  heap.roots[1] = jd_ref(heap.make(0));
  const jd_value value = jd_ref(heap.make_number(3));
  jd_value kept = 0;
  ASSERT_TRUE(jd_ephemeron_get(jd_ephemeron(heap.m, heap.roots[1], value), nullptr, &kept));
  EXPECT_NE(kept, value);
  EXPECT_EQ(number_in(jd_deref(kept)), 3U);
}

TEST(Aging, WhatHasAgedCostsAMinorCollectionNothing) {
  for (const jd_collection aging : {JD_MINOR, JD_FULL}) {
    TestHeap heap("nursery=64m");  // so many entries would bring a pause forward
    heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
    heap.make_array(1, 1000, [&](size_t i) {
      jd_finalize_later(heap.m, heap.make(0));  // stays in the queue
      jd_finalize_later(heap.m, heap.at(0, i));
      jd_pin(heap.m, heap.at(0, i));
      return jd_ephemeron(heap.m, jd_load(heap.at(0), i), 0);
    });
    for (int i = 0; i < 2; ++i) heap.collect(aging);
    const jd_work work = heap.collect(JD_MINOR);
    EXPECT_EQ(work.ephemeron_steps + work.finalizer_steps + work.traced_objects + work.remembered_slots, 0U);
    EXPECT_EQ(work.root_slots, heap.roots.size());
  }
}

using FinalizersSurprise = Weak;
INSTANTIATE_TEST_SUITE_P(, FinalizersSurprise, testing::Values(JD_MINOR, JD_FULL), kind_name);

TEST_P(FinalizersSurprise, AChainACycleAndASelfLoopRunOnceInOrder) {
  const std::vector<size_t> next = {7, 0, 1, 4, 3, 5};  // 2 -> 1 -> 0, 3 <-> 4, 5 -> 5
  for (size_t i = 0; i < next.size(); ++i) make_finalizable(i, i);
  heap.roots[7] = jd_ref(heap.make_number(7));
  for (size_t i = 0; i < next.size(); ++i) heap.store(i, 0, heap.at(next[i]));
  collect();
  EXPECT_THAT(finalize_all(), ElementsAre());

  heap.roots = {};
  collect();
  for (size_t i = 0; i < next.size(); ++i) {
    heap.roots[0] = jd_ref(jd_next_finalizable(heap.m));
    ASSERT_NE(heap.at(0), nullptr);
    heap.churn(1 * MiB);  // a finalizer may allocate, and collect
    collect();
    EXPECT_EQ(number_in(heap.at(0)), i);
    EXPECT_EQ(number_in(heap.at(0, 0)), next[i]);
  }
  heap.roots[0] = 0;
  heap.expect_intact();
  EXPECT_THAT(finalize_all(), ElementsAre());
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

TEST_P(FinalizersSurprise, ARevivedObjectRunsAgainOnlyIfRegisteredAgain) {
  make_finalizable(0, 1);
  heap.store(0, 0, heap.make_number(2));
  const uint64_t checksum = heap.checksum();
  heap.roots[0] = 0;
  collect();
  heap.roots[0] = jd_ref(jd_next_finalizable(heap.m));
  collect();
  heap.expect_intact(checksum);
  EXPECT_THAT(finalize_all(), ElementsAre());

  for (int calls = 0; calls < 2; ++calls) jd_finalize_later(heap.m, heap.at(0));
  heap.roots[0] = 0;
  heap.collect(JD_FULL);
  EXPECT_THAT(finalize_all(), ElementsAre(1, 1));
  heap.collect(JD_FULL);
  EXPECT_THAT(finalize_all(), ElementsAre());
}

TEST_P(FinalizersSurprise, TheOrderHoldsAcrossAgesAndKindsOfObject) {
  heap.roots[1] = jd_ref(heap.make_number(1));
  heap.collect(JD_FULL);
  make_finalizable(0, 0);
  jd_finalize_later(heap.m, heap.at(1));
  heap.roots[2] = jd_ref(heap.make_pinned(0, 8));
  heap.roots[3] = jd_ref(heap.make(0, 100 * KiB));
  for (const size_t root : {2, 3}) {
    number_in(heap.at(root)) = root;
    jd_finalize_later(heap.m, heap.at(root));
  }
  collect();
  heap.roots = {};
  heap.collect(JD_FULL);
  EXPECT_THAT(finalize_all(), ElementsAre(0, 1, 2, 3));
}

}  // namespace
}  // namespace jackdaw::test
