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
  HeapView heap;
  gpu::Span<const uint32_t> marks;

  JACKDAW_DEVICE bool is_marked(Vertex object) const {
    return (marks[object / vertices_per_mark_word] >> object % vertices_per_mark_word & 1) != 0;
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
  constexpr uint32_t each = 8;  // words: a thread's objects then share a cache line or two
  block_for(region_start(1) / each, [&](uint32_t i) {
    const Vertex first = start + i * each;
    const uint32_t bits = marked.marks[first / vertices_per_mark_word] >> first % vertices_per_mark_word;
    for (uint32_t own = bits & ((1U << each) - 1); own != 0; own &= own - 1)
      visit(first + gpu::lowest_bit(own));
  });
}

// A region's marked objects, or at most a region's worth of consecutive slots.
struct Area {
  Vertex first;
  uint64_t slots;  // zero for a region
};

// Calls `visit(slot)` for this thread's share of the area's slots.
template <class Visit>
JACKDAW_DEVICE void for_each_slot(const MarkedHeap& marked, Area area, Visit&& visit) {
  if (area.slots != 0) return block_for(area.slots, [&](uint32_t i) { visit(area.first + i); });
  for_each_object(marked, area.first, [&](Vertex object) {
    const gpu::EdgeRange slots = marked.heap.edges(object);
    for (uint64_t i = 0; i < slots.count; ++i) visit(slots.first + i);
  });
}

}  // namespace jackdaw::kernels
