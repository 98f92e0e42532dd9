// Which objects a cycle may free: the white ones, which lie in a region that was old at the snapshot and have
// no mark. Whatever is not white counts as alive.
//
// Markers ask this map and never a region's generation, because a region that was free at the snapshot may be
// taken, freed and taken again between the load of a slot and the test. From the snapshot until sweeping, any
// memory in a region of the snapshot is marked before it is handed out, so no marker looks at a new object.
// The map changes only in a pause, while no step reads it.
#pragma once

#include <algorithm>

#include "gc/space/marks.hpp"
#include "gc/space/region_pool.hpp"

namespace jackdaw {

class SnapshotMap {
 public:
  SnapshotMap(const Reservation& reservation, const Marks& marks)
      : reservation_(reservation), marks_(marks), kinds_(reservation.words() / region_words) {}

  // Young regions count as free. The regions' worth of memory in which large objects lie count as old.
  void take(std::span<const RegionKind> kinds, Span large_extent) {
    std::ranges::transform(kinds, kinds_.data(),
                           [](RegionKind kind) { return kind < RegionKind::old ? RegionKind::free : kind; });
    region_count_ = kinds.size();
    std::fill_n(&kinds_[reservation_.region_of(large_extent.top)],
                divide_up(large_extent.words(), region_words), RegionKind::old);
    is_marking_ = true;
  }
  void end_marking() { is_marking_ = false; }

  // From the snapshot until sweeping.
  bool is_marking() const { return is_marking_; }

  // What each region was at the last snapshot. Only the first `region_count()` hold small objects.
  const RegionKind* kinds() const { return kinds_.data(); }
  void set_kind(RegionIndex region, RegionKind kind) { kinds_[region] = kind; }
  RegionIndex region_count() const { return region_count_; }

  // For a decoded value.
  bool covers(size_t word) const {
    return word < reservation_.words() && kinds_[word / region_words] != RegionKind::free;
  }
  bool is_white(size_t word) const { return covers(word) && !load_relaxed(marks_.data()[word / 2]); }

  // For memory of one region that is about to be handed out.
  void mark_new(Span memory) const {
    if (is_marking_ && covers(reservation_.index_of(memory.top))) marks_.tile(memory);
  }

 private:
  const Reservation& reservation_;
  const Marks& marks_;
  Table<RegionKind> kinds_;
  RegionIndex region_count_ = 0;
  bool is_marking_ = false;
};

}  // namespace jackdaw
