// A heap's address range, and the translation between references, addresses and indices.
//
// The range starts with `max-heap` of regions for small objects. Large objects live in the rest.
// Side tables are indexed by word or by region from the start of the range.
#pragma once

#include "gc/object/object.hpp"
#include "gc/options/options.hpp"
#include "gc/os/mapping.hpp"

namespace jackdaw {

using RegionIndex = uint32_t;

// What a region's objects are to the write barrier and to a minor collection.
enum class Generation : uint8_t {
  old,       // none is young
  young,     // all are young; or, among large and pinned objects, those whose header says so
  to_space,  // the running minor collection copied them here, and they stay young
};

class Reservation {
 public:
  Reservation(const Options& options, size_t large_bytes)
      : memory_(round_up(options.max_heap, huge_page_bytes) + round_up(large_bytes, huge_page_bytes),
                Pages::huge),
        region_count_(options.max_heap / region_bytes),
        ref_tag_(options.ref_tag),
        decoder_{.mask = options.ref_mask | options.address_bits(),
                 .origin = reinterpret_cast<uintptr_t>(base()) | ref_tag_,
                 .words = memory_.bytes() / word_bytes},
        generations_(words() / region_words) {}

  Word* base() const { return reinterpret_cast<Word*>(memory_.start()); }
  size_t words() const { return decoder_.words; }
  const jd_decoder& decoder() const { return decoder_; }

  size_t region_count() const { return region_count_; }
  Span region(RegionIndex index) const {
    return {base() + index * region_words, base() + (index + 1) * region_words};
  }
  Span large_part() const {
    return {base() + round_up(region_count_ * region_words, huge_page_bytes / word_bytes), base() + words()};
  }

  // At least words() for an address outside the heap.
  size_t index_of(const void* address) const {
    return (reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base())) / word_bytes;
  }
  RegionIndex region_of(const Word* address) const { return index_of(address) / region_words; }

  // Null for an immediate or a foreign address.
  Word* object_of(jd_value value) const {
    const size_t word = jd_decode(&decoder_, value);
    return word < words() ? base() + word : nullptr;
  }
  jd_value reference_to(const Word* object) const { return reinterpret_cast<uintptr_t>(object) | ref_tag_; }

  Generation* generations() const { return generations_.data(); }
  bool may_be_young(jd_value value) const {
    const Word* object = object_of(value);
    return object && generations_[region_of(object)] != Generation::old;
  }

 private:
  Mapping memory_;
  size_t region_count_;
  uint64_t ref_tag_;
  jd_decoder decoder_;
  Table<Generation> generations_;
};

}  // namespace jackdaw
