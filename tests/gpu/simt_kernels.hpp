// Small kernels that exercise the SIMT layer, some with a planted fault.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

namespace jackdaw::gpu {

// What one thread learned from each collective, given its input.
struct Collectives {
  uint32_t odd_lanes, next_lane, same_low_bits, warp_before, warp_sum, block_before, block_total;
  bool operator==(const Collectives&) const = default;
};
// In blocks of 256 threads, one for each input.
void run_collectives(Context& context, Span<const uint32_t> in, Span<Collectives> out);

// Sets order[i] to the thread that was ith to reach an atomic, in blocks of 256.
void record_arrivals(Context& context, Span<uint32_t> order);

void scan(Context& context, Span<const uint32_t> in, Span<uint32_t> out);
void scan(Context& context, Span<const uint64_t> in, Span<uint64_t> out);

enum class Fault {
  none,
  missing_block_barrier,
  missing_warp_barrier,
  missing_barrier_before_reuse,
  buffer_overrun,
  shared_overrun,
  undeclared_shared_memory,
  divergent_barrier,
  divergent_vote,
  flag_never_set,
  waits_for_absent_blocks,
  grid_barrier_in_plain_launch,
};
// Passes values round a block of 256 threads. Without a fault, out[t] is 255 - (t ^ 1).
void run_planted(Context& context, Fault fault, Span<uint32_t> out);

}  // namespace jackdaw::gpu
