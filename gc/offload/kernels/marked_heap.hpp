// The mirror with the device's marks, and the ways in which a kernel walks its live objects.
#pragma once

#include <jackdaw/gpu/simt/warp.hpp>

#include "gc/offload/kernels/heap_view.hpp"

namespace jackdaw::kernels {

// The marks are a bit for each word of the mirror, so that those of a few GiB stay in its cache.
inline constexpr uint64_t vertices_per_mark_word = 32;

// Of an object that is not large.
JACKDAW_DEVICE uint32_t words_of(uint64_t header) {
  return jd_words_for(jd_header_slots_field(header), jd_header_raw_field(header));
}

struct MarkedHeap {
  // A cache line's worth of words: what one thread looks at when a block reads a region.
  static constexpr uint32_t group_words = 8;

  HeapView heap;
  gpu::Span<const uint32_t> marks;

  JACKDAW_DEVICE bool is_marked(Vertex object) const {
    return (marks[object / vertices_per_mark_word] >> object % vertices_per_mark_word & 1) != 0;
  }

  // Calls `visit(object)` for the marked objects among `count` words: a power of two, which divides `first`.
  template <class Visit>
  JACKDAW_DEVICE void for_each_among(Vertex first, uint32_t count, Visit&& visit) const {
    const uint32_t wanted = count < vertices_per_mark_word ? (1U << count) - 1 : ~0U;
    for (Vertex at = first; at < first + count; at += vertices_per_mark_word)
      for (uint32_t bits = marks[at / vertices_per_mark_word] >> at % vertices_per_mark_word & wanted;
           bits != 0; bits &= bits - 1)
        visit(at + gpu::lowest_bit(bits));
  }
};

// Calls `body(i)` for this thread's share of [0, count).
template <class Body>
JACKDAW_DEVICE void block_for(uint32_t count, Body&& body) {
  for (uint32_t i = gpu::thread_index(); i < count; i += gpu::block_threads()) body(i);
}

// Calls `visit(object)` for this thread's share of the live objects in the region at `start`.
template <class Visit>
JACKDAW_DEVICE void for_each_object(const MarkedHeap& marked, Vertex start, Visit&& visit) {
  constexpr uint32_t group = MarkedHeap::group_words;
  block_for(region_start(1) / group,
            [&](uint32_t i) { marked.for_each_among(start + i * group, group, visit); });
}

}  // namespace jackdaw::kernels
