// All of a heap's memory, and the account that keeps it within `max-heap`.
//
// Mutators hold the heap's lock to call it, and workers hold `refill_lock`.
#pragma once

#include <optional>

#include "gc/space/candidates.hpp"
#include "gc/space/grey_objects.hpp"
#include "gc/space/holes.hpp"
#include "gc/space/large_space.hpp"
#include "gc/space/object_map.hpp"
#include "gc/space/pinned_space.hpp"
#include "gc/space/remembered_set.hpp"
#include "gc/space/word_list.hpp"

namespace jackdaw {

// Hears of all that becomes old outside a full collection. It is called in a pause, by one worker at a time.
class PromotionListener {
 public:
  // Of one region. It may hold dead objects too, and some that were old before.
  virtual void became_old(Span memory) noexcept = 0;
  virtual void large_became_old(Word* object) noexcept = 0;

 protected:
  ~PromotionListener() = default;
};

class Space {
 public:
  // Throws std::bad_alloc if the address space cannot be had.
  explicit Space(const Options& options);

  Reservation reservation;
  RegionPool regions;
  Marks marks{reservation};
  SnapshotMap snapshot{reservation, marks};
  Candidates candidates{reservation, snapshot};
  GreyObjects greys;
  SideTable plans_and_holes{reservation, Holes::table_bytes, SideTable::Covers::regions, Pages::huge};
  Holes holes{reservation, plans_and_holes};
  ObjectMap objects;
  LargeSpace large;
  PinnedSpace pinned;
  ListAccount list_bytes{0};

  Vector<RegionIndex> young_regions;
  Vector<Span> young_spans;       // the objects of those regions lie side by side in these
  size_t young_filler_bytes = 0;  // of those, dead objects that the last copy left
  Span eden;                      // the rest of the region that mutators' buffers are cut from
  Vector<Span> eden_gaps;         // more of that, around young objects that have stayed in place
  Span longest_promoted;          // by the last minor collection
  size_t pin_waste_bytes = 0;
  PromotionListener* listener = nullptr;
  Mutex refill_lock;

  // The memory that has been given to old objects since the heap was made.
  size_t intake_bytes = 0, large_intake_bytes = 0;  // the second is part of the first

  // The spare one takes its place at a tenure, once it is clean.
  RememberedSet& remembered() { return remembered_[current_]; }
  const RememberedSet& remembered() const { return remembered_[current_]; }
  // From any thread. A tenure may swap the sets, so it is for both.
  void commit_remembered(RegionIndex region) const {
    for (const RememberedSet& set : remembered_) set.commit(reservation.region(region));
  }
  RememberedSet& swap_remembered() { return remembered_[std::exchange(current_, 1 - current_)]; }

  // ---- Accounts ----
  // Of the free memory that the nursery and its copies should have.
  size_t lacking_bytes() const {
    return saturating_minus(max_bytes_ / tuning::scarce_regions_divisor, free_bytes());
  }

  // Not if promotion or a large object has lately needed free memory beside many holes, or none is left for a
  // nursery.
  bool holes_will_do() const;

  size_t charged_list_bytes() const {
    return saturating_minus(list_bytes.load(std::memory_order_relaxed), tuning::uncharged_list_bytes);
  }
  size_t used_bytes() const { return regions.used_count() * region_bytes + large.used_bytes(); }
  size_t old_bytes() const {
    return used_bytes() - young_regions.size() * region_bytes - large.young_bytes();
  }
  size_t free_bytes() const { return saturating_minus(max_bytes_, used_bytes() + charged_list_bytes()); }
  size_t warm_region_bytes() const { return regions.warm_count() * region_bytes; }
  size_t committed_bytes() const {
    return used_bytes() + charged_list_bytes() + warm_region_bytes() + large.warm_bytes();
  }

  // The memory in which small objects may lie, and then that for large ones.
  std::array<Span, 2> extents() const {
    return {Span{reservation.base(), reservation.region(regions.extent()).top}, large.extent()};
  }

  // With `stacks=conservative`, while no step sweeps there. Null for an address that lies in no object.
  ObjectMap::Found object_around(const Word* address) const;

  // ---- Taking memory ----
  // There must be room, and regions.can_take must have said so. Young regions join `young_regions`.
  RegionIndex take_region(RegionKind kind);
  LargeSpace::Block reserve_large(size_t words);

  // A listed region for objects of this class, whose holes now belong to the caller.
  std::optional<RegionIndex> take_holes(SizeClass size_class);
  RegionIndex take_old_region(SizeClass size_class);

  void add_young_span(Span span);

  // In each collection, since the regions change their kinds.
  void close_eden() {
    eden = {};
    eden_gaps.clear();
  }

  // Commits a group if fewer than `count` free regions are warm. The caller touches the result, without the
  // lock.
  Span warm_up(size_t count);

  // ---- Becoming old ----
  // For a young region whose objects stay where they are.
  void promote_region(RegionIndex region);

  // For small objects that lie side by side there.
  void add_old_span(Span span) {
    objects.add(span);
    candidates.scan_objects(span);
  }

  // The reverse of promote_region, for evacuation.
  void demote_region(RegionIndex region);

  // Frees a few of the large objects that a cycle has found dead. False once none is left.
  bool sweep_some_large();

  // Frees the large and pinned objects whose headers still say young. Returns the bytes of the others.
  size_t sweep_young_in_place();

  // ---- Returning memory ----
  // Only release() may be called without the lock. The memory counts as in use until end_release().
  struct Leaving {
    Span memory;
    bool with_marks;
  };
  std::optional<Leaving> begin_large_release(size_t most_bytes);
  std::optional<Leaving> begin_region_release(size_t most_bytes, RegionPool::Groups groups);
  void release(const Leaving& leaving) const;
  void end_release(const Leaving& leaving);

  // All three, until no memory for large objects is warm.
  void release_large_now();

 private:
  bool release_now(const std::optional<Leaving>& leaving);
  void release_tables(const Leaving& leaving) const;
  void stay_within_max();

  std::array<RememberedSet, 2> remembered_{RememberedSet(reservation), RememberedSet(reservation)};
  size_t current_ = 0;
  size_t max_bytes_;
};

}  // namespace jackdaw
