// A directed graph on the device, and breadth-first search over it. Including this needs no CUDA compiler.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>
#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include <functional>
#include <variant>

namespace jackdaw::gpu {

// Edges in order of their source, as compressed sparse rows and as an edge list at once.
struct EdgeArrays {
  Span<const uint32_t> offsets, sources, targets;
};

struct CsrView {
  using Vertex = uint32_t;
  EdgeArrays forward, backward;

  JACKDAW_DEVICE uint64_t vertex_count() const {
    return forward.offsets.empty() ? 0 : forward.offsets.size() - 1;
  }
  JACKDAW_DEVICE uint64_t edge_count() const { return forward.targets.size(); }
  JACKDAW_DEVICE EdgeRange edges(Vertex vertex) const {
    const uint32_t first = forward.offsets[vertex];
    return {first, forward.offsets[vertex + 1] - first};
  }
  JACKDAW_DEVICE Vertex source(uint64_t edge) const { return forward.sources[edge]; }
  JACKDAW_DEVICE Vertex target(uint64_t edge) const { return forward.targets[edge]; }

  bool has_reverse_edges() const { return !backward.offsets.empty(); }
  JACKDAW_DEVICE CsrView reversed() const { return {backward, forward}; }
};

class Graph {
 public:
  // Edge i leads from sources[i] to targets[i]. They may come in any order, repeat and loop. One that names
  // no vertex gives Error::bad_edge. Waits for the device; if the context fails, the graph is empty.
  Graph(Context& context, size_t vertices, Span<const uint32_t> sources, Span<const uint32_t> targets);

  // Allows vertex-pull and reverse-edge-list, for a second sort and twice the memory. Waits for the device.
  void add_reverse_edges(Context& context);

  const GraphShape& shape() const { return shape_; }
  CsrView view() const { return {forward_.arrays(), backward_.arrays()}; }

 private:
  struct Edges {
    Buffer<uint32_t> offsets, sources, targets;
    EdgeArrays arrays() const { return {offsets, sources, targets}; }
  };
  static Edges sort_edges(Context&, size_t vertices, Span<const uint32_t> sources,
                          Span<const uint32_t> targets);

  Edges forward_, backward_;
  GraphShape shape_;
};

inline constexpr uint32_t unreached = UINT32_MAX;

// The marks of a breadth-first search.
struct Levels {
  Span<uint32_t> levels;

  JACKDAW_DEVICE uint32_t level(uint32_t vertex) const { return atomic_load(levels[vertex]); }
  JACKDAW_DEVICE bool is_claimed(uint32_t vertex) const { return level(vertex) != unreached; }
  JACKDAW_DEVICE Claim claim(uint32_t vertex, uint32_t at_level) const {
    if (level(vertex) <= at_level) return Claim::refused;  // Most edges end here, without an atomic.
    const uint32_t old = atomic_min(levels[vertex], at_level);
    return old == unreached ? Claim::first : old > at_level ? Claim::closer : Claim::refused;
  }
};

struct SearchOptions {
  // One variation for every level, or a tree that picks for each.
  std::variant<Variation, const DecisionTree*> method = &DecisionTree::standard();
  TraversalOptions traversal{};
  // If set, called once the roots are in place and after each step, which may be many levels.
  std::function<void(const Progress&)> observe{};
};

// Sets levels[v] to v's distance from the nearest root, or to `unreached`. Waits for the device.
Progress breadth_first_search(Context& context, const Graph& graph, Span<const uint32_t> roots,
                              Span<uint32_t> levels, const SearchOptions& options = {});

}  // namespace jackdaw::gpu
