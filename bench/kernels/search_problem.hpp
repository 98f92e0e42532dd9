// A graph to search on the device, and the CPU's search, which is the oracle and a baseline.
#pragma once

#include <jackdaw/gpu/traverse/graph.hpp>

#include "bench/kernels/graphs.hpp"
#include "bench/kernels/testbed.hpp"

namespace jackdaw::bench {

inline constexpr gpu::Variation kQueueDriven{gpu::Strategy::queue_driven};

// The cheapest but for the queue-driven kernel, given a cost for each of gpu::all_variations().
gpu::Variation best_sweep(const std::vector<double>& costs);
Series best_sweep_series(gpu::Variation sweep);

// A breadth-first search on one core, over compressed rows, with a bitmap of the visited that fits the cache.
class CpuSearch {
 public:
  explicit CpuSearch(const HostGraph& graph);
  Words& run();
  Words& levels() { return levels_; }
  uint32_t degree(size_t vertex) const { return offsets_[vertex + 1] - offsets_[vertex]; }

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

  // Where a search stands before each level, by the CPU's count.
  std::vector<gpu::Progress> levels() const;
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
