// Most kernels here give a block to each region, and a thread to each few words of it.
#include "gc/offload/kernels/object_lists.hpp"

#include <jackdaw/gpu/simt/scan.hpp>
#include <jackdaw/gpu/sort/sort.hpp>

#include "gc/offload/tuning.hpp"

namespace jackdaw::kernels {
namespace {

constexpr uint32_t warps = gpu::default_threads / gpu::warp_size;

struct CountLiveWords {
  static constexpr uint32_t shared_bytes = warps * sizeof(uint32_t);
  MarkedHeap marked;
  Regions regions;
  gpu::Span<uint32_t> live_words;

  JACKDAW_DEVICE void operator()() const {
    const uint32_t region = regions[gpu::block_index()];
    uint32_t words = 0;
    constexpr uint64_t unmarked = UINT64_MAX, each = (1U << JD_REGION_WORD_SHIFT) / warps;
    const Vertex first = region_start(region) + gpu::warp_index() * each;
    gpu::for_rows(
        {first, first + each},
        [&](Vertex word) { return marked.is_marked(word) ? marked.heap.words[word] : unmarked; },
        [&](Vertex, uint64_t header, bool) { words += header == unmarked ? 0 : words_of(header); });
    words = gpu::block_scan(words, gpu::SharedMemory().take<uint32_t>(warps)).total;
    if (gpu::thread_index() == 0) live_words[region] = words;
  }
};

struct CountTypes {
  static constexpr uint32_t shared_types = tuning::census_shared_types;
  static constexpr uint32_t shared_bytes = shared_types * sizeof(uint32_t);
  MarkedHeap marked;
  Regions regions;
  gpu::Span<TypeTotal> totals;

  JACKDAW_DEVICE void add(uint32_t type, uint64_t objects, uint64_t words) const {
    gpu::atomic_add(totals[type].objects, objects);
    gpu::atomic_add(totals[type].words, words);
  }

  JACKDAW_DEVICE void operator()() const {
    static_assert(JD_REGION_WORD_SHIFT < 16, "a region's objects and words share a 32-bit bin");
    const auto bins = gpu::SharedMemory().take<uint32_t>(shared_types);
    bins.fill(0);
    gpu::sync_block();
    for_each_object(marked, region_start(regions[gpu::block_index()]), [&](Vertex object) {
      const uint64_t header = marked.heap.words[object];
      const uint32_t type = jd_header_type(header);
      const uint32_t words = words_of(header);
      if (type < shared_types)
        bins.atomic_add(type, 1U << 16 | words);
      else
        add(type, 1, words);
    });
    gpu::sync_block();
    block_for(shared_types, [&](uint32_t type) {
      if (const uint32_t bin = bins.load(type)) add(type, bin >> 16, bin & UINT16_MAX);
    });
  }
};

// The blocks add up in shared memory, so that neighbouring threads can read neighbouring objects.
struct IndexRegion {
  static constexpr uint32_t shared_bytes = (warps + 3 * region_plan_blocks) * sizeof(uint32_t);
  MarkedHeap marked;
  Regions regions;
  gpu::Span<PlanBlock> blocks;

  JACKDAW_DEVICE void operator()() const {
    gpu::SharedMemory memory;
    const auto scratch = memory.take<uint32_t>(warps), words = memory.take<uint32_t>(region_plan_blocks),
               low = memory.take<uint32_t>(region_plan_blocks),
               high = memory.take<uint32_t>(region_plan_blocks);
    words.fill(0);
    low.fill(0);
    high.fill(0);
    gpu::sync_block();
    const uint64_t region = regions[gpu::block_index()];
    for_each_object(marked, region_start(region), [&](Vertex object) {
      const uint32_t own = words_of(marked.heap.words[object]),
                     block = object / plan_block_words % region_plan_blocks;
      const uint64_t live = live_bits(make_mark(object, own), object % plan_block_words / 2, own);
      words.atomic_add(block, own);
      if (static_cast<uint32_t>(live) != 0) low.atomic_or(block, static_cast<uint32_t>(live));
      if (live >> 32 != 0) high.atomic_or(block, live >> 32);
    });
    gpu::sync_block();

    static_assert(region_plan_blocks % gpu::default_threads == 0, "all threads meet at each scan");
    uint32_t before = 0;
    block_for(region_plan_blocks, [&](uint32_t block) {
      const gpu::Prefix<uint32_t> earlier = gpu::block_scan(words.load(block), scratch);
      blocks[region * region_plan_blocks + block] = {uint64_t{high.load(block)} << 32 | low.load(block),
                                                     static_cast<uint16_t>(before + earlier.before)};
      before += earlier.total;
    });
  }
};

struct BinRegion {
  gpu::Span<const uint32_t> live_words;
  gpu::Pairs<uint32_t> pairs;

  JACKDAW_DEVICE void operator()(size_t region) const {
    pairs.keys[region] = occupancy_bin(live_words[region]);
    pairs.values[region] = region;
  }
};

}  // namespace

void count_types(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                 gpu::Span<TypeTotal> totals) {
  gpu::launch(context, regions.size(), CountTypes{marked, regions, totals});
}

void count_live_words(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                      gpu::Span<uint32_t> live_words) {
  gpu::launch(context, regions.size(), CountLiveWords{marked, regions, live_words});
}

void index_regions(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                   gpu::Span<PlanBlock> blocks) {
  gpu::launch(context, regions.size(), IndexRegion{marked, regions, blocks});
}

void sort_regions(gpu::Context& context, gpu::Span<const uint32_t> live_words,
                  gpu::Span<uint32_t> densest_first) {
  const size_t count = live_words.size();
  const gpu::Buffer<uint32_t> bins(context, count), regions(context, count), sorted_bins(context, count);
  gpu::for_each(context, count, BinRegion{live_words, {bins, regions}});
  gpu::sort_pairs(context, gpu::Pairs<const uint32_t>{bins, regions}, {sorted_bins, densest_first},
                  {.range = occupancy_bins});
}

}  // namespace jackdaw::kernels
