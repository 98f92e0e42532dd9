// The graphs that searches are timed on, and the CPU's search, which is their oracle and their baseline.
#pragma once

#include <jackdaw/gpu/traverse/graph.hpp>

#include "bench/kernels/testbed.hpp"

namespace jackdaw::bench {

struct HostGraph {
  std::string name;
  size_t vertices = 0;
  Words sources{}, targets{}, roots{};

  void add_edge(uint32_t from, uint32_t to) {
    sources.push_back(from);
    targets.push_back(to);
  }
  // Makes the vertex with the most edges the only root.
  void root_at_hub();
};

inline constexpr std::array<std::string_view, 5> kGraphKinds = {"rmat", "grid", "chains", "tree", "heap"};

// About 2^scale vertices. The seed picks the degrees and proportions too.
HostGraph generate_graph(std::string_view kind, int scale, uint64_t seed);
std::string graph_name(std::string_view kind, int scale);

// A breadth-first search on one core, over compressed rows, with a bitmap of the visited that fits the cache.
class CpuSearch {
 public:
  explicit CpuSearch(const HostGraph& graph);
  Words& run();
  Words& levels() { return levels_; }

 private:
  Words offsets_, targets_, roots_, queue_, levels_;
  std::vector<uint64_t> visited_;
};

// A graph on the device, with the right answer beside it.
class SearchProblem {
 public:
  SearchProblem(Testbed& testbed, const HostGraph& graph);

  void search(const gpu::SearchOptions& options) { search(graph_, options); }
  // From the bare edge list on the device: builds both directions' rows first.
  void build_and_search(const gpu::SearchOptions& options) { search(build(), options); }
  void check() { testbed_.expect(levels_, expected_); }

  Trial trial(Series series, const gpu::SearchOptions& options);
  Trial cpu_trial();

  const std::string& name() const { return name_; }
  const gpu::GraphShape& shape() const { return graph_.shape(); }

 private:
  gpu::Graph build();
  void search(const gpu::Graph& graph, const gpu::SearchOptions& options);

  Testbed& testbed_;
  std::string name_;
  CpuSearch cpu_;
  Words expected_;
  gpu::Buffer<uint32_t> sources_, targets_, roots_, levels_;
  gpu::Graph graph_;
};

}  // namespace jackdaw::bench
