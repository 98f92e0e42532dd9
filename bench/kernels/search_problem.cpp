// Searches a graph on the CPU and on the device.
#include "bench/kernels/search_problem.hpp"

#include <algorithm>
#include <numeric>

namespace jackdaw::bench {

gpu::Variation best_sweep(const std::vector<double>& costs) {
  return gpu::all_variations()[std::min_element(costs.begin(), costs.end() - 1) - costs.begin()];
}

Series best_sweep_series(gpu::Variation sweep) { return baseline("best sweep (" + to_string(sweep) + ")"); }

CpuSearch::CpuSearch(const HostGraph& graph)
    : offsets_(graph.vertices + 1),
      targets_(graph.targets.size()),
      roots_(graph.roots),
      queue_(graph.vertices),
      levels_(graph.vertices),
      visited_(gpu::divide_up(graph.vertices, 64)) {
  for (const uint32_t source : graph.sources) ++offsets_[source];
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  for (size_t edge = targets_.size(); edge-- > 0;)
    targets_[--offsets_[graph.sources[edge]]] = graph.targets[edge];
}

Words& CpuSearch::run() {
  constexpr size_t kAhead = 8;  // How far down the queue to prefetch a row, and twice that for its offset.
  std::ranges::fill(levels_, gpu::unreached);
  std::ranges::fill(visited_, 0);
  size_t end = 0;
  const auto reach = [&](uint32_t vertex, uint32_t level) {
    const uint64_t bit = uint64_t{1} << vertex % 64;
    if ((visited_[vertex / 64] & bit) != 0) return;
    visited_[vertex / 64] |= bit;
    levels_[vertex] = level;
    queue_[end++] = vertex;
  };
  for (const uint32_t root : roots_) reach(root, 0);
  for (size_t i = 0, level = 1; i < end; ++level) {
    for (const size_t level_end = end; i < level_end; ++i) {
      if (i + 2 * kAhead < end) {
        __builtin_prefetch(&offsets_[queue_[i + 2 * kAhead]]);
        __builtin_prefetch(targets_.data() + offsets_[queue_[i + kAhead]]);
      }
      const uint32_t last = offsets_[queue_[i] + 1];
      for (uint32_t edge = offsets_[queue_[i]]; edge < last; ++edge) reach(targets_[edge], level);
    }
  }
  return levels_;
}

SearchProblem::SearchProblem(Testbed& testbed, const HostGraph& graph)
    : testbed_(testbed),
      name_(graph.name),
      cpu_(graph),
      expected_(cpu_.run()),
      sources_(testbed.context(), graph.sources),
      targets_(testbed.context(), graph.targets),
      roots_(testbed.context(), graph.roots),
      levels_(testbed.context(), graph.vertices),
      graph_(build()) {
  testbed.finish();
}

gpu::Graph SearchProblem::build() {
  gpu::Graph graph(testbed_.context(), expected_.size(), sources_, targets_);
  graph.add_reverse_edges(testbed_.context());
  return graph;
}

void SearchProblem::search(const gpu::Graph& graph, const gpu::SearchOptions& options) {
  gpu::breadth_first_search(testbed_.context(), graph, roots_, levels_, options);
}

std::vector<gpu::Progress> SearchProblem::levels() const {
  std::vector<gpu::Progress> levels;
  for (size_t vertex = 0; vertex < expected_.size(); ++vertex) {
    if (expected_[vertex] == gpu::unreached) continue;
    levels.resize(std::max<size_t>(levels.size(), expected_[vertex] + 1));
    gpu::Progress& level = levels[expected_[vertex]];
    const gpu::Degrees before = level.degrees.value_or(gpu::Degrees{});
    const uint64_t degree = cpu_.degree(vertex);
    level.degrees = {before.sum + degree, std::max(before.max, degree)};
    ++level.frontier;
  }
  uint64_t claimed = 0;
  for (size_t i = 0; i < levels.size(); ++i) {
    levels[i].level = i;
    levels[i].claimed = claimed += levels[i].frontier;
  }
  return levels;
}

Trial SearchProblem::trial(Series series, const gpu::SearchOptions& options) {
  return {std::move(series), [this, options] { search(options); }, [this] { check(); }};
}

Trial SearchProblem::cpu_trial() {
  return {baseline("one CPU core"), [this] { cpu_.run(); },
          [this] { expect_equal(cpu_.levels(), expected_); }};
}

}  // namespace jackdaw::bench
