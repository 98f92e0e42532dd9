// Hands out regions, and takes their memory from the system and gives it back.
//
// A free region is warm (committed) or cold. Memory is committed by the group, the eight regions of one huge
// page, and lands on the NUMA node of the thread that first needs it. A thread gets the lowest warm region of
// its own node, which keeps the heap compact and the nursery in cache. The caller locks.
#pragma once

#include <functional>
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
  pinned,  // holds objects of both generations that never move
};

class RegionPool {
 public:
  // Poisoned regions are reused as late as possible, so that stale references to them stay detectable.
  enum class Reuse { at_once, poisoned };

  RegionPool(const Reservation& reservation, Reuse reuse);

  RegionKind kind(RegionIndex region) const { return regions_[region].kind; }
  void set_kind(RegionIndex region, RegionKind kind);

  // Regions from this index on have never been used.
  RegionIndex extent() const { return extent_; }
  size_t used_count() const { return used_; }
  size_t warm_count() const { return warm_count_; }

  // One must be free.
  RegionIndex take(RegionKind kind, unsigned node);
  void give_back(RegionIndex region);

  // Makes the lowest cold group warm, and returns its memory for the caller to touch. Empty if none is cold.
  Span warm_group(unsigned node);

  // Commits the first `bytes` of a new pool, in equal parts from each node.
  void commit_start(size_t bytes, const std::vector<unsigned>& nodes);

  // Returns memory until at most `keep` regions are warm, and tells `released` of each run.
  // Releasing part of a group costs the rest its huge page, so whole groups go first.
  enum class Groups { keep_whole, split };
  void release(size_t keep, Groups groups, const std::function<void(Span)>& released);

 private:
  struct Region {
    RegionKind kind;
    uint16_t node;
  };

  bool is_warm(RegionIndex region) const { return warm_[regions_[region].node].contains(region); }
  void make_warm(RegionIndex region, unsigned node);
  IndexSet& nearest_warm(unsigned node);

  const Reservation& reservation_;
  Reuse reuse_;
  Table<Region> regions_;
  std::vector<IndexSet> warm_;  // by node
  IndexSet cold_;               // below extent_
  RegionIndex extent_ = 0, last_taken_ = 0;
  size_t used_ = 0, warm_count_ = 0;
};

}  // namespace jackdaw
