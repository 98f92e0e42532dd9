// The region table: what each region holds, and whether a free one has memory.
//
//   cold --warm_group--> warm --take--> eden, survivor, old or pinned --give_back--> warm
//   eden --set_kind--> survivor --set_kind--> old
//   warm --take_to_release--> leaving --released--> cold
//
// A region's generation follows its kind, and changes only here; PinnedSpace sets it for pinned ones. Memory
// is committed by the group, the eight regions of one huge page, and lands on the NUMA node of the thread
// that first needs it. A thread gets the lowest warm region of its own node, which keeps the heap compact and
// the nursery in cache. The caller locks.
#pragma once

#include <vector>

#include "gc/space/index_set.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

inline constexpr RegionIndex group_regions = huge_page_bytes / region_bytes;

enum class RegionKind : uint8_t {
  free,
  eden,      // young; allocated since the last collection
  survivor,  // young; has survived one minor collection
  old,
  pinned,     // holds objects of both generations that never move
  candidate,  // only in a SnapshotMap: an old region that the cycle means to empty
};

class RegionPool {
 public:
  // Poisoned regions are reused as late as possible, so that stale references to them stay detectable.
  enum class Reuse { at_once, poisoned };

  RegionPool(Reservation& reservation, Reuse reuse);

  RegionKind kind(RegionIndex region) const { return kinds_[region]; }
  std::span<const RegionKind> kinds() const { return {kinds_.data(), extent_}; }
  void set_kind(RegionIndex region, RegionKind kind);

  // For a survivor region, until its kind is set again.
  void make_to_space(RegionIndex region) { reservation_.set_generation(region, Generation::to_space); }

  // Regions from this index on have never been used.
  RegionIndex extent() const { return extent_; }
  size_t used_count() const { return used_; }  // with those that are leaving
  size_t warm_count() const { return warm_count_; }

  // Whether the system lets so many more be taken.
  bool can_take(size_t count);
  RegionIndex take(RegionKind kind, unsigned node);
  void give_back(RegionIndex region);

  // Makes the lowest cold group warm, and returns its memory for the caller to touch. Empty if none is cold.
  Span warm_group(unsigned node);

  // Commits the first `bytes` of a new pool, in equal parts from each node. Throws std::bad_alloc.
  void commit_start(size_t bytes, const std::vector<unsigned>& nodes);

  // A run of at most `most` warm regions, from the top down, whose memory the caller will return. Empty if
  // there is none. Releasing part of a group costs the rest its huge page, so whole groups should go first.
  enum class Groups { keep_whole, split };
  Span take_to_release(size_t most, Groups groups);
  void released(Span run);

 private:
  bool is_warm(RegionIndex region) const { return warm_[nodes_[region]].contains(region); }
  bool can_release(RegionIndex region, Groups groups) const;
  void make_warm(RegionIndex region, unsigned node);
  IndexSet& nearest_warm(unsigned node);

  Reservation& reservation_;
  Reuse reuse_;
  Table<RegionKind> kinds_;
  Table<uint16_t> nodes_;
  std::vector<IndexSet> warm_;  // by node
  IndexSet cold_;               // below extent_
  RegionIndex extent_ = 0, last_taken_ = 0, last_released_ = 0;
  size_t used_ = 0, warm_count_ = 0;
};

}  // namespace jackdaw
