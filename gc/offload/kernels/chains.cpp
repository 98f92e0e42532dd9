#include "gc/offload/kernels/chains.hpp"

#include <jackdaw/gpu/rank/rank.hpp>
#include <jackdaw/gpu/simt/launch.hpp>

#include "gc/offload/tuning.hpp"

namespace jackdaw::kernels {
namespace {

constexpr uint32_t block_words = tuning::device_splitter_words;
constexpr uint32_t region_blocks = (1U << JD_REGION_WORD_SHIFT) / block_words;
constexpr uint16_t no_splitter = UINT16_MAX;

struct Chains {
  HeapView heap;
  ChainLinks links;
  gpu::Span<uint16_t> splitters;  // by block: the offset within it

  JACKDAW_DEVICE bool fits(uint64_t header, uint32_t link) const {
    return jd_header_type(header) == links.types[link] && links.slots[link] < jd_header_slots_field(header);
  }

  JACKDAW_DEVICE Vertex splitter(size_t block) const {
    return splitters[block] == no_splitter ? no_vertex : block * block_words + splitters[block];
  }

  JACKDAW_DEVICE bool fits_any(uint64_t header) const {
    JACKDAW_UNROLL
    for (uint32_t link = 0; link < ChainLinks::most; ++link)
      if (link < links.count && fits(header, link)) return true;
    return false;
  }

  // `strange` counts the objects in a row that no link has fitted.
  JACKDAW_DEVICE Vertex after(Vertex object, uint32_t& strange) const {
    const uint64_t header = heap.words[object];
    ++strange;
    JACKDAW_UNROLL
    for (uint32_t link = 0; link < ChainLinks::most; ++link) {
      if (link >= links.count) break;
      const uint64_t slot = object + 1 + links.slots[link];
      if (!fits(header, link) || slot >= heap.small_words) continue;
      strange = 0;
      if (const Vertex next = heap.target(slot); next < heap.small_words) return next;
    }
    if (strange == 0 || (strange > tuning::strange_cells && !links.is_mixed)) return no_vertex;
    const gpu::EdgeRange traced = heap.edges(object);
    const uint64_t guess = object + 1 + links.slots[0];
    const Vertex next = guess - traced.first < traced.count ? heap.target(guess) : no_vertex;
    return next < heap.small_words ? next : no_vertex;
  }

  // The block of the first splitter that follows `object`.
  JACKDAW_DEVICE uint32_t walk(Vertex object) const {
    uint32_t strange = 0;
    for (size_t step = 0; step < tuning::device_walk_steps && object < heap.small_words; ++step) {
      object = after(object, strange);
      if (object != no_vertex && splitters[object / block_words] == object % block_words)
        return object / block_words;
    }
    return gpu::end_of_list;
  }
};

// The search starts at a hashed position: a fixed one could miss one of several interleaved lists in every
// block.
struct ChooseSplitter {
  Chains chains;
  gpu::Span<const uint32_t> regions;

  JACKDAW_DEVICE void operator()(size_t i) const {
    const uint64_t block = uint64_t{regions[i / region_blocks]} * region_blocks + i % region_blocks;
    uint64_t hash = block * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9 >> 40;
    // A second time round, any kind of cell will do.
    for (uint32_t tried = 0; tried < (chains.links.is_mixed ? 2 : 1) * block_words; ++tried) {
      const uint32_t offset = (hash + tried) % block_words;
      const uint64_t header = chains.heap.words[block * block_words + offset];
      if (!(tried < block_words ? chains.fits(header, 0) : chains.fits_any(header))) continue;
      chains.splitters[block] = offset;
      return;
    }
  }
};

// A thread for each block, and then one for each head.
struct Walk {
  Chains chains;
  gpu::Span<const Vertex> heads;
  gpu::Span<uint32_t> next, reached;

  JACKDAW_DEVICE void operator()() const {
    const size_t i = gpu::grid_thread_index();
    if (i < next.size()) {
      next[i] = chains.walk(chains.splitter(i));
    } else if (i - next.size() < heads.size()) {
      const uint32_t block = chains.walk(heads[i - next.size()]);
      if (block != gpu::end_of_list) gpu::atomic_store(reached[block], 1);
    }
  }
};

struct ListReached {
  Chains chains;
  gpu::Span<const uint32_t> reached;
  gpu::Span<Vertex> roots;

  JACKDAW_DEVICE void operator()(size_t block) const {
    roots[block] = reached[block] ? chains.splitter(block) : no_vertex;
  }
};

}  // namespace

gpu::Buffer<Vertex> find_splitters(gpu::Context& context, const HeapView& heap, const ChainLinks& links,
                                   gpu::Span<const Vertex> heads, Regions regions) {
  const size_t blocks = heap.small_words / block_words;
  const gpu::Buffer<uint16_t> splitters(context, blocks);
  const gpu::Buffer<uint32_t> next(context, blocks);
  const auto reached = gpu::Buffer<uint32_t>::zeroed(context, blocks);
  gpu::Buffer<Vertex> roots(context, blocks);
  const Chains chains{heap, links, splitters};

  context.fill_bytes(splitters.span(), static_cast<uint8_t>(no_splitter));
  gpu::for_each(context, regions.size() * region_blocks, ChooseSplitter{chains, regions});
  // Walks differ widely in length, so the hardware deals out the blocks as others end.
  gpu::launch(context, gpu::divide_up(blocks + heads.size(), gpu::threads_of<Walk>),
              Walk{chains, heads, next, reached});
  gpu::reach_by_doubling(context, next, reached);
  gpu::for_each(context, blocks, ListReached{chains, reached, roots});
  return roots;
}

}  // namespace jackdaw::kernels
