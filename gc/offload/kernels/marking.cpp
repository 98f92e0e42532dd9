// Marks as the GPU library's traversal wants them, and chain skipping on the device.
//
// Chain skipping is the first step of Helman and JaJa's list ranking, as on the CPU
// (gc/trace/chain_skipper.hpp), with a thread for each walk. The splitters' links merge and cycle, so pointer
// doubling finds those that follow a live one. A walk may meet any garbage, and only has to stay within the
// mirror: one from a live object meets only live ones, and no other walk's result is ever reached.
#include "gc/offload/kernels/marking.hpp"

#include <jackdaw/gpu/rank/rank.hpp>
#include <jackdaw/gpu/traverse/traversal.hpp>

#include "gc/offload/tuning.hpp"

namespace jackdaw::kernels {
namespace {

// Unlike the CPU's, a claim is exact: lanes run in step, so all that met at an object would scan it.
struct Marks {
  HeapView heap;
  gpu::Span<uint32_t> marks;
  gpu::Span<uint64_t> most_slots;

  JACKDAW_DEVICE gpu::Claim claim(Vertex object, uint32_t) const {
    // The test needs the header too, so that the two misses overlap.
    const uint64_t header = heap.words[object];
    const size_t slots = jd_header_slots_field(header);
    const uint32_t mark = make_mark(object, jd_words_for(slots, jd_header_raw_field(header)))
                          << mark_shift(object);
    uint32_t& four = marks[object / vertices_per_mark_word];
    if ((gpu::atomic_load(four) & mark) != 0 || (gpu::atomic_or(four, mark) & mark) != 0)
      return gpu::Claim::refused;
    if (slots > tuning::sweepable_slots) gpu::atomic_max(most_slots[0], heap.edges(object).count);
    return gpu::Claim::first;
  }
};

struct ReadMarks {
  gpu::Span<const uint32_t> marks;
  gpu::Span<const Vertex> objects;
  gpu::Span<Mark> found;

  JACKDAW_DEVICE void operator()(size_t i) const {
    found[i] = static_cast<Mark>(marks[objects[i] / vertices_per_mark_word] >> mark_shift(objects[i]));
  }
};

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

  JACKDAW_DEVICE Vertex after(Vertex object) const {
    const uint64_t header = heap.words[object];
    JACKDAW_UNROLL
    for (uint32_t link = 0; link < ChainLinks::most; ++link) {
      const uint64_t slot = object + 1 + links.slots[link];
      if (link >= links.count || !fits(header, link) || slot >= heap.small_words) continue;
      if (const Vertex next = heap.target(slot); next < heap.small_words) return next;
    }
    return no_vertex;
  }

  // The block of the first splitter that follows `object`.
  JACKDAW_DEVICE uint32_t walk(Vertex object) const {
    for (size_t step = 0; step < tuning::device_walk_steps && object < heap.small_words; ++step) {
      object = after(object);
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
    for (uint32_t tried = 0; tried < block_words; ++tried) {
      const uint32_t offset = (hash + tried) % block_words;
      if (!chains.fits(chains.heap.words[block * block_words + offset], 0)) continue;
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

struct Marking::Traversal : gpu::Traversal<HeapView, Marks> {
  using gpu::Traversal<HeapView, Marks>::Traversal;
};

Marking::Marking(gpu::Context& context, const HeapView& heap, const gpu::TraversalOptions& options)
    : context_(context),
      heap_(heap),
      marks_(gpu::Buffer<uint32_t>::zeroed(context, heap.vertex_count() / vertices_per_mark_word)),
      most_slots_(gpu::Buffer<uint64_t>::zeroed(context, 1)),
      traversal_(std::make_unique<Traversal>(context, heap, Marks{heap, marks_, most_slots_}, options)) {}

Marking::~Marking() = default;

const gpu::Progress& Marking::progress() const { return traversal_->progress(); }
bool Marking::done() const { return traversal_->done(); }

void Marking::add_roots(std::span<const Vertex> roots) {
  traversal_->add_roots(gpu::Buffer<Vertex>(context_, roots));
}

gpu::Strategy Marking::step(const gpu::DecisionTree& tree, uint32_t most_levels) {
  // A sweep's cost follows the mirror's words, and no word is more than one edge. The greatest degree that
  // matters is the frontier's: one long array elsewhere should not rule out every sweep.
  gpu::GraphShape shape{heap_.vertex_count(), heap_.vertex_count(), tuning::sweepable_slots, 0};
  gpu::Variation variation = traversal_->choose(tree, shape);
  if (variation.strategy != gpu::Strategy::queue_driven) {
    if (const uint64_t most_slots = context_.read(most_slots_.span()); most_slots > shape.max_degree) {
      context_.fill_bytes(most_slots_.span(), 0);
      variation = {gpu::Strategy::queue_driven};  // the one that cuts an object into slices
    }
  }
  traversal_->step(variation, std::min(traversal_->horizon(shape), most_levels));
  return variation.strategy;
}

void Marking::run_queue(uint32_t levels) { traversal_->step({gpu::Strategy::queue_driven}, levels); }

gpu::Buffer<Vertex> Marking::list_frontier() {
  gpu::Buffer<Vertex> frontier(context_, progress().frontier);
  traversal_->list_frontier(frontier);
  return frontier;
}

size_t Marking::skip_chains(const ChainLinks& links, gpu::Span<const Vertex> heads,
                            gpu::Span<const uint32_t> regions) {
  const size_t blocks = heap_.small_words / block_words;
  const gpu::Buffer<uint16_t> splitters(context_, blocks);
  const gpu::Buffer<uint32_t> next(context_, blocks);
  const auto reached = gpu::Buffer<uint32_t>::zeroed(context_, blocks);
  const gpu::Buffer<Vertex> roots(context_, blocks);
  const Chains chains{heap_, links, splitters};

  context_.fill_bytes(splitters.span(), static_cast<uint8_t>(no_splitter));
  gpu::for_each(context_, regions.size() * region_blocks, ChooseSplitter{chains, regions});
  // Walks differ widely in length, so the hardware deals out the blocks as others end.
  gpu::launch(context_, gpu::divide_up(blocks + heads.size(), gpu::threads_of<Walk>),
              Walk{chains, heads, next, reached});
  gpu::reach_by_doubling(context_, next, reached);
  gpu::for_each(context_, blocks, ListReached{chains, reached, roots});

  const uint64_t before = progress().claimed;
  traversal_->add_roots(roots);
  return progress().claimed - before;
}

std::vector<Mark> Marking::marks_of(std::span<const Vertex> objects) {
  const gpu::Buffer<Vertex> listed(context_, objects);
  const gpu::Buffer<Mark> found(context_, objects.size());
  gpu::for_each(context_, objects.size(), ReadMarks{marks_, listed, found});
  return found.to_host();
}

}  // namespace jackdaw::kernels
