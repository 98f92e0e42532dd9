// Where a thread is in its grid, and how it waits for others. Grids and blocks have one dimension.
//
// Every thread of a warp or block must reach its barrier: the emulator reports one that left early as a
// deadlock.
#pragma once

#include <jackdaw/gpu/simt/internal/emulator.hpp>

namespace jackdaw::gpu {

inline constexpr uint32_t warp_size = 32;

JACKDAW_DEVICE uint32_t thread_index() { return JACKDAW_EITHER(threadIdx.x, emulator::place().thread); }
JACKDAW_DEVICE uint32_t block_index() { return JACKDAW_EITHER(blockIdx.x, emulator::place().block); }
JACKDAW_DEVICE uint32_t block_threads() { return JACKDAW_EITHER(blockDim.x, emulator::place().threads); }
JACKDAW_DEVICE uint32_t grid_blocks() { return JACKDAW_EITHER(gridDim.x, emulator::place().blocks); }

JACKDAW_DEVICE uint32_t lane_index() { return thread_index() % warp_size; }
JACKDAW_DEVICE uint32_t warp_index() { return thread_index() / warp_size; }
JACKDAW_DEVICE uint32_t block_warps() { return block_threads() / warp_size; }

JACKDAW_DEVICE size_t grid_thread_index() { return size_t{block_index()} * block_threads() + thread_index(); }
JACKDAW_DEVICE size_t grid_threads() { return size_t{grid_blocks()} * block_threads(); }
JACKDAW_DEVICE uint32_t grid_warp_index() { return block_index() * block_warps() + warp_index(); }
JACKDAW_DEVICE uint32_t grid_warps() { return grid_blocks() * block_warps(); }

// Calls body(i) for this thread's share of [0, count). Neighbouring lanes get neighbouring indices.
template <class Body>
JACKDAW_DEVICE void grid_for(size_t count, Body&& body) {
  const size_t stride = grid_threads();
  for (size_t i = grid_thread_index(); i < count; i += stride) body(i);
}

// Both barriers order the memory accesses of the threads that meet at them.
JACKDAW_DEVICE void sync_warp() { JACKDAW_EITHER(__syncwarp(), emulator::sync_warp()); }
JACKDAW_DEVICE void sync_block() { JACKDAW_EITHER(__syncthreads(), emulator::sync_block()); }

// A clock in nanoseconds. The emulator's counts work instead: the words moved and the atomics so far.
JACKDAW_DEVICE uint64_t ticks() {
#ifdef __CUDA_ARCH__
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
#else
  return emulator::work_done();
#endif
}

// Every loop that polls an atomic must call this: it is how the emulator tells waiting from working.
JACKDAW_DEVICE void pause([[maybe_unused]] uint32_t nanoseconds) {
  JACKDAW_EITHER(__nanosleep(nanoseconds), emulator::pause());
}

// Pauses twice as long each time, so that thousands of waiters do not crowd out the write they wait for.
class Backoff {
 public:
  JACKDAW_DEVICE explicit Backoff(uint32_t longest_ns) : longest_ns_(longest_ns) {}
  JACKDAW_DEVICE void wait() {
    pause(ns_);
    if (ns_ < longest_ns_) ns_ *= 2;
  }

 private:
  uint32_t ns_ = 32;
  uint32_t longest_ns_;
};

}  // namespace jackdaw::gpu
