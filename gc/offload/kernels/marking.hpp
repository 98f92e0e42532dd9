// The steps of marking the mirror. DeviceMarker decides which to take. Each waits for the device.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>
#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include "gc/offload/kernels/marked_heap.hpp"

namespace jackdaw::kernels {

class Marking {
 public:
  // Any sizes give the same marks.
  struct Worklists {
    uint32_t stack_objects;  // of a warp: a power of two, and at least a row
    size_t queue_packets;
  };

  Marking(gpu::Context& context, const HeapView& heap, Worklists worklists);
  ~Marking();

  const gpu::Progress& progress() const;
  bool done() const;

  // They may repeat or be no_vertex.
  void add_roots(gpu::Span<const Vertex> roots);

  // Marks one level by the sweep that the tree picks, if the frontier is wide enough to repay one.
  bool try_sweep(const gpu::DecisionTree& tree);

  // Marks on, for at most so many turns of each warp.
  void run_depth_first(uint32_t turns);

  // The objects that are marked but not yet scanned.
  gpu::Buffer<Vertex> list_frontier();

  // Empty if the context has failed.
  std::vector<uint8_t> are_marked(std::span<const Vertex> objects);

  MarkedHeap marked() const { return {heap_, marks_}; }

 private:
  struct Traversal;

  gpu::Context& context_;
  HeapView heap_;
  uint32_t stack_size_;
  gpu::Buffer<uint32_t> marks_;
  gpu::Buffer<uint32_t> met_large_;  // set if the frontier may hold a large object
  std::unique_ptr<Traversal> traversal_;
};

}  // namespace jackdaw::kernels
