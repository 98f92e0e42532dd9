// The steps of marking the mirror. DeviceMarker decides which to take. Each waits for the device.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>
#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include "gc/offload/kernels/heap_view.hpp"

namespace jackdaw::kernels {

// In objects of `types[i]`, a chain goes on through `slots[i]`. The first is the commonest.
struct ChainLinks {
  static constexpr uint32_t most = 4;
  uint32_t types[most], slots[most];
  uint32_t count;
};

class Marking {
 public:
  Marking(gpu::Context& context, const HeapView& heap, const gpu::TraversalOptions& options);
  ~Marking();

  const gpu::Progress& progress() const;
  bool done() const;

  void add_roots(std::span<const Vertex> roots);

  // Takes the step that the tree picks, of at most so many levels, and says which that was.
  gpu::Strategy step(const gpu::DecisionTree& tree, uint32_t most_levels);
  void run_queue(uint32_t levels);

  // The objects that are marked but not yet scanned.
  gpu::Buffer<Vertex> list_frontier();

  // Makes roots of objects all along the chains that start at `heads`, and returns how many. `regions` are
  // those in use.
  size_t skip_chains(const ChainLinks& links, gpu::Span<const Vertex> heads,
                     gpu::Span<const uint32_t> regions);

  // Empty if the context has failed.
  std::vector<Mark> marks_of(std::span<const Vertex> objects);

  gpu::Span<const uint32_t> marks() const { return marks_; }

 private:
  struct Traversal;

  gpu::Context& context_;
  HeapView heap_;
  gpu::Buffer<uint32_t> marks_;
  gpu::Buffer<uint64_t> most_slots_;  // of the long objects marked since it was cleared
  std::unique_ptr<Traversal> traversal_;
};

}  // namespace jackdaw::kernels
