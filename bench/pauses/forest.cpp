#include "bench/pauses/forest.hpp"

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kDepth = 7;
constexpr size_t kTreeBytes = ((2 << kDepth) - 1) * kPairBytes;

}  // namespace

// The first round of replacing brings the heap to its size.
Forest::Forest(const std::string& options, size_t live_mib)
    : TimedHeap(options, live_mib), trees_(live_mib * kMiB / kTreeBytes) {
  root_ = mutator_.allocate(heap_.define_type("vector"), trees_);
  for (size_t i = 0; i < trees_; ++i) mutator_.store(root_, i, grow(kDepth));
  mutator_.collect();
  next_pause(kReplaced[0]);
}

Root Forest::grow(int depth) {
  if (depth == 0) return mutator_.allocate(pair_, 2);
  const Root left = grow(depth - 1), right = grow(depth - 1), node = mutator_.allocate(pair_, 2);
  mutator_.store(node, 0, left);
  mutator_.store(node, 1, right);
  return node;
}

jd_pause Forest::next_pause(const Change&) {
  for (last_pause_ = {}; last_pause_.kind != JD_FULL;)
    mutator_.store(root_, random_() % trees_, grow(kDepth));
  // A part of one more tree is alive.
  if ((last_pause_.live_bytes - sizeof(jd_value) * (1 + trees_)) / kTreeBytes != trees_)
    throw std::runtime_error("a collection changed the live data");
  return last_pause_;
}

}  // namespace jackdaw::bench
