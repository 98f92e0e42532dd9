// Minor collections leave long objects in place while they fill their regions, and only then.
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

constexpr size_t long_bytes = 2 * KiB, batch = 2000;

// Fills a root with long objects, each of which holds a short one and is followed by so many dead ones.
void make_batch(TestHeap& heap, size_t root, size_t dead_each) {
  heap.make_array(root, batch, [&](size_t i) {
    for (size_t dead = 0; dead < dead_each; ++dead) heap.make(0, long_bytes);
    heap.roots[7] = jd_ref(heap.make_number(i));
    jd_object* object = heap.make(1, long_bytes);
    jd_store(heap.m, object, 0, heap.roots[7]);
    return object;
  });
}

TEST(LongSurvivors, DenseOnesAgeAndArePromotedInPlace) {
  TestHeap heap("nursery=64m,verify=on");
  for (size_t root = 0; root < 2; ++root) {
    make_batch(heap, root, 0);
    const jd_object* sample = heap.at(root, batch / 2);
    const uint64_t hash = jd_identity_hash(heap.m, heap.at(root, batch / 2)), checksum = heap.checksum();
    EXPECT_GE(heap.collect(JD_MINOR).kept_bytes, batch * long_bytes);
    EXPECT_EQ(heap.at(root, batch / 2), sample);
    EXPECT_TRUE(is_young(sample));

    // The first batch shows that such objects survive twice.
    const jd_work work = heap.collect(JD_MINOR);
    EXPECT_GE(root == 0 ? work.copied_bytes : work.kept_bytes, batch * long_bytes);
    EXPECT_GE(work.promoted_bytes, batch * long_bytes);
    EXPECT_FALSE(is_young(heap.at(root, batch / 2)));
    EXPECT_EQ(jd_identity_hash(heap.m, heap.at(root, batch / 2)), hash);
    heap.expect_intact(checksum);
  }
  heap.expect_intact();
}

TEST(LongSurvivors, SparseOnesAreCopiedAfterOneTry) {
  TestHeap heap("nursery=64m,verify=on");
  make_batch(heap, 0, 3);
  heap.collect(JD_MINOR);
  make_batch(heap, 1, 3);
  const jd_work work = heap.collect(JD_MINOR);
  EXPECT_EQ(work.kept_bytes, 0U);
  EXPECT_GE(work.copied_bytes, 2 * batch * long_bytes);
  heap.expect_intact();
}

TEST(LongSurvivors, APinnedNeighbourLosesNone) {
  TestHeap heap("nursery=64m,verify=on");
  make_batch(heap, 0, 0);
  jd_pin(heap.m, heap.at(0, batch / 2));
  heap.expect_intact();
}

TEST(LongSurvivors, StressStillMovesThem) {
  TestHeap heap("stress=1000000,nursery=64m");
  make_batch(heap, 0, 0);
  EXPECT_EQ(heap.collect(JD_MINOR).kept_bytes, 0U);
}

}  // namespace
}  // namespace jackdaw::test
