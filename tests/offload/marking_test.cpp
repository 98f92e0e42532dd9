// Shapes of heap that stall a device, and the lists that it makes of its marks. The tests count work.
#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

const std::string roomy = "max-heap=16g,nursery=4g,";
constexpr uint64_t few_dozen = 72;

class LongListsIdleTheDevice : public OnEachDevice {
 protected:
  // The pause also sends the whole heap.
  void expect_few_launches(NotingHeap& heap, size_t objects) const {
    const uint64_t checksum = heap.checksum();
    const FullPause pause = heap.collect_full();
    EXPECT_EQ(pause.work.traced_objects, objects);
    EXPECT_GT(pause.work.chain_splitters, objects / 2000);
    RecordProperty("launches", static_cast<int>(pause.work.gpu_launches));
    EXPECT_LE(pause.work.gpu_launches, few_dozen);
    expect_all_on_device(heap.pauses);
    heap.expect_intact(checksum);
  }

  void expect_few_launches(size_t size, size_t lists, size_t carried) const {
    NotingHeap heap(roomy + on());
    expect_few_launches(heap, build_lists(heap, scaled(size), lists, carried));
  }
};

TEST_P(LongListsIdleTheDevice, OneList) { expect_few_launches(10'000'000, 1, 0); }
TEST_P(LongListsIdleTheDevice, ManyLists) { expect_few_launches(3'000'000, 256, 0); }
TEST_P(LongListsIdleTheDevice, ASpineOfSmallTrees) { expect_few_launches(3'000'000, 1, 7); }

// Looking ahead must not follow the links back, nor into the shared tree, where all is marked already.
TEST_P(LongListsIdleTheDevice, ADoublyLinkedRingThatSharesATree) {
  NotingHeap heap(roomy + on());
  const size_t cells = scaled(1'000'000), nodes = 4095;
  heap.make_tree(1, nodes);
  heap.make_array(0, cells, [&](size_t) { return heap.make(3); });
  for (size_t i = 0; i < cells; ++i) {
    jd_store(heap.m, heap.at(0, i), 0, heap.roots[1]);
    jd_store(heap.m, heap.at(0, i), 1, jd_ref(heap.at(0, i ? i - 1 : 0)));
    jd_store(heap.m, heap.at(0, i), 2, jd_ref(heap.at(0, (i + 1) % cells)));
  }
  heap.roots[0] = jd_ref(heap.at(0, 0));
  expect_few_launches(heap, cells + nodes);
}

// Beyond the kinds that a walk knows, it guesses that the link is in the commonest slot.
TEST_P(LongListsIdleTheDevice, AShuffledListOfManyKindsOfCell) {
  for (const auto& [kinds, link_slots] : {std::pair<size_t, size_t>{16, 2}, {500, 1}}) {
    SCOPED_TRACE(kinds);
    NotingHeap heap(roomy + on());
    std::vector<jd_type> types;
    while (types.size() < kinds) types.push_back(jd_define_type(heap.heap, "cell"));
    const std::vector<size_t> order = shuffled(scaled(1'000'000));
    heap.make_array(0, order.size(), [&](size_t i) { return jd_allocate(heap.m, types[i % kinds], 2, 0); });
    for (size_t i = 1; i < order.size(); ++i)
      jd_store(heap.m, heap.at(0, order[i - 1]), order[i - 1] % link_slots, jd_ref(heap.at(0, order[i])));
    heap.roots[0] = jd_ref(heap.at(0, order[0]));
    expect_few_launches(heap, order.size());
  }
}

