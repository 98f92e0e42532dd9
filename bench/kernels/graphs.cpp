// Generates the graphs.
#include "bench/kernels/graphs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <random>

namespace jackdaw::bench {
namespace {

using Random = std::mt19937_64;

// Every sweep pays a launch for each level, and there are 32 of them to time.
constexpr size_t kLongestChain = 2048;

// Hides the order in which a generator numbered its vertices.
void scatter(HostGraph& graph, Random& random) {
  const Words renamed = shuffled(graph.vertices, random());
  for (Words* ends : {&graph.sources, &graph.targets, &graph.roots}) {
    for (uint32_t& vertex : *ends) vertex = renamed[vertex];
  }
}

// R-MAT with Graph 500's quadrants: 57%, 19%, 19% and 5%. Undirected.
void make_rmat(HostGraph& graph, Random& random) {
  for (size_t left = graph.vertices * (4 + random() % 5); left > 0; --left) {
    uint32_t from = 0, to = 0;
    uint64_t draw = random();
    for (size_t bit = 1; bit < graph.vertices; bit *= 2) {
      draw = draw * 6364136223846793005U + 1442695040888963407U;  // far quicker than `random`
      const uint64_t percent = (draw >> 32) * 100 >> 32;
      const uint32_t quadrant = (percent >= 57) + (percent >= 76) + (percent >= 95);
      from = 2 * from + quadrant / 2;
      to = 2 * to + quadrant % 2;
    }
    graph.add_edge(from, to);
    graph.add_edge(to, from);
  }
  scatter(graph, random);
  graph.roots = {graph.sources[0]};
}

// Whole, or like a road map: up to 30% of the edges are missing, though none in the root's row.
void make_grid(HostGraph& graph, Random& random) {
  const uint64_t missing_percent = 15 * (random() % 3);
  const auto root = static_cast<uint32_t>(random() % graph.vertices);
  const auto width = static_cast<uint32_t>(std::sqrt(graph.vertices * (1 + random() % 3)));
  for (uint32_t vertex = 0; vertex < graph.vertices; ++vertex) {
    for (const uint32_t neighbour : {vertex + 1, vertex + width}) {
      if (neighbour >= graph.vertices || (neighbour == vertex + 1 && neighbour % width == 0)) continue;
      if (random() % 100 < missing_percent && neighbour / width != root / width) continue;
      graph.add_edge(vertex, neighbour);
      graph.add_edge(neighbour, vertex);
    }
  }
  graph.roots = {root};
}

// The heads are the roots, or hang from the first as from an array.
void make_chains(HostGraph& graph, Random& random) {
  const size_t length = std::min(kLongestChain, graph.vertices / 16) >> random() % 3;
  const bool one_root = random() % 2 == 0;
  for (uint32_t vertex = 0; vertex < graph.vertices; ++vertex) {
    if (vertex % length != 0) {
      graph.add_edge(vertex - 1, vertex);
    } else if (one_root && vertex != 0) {
      graph.add_edge(0, vertex);
    } else {
      graph.roots.push_back(vertex);
    }
  }
  scatter(graph, random);
}

void make_tree(HostGraph& graph, Random& random) {
  const uint32_t children = 2 + random() % 3;
  for (uint32_t vertex = 1; vertex < graph.vertices; ++vertex)
    graph.add_edge((vertex - 1) / children, vertex);
  graph.roots = {0};
  if (random() % 2 == 0) scatter(graph, random);
}

// Objects in order of allocation: leaves, records that mostly refer to their neighbours, and a few large
// arrays.
void make_heap(HostGraph& graph, Random& random) {
  constexpr uint32_t kNear = 64, kArrays = 4, kRoots = 16;
  const auto anywhere = [&] { return static_cast<uint32_t>(random() % graph.vertices); };
  const uint64_t far_percent = 15 + random() % 30;
  for (uint32_t object = 0; object < graph.vertices; ++object) {
    for (uint64_t slots = random() % 5; slots > 0; --slots) {
      const bool far = random() % 100 < far_percent;
      graph.add_edge(object, far ? anywhere() : object - std::min<uint32_t>(object, 1 + random() % kNear));
    }
  }
  for (uint32_t i = 0; i < kRoots; ++i) graph.roots.push_back(anywhere());
  for (uint32_t i = 0; i < kArrays; ++i) {
    const uint32_t array = anywhere();
    graph.add_edge(graph.roots[i], array);
    for (size_t slots = graph.vertices / 128 >> i; slots > 0; --slots) graph.add_edge(array, anywhere());
  }
}

}  // namespace

Words shuffled(size_t count, uint64_t seed) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  std::ranges::shuffle(words, std::mt19937_64(seed));
  return words;
}

std::string graph_name(std::string_view kind, int scale) { return fmt::format("{}-{}", kind, scale); }

HostGraph generate_graph(std::string_view kind, int scale, uint64_t seed) {
  constexpr std::array makers = {make_rmat, make_grid, make_chains, make_tree, make_heap};
  HostGraph graph{graph_name(kind, scale), size_t{1} << scale};
  Random random(seed);
  makers.at(std::ranges::find(kGraphKinds, kind) - kGraphKinds.begin())(graph, random);
  return graph;
}

std::vector<HostGraph> generate_graphs(const std::vector<int>& scales, uint64_t first_seed) {
  std::vector<std::future<HostGraph>> started;
  for (const int scale : scales) {
    for (const std::string_view kind : kGraphKinds)
      started.push_back(std::async(std::launch::async, generate_graph, kind, scale, first_seed++));
  }
  std::vector<HostGraph> graphs(started.size());
  std::ranges::transform(started, graphs.begin(), &std::future<HostGraph>::get);
  return graphs;
}

}  // namespace jackdaw::bench
