// All of a heap's memory, and the account that keeps it within `max-heap`.
//
// Mutators hold the heap's lock to call it, and workers hold `refill_lock`.
#pragma once

#include <vector>

#include "gc/space/large_space.hpp"
#include "gc/space/marks.hpp"
#include "gc/space/pinned_space.hpp"
#include "gc/space/region_pool.hpp"
#include "gc/space/remembered_set.hpp"

namespace jackdaw {

class Space {
 public:
  // Throws std::bad_alloc if the address space cannot be had.
  Space(const Options& options, const Limits& limits);

  Reservation reservation;
  RegionPool regions;
  LargeSpace large;
  PinnedSpace pinned;
  RememberedSet remembered;
  Marks marks;

  std::vector<RegionIndex> young_regions;
  Span eden;                   // the rest of the region that mutators' buffers are cut from
  std::vector<Span> old_gaps;  // unused parts of old regions, which promotion fills first
  size_t pin_waste_bytes = 0;
  size_t kept_waste_bytes = 0;  // in the regions that were promoted whole since the last full collection
  Mutex refill_lock;

  size_t used_bytes() const { return regions.used_count() * region_bytes + large.used_bytes(); }
  size_t old_bytes() const {
    return used_bytes() - young_regions.size() * region_bytes - large.young_bytes();
  }
  size_t free_bytes() const { return saturating_minus(max_bytes_, used_bytes()); }
  size_t committed_bytes() const {
    return used_bytes() + regions.warm_count() * region_bytes + large.warm_bytes();
  }

  // The memory in which small objects may lie.
  Span region_extent() const { return {reservation.base(), reservation.region(regions.extent()).top}; }

  // There must be room. Young regions join `young_regions`.
  RegionIndex take_region(RegionKind kind);
  LargeSpace::Block reserve_large(size_t words);
  void add_old_gap(Span gap);

  // Commits a group if fewer than `count` free regions are warm. The caller touches the result, without the
  // lock.
  Span warm_up(size_t count);

  // Returns free memory beyond these amounts, down to `min-heap`. Says whether that was worth doing.
  bool release(size_t keep_region_bytes, size_t keep_large_bytes);

  // Lowers the flag of each remembered card, and calls `visit` with its first slot, in address order.
  template <class Visit>
  void take_remembered_cards(Visit visit) {
    remembered.take_cards(region_extent(), visit);
    remembered.take_cards(large.extent(), visit);
  }

 private:
  void release_large(size_t keep_bytes);
  void release_regions(size_t keep_bytes, RegionPool::Groups groups);
  void stay_within_max();

  size_t max_bytes_, min_bytes_;
};

}  // namespace jackdaw
