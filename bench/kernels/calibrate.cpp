// Times every variation on every level of generated graphs, trains a decision tree on that, and tries the
// tree on whole graphs of other sizes and seeds.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/search_problem.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

using gpu::DecisionTree;
using gpu::LevelSample;
using gpu::Variation;

// On the emulator a cost is in words moved, and these stand for the rest. They make training testable on any
// machine; they do not model a device.
constexpr double kWordsPerAtomic = 4, kWordsPerLaunch = 1000;

// A level's latency, in the queue-driven kernel, is about the time that this many more vertices would add.
constexpr double kVerticesPerLevel = 4096;

// A running total of milliseconds, or of work.
double cost_so_far(Testbed& testbed) {
  if (testbed.timed()) {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }
  const gpu::Counters& work = testbed.context().counters();
  return work.words_moved + work.atomics * kWordsPerAtomic + work.launches * kWordsPerLaunch;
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

// What a search costs after its roots are in place, which is all that a choice of variation can change.
double search_cost(Testbed& testbed, SearchProblem& problem, const gpu::SearchOptions& options) {
  const std::vector<Stop> stops = record_search(testbed, problem, options);
  double cost = 0;
  for (size_t i = 1; i < stops.size(); ++i) cost += stops[i].cost;
  return cost;
}

// The queue-driven kernel then gets the horizons that it would get within Mix-and-Match.
DecisionTree tree_of_only(Variation variation) {
  LevelSample sample{{}, {}};
  for (const Variation other : gpu::all_variations()) sample.costs.push_back(other == variation ? 0 : 1);
  return DecisionTree::train({&sample, 1}, "");
}

// One sample for each level, with each variation's least cost over the repeats. A step that covers several
// levels is shared among them by the sizes of their frontiers.
std::vector<LevelSample> profile(Testbed& testbed, SearchProblem& problem) {
  fmt::print(stderr, "{}: every variation, level by level\n", problem.name());
  const std::span<const Variation> variations = gpu::all_variations();
  std::vector<LevelSample> samples;
  std::vector<double> weight_before = {0};
  for (const Stop& stop : record_search(testbed, problem, {Variation{gpu::Strategy::edge_list}})) {
    if (stop.progress.frontier == 0) break;
    samples.push_back(
        {features_of(problem.shape(), stop.progress), std::vector<double>(variations.size(), INFINITY)});
    weight_before.push_back(weight_before.back() + kVerticesPerLevel + stop.progress.frontier);
  }

  for (size_t v = 0; v < variations.size(); ++v) {
    const DecisionTree tree = tree_of_only(variations[v]);
    for (int round = 0; round < testbed.repeat(); ++round) {
      const std::vector<Stop> stops = record_search(testbed, problem, {&tree});
      for (size_t i = 1; i < stops.size(); ++i) {
        const size_t first = stops[i - 1].progress.level;
        const size_t end =
            i + 1 < stops.size() ? std::min<size_t>(stops[i].progress.level, samples.size()) : samples.size();
        for (size_t level = first; level < end; ++level) {
          const double share =
              (weight_before[level + 1] - weight_before[level]) / (weight_before[end] - weight_before[first]);
          samples[level].costs[v] = std::min(samples[level].costs[v], stops[i].cost * share);
        }
      }
    }
  }
  return samples;
}

double best_per_level(const std::vector<LevelSample>& samples) {
  double total = 0;
  for (const LevelSample& sample : samples) total += std::ranges::min(sample.costs);
  return total;
}

DecisionTree train(Testbed& testbed) {
  std::vector<LevelSample> all;
  uint64_t graphs = 0;
  for (const int scale : testbed.on_device() ? std::vector{13, 16, 19, 21} : std::vector{7, 9}) {
    for (const std::string_view kind : kGraphKinds) {
      SearchProblem problem(testbed, generate_graph(kind, scale, ++graphs));
      std::vector<LevelSample> samples = profile(testbed, problem);
      // Each graph counts alike, however long its search.
      const double unit = best_per_level(samples);
      for (LevelSample& sample : samples) {
        for (double& cost : sample.costs) cost /= unit;
        all.push_back(std::move(sample));
      }
    }
  }
  return DecisionTree::train(
      all,
      fmt::format(
          "Trained by jackdaw-bench calibrate {} on {}, from the {} of {} levels of {} generated graphs.",
          testbed.result().version, testbed.context().info().name,
          testbed.timed() ? "timings" : "work counts", all.size(), graphs));
}

void validate(Testbed& testbed, const DecisionTree& tree) {
  const std::span<const Variation> variations = gpu::all_variations();
  std::deque<SearchProblem> problems;
  std::vector<double> log_costs(variations.size());
  uint64_t seed = 500;
  for (const int scale : testbed.on_device() ? std::vector{15, 20} : std::vector{8}) {
    for (const std::string_view kind : kGraphKinds) {
      SearchProblem& problem = problems.emplace_back(testbed, generate_graph(kind, scale, ++seed));
      for (size_t v = 0; v < variations.size(); ++v)
        log_costs[v] += std::log(search_cost(testbed, problem, {variations[v]}));
    }
  }
  const Variation best = variations[std::ranges::min_element(log_costs) - log_costs.begin()];

  const auto run_of = [&](double cost) {
    Run run;
    run.figures[testbed.timed() ? "time_ms" : "weighted_words"] = cost;
    return run;
  };
  for (SearchProblem& problem : problems) {
    const std::string group = testbed.group_name("Unseen graphs");
    const auto searching = [&](Series series, const gpu::SearchOptions& options) {
      return Contender{std::move(series),
                       [&, options] { return run_of(search_cost(testbed, problem, options)); }};
    };
    const double ideal = best_per_level(profile(testbed, problem));
    interleave(testbed.result(), group, problem.name(),
               {searching(own_kernel("trained"), {&tree}), searching(baseline("default tree"), {}),
                searching(baseline("best fixed (" + to_string(best) + ")"), {best})},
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
  validate(testbed, tree);
  if (const gpu::Status status = tree.save(path); !status.ok()) throw std::runtime_error(status.message);
  note(testbed.result(), "Saved the tree in " + path.string());
}

}  // namespace jackdaw::bench
