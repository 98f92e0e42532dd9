// Finds one worker room for promoted objects of one size class: in holes while there are any, and otherwise
// in free regions.
//
// Pieces that were too short for an object wait in bins by length, and are tried first. An object that fits
// in none of the next few holes gets a slice of a free region, so that it cannot use up the list, and the
// objects after it go back to the holes.
#pragma once

#include <array>

#include "gc/space/space.hpp"

namespace jackdaw {

class HoleFiller {
 public:
  HoleFiller(Space& space, SizeClass size_class) : space_(space), size_class_(size_class) {}

  // Takes back what is left of the last span, and gives one with room for `words`. The copy reserve
  // guarantees that there is one.
  Span exchange(Span rest, size_t words);

  // Gives up all that it holds, until a sweep finds it again.
  void drop();

 private:
  static constexpr size_t exact_bins = tuning::small_class_words + 1, bin_count = exact_bins + 12;

  struct Bin {
    std::array<Span, tuning::pieces_per_bin> pieces;
    size_t count = 0;
  };

  static size_t bin_of(size_t words) {
    return words < exact_bins ? words : exact_bins + std::bit_width(words / tuning::small_class_words) - 1;
  }

  void keep(Span piece);
  Span from_bins(size_t words);
  Span next_hole();
  void look_ahead();
  Span from_fresh(size_t least, size_t most);

  Space& space_;
  SizeClass size_class_;
  Span unread_;  // of the region whose holes it is taking
  std::array<Span, tuning::holes_ahead> ahead_;
  size_t ahead_first_ = 0, ahead_end_ = 0;
  Span fresh_;
  bool gave_fresh_ = false;
  uint32_t bins_in_use_ = 0;
  std::array<Bin, bin_count> bins_;
};

}  // namespace jackdaw
