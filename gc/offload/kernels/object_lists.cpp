// Most kernels here give a block to each region, and a thread to each few words of it.
#include "gc/offload/kernels/object_lists.hpp"

#include <jackdaw/gpu/simt/launch.hpp>
#include <jackdaw/gpu/sort/sort.hpp>

#include "gc/offload/tuning.hpp"

namespace jackdaw::kernels {
namespace {

constexpr uint32_t warps = gpu::default_threads / gpu::warp_size;

// A thread makes four marks.
struct WriteMarks {
  static constexpr uint32_t group = MarkedHeap::group_words,
                            region_groups = (1U << JD_REGION_WORD_SHIFT) / group;
  MarkedHeap marked;
  Regions regions;
  gpu::Span<uint32_t> fours;

  JACKDAW_DEVICE void operator()(size_t i) const {
    uint32_t four = 0;
    marked.for_each_among(
        region_start(regions[i / region_groups]) + i % region_groups * group, group, [&](Vertex object) {
          four |= uint32_t{make_mark(object, words_of(marked.heap.words[object]))} << object % group / 2 * 8;
        });
    fours[i] = four;
  }
};

struct CountLiveWords {
  static constexpr uint32_t shared_bytes = warps * sizeof(uint32_t);
  MarkedHeap marked;
  Regions regions;
  gpu::Span<uint32_t> live_words;

  JACKDAW_DEVICE void operator()() const {
    const uint32_t region = regions[gpu::block_index()];
    uint32_t words = 0;
    for_each_object(marked, region_start(region),
                    [&](Vertex object) { words += words_of(marked.heap.words[object]); });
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

struct IndexRegion {
  static constexpr uint32_t shared_bytes = warps * sizeof(uint32_t);
  MarkedHeap marked;
  Regions regions;
  gpu::Span<PlanBlock> blocks;

  JACKDAW_DEVICE void operator()() const {
    static_assert(region_plan_blocks % gpu::default_threads == 0, "all threads meet at each scan");
    const auto scratch = gpu::SharedMemory().take<uint32_t>(warps);
    uint32_t before = 0;
    block_for(region_plan_blocks, [&](uint32_t i) {
      const uint64_t block = regions[gpu::block_index()] * region_plan_blocks + i;
      decltype(PlanBlock::live) live = 0;
      uint32_t own_words = 0;
      marked.for_each_among(block * plan_block_words, plan_block_words, [&](Vertex object) {
        const uint32_t words = words_of(marked.heap.words[object]);
        live |= live_bits(make_mark(object, words), object % plan_block_words / 2, words);
        own_words += words;
      });
      const gpu::Prefix<uint32_t> words = gpu::block_scan(own_words, scratch);
      blocks[block] = {live, static_cast<decltype(PlanBlock::before)>(before + words.before)};
      before += words.total;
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

void write_marks(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                 gpu::Span<uint32_t> fours) {
  gpu::for_each(context, fours.size(), WriteMarks{marked, regions, fours});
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
