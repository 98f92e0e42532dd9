// Trains a decision tree on every level of generated graphs, and tries it on others of other sizes and seeds.
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/level_costs.hpp"
#include "bench/lab/statistics.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

using gpu::DecisionTree;
using gpu::LevelSample;
using gpu::Variation;

constexpr uint64_t kTrainingSeed = 1, kValidationSeed = 701;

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

std::vector<LevelSample> without_degrees(std::vector<LevelSample> samples) {
  const ptrdiff_t first =
      std::ranges::find(gpu::feature_names, "frontier_edges") - gpu::feature_names.begin();
  for (LevelSample& sample : samples) std::fill(sample.features.begin() + first, sample.features.end(), 0);
  return samples;
}

// The geometric mean over the graphs of one tree's cost over another's, from whole searches.
double cost_ratio(Testbed& testbed, std::deque<SearchProblem>& problems, const DecisionTree& tree,
                  const DecisionTree& other) {
  std::vector<Estimate> medians;
  for (SearchProblem& problem : problems) {
    std::vector<double> ratios(testbed.repeat());
    for (double& ratio : ratios)
      ratio = search_cost(testbed, problem, {&tree}) / search_cost(testbed, problem, {&other});
    medians.push_back(Estimate::median(ratios));
  }
  return Estimate::geometric_mean(medians).value();
}

DecisionTree train(Testbed& testbed) {
  std::vector<LevelSample> all;
  std::deque<SearchProblem> problems;
  size_t levels = 0;
  for (const HostGraph& graph : generate_graphs(
           testbed.on_device() ? std::vector{12, 13, 14, 16, 17, 18, 18, 20, 20, 22} : std::vector{7, 9},
           kTrainingSeed)) {
    SearchProblem& problem = problems.emplace_back(testbed, graph);
    std::vector<LevelSample> samples = profile(testbed, problem);
    // Each graph counts alike, however long its search.
    const double unit = best_per_level(samples);
    charge_for_switching(samples, set_up_cost(testbed, problem));
    levels += samples.size();
    add_twins_with_hubs(samples, problem.shape(), problem.levels());
    for (LevelSample& sample : samples) {
      for (double& cost : sample.costs) cost /= unit;
      all.push_back(std::move(sample));
    }
  }
  const std::string origin = fmt::format(
      "Trained by jackdaw-bench calibrate {} on {}, from the {} of {} levels of {} generated graphs.",
      testbed.result().version, testbed.context().info().name, testbed.timed() ? "timings" : "work counts",
      levels, problems.size());

  // The samples leave out what it costs to count degrees, so only whole searches can say if that pays.
  const DecisionTree with = DecisionTree::train(all, origin),
                     without = DecisionTree::train(without_degrees(all), origin);
  const double ratio = cost_ratio(testbed, problems, with, without);
  note(testbed.result(), fmt::format("On the training graphs, a tree that may read the frontier's degrees "
                                     "costs {:.3f} times one that may not. The cheaper is kept.",
                                     ratio));
  return ratio < 1 ? with : without;
}

}  // namespace

// Pushing gives all of a hub's edges to a few lanes, which can cost a thousand times a level. Few levels hold
// one, so a tree could tell them by some accident, such as their number. A level's twin differs only in its
// degrees, so pushing pays only behind a test of those.
void add_twins_with_hubs(std::vector<LevelSample>& samples, const gpu::GraphShape& shape,
                         const std::vector<gpu::Progress>& levels) {
  constexpr double kWeightOfTwin = 0.05;
  const auto degrees_of = [](const gpu::Progress& level) { return level.degrees.value_or(gpu::Degrees{}); };
  const auto with_hub =
      std::ranges::max_element(levels, {}, [&](const auto& level) { return degrees_of(level).max; });
  const uint64_t hub = degrees_of(*with_hub).max;
  const std::vector<double> hub_costs = samples[with_hub - levels.begin()].costs;
  const double least = std::ranges::min(hub_costs);
  for (size_t i = 0; i < levels.size(); ++i) {
    gpu::Progress level = levels[i];
    if (degrees_of(level).max == hub) continue;
    level.degrees = {degrees_of(level).sum + hub, hub};
    LevelSample twin{features_of(shape, level), samples[i].costs};
    for (size_t v = 0; v < twin.costs.size(); ++v) {
      const gpu::Strategy strategy = gpu::all_variations()[v].strategy;
      const bool pushes = strategy == gpu::Strategy::vertex_push || strategy == gpu::Strategy::warp_push;
      twin.costs[v] = kWeightOfTwin * (twin.costs[v] + (pushes ? hub_costs[v] - least : 0));
    }
    samples.push_back(std::move(twin));
  }
}

void calibrate(Testbed& testbed, const std::string& file) {
  const std::filesystem::path path =
      file.empty() ? DecisionTree::calibration_file(testbed.context().info()) : std::filesystem::path(file);
  if (path.empty()) throw UsageError("neither XDG_DATA_HOME nor HOME is set: name a file with --tree");
  if (!file.empty()) require_writable(file);
  const DecisionTree tree = train(testbed);
  if (const gpu::Status status = tree.save(path); !status.ok()) throw std::runtime_error(status.message);
  note(testbed.result(), "Saved the tree in " + path.string());
  validate(testbed, tree,
           generate_graphs(testbed.on_device() ? std::vector{15, 19, 21} : std::vector{8}, kValidationSeed));
}

}  // namespace jackdaw::bench
