#include "gc/offload/kernels/marking.hpp"

#include <jackdaw/gpu/traverse/traversal.hpp>

#include "gc/offload/kernels/depth_first.hpp"

namespace jackdaw::kernels {
namespace {

// Unlike the CPU's, a claim is exact: lanes run in step, so all that met at an object would scan it.
struct Marks {
  gpu::Span<uint32_t> marks;
  uint64_t small_words;
  gpu::Span<uint32_t> met_large;

  // Replaces all but the objects that the caller must visit with no_vertex, and counts those.
  template <size_t Count>
  JACKDAW_DEVICE uint32_t claim_all(Vertex (&objects)[Count]) const {
    const auto bit = [&](size_t i) { return 1U << objects[i] % vertices_per_mark_word; };
    const auto word = [&](size_t i) -> uint32_t& { return marks[objects[i] / vertices_per_mark_word]; };
    // A plain load, so that a popular object is refused from the nearest cache. A stale one only reads zero.
    uint32_t before[Count], claimed = 0;
    JACKDAW_UNROLL
    for (size_t i = 0; i < Count; ++i) before[i] = objects[i] == no_vertex ? ~0U : word(i);
    JACKDAW_UNROLL
    for (size_t i = 0; i < Count; ++i)
      if ((before[i] & bit(i)) == 0) before[i] = gpu::atomic_or(word(i), bit(i));
    JACKDAW_UNROLL
    for (size_t i = 0; i < Count; ++i) {
      if ((before[i] & bit(i)) != 0) {
        objects[i] = no_vertex;
      } else {
        ++claimed;
        if (objects[i] >= small_words) gpu::atomic_store(met_large[0], 1);
      }
    }
    return claimed;
  }

  JACKDAW_DEVICE gpu::Claim claim(Vertex object, uint32_t) const {
    Vertex one[]{object};
    return claim_all(one) != 0 ? gpu::Claim::first : gpu::Claim::refused;
  }
};

struct ReadMarks {
  MarkedHeap marked;
  gpu::Span<const Vertex> objects;
  gpu::Span<uint8_t> found;

  JACKDAW_DEVICE void operator()(size_t i) const { found[i] = marked.is_marked(objects[i]); }
};

}  // namespace

struct Marking::Traversal : gpu::Traversal<HeapView, Marks> {
  using gpu::Traversal<HeapView, Marks>::Traversal;
  std::optional<gpu::QueueStorage<Packet>> queue;
};

Marking::Marking(gpu::Context& context, const HeapView& heap, Worklists worklists)
    : context_(context),
      heap_(heap),
      stack_size_(worklists.stack_objects),
      marks_(gpu::Buffer<uint32_t>::zeroed(context, heap.vertex_count() / vertices_per_mark_word)),
      met_large_(gpu::Buffer<uint32_t>::zeroed(context, 1)),
      traversal_(std::make_unique<Traversal>(context, heap, Marks{marks_, heap.small_words, met_large_})) {
  traversal_->queue.emplace(context, gpu::QueueOptions{worklists.queue_packets});
}

Marking::~Marking() = default;

const gpu::Progress& Marking::progress() const { return traversal_->progress(); }
bool Marking::done() const { return traversal_->done(); }

void Marking::add_roots(gpu::Span<const Vertex> roots) { traversal_->add_roots(roots); }

bool Marking::try_sweep(const gpu::DecisionTree& tree) {
  if (progress().frontier * tuning::words_per_swept_object < heap_.vertex_count()) return false;
  // A sweep's cost follows the mirror's words, and no word is more than one edge.
  const gpu::GraphShape shape{heap_.vertex_count(), heap_.vertex_count(), tuning::slots_per_lane, 0};
  gpu::Variation variation = traversal_->choose(tree, shape);
  // One thread would scan the whole of a large object.
  if (variation.strategy == gpu::Strategy::queue_driven || context_.read(met_large_.span()) != 0)
    return false;
  traversal_->step(variation);
  return true;
}

void Marking::run_depth_first(uint32_t turns) {
  context_.fill_bytes(met_large_.span(), 0);
  const auto hungry = gpu::Buffer<int32_t>::zeroed(context_, 1);
  traversal_->step_with([&]<class Step>(const Step& step) {
    const DepthFirst<Step> kernel{step, traversal_->queue->memory(), hungry, turns, stack_size_};
    const size_t lanes =
        size_t{context_.info().multiprocessors} * kernel.blocks_per_multiprocessor * gpu::default_threads;
    gpu::launch_resident(context_, gpu::resident_blocks(context_, kernel, lanes), kernel);
  });
}

gpu::Buffer<Vertex> Marking::list_frontier() {
  gpu::Buffer<Vertex> frontier(context_, progress().frontier);
  traversal_->list_frontier(frontier);
  return frontier;
}

std::vector<uint8_t> Marking::are_marked(std::span<const Vertex> objects) {
  const gpu::Buffer<Vertex> listed(context_, objects);
  const gpu::Buffer<uint8_t> found(context_, objects.size());
  gpu::for_each(context_, objects.size(), ReadMarks{marked(), listed, found});
  return found.to_host();
}

}  // namespace jackdaw::kernels
