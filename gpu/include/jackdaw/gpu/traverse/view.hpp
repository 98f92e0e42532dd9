// What a traversal asks of a graph and of its marks. Both are small structs of Spans, copied into each
// kernel.
#pragma once

#include <jackdaw/gpu/simt/span.hpp>

#include <concepts>
#include <optional>

namespace jackdaw::gpu {

// Edges are numbered as the view likes: places in an array of targets, or the addresses of a heap's slots.
struct EdgeRange {
  uint64_t first = 0;
  uint64_t count = 0;
};

// The target of an edge that leads nowhere, such as a slot that holds an immediate.
template <class Vertex>
inline constexpr Vertex no_vertex = ~Vertex{0};

// Vertex is uint32_t or uint64_t. Vertices are numbered below vertex_count(), but not every number need be a
// vertex: edges() is called only for roots and targets. The host calls vertex_count() too.
template <class View>
concept GraphView = requires(const View view, typename View::Vertex vertex, uint64_t edge) {
  { view.vertex_count() } -> std::convertible_to<uint64_t>;
  { view.edges(vertex) } -> std::same_as<EdgeRange>;
  { view.target(edge) } -> std::same_as<typename View::Vertex>;
};

// Allows edge-list. Edges are numbered from 0.
template <class View>
concept EdgeListView = GraphView<View> && requires(const View view, uint64_t edge) {
  { view.edge_count() } -> std::convertible_to<uint64_t>;
  { view.source(edge) } -> std::same_as<typename View::Vertex>;
};

// Allows reverse-edge-list and vertex-pull, if the host finds has_reverse_edges() true. reversed() gives the
// view with every edge turned round.
template <class View>
concept ReversibleView = EdgeListView<View> && requires(const View view) {
  { view.has_reverse_edges() } -> std::same_as<bool>;
  { view.reversed() } -> std::same_as<View>;
};

enum class Claim {
  refused,  // the vertex needs no visit from the caller
  first,    // the caller must visit it
  closer,   // it was claimed before at a later level, and the caller must visit it again
};

// Many threads may claim a vertex at once. If more than one is told `first`, it is visited and counted more
// than once, which does no other harm. A ReversibleView also needs `bool is_claimed(vertex)`.
template <class Marks, class Vertex>
concept MarksFor = requires(const Marks marks, Vertex vertex, uint32_t level) {
  { marks.claim(vertex, level) } -> std::same_as<Claim>;
};

// Marks that keep each vertex's lowest level, and answer `closer`, end with exact breadth-first levels. For
// other marks the queue-driven kernel runs ahead as it likes, and `level` is only the length of some path.
template <class Marks, class Vertex>
concept LevelMarksFor = MarksFor<Marks, Vertex> && requires(const Marks marks, Vertex vertex) {
  { marks.level(vertex) } -> std::same_as<uint32_t>;
};

// What the decision tree knows of a graph. Estimates will do.
struct GraphShape {
  uint64_t vertices = 0;
  uint64_t edges = 0;
  uint64_t max_degree = 0;
  double degree_deviation = 0;  // the standard deviation of the out-degrees
};

// The out-degrees of a frontier's vertices: its edges, and those of its largest hub.
struct Degrees {
  uint64_t sum = 0;
  uint64_t max = 0;  // at most UINT32_MAX

  bool operator==(const Degrees&) const = default;
};

struct TraversalOptions {
  // Tasks in the queue-driven kernel's queue, 20 bytes each. Any capacity gives the same result.
  // The default follows the size of the device.
  std::optional<size_t> queue_capacity{};
  // Sweeps note here, as far as there is room, the device's ticks() when they reach each level.
  Span<uint64_t> level_starts{};
  // Adds up each frontier's degrees as it is found, for a call of edges() per vertex. Without this, a tree
  // that asks for them costs a pass over the frontier, and counting starts then.
  bool count_degrees = false;
};

// How far a traversal has come. The counts include a vertex twice if it was claimed twice.
struct Progress {
  uint32_t level = 0;     // of the frontier
  uint64_t frontier = 0;  // vertices claimed and not yet visited; the traversal is over at 0
  uint64_t claimed = 0;
  uint64_t spilled = 0;              // vertices that found the queue full
  std::optional<Degrees> degrees{};  // of the frontier, if they were counted
};

}  // namespace jackdaw::gpu
