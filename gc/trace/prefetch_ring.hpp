// Edges whose objects are on their way into the cache, oldest first.
//
// A far object is often the start of a cluster: it is long, or its children were allocated beside it, and the
// drain loop visits those at once. So the ring measures how far the trace has lately gone from each far
// object, and in which direction, and prefetches that much.
#pragma once

#include <algorithm>
#include <array>

#include "gc/trace/task.hpp"

namespace jackdaw {

inline bool is_near(size_t word, size_t other) {
  return word - other + tuning::near_words < 2 * tuning::near_words;
}

class PrefetchRing {
 public:
  unsigned size() const { return tail_ - head_; }
  unsigned popped() const { return head_; }  // ever, modulo 2^32
  void push(Edge edge) { edges_[tail_++ % tuning::ring_size] = edge; }
  Edge pop() { return edges_[head_++ % tuning::ring_size]; }

  // For the drain loop, whose last visit ended at `last_word`.
  Edge pop(size_t last_word) {
    const Edge edge = pop();
    const auto extent = static_cast<ptrdiff_t>(last_word - cluster_start_);
    extents_ += is_near(last_word, cluster_start_) ? std::clamp(extent, -max_reach, max_reach) : 0;
    cluster_start_ = edge.word;
    return edge;
  }

  void prefetch_around(const Word* object) const {
    for (ptrdiff_t word = reach_first_; word < reach_end_; word += line_words)
      __builtin_prefetch(object + word);
  }

  // After a turn.
  void adapt() {
    const unsigned clusters = head_ - measured_head_;
    if (clusters < tuning::ring_size) return;
    const ptrdiff_t mean = std::exchange(extents_, 0) / clusters;
    measured_head_ = head_;
    // The visitor prefetches the first words itself.
    reach_first_ = mean < 0 ? mean - line_words / 2 : line_words;
    reach_end_ = mean < 0 ? 0 : mean + line_words / 2;
  }

 private:
  static constexpr ptrdiff_t max_reach = tuning::cluster_words;

  std::array<Edge, tuning::ring_size> edges_{};
  unsigned head_ = 0, tail_ = 0, measured_head_ = 0;
  size_t cluster_start_ = 0;
  ptrdiff_t extents_ = 0, reach_first_ = 0, reach_end_ = 0;
};

}  // namespace jackdaw
