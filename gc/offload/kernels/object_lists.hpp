// What the device makes of its finished marks: the census, and the tables of a Plan. None of these waits for
// the device.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

#include "gc/offload/kernels/marked_heap.hpp"

namespace jackdaw::kernels {

struct TypeTotal {
  uint64_t objects, words;
  bool operator==(const TypeTotal&) const = default;
};

// Adds to `totals`, which has an entry for each type.
void count_types(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                 gpu::Span<TypeTotal> totals);

// Each fills in the entries of `regions` in a table that covers all regions.
void count_live_words(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                      gpu::Span<uint32_t> live_words);
void index_regions(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                   gpu::Span<PlanBlock> blocks);

void sort_regions(gpu::Context& context, gpu::Span<const uint32_t> live_words,
                  gpu::Span<uint32_t> densest_first);

}  // namespace jackdaw::kernels
