// Searches: each variation alone, then Mix-and-Match beside the queue-driven kernel and the sweep that did
// best over all the graphs.
#include <algorithm>
#include <cmath>
#include <deque>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/search_problem.hpp"

namespace jackdaw::bench {
namespace {

// Calibration trains on other sizes and seeds.
constexpr int kDeviceScale = 20, kEmulatedScale = 10;
constexpr uint64_t kSeed = 1000;

const std::vector<std::string> kMixedSeries = {"mix-and-match", "mix-and-match with set-up"};

std::string case_name(const std::string& graph) { return "search/" + graph; }
std::string case_name(const std::string& graph, gpu::Variation variation) {
  return case_name(graph) + '/' + to_string(variation);
}

bool is_wanted(const Testbed& testbed, const std::string& graph) {
  return testbed.wants(case_name(graph), kMixedSeries) ||
         std::ranges::any_of(gpu::all_variations(),
                             [&](auto one) { return testbed.wants(case_name(graph, one)); });
}

// Returns the sweep with the least geometric mean, if the filters let all of them run.
std::optional<gpu::Variation> compare_variations(Testbed& testbed, std::deque<SearchProblem>& problems) {
  const std::span<const gpu::Variation> variations = gpu::all_variations();
  std::vector<double> log_costs(variations.size());
  bool complete = true;
  for (SearchProblem& problem : problems) {
    for (size_t i = 0; i < variations.size(); ++i) {
      const std::string name = case_name(problem.name(), variations[i]);
      if (testbed.wants(name)) {
        const Trial trial = problem.trial(own_kernel("alone"), {variations[i]});
        log_costs[i] += std::log(testbed.compare("Search variations", name, {trial}));
      } else {
        complete = false;
      }
    }
  }
  if (!complete) return std::nullopt;
  return best_sweep(log_costs);
}

}  // namespace

gpu::DecisionTree load_tree(Testbed& testbed, const std::string& file) {
  gpu::DecisionTree tree = gpu::DecisionTree::standard();
  const gpu::Status status = file.empty() ? tree.load_calibration(testbed.context().info()) : tree.load(file);
  if (!status.ok()) throw std::runtime_error(status.message);
  return tree;
}

void run_search_cases(Testbed& testbed, const gpu::DecisionTree& tree, const std::vector<HostGraph>& given) {
  std::deque<SearchProblem> problems;
  for (const HostGraph& graph : given) {
    if (is_wanted(testbed, graph.name)) problems.emplace_back(testbed, graph);
  }
  const int scale = testbed.on_device() ? kDeviceScale : kEmulatedScale;
  for (const std::string_view kind : kGraphKinds) {
    if (given.empty() && is_wanted(testbed, graph_name(kind, scale))) {
      problems.emplace_back(testbed, generate_graph(kind, scale, kSeed));
    }
  }

  const std::optional<gpu::Variation> best = compare_variations(testbed, problems);
  for (SearchProblem& problem : problems) {
    if (!testbed.wants(case_name(problem.name()), kMixedSeries)) continue;
    note(testbed.result(), "Mix-and-Match's tree: " + tree.origin());
    std::vector<Trial> trials = {
        problem.trial(own_kernel(kMixedSeries[0]), {&tree}),
        {own_kernel(kMixedSeries[1]), [&] { problem.build_and_search({&tree}); }, [&] { problem.check(); }}};
    if (best) trials.push_back(problem.trial(best_sweep_series(*best), {*best}));
    trials.push_back(problem.trial(baseline(to_string(kQueueDriven)), {kQueueDriven}));
    if (testbed.timed()) trials.push_back(problem.cpu_trial());
    testbed.compare("Search", case_name(problem.name()), trials);
  }
}

}  // namespace jackdaw::bench
