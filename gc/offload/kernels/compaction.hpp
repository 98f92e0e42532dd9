// Lists the slots that the CPU must update, and compacts the mirror as the CPU compacts the heap, so that
// nothing which moves has to be sent again. None of these waits for the device.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

#include "gc/offload/kernels/marked_heap.hpp"

namespace jackdaw::kernels {

struct Compaction {
  MarkedHeap marked;
  gpu::Span<const Move> moves;
  gpu::Span<const PlanBlock> blocks;
};

// The two halves of a counting sort, by area, of the slots that refer to a source. `starts` is one longer
// than `areas`. The second also updates those slots in the mirror.
void count_slots(gpu::Context& context, const Compaction& compaction, gpu::Span<const Area> areas,
                 gpu::Span<uint64_t> starts);
void list_slots(gpu::Context& context, const Compaction& compaction, gpu::Span<const Area> areas,
                gpu::Span<const uint64_t> starts, gpu::Span<uint16_t> offsets);

void move_survivors(gpu::Context& context, const Compaction& compaction, Regions sources,
                    gpu::Span<const uint32_t> live_words);

}  // namespace jackdaw::kernels
