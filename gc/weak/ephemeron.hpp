// The raw bytes of an object of JD_EPHEMERON_TYPE. Tracing ignores them, on the CPU and the GPU alike; the
// heap lists its ephemerons instead.
#pragma once

#include "gc/object/object.hpp"
#include "gc/os/atomic.hpp"

namespace jackdaw {

struct Ephemeron {
  jd_value key, value;  // once it is cleared they may dangle, and nobody reads them
  bool cleared;
  bool recent, settled;  // whether it is on each list

  // Its heap, for calls that take no mutator: 40 bits of an address that is a multiple of `heap_alignment`.
  uint8_t heap_low;
  uint32_t heap_high;
  static constexpr size_t heap_alignment = 256;

  static bool is_one(Word header) {
    return jd_header_type(header) == JD_EPHEMERON_TYPE && jd_header_raw_field(header) == sizeof(Ephemeron);
  }
  static Ephemeron& of(const Word* object) {
    return *reinterpret_cast<Ephemeron*>(const_cast<Word*>(object) + 1);
  }

  // A cycle's step may be clearing it.
  bool is_cleared() const { return load_relaxed(cleared); }
  void clear() { store_relaxed(cleared, true); }

  void set_heap(const jd_heap* heap) {
    const uintptr_t number = reinterpret_cast<uintptr_t>(heap) / heap_alignment;
    heap_low = number;
    heap_high = number >> 8;
  }
  jd_heap* heap() const {
    return reinterpret_cast<jd_heap*>((uintptr_t{heap_high} << 8 | heap_low) * heap_alignment);
  }
};

}  // namespace jackdaw
