// Grows a decision tree greedily. A leaf costs what its best single variation costs over the leaf's samples,
// and each split is the one that lowers the total most.
#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jackdaw::gpu {
namespace {

using Node = DecisionTree::Node;
using Samples = std::span<const LevelSample*>;
using Costs = std::vector<double>;

constexpr int deepest_leaf = 8;
// A split must save this share of the least possible cost of all samples. Less is within the timings' noise.
constexpr double least_saving = 0.001;

void add(Costs& total, const Costs& costs, double sign = 1) {
  for (size_t i = 0; i < total.size(); ++i) total[i] += sign * costs[i];
}

void sort_by(Samples samples, size_t feature) {
  std::ranges::sort(samples, {}, [=](const LevelSample* sample) { return sample->features[feature]; });
}

// Each strategy's best variation, best first. Every graph supports some of them.
std::vector<Variation> ranking_of(const Costs& total) {
  std::vector<size_t> order(total.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(total[i], i); });
  std::vector<Variation> ranking;
  for (const size_t i : order) {
    const Variation variation = all_variations()[i];
    if (std::ranges::count(ranking, variation.strategy, &Variation::strategy) == 0)
      ranking.push_back(variation);
  }
  return ranking;
}

// Appends the subtree to `nodes`, and returns its index.
size_t grow(Samples samples, int depth, double margin, std::vector<Node>& nodes) {
  Costs total(all_variations().size());
  for (const LevelSample* sample : samples) add(total, sample->costs);

  Node node;
  size_t low_count = 0;
  double cost_to_beat = std::ranges::min(total) - margin;
  for (size_t feature = 0; feature < feature_names.size() && depth < deepest_leaf; ++feature) {
    sort_by(samples, feature);
    Costs low(total.size()), high = total;
    for (size_t count = 1; count < samples.size(); ++count) {
      add(low, samples[count - 1]->costs);
      add(high, samples[count - 1]->costs, -1);
      const double below = samples[count - 1]->features[feature], above = samples[count]->features[feature];
      const double cost = std::ranges::min(low) + std::ranges::min(high);
      if (below == above || cost >= cost_to_beat) continue;
      cost_to_beat = cost;
      low_count = count;
      node.feature = feature;
      node.threshold = std::sqrt(below * above);  // Features span decades.
    }
  }

  const size_t index = nodes.size();
  nodes.emplace_back();
  if (low_count == 0) {
    node.ranking = ranking_of(total);
  } else {
    sort_by(samples, node.feature);
    node.low = grow(samples.first(low_count), depth + 1, margin, nodes);
    node.high = grow(samples.subspan(low_count), depth + 1, margin, nodes);
  }
  nodes[index] = std::move(node);
  return index;
}

}  // namespace

DecisionTree DecisionTree::train(std::span<const LevelSample> samples, std::string origin) {
  std::vector<const LevelSample*> pointers;
  double least_cost = 0;
  for (const LevelSample& sample : samples) {
    pointers.push_back(&sample);
    least_cost += std::ranges::min(sample.costs);
  }
  DecisionTree tree;
  tree.origin_ = std::move(origin);
  grow(pointers, 0, least_cost * least_saving, tree.nodes_);
  return tree;
}

}  // namespace jackdaw::gpu