TEST_P(LongListsIdleTheDevice, SkippingKeepsNoDeadListAlive) {
  NotingHeap heap(roomy + on("verify=on"));
  for (size_t cell = 0; cell < 40'000; ++cell) ASSERT_TRUE(heap.try_push(cell % 2, 2));
  jd_store(heap.m, heap.at(1), 0, heap.roots[0]);
  heap.roots[1] = 0;
  EXPECT_EQ(heap.collect_full().live_bytes, 20'000U * 24);
  expect_all_on_device(heap.pauses);
}

TEST_P(LongListsIdleTheDevice, AListThatOnlyAnEphemeronHolds) {
  NotingHeap heap(roomy + on());
  const size_t cells = scaled(1'000'000);
  for (size_t cell = 0; cell < cells; ++cell) ASSERT_TRUE(heap.try_push(0, 2));
  heap.roots[1] = jd_ref(heap.make_number(1));
  heap.roots[0] = jd_ref(jd_ephemeron(heap.m, heap.roots[1], heap.roots[0]));
  const uint64_t checksum = heap.checksum();
  const FullPause pause = heap.collect_full();
  EXPECT_EQ(pause.live_bytes, cells * 24 + jd_size_of(heap.at(0)) + 16);
  EXPECT_GT(pause.work.chain_splitters, cells / 1000);
  expect_all_on_device(heap.pauses);
  heap.expect_intact(checksum);
}

JACKDAW_ON_EACH_DEVICE(LongListsIdleTheDevice);

using DeviceMarking = OnEachDevice;

// Both slots lead to the next cell: lanes that each took that for theirs would double at every level.
TEST_P(DeviceMarking, DeepNestingThroughBothSlotsMarksEachOnce) {
  NotingHeap heap(roomy + on());
  const size_t depth = scaled(1'000'000);
  for (size_t level = 0; level < depth; ++level) {
    ASSERT_TRUE(heap.try_push(0, 2));
    jd_store(heap.m, heap.at(0), 1, jd_load(heap.at(0), 0));
  }
  const uint64_t checksum = heap.checksum();
  EXPECT_EQ(heap.collect_full().work.traced_objects, depth);
  expect_all_on_device(heap.pauses);
  heap.expect_intact(checksum);
}

TEST_P(DeviceMarking, WorklistsFloodOrOverflow) {
  enum Contents { shared, distinct, immediates };
  const size_t slots = scaled(2'000'000);
  for (const char* queue : {"", "queue-size=1"})
    for (const Contents contents : {shared, distinct, immediates}) {
      NotingHeap heap(roomy + on(queue));
      heap.roots[1] = contents == shared ? jd_ref(heap.make_number(7)) : some_immediate;
      heap.make_array(0, slots,
                      [&](size_t i) { return contents == distinct ? heap.make_number(i) : heap.at(1); });
      const uint64_t checksum = heap.checksum();
      const size_t numbers = contents == distinct ? slots : contents == shared;

      const FullPause pause = heap.collect_full();
      EXPECT_EQ(pause.work.traced_objects, 1 + numbers);
      EXPECT_EQ(pause.live_bytes, jd_size_of(heap.at(0)) + 16 * numbers);
      EXPECT_GT(pause.gpu_memory_bytes, pause.live_bytes);
      EXPECT_LE(pause.gpu_memory_bytes, 3 * pause.live_bytes + (GetParam() == Device::cuda ? 256 : 16) * MiB);
      expect_all_on_device(heap.pauses);
      heap.expect_intact(checksum);
    }
}

TEST_P(DeviceMarking, AFullStackSpillsAndLosesNothing) {
  NotingHeap heap(roomy + on("queue-size=1,verify=on"));
  heap.make_array(0, 1000, [&](size_t) { return heap.make(30); });
  for (size_t i = 0; i < 30'000; ++i) {
    const jd_value leaf = jd_ref(heap.make_number(i));
    jd_store(heap.m, heap.at(0, i / 30), i % 30, leaf);
  }
  EXPECT_GT(heap.collect_full().work.gpu_spills, 0U);
  expect_all_on_device(heap.pauses);
  heap.expect_intact();
}

TEST_P(DeviceMarking, AWideFrontierIsSweptUnlessItHoldsALargeObject) {
  NotingHeap heap(roomy + on("verify=on"));
  std::vector<jd_value> roots(100'000);
  jd_frame frame;
  jd_push_frame(heap.m, &frame, roots.data(), roots.size());
  for (jd_value& root : roots) {
    root = jd_ref(heap.make(1));
    const jd_value child = jd_ref(heap.make(1));
    jd_store(heap.m, jd_deref(root), 0, child);
  }
  EXPECT_GT(heap.collect_full().work.gpu_sweeps, 0U);

  roots[0] = jd_ref(heap.make(20'000));
  EXPECT_EQ(heap.collect_full().work.gpu_sweeps, 0U);
  expect_all_on_device(heap.pauses);
  jd_pop_frame(heap.m, &frame);
}

// `verify=on` compares the plan, and the next collection the mirror that the device compacted.
TEST_P(DeviceMarking, TheCompactorFollowsTheDevicesSlotList) {
  NotingHeap heap(roomy + on("verify=on"));
  const size_t count = scaled(2'000'000);
  heap.make_array(0, count, [&](size_t) { return heap.make(2); });
  heap.make_array(1, count, [&](size_t i) { return heap.make(1 + i % 3, i % 7 == 0 ? 600 : 0); });
  for (size_t i = 1; i < count; i += 2) {
    jd_store(heap.m, heap.at(0, i), 1, jd_ref(heap.at(1, i)));
    jd_store(heap.m, heap.at(1, i), 0, jd_ref(heap.at(1, (i * 7 + 2) % count | 1)));
  }
  heap.collect_full();
  const jd_object *staying = heap.at(0, count / 2), *moving = heap.at(1, count / 2 + 1);
  heap.thin_out(1);
  const uint64_t checksum = heap.checksum();

  heap.collect_full();
  EXPECT_EQ(heap.at(0, count / 2), staying);
  EXPECT_NE(heap.at(1, count / 2 + 1), moving);
  heap.collect_full();
  expect_all_on_device(heap.pauses);
  heap.expect_intact(checksum);
}

TEST_P(DeviceMarking, TheCensusCountsEachType) {
  NotingHeap heap(roomy + on());
  constexpr jd_type rare = JD_MAX_TYPE;
  heap.make_array(0, 5000,
                  [&](size_t i) { return i % 5 ? heap.make(2) : jd_allocate(heap.m, rare, 0, 1000); });
  heap.thin_out(0);
  heap.roots[1] = jd_ref(heap.make_pinned(3));

  std::array<jd_census_row, 3> rows{};
  ASSERT_EQ(jd_census(heap.m, rows.data(), rows.size()), 2U);
  EXPECT_THAT(rows[0], testing::FieldsAre(rare, testing::_, 500, 500 * 1008));
  EXPECT_THAT(rows[1], testing::FieldsAre(node_type, testing::_, 2002, 2000 * 24 + 5001 * 8 + 32));
  expect_all_on_device(heap.pauses);
}

JACKDAW_ON_EACH_DEVICE(DeviceMarking);

}  // namespace
}  // namespace jackdaw::test
