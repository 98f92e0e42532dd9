// Compares a decision tree's searches with the best choice per level, and with the fixed choices.
#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/level_costs.hpp"

namespace jackdaw::bench {
namespace {

using gpu::LevelSample;
using gpu::Variation;

std::string case_name(const std::string& graph) { return "per-level/" + graph; }

}  // namespace

void validate(Testbed& testbed, const gpu::DecisionTree& tree, const std::vector<HostGraph>& graphs) {
  const std::span<const Variation> variations = gpu::all_variations();
  std::deque<SearchProblem> problems;
  std::vector<double> ideals;
  std::vector<double> log_costs(variations.size());
  for (const HostGraph& graph : graphs) {
    if (!testbed.wants(case_name(graph.name))) continue;
    SearchProblem& problem = problems.emplace_back(testbed, graph);
    const std::vector<LevelSample> samples = profile(testbed, problem);
    const double set_up = set_up_cost(testbed, problem);
    ideals.push_back(set_up + best_per_level(samples));
    for (size_t v = 0; v < variations.size(); ++v) {
      double cost = set_up;
      for (const LevelSample& sample : samples) cost += sample.costs[v];
      log_costs[v] += std::log(cost);
    }
  }
  const Variation best = best_sweep(log_costs);

  for (size_t i = 0; i < problems.size(); ++i) {
    note(testbed.result(), "Mix-and-Match's tree: " + tree.origin());
    SearchProblem& problem = problems[i];
    const double ideal = ideals[i];
    const auto run_of = [&](double cost) {
      Run run;
      run.figures[testbed.timed() ? "time_ms" : "weighted_words"] = testbed.timed() ? cost / 1e6 : cost;
      run.figures["over_best_per_level"] = cost / ideal;
      return run;
    };
    const std::string group = testbed.group_name("Unseen graphs");
    const auto searching = [&](Series series, const gpu::SearchOptions& options) {
      return Contender{std::move(series),
                       [&, options] { return run_of(search_cost(testbed, problem, options)); }};
    };
    interleave(testbed.result(), group, case_name(problem.name()),
               {searching(own_kernel("trained"), {&tree}), searching(baseline("default tree"), {}),
                searching(best_sweep_series(best), {best}),
                searching(baseline(to_string(kQueueDriven)), {kQueueDriven})},
               testbed.repeat());
    // A sum of least costs, so it has one sample and no interval.
    interleave(testbed.result(), group, case_name(problem.name()),
               {{baseline("best per level"), [&] { return run_of(ideal); }}}, 1);
  }
}

}  // namespace jackdaw::bench
