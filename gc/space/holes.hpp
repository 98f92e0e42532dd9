// The free space within old regions, which promotion fills: a bit for each free word, and lists of regions.
//
// A region serves one size class. Small objects would otherwise cut up every hole, and each long one would
// pass over thousands before it found its place. The lowest listed region goes first, so high ones drain.
//
// The bits lie in the table that a full collection uses for its plan. They belong to whoever sweeps the
// region, then to the list, and then to the worker that takes it. The lists need the heap's lock, or
// `refill_lock` in a pause.
#pragma once

#include <array>
#include <optional>

#include "gc/base/bits.hpp"
#include "gc/space/index_set.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

enum class SizeClass : uint8_t { unknown, small, medium, long_objects };

inline constexpr std::array all_size_classes{SizeClass::small, SizeClass::medium, SizeClass::long_objects};
inline constexpr size_t size_classes = all_size_classes.size();

constexpr SizeClass size_class_of(size_t words) {
  return words <= tuning::small_class_words    ? SizeClass::small
         : words <= tuning::medium_class_words ? SizeClass::medium
                                               : SizeClass::long_objects;
}
constexpr size_t index_of(SizeClass size_class) { return static_cast<size_t>(size_class) - 1; }

// A shorter hole is of no use to the class.
constexpr size_t least_words(SizeClass size_class) {
  return std::array{JD_MIN_OBJECT_BYTES / word_bytes, tuning::small_class_words + 1,
                    tuning::medium_class_words + 1}[index_of(size_class)];
}

class Holes {
 public:
  // Of the shared table, for each region.
  static constexpr size_t table_bytes = 5 * KiB;

  Holes(const Reservation& reservation, const SideTable& table);

  // ---- For a region's owner ----
  SizeClass size_class(RegionIndex region) const { return regions_[region].size_class; }
  void set_size_class(RegionIndex region, SizeClass size_class) { regions_[region].size_class = size_class; }
  void set_usable_words(RegionIndex region, size_t words) { regions_[region].usable_words = words; }
  void clear_bits(RegionIndex region) const { std::fill_n(bits_of(region), region_words / 64, 0); }
  void set_bits(Span hole) const;
  std::span<uint64_t> bits(RegionIndex region) const { return {bits_of(region), region_words / 64}; }

  // The first hole within `memory`, which ends where its region does. Empty if there is none.
  Span first_in(Span memory) const;

  bool is_free(const Word* word) const {
    const size_t index = reservation_.index_of(word);
    return bits_of(index / region_words)[index % region_words / 64] >> index % 64 & 1;
  }

  // ---- The lists ----
  // For a region whose bits, class and usable words are set.
  void list_if_roomy(RegionIndex region);

  // For a gap in a region that was not swept. All of the region's are added together.
  void add(Span gap);

  std::optional<RegionIndex> take(SizeClass size_class);
  void unlist(RegionIndex region);
  void clear();

  bool is_listed(RegionIndex region) const {
    return size_class(region) != SizeClass::unknown && lists_[index_of(size_class(region))].contains(region);
  }
  size_t usable_bytes(RegionIndex region) const { return regions_[region].usable_words * word_bytes; }
  size_t bytes() const { return accounts_[0].bytes + accounts_[1].bytes + accounts_[2].bytes; }

  struct Account {
    size_t bytes = 0, sparse_bytes = 0;  // listed: in all, and in the regions that are mostly holes
    size_t taken_bytes = 0, taken_before_bytes = 0;  // since the lists were last cleared, and the time before
  };
  const Account& account(SizeClass size_class) const { return accounts_[index_of(size_class)]; }

  // For free memory that is wanted instead. Each clearing of the lists halves the count.
  void note_passed_over(size_t bytes) { passed_over_bytes_ += bytes; }
  size_t passed_over_bytes() const { return passed_over_bytes_; }

  template <class Visit>
  void for_each_region(SizeClass size_class, Visit visit) const {
    const IndexSet& regions = lists_[index_of(size_class)];
    for (size_t region = regions.first_from(0); region != IndexSet::none;
         region = regions.first_from(region + 1))
      visit(static_cast<RegionIndex>(region));
  }

 private:
  struct Region {
    uint16_t usable_words;
    SizeClass size_class;
  };

  void list(RegionIndex region);
  uint64_t* bits_of(RegionIndex region) const { return bits_ + region * (table_bytes / word_bytes); }

  const Reservation& reservation_;
  uint64_t* bits_;
  Table<Region> regions_;
  std::array<IndexSet, size_classes> lists_;
  std::array<Account, size_classes> accounts_;
  size_t passed_over_bytes_ = 0;
};

inline void Holes::set_bits(Span hole) const {
  uint64_t* bits = bits_of(reservation_.region_of(hole.top));
  for_each_bit_mask(reservation_.index_of(hole.top) % region_words, hole.words(),
                    [&](size_t index, uint64_t mask) { bits[index] |= mask; });
}

inline Span Holes::first_in(Span memory) const {
  Word* start = memory.end - region_words;
  const uint64_t* bits = bits_of(reservation_.region_of(start));
  const auto find = [&](size_t from, uint64_t flip) {
    for (size_t word = from / 64; word < region_words / 64; from = ++word * 64)
      if (const uint64_t found = (bits[word] ^ flip) >> from % 64) return from + std::countr_zero(found);
    return region_words;
  };
  const size_t first = find(memory.top - start, 0);
  return {start + first, start + find(first, ~uint64_t{0})};
}

}  // namespace jackdaw
