// The mirror as the kernels see it: a graph whose vertices are the words at which objects start, and whose
// edges are slots.
//
// The mirror holds the start of the heap's regions and then the start of its large objects, without the
// address space between them. Slots hold the host's addresses, so a word is copied as it is. Only the sizes
// and types in headers and the slots of live objects are kept right; anything else may be garbage.
#pragma once

#include <jackdaw/gpu/traverse/view.hpp>

#include "gc/compact/plan_format.hpp"

namespace jackdaw::kernels {

using Vertex = uint64_t;
inline constexpr Vertex no_vertex = gpu::no_vertex<Vertex>;

using Regions = gpu::Span<const uint32_t>;

JACKDAW_DEVICE uint64_t region_start(uint64_t region) { return region << JD_REGION_WORD_SHIFT; }

struct HeapView {
  using Vertex = kernels::Vertex;

  gpu::Span<uint64_t> words;
  uint64_t small_words;  // those of the regions, whose vertices are their heap words
  uint64_t large_start;  // the heap word at which the others start
  jd_decoder decoder;
  gpu::Span<const uint8_t> raw_slots;  // see Layouts::table

  JACKDAW_DEVICE Vertex vertex_at(uint64_t heap_word) const {
    if (heap_word < small_words) return heap_word;
    const uint64_t offset = heap_word - large_start;
    return offset < words.size() - small_words ? small_words + offset : no_vertex;
  }
  JACKDAW_DEVICE uint64_t heap_word_of(Vertex vertex) const {
    return vertex < small_words ? vertex : vertex - small_words + large_start;
  }
  JACKDAW_DEVICE Vertex vertex_of(uint64_t value) const { return vertex_at(jd_decode(&decoder, value)); }

  JACKDAW_DEVICE uint64_t vertex_count() const { return words.size(); }
  JACKDAW_DEVICE Vertex target(uint64_t slot) const { return vertex_of(words[slot]); }

  // Stays within the mirror even if that is wrong, so that a check can say so.
  JACKDAW_DEVICE gpu::EdgeRange edges(Vertex object) const {
    const uint64_t header = words[object], room = words.size() - object - 1;
    const uint64_t all =
        object < small_words ? jd_header_slots_field(header) : jd_header_slots(&words[object], header);
    const uint64_t slots = all < room ? all : room;
    const uint32_t layout = jd_header_type(header) - JD_FIRST_LAYOUT_TYPE;
    const uint64_t raw = layout < raw_slots.size() ? raw_slots[layout] : 0,
                   skipped = raw < slots ? raw : slots;
    return {object + 1 + skipped, slots - skipped};
  }
};

}  // namespace jackdaw::kernels
