// Who may forward the objects of each from-space region, so that most need no compare-and-swap.
//
//   unowned --first worker to copy from it--> owned by that worker --released by its owner--> shared
//
// An owner forwards with a plain store. In a shared region everyone uses compare-and-swap. Anyone may read a
// forwarding pointer that is already there. A worker that needs another's region asks the owner, who answers
// between two turns by releasing all its regions; the release store publishes the pointers that it wrote. A
// worker also releases before it rests, and answers while it waits, so no wait can last. No region is owned
// twice, which bounds the waits by the number of regions. A heap with locality thus stays mostly owned, and a
// scattered one is soon all shared.
#pragma once

#include <deque>

#include "gc/os/spare_memory.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

// Two flags say whether the region's survivors are promoted, and whether the long ones stay where they are.
// The rest says who holds it.
using Claim = uint16_t;

namespace claim {

inline constexpr Claim promotes = 1, keeps = 2, flags = promotes | keeps;
inline constexpr Claim in_place = 0;  // not from-space: the region's young objects are large or pinned
inline constexpr Claim unowned = 4, shared = 8;

inline constexpr Claim first_owner = 12, owner_step = flags + 1;

constexpr Claim owned_by(unsigned worker) { return first_owner + owner_step * worker; }
constexpr unsigned owner(Claim claim) { return (claim - first_owner) / owner_step; }
constexpr Claim holder(Claim claim) { return claim & ~flags; }

}  // namespace claim

class Claims {
 public:
  Claims(const Reservation& reservation, unsigned workers)
      : claims_(reservation.words() / region_words), owners_(workers) {}

  const Claim* data() const { return claims_.data(); }
  void set(RegionIndex region, Claim claim) { claims_[region] = claim; }

  // For a region that is unowned or another's. Returns once it is the worker's own, or shared.
  Claim acquire(RegionIndex region, unsigned worker);

  void answer(unsigned worker) {
    if (owners_[worker].asked.load(std::memory_order_relaxed)) release(worker);
  }
  void release(unsigned worker);

  // After a collection.
  void forget_owners();

 private:
  struct alignas(cache_line) Owner {
    std::atomic<bool> asked{false};
    Vector<RegionIndex> regions;
  };

  Table<Claim> claims_;
  std::deque<Owner> owners_;
};

}  // namespace jackdaw
