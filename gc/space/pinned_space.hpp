// Small objects that never move. They have regions of their own, so that they pack tightly and hold no others
// back.
//
// Allocation bumps through one hole at a time, the smallest that fits. A minor collection makes holes of the
// young objects that it did not reach; a full one finds all holes afresh from the marks. The caller locks.
#pragma once

#include <array>
#include <map>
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

  // How many bytes of objects of this length the holes would take.
  size_t room_for(size_t words) const;

  // Set when the holes are all the room that the heap has, so that they take movable objects too. Any
  // collection resets it.
  bool takes_all = false;

 private:
  // Young objects lie from `start` to `rest.top` with nothing between them.
  struct Run {
    Word* start = nullptr;
    Span rest;
  };

  // Shorter holes may be very many, and have a list for each length.
  static constexpr size_t long_hole_words = 128;

  // The shortest that is long enough, or an empty one.
  Span take_hole(size_t words);
  void close_run();
  void add_hole(Span hole);
  void free_between(Word* start, Word* end);

  const Reservation& reservation_;
  RegionPool& regions_;
  bool poisons_;
  std::array<std::vector<Word*>, long_hole_words> short_holes_;
  std::multimap<size_t, Word*> long_holes_;  // by length
  Run open_;
  std::vector<Run> young_;
  size_t region_count_ = 0;
};

}  // namespace jackdaw
