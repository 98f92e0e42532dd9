// Adds up a frontier's degrees within the kernel that finds it.
//
// Three records take turns, as the sweeps' bitmaps do. A step fills the one after its frontier's and clears
// the third, so a slow block can still read a level's record while fast ones are on the next level.
#pragma once

#include <jackdaw/gpu/simt/launch.hpp>
#include <jackdaw/gpu/traverse/view.hpp>

namespace jackdaw::gpu::internal {

// What one thread has found.
struct DegreeTally {
  uint64_t sum = 0;
  uint32_t max = 0;

  JACKDAW_DEVICE void add(uint64_t degree) {
    sum += degree;
    if (degree > max) max = degree < UINT32_MAX ? static_cast<uint32_t>(degree) : UINT32_MAX;
  }

  JACKDAW_DEVICE DegreeTally of_warp() const { return {warp_sum(sum), warp_max(max)}; }

  // Only the first warp gets the result. `scratch` holds one per warp, and is free after the next barrier.
  JACKDAW_DEVICE DegreeTally of_block(Shared<DegreeTally> scratch) const {
    const DegreeTally own = of_warp();
    if (lane_index() == 0) scratch.store(warp_index(), own);
    sync_block();
    if (warp_index() != 0) return {};
    return (lane_index() < block_warps() ? scratch.load(lane_index()) : DegreeTally{}).of_warp();
  }
};

struct DegreeRecords {
  static constexpr uint32_t count = 3;

  Span<Degrees> records;  // empty if degrees are not counted
  uint32_t frontier = 0;

  JACKDAW_DEVICE bool counting() const { return !records.empty(); }

  JACKDAW_DEVICE DegreeRecords after(uint32_t steps) const {
    return {records, (frontier + steps % count) % count};
  }

  // The whole grid calls this, once in each step.
  JACKDAW_DEVICE void clear_stale() const {
    if (grid_thread_index() == 0) records[after(2).frontier] = {};
  }

  // A whole warp calls this, and its first lane's tally counts.
  JACKDAW_DEVICE void add_to_next(DegreeTally tally) const {
    if (lane_index() != 0 || tally.sum == 0) return;
    Degrees& next = records[after(1).frontier];
    atomic_add(next.sum, tally.sum);
    atomic_max(next.max, tally.max);
  }

  // For a kernel that adds to the frontier itself.
  DegreeRecords one_step_back() const { return after(count - 1); }
};

}  // namespace jackdaw::gpu::internal
