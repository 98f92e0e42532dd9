// Chain skipping on the device.
//
// It is the first step of Helman and JaJa's list ranking, as on the CPU (gc/trace/chain_skipper.hpp), with a
// thread for each walk. The splitters' links merge and cycle, so pointer doubling finds those that follow a
// live one. A walk may meet any garbage, and only has to stay within the mirror: one from a live object meets
// only live ones, and no other walk's result is ever reached.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>

#include "gc/offload/kernels/heap_view.hpp"

namespace jackdaw::kernels {

// In objects of `types[i]`, a chain goes on through `slots[i]`. The first is the commonest, and its slot is
// the guess for an object of any other type.
struct ChainLinks {
  static constexpr uint32_t most = 32;
  uint32_t types[most], slots[most];
  uint32_t count;
  bool is_mixed;  // see ChainShape
};

// Objects all along the chains that start at `heads`, with no_vertex among them. `regions` are those in use.
gpu::Buffer<Vertex> find_splitters(gpu::Context& context, const HeapView& heap, const ChainLinks& links,
                                   gpu::Span<const Vertex> heads, Regions regions);

}  // namespace jackdaw::kernels
