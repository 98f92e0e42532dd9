// Small objects that never move. They have regions of their own, so that they pack tightly and hold no others
// back.
//
// Each mutator bumps through a short run of its own, cut from the smallest hole that fits. A minor collection
// makes holes of the young objects that it did not reach; a full one finds all holes afresh from the marks.
// The caller of PinnedSpace locks.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "gc/os/atomic.hpp"
#include "gc/space/extents.hpp"
#include "gc/space/marks.hpp"
#include "gc/space/region_pool.hpp"

namespace jackdaw {

// What a mutator is filling. Young objects lie from `start` to `rest.top` with nothing between them.
struct PinnedRun {
  Word* start = nullptr;
  Span rest;

  // A zeroed young object with this header, which must fit. It needs no lock. A child that is forked
  // meanwhile finds the header if it finds the object in the run.
  Word* allocate(Word header) {
    Word *object = rest.top, *end = object + small_object_words(header);
    *object = header;
    std::fill(object + 1, end, 0);
    store_release(rest.top, end);
    return object;
  }
};

class PinnedSpace {
 public:
  PinnedSpace(const Reservation& reservation, RegionPool& regions, bool poisons)
      : reservation_(reservation), regions_(regions), poisons_(poisons) {}

  // Replaces the run by one with room for `words`. If no hole has, leaves it empty and returns false.
  bool renew(PinnedRun& run, size_t words);

  // For every run, before a collection.
  void close(PinnedRun& run);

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
  // Shorter holes may be very many, and have a list for each length.
  static constexpr size_t long_hole_words = 128;

  // From the shortest that is long enough; or nothing.
  Span take_hole(size_t words);

  void add_hole(Span hole);
  void free_between(Word* start, Word* end);

  const Reservation& reservation_;
  RegionPool& regions_;
  bool poisons_;
  std::array<std::vector<Word*>, long_hole_words> short_holes_;
  Extents long_holes_{Extents::Reach::within_a_region};
  std::vector<PinnedRun> young_;
  size_t region_count_ = 0;
};

}  // namespace jackdaw
