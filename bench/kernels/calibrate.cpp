// Times every variation on every level of generated graphs, trains a decision tree on that, and tries the
// tree on whole graphs of other sizes and seeds.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <map>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/search_problem.hpp"
#include "bench/lab/statistics.hpp"
#include "bench/lab/text.hpp"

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

constexpr uint64_t kTrainingSeed = 1, kValidationSeed = 701;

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

double search_cost(Testbed& testbed, SearchProblem& problem, const gpu::SearchOptions& options) {
  double cost = 0;
  for (const Stop& stop : record_search(testbed, problem, options)) cost += stop.cost;
  return cost;
}

// Clearing the levels and placing the roots, which is one trip to the device.
double set_up_cost(Testbed& testbed, SearchProblem& problem) {
  std::vector<double> costs(testbed.repeat());
  for (double& cost : costs) cost = record_search(testbed, problem, {}).front().cost;
  return Estimate::median(costs).value();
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
std::vector<double> queue_costs(Testbed& testbed, SearchProblem& problem, const Words& frontiers) {
  LevelSample only{};
  for (const Variation variation : gpu::all_variations()) only.costs.push_back(variation != kQueueDriven);
  const DecisionTree tree = DecisionTree::train({&only, 1}, "");
  const std::vector<Stop> stops = record_search(testbed, problem, {&tree});

  std::vector<double> costs;
  for (size_t i = 1; i < stops.size(); ++i) {
    const size_t first = costs.size(),
                 end = i + 1 < stops.size() ? stops[i].progress.level : frontiers.size();
    double weight = 0;
    while (costs.size() < end) weight += costs.emplace_back(kVerticesPerLevel + frontiers[costs.size()]);
    for (double& cost : std::span(costs).subspan(first)) cost *= stops[i].cost / weight;
  }
  return costs;
}

// One sample for each level, with each variation's median cost over the repeats.
std::vector<LevelSample> profile(Testbed& testbed, SearchProblem& problem) {
  fmt::print(stderr, "{}: every variation, level by level\n", problem.name());
  const Words frontiers = problem.frontier_sizes();
  std::vector<LevelSample> samples;
  gpu::Progress progress;
  for (const uint32_t frontier : frontiers) {
    progress.claimed += progress.frontier = frontier;
    samples.push_back({features_of(problem.shape(), progress), {}});
    ++progress.level;
  }

  const int rounds = problem.shape().vertices < kSteadyVertices ? testbed.repeat() : 1;
  for (const Variation variation : gpu::all_variations()) {
    std::vector<std::vector<double>> by_level(samples.size());
    for (int round = 0; round < rounds; ++round) {
      const std::vector<double> costs = variation == kQueueDriven
                                            ? queue_costs(testbed, problem, frontiers)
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

// Going over to the queue-driven kernel and back takes two trips to the host. A level is charged for them
// unless it lies in a stretch where the queue saves more than that.
void charge_for_switching(std::vector<LevelSample>& samples, double trip) {
  const auto saving = [&](size_t level) {
    const std::vector<double>& costs = samples[level].costs;
    return *std::min_element(costs.begin(), costs.end() - 1) - costs.back();
  };
  std::vector<double> saved_after(samples.size());
  for (size_t level = samples.size(); level-- > 1;)
    saved_after[level - 1] = std::max(saved_after[level] + saving(level), 0.0);
  double saved = 0;
  for (size_t level = 0; level < samples.size(); ++level) {
    saved = std::max(saved, 0.0) + saving(level);
    if (saved + saved_after[level] < 2 * trip) samples[level].costs.back() += 2 * trip;
  }
}

// Pushing gives all of a hub's edges to a few lanes, which can cost a thousand times a level, and no feature
// says which level has the hub. So each level is charged a part of the graph's worst such loss.
void charge_for_hubs(std::vector<LevelSample>& samples) {
  constexpr double kPartOfWorstLoss = 0.05;
  const std::span<const Variation> variations = gpu::all_variations();
  std::vector<double> worst_losses(variations.size());
  for (const LevelSample& sample : samples) {
    const double least = std::ranges::min(sample.costs);
    for (size_t v = 0; v < variations.size(); ++v)
      worst_losses[v] = std::max(worst_losses[v], sample.costs[v] - least);
  }
  for (size_t v = 0; v < variations.size(); ++v) {
    const gpu::Strategy strategy = variations[v].strategy;
    if (strategy != gpu::Strategy::vertex_push && strategy != gpu::Strategy::warp_push) continue;
    for (LevelSample& sample : samples) sample.costs[v] += kPartOfWorstLoss * worst_losses[v];
  }
}

DecisionTree train(Testbed& testbed) {
  std::vector<LevelSample> all;
  const std::vector<HostGraph> graphs = generate_graphs(
      testbed.on_device() ? std::vector{12, 13, 14, 16, 17, 18, 18, 20, 20, 22} : std::vector{7, 9},
      kTrainingSeed);
  for (const HostGraph& graph : graphs) {
    SearchProblem problem(testbed, graph);
    std::vector<LevelSample> samples = profile(testbed, problem);
    // Each graph counts alike, however long its search.
    const double unit = best_per_level(samples);
    charge_for_switching(samples, set_up_cost(testbed, problem));
    charge_for_hubs(samples);
    for (LevelSample& sample : samples) {
      for (double& cost : sample.costs) cost /= unit;
      all.push_back(std::move(sample));
    }
  }
  return DecisionTree::train(
      all,
      fmt::format(
          "Trained by jackdaw-bench calibrate {} on {}, from the {} of {} levels of {} generated graphs.",
          testbed.result().version, testbed.context().info().name,
          testbed.timed() ? "timings" : "work counts", all.size(), graphs.size()));
}

void validate(Testbed& testbed, const DecisionTree& tree) {
  const std::span<const Variation> variations = gpu::all_variations();
  std::deque<SearchProblem> problems;
  std::map<std::string, double> ideals;
  std::vector<double> log_costs(variations.size());
  for (const HostGraph& graph :
       generate_graphs(testbed.on_device() ? std::vector{15, 19, 21} : std::vector{8}, kValidationSeed)) {
    SearchProblem& problem = problems.emplace_back(testbed, graph);
    const std::vector<LevelSample> samples = profile(testbed, problem);
    const double set_up = set_up_cost(testbed, problem);
    ideals[graph.name] = set_up + best_per_level(samples);
    for (size_t v = 0; v < variations.size(); ++v) {
      double cost = set_up;
      for (const LevelSample& sample : samples) cost += sample.costs[v];
      log_costs[v] += std::log(cost);
    }
  }
  const Variation best = best_sweep(log_costs);

  const auto run_of = [&](double cost) {
    Run run;
    run.figures[testbed.timed() ? "time_ms" : "weighted_words"] = testbed.timed() ? cost / 1e6 : cost;
    return run;
  };
  for (SearchProblem& problem : problems) {
    const std::string group = testbed.group_name("Unseen graphs");
    const auto searching = [&](Series series, const gpu::SearchOptions& options) {
      return Contender{std::move(series),
                       [&, options] { return run_of(search_cost(testbed, problem, options)); }};
    };
    const double ideal = ideals.at(problem.name());
    interleave(testbed.result(), group, problem.name(),
               {searching(own_kernel("trained"), {&tree}), searching(baseline("default tree"), {}),
                searching(best_sweep_series(best), {best}),
                searching(baseline(to_string(kQueueDriven)), {kQueueDriven})},
               testbed.repeat());
    // A sum of least costs, so it has one sample and no interval.
    interleave(testbed.result(), group, problem.name(),
               {{baseline("best per level"), [&] { return run_of(ideal); }}}, 1);
  }
}

}  // namespace

void calibrate(Testbed& testbed, const std::string& file) {
  const std::filesystem::path path =
      file.empty() ? DecisionTree::calibration_file(testbed.context().info()) : std::filesystem::path(file);
  if (path.empty()) throw UsageError("neither XDG_DATA_HOME nor HOME is set: name a file with --tree");
  if (!file.empty()) require_writable(file);
  const DecisionTree tree = train(testbed);
  if (const gpu::Status status = tree.save(path); !status.ok()) throw std::runtime_error(status.message);
  note(testbed.result(), "Saved the tree in " + path.string());
  validate(testbed, tree);
}

}  // namespace jackdaw::bench
