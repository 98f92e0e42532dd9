// Finds the small object around an address, for `stacks=conservative`. In any other heap it does nothing.
//
// A bit for each word says whether it belongs to an object, so a run of set bits can be walked from its first
// word. That is cheap to keep, since objects come and go a span at a time. To shorten the walks, each
// kilobyte has a byte that may name an object that starts there, and every walk fills those in.
//
// An object is in the map only while its slots may be followed, whether it is alive or not: it leaves no
// later than anything that it refers to. A region's entries belong to whoever fills or sweeps it. What a
// mutator is still filling is added when it is retired.
#pragma once

#include <optional>

#include "gc/space/reservation.hpp"

namespace jackdaw {

class ObjectMap {
 public:
  ObjectMap(const Options& options, const Reservation& reservation);

  bool is_kept() const { return table_.has_value(); }

  // For objects that lie side by side in one region, and for memory in which none is left.
  void add(Span objects) const {
    if (is_kept() && objects.words() != 0) add_span(objects);
  }
  void remove(Span memory) const {
    if (is_kept() && memory.words() != 0) remove_span(memory);
  }
  void clear(RegionIndex region) const { remove(reservation_.region(region)); }

  void note_start(const Word* object) const {
    if (!is_kept()) return;
    const size_t word = offset_of(object);
    store_relaxed(entries_around(object).starts[word / block_words], 1 + word % block_words);
  }

  struct Found {
    Word* object = nullptr;
    size_t walked_words = 0;  // beyond the usual
  };

  // For an address in a region that is in use.
  Found find(const Word* address) const;

  // For one in memory that a mutator has filled from `first` on.
  Word* find_from(Word* first, const Word* address) const;

  size_t used_words(RegionIndex region) const;
  void release(Span memory) const {
    if (is_kept()) table_->release(memory);
  }

 private:
  static constexpr size_t block_words = 128;

  struct Entries {
    std::array<uint64_t, region_words / 64> used;
    std::array<uint8_t, region_words / block_words> starts;  // one more than the offset, or zero
  };

  size_t offset_of(const Word* address) const { return reservation_.index_of(address) % region_words; }
  Entries& entries_around(const Word* address) const {
    return table_->as<Entries>()[reservation_.region_of(address)];
  }
  void add_span(Span objects) const;
  void remove_span(Span memory) const;
  Word* last_known_start(const Word* address) const;

  const Reservation& reservation_;
  std::optional<SideTable> table_;
};

}  // namespace jackdaw
