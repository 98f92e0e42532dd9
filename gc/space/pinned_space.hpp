// Small objects that never move. They have regions of their own, so that they pack tightly and hold no others
// back.
//
// Each mutator bumps through a short run of its own, cut from the smallest hole that fits. A minor collection
// makes holes of the young objects that it did not reach; a full one or a cycle finds all holes afresh.
// The caller of PinnedSpace locks.
#pragma once

#include <algorithm>
#include <array>

#include "gc/base/function_ref.hpp"
#include "gc/object/shape.hpp"
#include "gc/space/extents.hpp"
#include "gc/space/object_map.hpp"
#include "gc/space/snapshot_map.hpp"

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

  // The same with its raw bytes at a multiple of `alignment`, behind a dead object if need be.
  static size_t most_padding(size_t alignment) {
    return alignment > word_bytes ? alignment / word_bytes + 2 : 0;
  }
  Word* allocate(Word header, size_t alignment) {
    const auto raw = reinterpret_cast<uintptr_t>(rest.top + 1 + jd_header_slots_field(header));
    size_t padding = -raw & (alignment - 1);
    if (padding == word_bytes) padding += alignment;
    if (padding != 0) allocate(jd_header_make(JD_NO_TYPE, 0, padding - word_bytes));
    return allocate(header);
  }
};

class PinnedSpace {
 public:
  PinnedSpace(Reservation& reservation, RegionPool& regions, const SnapshotMap& snapshot,
              const ObjectMap& objects, bool poisons)
      : reservation_(reservation),
        regions_(regions),
        snapshot_(snapshot),
        objects_(objects),
        poisons_(poisons) {}

  // Replaces the run by one with room for `words`. If no hole has, leaves it empty and returns false.
  bool renew(PinnedRun& run, size_t words);

  // For every run, before a collection.
  void close(PinnedRun& run);

  void add_region(RegionIndex region);

  // For a tenure, before sweep_young.
  void make_young_old();

  // Frees the objects that a minor collection left young, and calls `promoted` for each of the others.
  void sweep_young(FunctionRef<void(Span)> promoted);

  // Frees the objects that are not marked, and makes the others old.
  void sweep_all(const Marks& marks);

  // A cycle's sweep drops all holes, and then frees each gap that it finds. discard_some destroys the old
  // lists a little at a time, and says whether more are left.
  void drop_holes();
  bool discard_some();
  void free(Span dead);

  size_t region_count() const { return region_count_; }
  size_t young_words() const {
    size_t words = 0;
    for (const PinnedRun& run : young_) words += run.rest.top - run.start;
    return words;
  }

  // How many bytes of objects of this length the holes would take.
  size_t room_for(size_t words) const;

  // Set when the holes are all the room that the heap has, so that they take movable objects too. Any
  // collection resets it.
  bool takes_all = false;

 private:
  // Shorter holes may be very many. Those of each length are linked through their second words.
  static constexpr size_t long_hole_words = 128;
  struct ShortHoles {
    Word* first = nullptr;
    size_t count = 0;
  };

  // From the shortest that is long enough; or nothing.
  Span take_hole(size_t words);

  void add_hole(Span hole);

  Reservation& reservation_;
  RegionPool& regions_;
  const SnapshotMap& snapshot_;
  const ObjectMap& objects_;
  bool poisons_;
  std::array<ShortHoles, long_hole_words> short_holes_;
  Extents long_holes_{Extents::Reach::within_a_region}, dropped_{Extents::Reach::within_a_region};
  Vector<PinnedRun> young_;
  size_t region_count_ = 0;
};

}  // namespace jackdaw
