// Runs every variation through a whole search, and shares its cost among the levels.
#include "bench/kernels/level_costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "bench/lab/statistics.hpp"

namespace jackdaw::bench {
namespace {

using gpu::DecisionTree;
using gpu::LevelSample;
using gpu::Variation;

// On the emulator a cost is its ticks, and this many for a launch. That makes training testable on any
// machine; it does not model a device.
constexpr double kTicksPerLaunch = 1000;

// A level's latency, in the queue-driven kernel, is about the time that this many more vertices would add.
constexpr double kVerticesPerLevel = 4096;

// From this size on, a level takes long enough for one timing to do.
constexpr uint64_t kSteadyVertices = 1 << 20;

// A running total, in the unit of gpu::ticks.
double cost_so_far(Testbed& testbed) {
  if (testbed.timed()) {
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }
  const gpu::Counters& work = testbed.context().counters();
  return work.words_moved + work.atomics + work.launches * kTicksPerLaunch;
}

struct Stop {
  gpu::Progress progress;
  double cost;  // of the step that ended here; at the first stop, of getting the roots in place
};

std::vector<Stop> record_search(Testbed& testbed, SearchProblem& problem, gpu::SearchOptions options) {
  std::vector<Stop> stops;
  double last = cost_so_far(testbed);
  options.observe = [&](const gpu::Progress& progress) {
    stops.push_back({progress, cost_so_far(testbed) - last});
    last = cost_so_far(testbed);
  };
  problem.search(options);
  problem.check();
  return stops;
}

// The device times each level of a sweep. What else the step cost is shared equally among them.
std::vector<double> sweep_costs(Testbed& testbed, SearchProblem& problem, Variation variation,
                                size_t levels) {
  const gpu::Buffer<uint64_t> level_starts(testbed.context(), levels + 1);
  double rest = record_search(testbed, problem, {variation, {.level_starts = level_starts}}).back().cost;
  const std::vector<uint64_t> starts = level_starts.to_host();
  std::vector<double> costs(levels);
  for (size_t level = 0; level < levels; ++level) rest -= costs[level] = starts.at(level + 1) - starts[level];
  for (double& cost : costs) cost += std::max(rest, 0.0) / levels;
  return costs;
}

// The queue-driven kernel has no levels to time. It gets the steps that it would get within Mix-and-Match,
// and each is shared among its levels by the sizes of their frontiers.
std::vector<double> queue_costs(Testbed& testbed, SearchProblem& problem,
                                const std::vector<gpu::Progress>& levels) {
  LevelSample only{};
  for (const Variation variation : gpu::all_variations()) only.costs.push_back(variation != kQueueDriven);
  const DecisionTree tree = DecisionTree::train({&only, 1}, "");
  const std::vector<Stop> stops = record_search(testbed, problem, {&tree});

  std::vector<double> costs;
  for (size_t i = 1; i < stops.size(); ++i) {
    const size_t first = costs.size(), end = i + 1 < stops.size() ? stops[i].progress.level : levels.size();
    double weight = 0;
    while (costs.size() < end)
      weight += costs.emplace_back(kVerticesPerLevel + levels[costs.size()].frontier);
    for (double& cost : std::span(costs).subspan(first)) cost *= stops[i].cost / weight;
  }
  return costs;
}

}  // namespace

double search_cost(Testbed& testbed, SearchProblem& problem, const gpu::SearchOptions& options) {
  double cost = 0;
  for (const Stop& stop : record_search(testbed, problem, options)) cost += stop.cost;
  return cost;
}

double set_up_cost(Testbed& testbed, SearchProblem& problem) {
  std::vector<double> costs(testbed.repeat());
  for (double& cost : costs) cost = record_search(testbed, problem, {}).front().cost;
  return Estimate::median(costs).value();
}

std::vector<LevelSample> profile(Testbed& testbed, SearchProblem& problem) {
  fmt::print(stderr, "{}: every variation, level by level\n", problem.name());
  const std::vector<gpu::Progress> levels = problem.levels();
  std::vector<LevelSample> samples;
  samples.reserve(levels.size());
  for (const gpu::Progress& level : levels) samples.push_back({features_of(problem.shape(), level), {}});

  const int rounds = problem.shape().vertices < kSteadyVertices ? testbed.repeat() : 1;
  for (const Variation variation : gpu::all_variations()) {
    std::vector<std::vector<double>> by_level(samples.size());
    for (int round = 0; round < rounds; ++round) {
      const std::vector<double> costs = variation == kQueueDriven
                                            ? queue_costs(testbed, problem, levels)
                                            : sweep_costs(testbed, problem, variation, samples.size());
      for (size_t level = 0; level < samples.size(); ++level) by_level[level].push_back(costs.at(level));
    }
    for (size_t level = 0; level < samples.size(); ++level)
      samples[level].costs.push_back(Estimate::median(by_level[level]).value());
  }
  return samples;
}

double best_per_level(const std::vector<LevelSample>& samples) {
  double total = 0;
  for (const LevelSample& sample : samples) total += std::ranges::min(sample.costs);
  return total;
}

}  // namespace jackdaw::bench
