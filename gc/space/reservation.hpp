// A heap's address range, and the translation between references, addresses and indices.
//
// The range starts with `max-heap` of regions for small objects. Large objects live in the rest. Each of the
// two parts is opened from its start as the heap grows, and its side tables with it.
#pragma once

#include <array>
#include <vector>

#include "gc/object/layouts.hpp"
#include "gc/options/options.hpp"
#include "gc/os/atomic.hpp"
#include "gc/os/mapping.hpp"

namespace jackdaw {

using RegionIndex = uint32_t;

// What a region's objects are to the write barrier and to a minor collection.
enum class Generation : uint8_t {
  old,       // none is young, whatever its header says
  young,     // all are young; or, among large and pinned objects, those whose header says so
  to_space,  // the running minor collection copied them here, and they stay young
};

class SideTable;

class Reservation {
 public:
  Reservation(const Options& options, size_t large_bytes);

  Layouts layouts;
  Slots traced_slots(Word* object) const { return layouts.traced_slots(object, header_of(object)); }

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

  // At least words() for an immediate or a foreign address.
  size_t word_of(jd_value value) const { return jd_decode(&decoder_, value); }

  // Null for those.
  Word* object_of(jd_value value) const {
    const size_t word = word_of(value);
    return word < words() ? base() + word : nullptr;
  }
  jd_value reference_to(const Word* object) const { return reinterpret_cast<uintptr_t>(object) | ref_tag_; }

  const Generation* generations() const { return generations_.data(); }
  Generation generation(RegionIndex region) const {
    return std::atomic_ref(generations_[region]).load(std::memory_order_relaxed);
  }
  // Only for the region pool and the large and pinned spaces.
  void set_generation(RegionIndex region, Generation generation) {
    std::atomic_ref(generations_[region]).store(generation, std::memory_order_relaxed);
  }

  bool may_be_young(jd_value value) const {
    const size_t word = word_of(value);
    return word < words() && generation(word / region_words) != Generation::old;
  }
  bool refers_to_young(jd_value value) const { return may_be_young(value) && says_young(object_of(value)); }
  bool is_young(const Word* object) const {
    return says_young(object) && generation(region_of(object)) != Generation::old;
  }

  // Opens a part up to and including this word. False if the system refuses. The caller holds the heap's
  // lock.
  bool open_through(const Word* last);
  const std::array<Span, 2>& opened() const { return open_; }
  bool is_open(const Word* word) const { return word < load_relaxed(open_[word >= open_[1].top].end); }

 private:
  friend class SideTable;

  bool open(Span memory);

  Mapping memory_;
  size_t region_count_;
  uint64_t ref_tag_;
  jd_decoder decoder_;
  Table<Generation> generations_;
  std::array<Span, 2> open_;
  mutable std::vector<SideTable*> tables_;
};

// Zeroed memory in a fixed proportion to the heap's. Hold the heap's lock to make or destroy one.
class SideTable {
 public:
  enum class Covers { regions, everything };

  // Only the regions' entries may have huge pages: large objects use few of theirs. Throws std::bad_alloc.
  SideTable(const Reservation& reservation, size_t bytes_per_region, Covers covers, Pages pages);
  SideTable(const SideTable&) = delete;
  SideTable& operator=(const SideTable&) = delete;
  ~SideTable() { std::erase(reservation_.tables_, this); }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(memory_.start());
  }

  // Each is for the entries of some open heap memory, and from any thread.
  void commit(Span memory) const;
  void release(Span memory) const;
  void allow_huge(Span memory) const;

 private:
  friend class Reservation;

  std::span<char> entries_of(Span memory) const;
  bool open(Span memory);
  bool is_huge(Span memory) const {
    return pages_ == Pages::huge && memory.top < reservation_.large_part().top;
  }

  const Reservation& reservation_;
  size_t bytes_per_region_;
  Covers covers_;
  Pages pages_;
  Mapping memory_;
};

}  // namespace jackdaw
