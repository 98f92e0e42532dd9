// Where a minor collection leaves objects. The tests count the far steps of a walk, and time nothing.
#include <numeric>
#include <random>

#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Nothing is collected until a test asks, so bare pointers stay good while it builds.
const std::string roomy = "max-heap=4g,nursery=1g,";

// Of a depth-first walk that takes each object's slots in this order.
double share_of_far_steps(jd_object* root, const std::vector<size_t>& slots) {
  std::vector<jd_object*> stack{root};
  const jd_object* last = root;
  size_t steps = 0, far = 0;
  for (; !stack.empty(); ++steps) {
    jd_object* node = stack.back();
    stack.pop_back();
    far += std::abs(words_of(node) - words_of(std::exchange(last, node))) > 128;
    for (size_t turn = slots.size(); turn-- > 0;)
      if (const jd_value child = jd_load(node, slots[turn])) stack.push_back(jd_deref(child));
  }
  return ratio(far, steps);
}

jd_object* build_in_order(TestHeap& heap, const std::vector<size_t>& slots, int depth) {
  jd_object* node = heap.make(slots.size());
  for (size_t turn = 0; depth > 0 && turn < slots.size(); ++turn)
    jd_store(heap.m, node, slots[turn], jd_ref(build_in_order(heap, slots, depth - 1)));
  return node;
}

// With one slot it is a list.
jd_object* build_scattered(TestHeap& heap, size_t slots, size_t count) {
  std::vector<jd_object*> nodes(count);
  for (size_t i = 0; i < count; ++i) nodes[i] = heap.make(slots, 8 * (i % 3));
  std::ranges::shuffle(nodes, std::mt19937(1));
  for (size_t i = 1; i < count; ++i)
    jd_store(heap.m, nodes[(i - 1) / slots], (i - 1) % slots, jd_ref(nodes[i]));
  return nodes[0];
}

TEST(Locality, ATreeKeepsItsOrderWhateverTheOrderOfItsSlots) {
  std::vector<size_t> slots{0, 1, 2, 3};
  do {
    SCOPED_TRACE(testing::PrintToString(slots));
    TestHeap heap(roomy + "workers=1");
    heap.roots[0] = jd_ref(build_in_order(heap, slots, 7));
    heap.collect(JD_MINOR);
    EXPECT_LT(share_of_far_steps(heap.at(0), slots), 0.01);
  } while (std::ranges::next_permutation(slots).found);
}

// Lanes leave long pieces unused, which the verifier walks as a tenure would.
TEST(Locality, WhatLanesHaveCopiedCanBeWalked) {
  TestHeap heap(roomy + "workers=1");
  heap.roots[0] = jd_ref(build_scattered(heap, 2, 400'000));
  const uint64_t checksum = heap.checksum();
  heap.collect(JD_MINOR);
  EXPECT_GT(heap.heap->space.young_filler_bytes, 32 * size_t{JD_LARGE_OBJECT_BYTES});
  heap.expect_intact(checksum);
}

// Returns the share of far steps after a minor collection.
double collect_scattered(size_t width, int workers, bool promoted) {
  std::vector<size_t> slots(width);
  std::iota(slots.begin(), slots.end(), 0);
  TestHeap heap(roomy + "wake=all,workers=" + std::to_string(workers));
  heap.roots[0] = jd_ref(heap.make(1));
  if (promoted) heap.collect(JD_FULL);
  heap.store(0, 0, build_scattered(heap, width, 400'000));
  const uint64_t checksum = heap.checksum();
  EXPECT_GT(share_of_far_steps(heap.at(0, 0), slots), 0.99);

  const jd_work work = heap.collect(JD_MINOR);
  EXPECT_EQ(work.traced_objects, 400'000U + !promoted);
  heap.verify("after the lanes");
  heap.expect_intact(checksum);
  return share_of_far_steps(heap.at(0, 0), slots);
}

class Scattered : public testing::TestWithParam<std::tuple<size_t, int, bool>> {};

// Each trade of tasks cuts a subtree in two, and the system decides how many there are. So several workers
// get further tries, each of which must leave the graph whole.
TEST_P(Scattered, LandsInDepthFirstOrder) {
  const auto [width, workers, promoted] = GetParam();
  const double most = workers == 1 ? 0.2 : 0.5;
  double share = 1;
  for (int tries = workers == 1 ? 1 : 20; tries > 0 && share >= most; --tries)
    share = collect_scattered(width, workers, promoted);
  EXPECT_LT(share, most);
}

INSTANTIATE_TEST_SUITE_P(Locality, Scattered,
                         testing::Combine(testing::Values(1, 2, 5), testing::Values(1, 3), testing::Bool()));

}  // namespace
}  // namespace jackdaw::test
