// What the device makes of a cycle's finished marks: the holes, the order in which to sweep, the live large
// objects, and the slots that refer to the candidates for evacuation. None of these waits for the device.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

#include "gc/mark/region_summary.hpp"
#include "gc/offload/kernels/marked_heap.hpp"

namespace jackdaw::kernels {

// Fills in the entries of `regions` in tables that cover all regions. `holes` has a bit for each free word.
void sweep_regions(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                   gpu::Span<RegionSummary> summaries, gpu::Span<uint32_t> holes);

// Regions that are about as full stay in address order.
void sort_emptiest_first(gpu::Context& context, Regions regions, gpu::Span<const RegionSummary> summaries,
                         gpu::Span<uint32_t> sorted);

struct LargeObject {
  uint64_t heap_word, words;
  gpu::EdgeRange slots;
};

// In any order. `count` starts at zero.
void list_large_objects(gpu::Context& context, const MarkedHeap& marked, gpu::Span<LargeObject> objects,
                        gpu::Span<uint32_t> count);

// The slots in `areas` that refer to a candidate from outside it.
struct CandidateSlots {
  static constexpr uint32_t no_candidate = UINT32_MAX;
  MarkedHeap marked;
  gpu::Span<const Area> areas;
  gpu::Span<const uint32_t> numbers;  // of the candidates, by region
};

// The two halves of a counting sort of those by candidate. A count stops soon after it passes
// `slots_per_candidate`, and such a candidate's slots are left out. `next` starts at the prefix sums.
void count_candidate_slots(gpu::Context& context, const CandidateSlots& slots, gpu::Span<uint32_t> counts);
void list_candidate_slots(gpu::Context& context, const CandidateSlots& slots,
                          gpu::Span<const uint32_t> counts, gpu::Span<uint32_t> next,
                          gpu::Span<uint64_t> heap_words);

}  // namespace jackdaw::kernels
