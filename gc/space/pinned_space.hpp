// Small objects that never move. They have regions of their own, so that they pack tightly and hold no others
// back.
//
// Allocation bumps through one hole at a time, the smallest that fits. A minor collection makes holes of the
// young objects that it did not reach; a full one finds all holes afresh from the marks. The caller locks.
#pragma once

#include <array>
#include <vector>

#include "gc/space/marks.hpp"
#include "gc/space/region_pool.hpp"

namespace jackdaw {

class PinnedSpace {
 public:
  PinnedSpace(const Reservation& reservation, RegionPool& regions, bool poisons)
      : reservation_(reservation), regions_(regions), poisons_(poisons) {}

  // A zeroed young object with this header, or null if no hole fits.
  Word* allocate(Word header);
  void add_region(RegionIndex region);

  // Frees the objects that a minor collection left young. Returns the words of the others.
  size_t sweep_young();

  // Frees the objects that are not marked, and makes the others old.
  void sweep(const Marks& marks);

  size_t region_count() const { return region_count_; }

 private:
  // Young objects lie from `start` to `rest.top` with nothing between them.
  struct Run {
    Word* start = nullptr;
    Span rest;
  };

  // Holes shorter than `exact_words` have a bucket for each length; the others, one for each power of two.
  static constexpr size_t exact_words = 128, bucket_count = exact_words + JD_REGION_WORD_SHIFT + 2;
  static size_t bucket_of(size_t words);

  void close_run();
  void add_hole(Span hole);
  void free_between(Word* start, Word* end);

  const Reservation& reservation_;
  RegionPool& regions_;
  bool poisons_;
  std::array<std::vector<Span>, bucket_count> holes_;
  Run open_;
  std::vector<Run> young_;
  size_t region_count_ = 0;
};

}  // namespace jackdaw
