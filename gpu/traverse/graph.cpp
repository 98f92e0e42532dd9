// Builds graphs on the device, by sorting their edges, and instantiates the traversal kernels for them.
#include <jackdaw/gpu/simt/scan.hpp>
#include <jackdaw/gpu/traverse/graph.hpp>
#include <jackdaw/gpu/traverse/traversal.hpp>

#include <cmath>

#include "gpu/sort/methods.hpp"

namespace jackdaw::gpu {
namespace {

struct DegreeSums {
  uint64_t largest, squares;
};

struct SumDegrees {
  CsrView view;
  Span<DegreeSums> sums;

  JACKDAW_DEVICE void operator()() const {
    DegreeSums own{};
    grid_for(view.vertex_count(), [&](size_t vertex) {
      const uint64_t degree = view.edges(vertex).count;
      own = {std::max(own.largest, degree), own.squares + degree * degree};
    });
    if (own.largest > atomic_load(sums[0].largest)) atomic_max(sums[0].largest, own.largest);
    const uint64_t squares = warp_sum(own.squares);
    if (lane_index() == 0) atomic_add(sums[0].squares, squares);
  }
};

}  // namespace

Graph::Edges Graph::sort_edges(Context& context, size_t vertices, Span<const uint32_t> sources,
                               Span<const uint32_t> targets) {
  Edges edges{{context, vertices + 1}, {context, sources.size()}, {context, sources.size()}};
  sort_pairs(context, Pairs<const uint32_t>{sources, targets}, {edges.sources, edges.targets}, {vertices});
  const Span<uint32_t> degrees = edges.offsets.span().subspan(0, vertices);
  histogram(context, edges.sources, degrees);
  exclusive_scan(context, degrees, edges.offsets.span());
  return context.wait().ok() ? std::move(edges) : Edges{};
}

Graph::Graph(Context& context, size_t vertices, Span<const uint32_t> sources, Span<const uint32_t> targets) {
  context.require(sources.size() == targets.size(), "a graph's sources and targets differ in length");
  context.require(std::max(vertices, sources.size()) <= max_items,
                  "a graph has at most 2^31 - 2 vertices or edges");
  internal::check_keys(context, sources, vertices, Error::bad_edge);
  internal::check_keys(context, targets, vertices, Error::bad_edge);
  if (!context.wait().ok()) return;

  Edges edges = sort_edges(context, vertices, sources, targets);
  const auto sums = Buffer<DegreeSums>::zeroed(context, 1);
  const SumDegrees kernel{{edges.arrays(), {}}, sums};
  launch(context, resident_blocks(context, kernel, vertices), kernel);
  const DegreeSums degrees = context.read(sums.span());
  if (!context.ok()) return;

  const double count = std::max<double>(vertices, 1), mean = sources.size() / count;
  shape_ = {vertices, sources.size(), degrees.largest,
            std::sqrt(std::max(degrees.squares / count - mean * mean, 0.0))};
  forward_ = std::move(edges);
}

void Graph::add_reverse_edges(Context& context) {
  backward_ = sort_edges(context, shape_.vertices, forward_.targets, forward_.sources);
}

Progress breadth_first_search(Context& context, const Graph& graph, Span<const uint32_t> roots,
                              Span<uint32_t> levels, const SearchOptions& options) {
  context.require(levels.size() == graph.shape().vertices, "a search needs one level for each vertex");
  context.fill_bytes(levels, 0xFF);
  const auto* tree = std::get_if<const DecisionTree*>(&options.method);
  TraversalOptions traversal_options = options.traversal;
  if (tree && (*tree)->reads_degrees(graph.shape())) traversal_options.count_degrees = true;
  Traversal traversal(context, graph.view(), Levels{levels}, traversal_options);
  traversal.add_roots(roots);
  for (;;) {
    if (options.observe) options.observe(traversal.progress());
    if (traversal.done()) return traversal.progress();
    if (tree) {
      traversal.step(**tree, graph.shape());
    } else {
      traversal.step(std::get<Variation>(options.method), UINT32_MAX);
    }
  }
}

}  // namespace jackdaw::gpu
