// The barrier across a whole grid. It has its own header because cooperative groups are slow to compile.
#pragma once

#include <jackdaw/gpu/simt/thread.hpp>

#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

namespace jackdaw::gpu {

// Only in a kernel started by launch_resident. Orders all memory accesses of the grid.
JACKDAW_DEVICE void sync_grid() {
  JACKDAW_EITHER(cooperative_groups::this_grid().sync(), emulator::sync_grid());
}

}  // namespace jackdaw::gpu
