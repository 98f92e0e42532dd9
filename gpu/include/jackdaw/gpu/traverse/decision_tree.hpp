// The decision tree with which Mix-and-Match picks a variation for each level: its use, its file, its
// training.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>
#include <jackdaw/gpu/traverse/variation.hpp>
#include <jackdaw/gpu/traverse/view.hpp>

#include <filesystem>
#include <vector>

namespace jackdaw::gpu {

// Tree files use these names. A share is of all vertices, or of all edges; the skew is the degrees' deviation
// over their mean. The last three read the frontier's degrees, and need schema 2.
inline constexpr std::array<std::string_view, 12> feature_names = {
    "vertices",    "edges",          "mean_degree",         "max_degree",
    "degree_skew", "frontier",       "frontier_share",      "claimed_share",
    "level",       "frontier_edges", "frontier_edge_share", "frontier_max_degree"};
using Features = std::array<double, feature_names.size()>;

// A frontier whose degrees were not counted is taken to have all the edges.
Features features_of(const GraphShape& shape, const Progress& progress);

// One level of one search, with what each of all_variations() cost there.
struct LevelSample {
  Features features;
  std::vector<double> costs;
};

class DecisionTree {
 public:
  // The tree that ships with the library. Its origin() says how it was obtained.
  static const DecisionTree& standard();
  // Minimises the total cost of its choices, so a wrong choice counts for as much as it loses.
  static DecisionTree train(std::span<const LevelSample> samples, std::string origin);

  // Variations from best to worst. A traversal takes the first that its graph supports.
  std::span<const Variation> rank(const Features& features) const;
  // What is left of the tree once the graph is known. The first leaf whose bounds hold is the one that rank
  // finds.
  struct Leaf {
    uint64_t most_frontier, most_claimed, most_level;
    std::span<const Variation> ranking;
    Degrees most_degrees{UINT64_MAX, UINT64_MAX};
  };
  std::vector<Leaf> leaves_for(const GraphShape& shape) const;
  // Whether any choice for this graph depends on the frontier's degrees.
  bool reads_degrees(const GraphShape& shape) const;

  const std::string& origin() const { return origin_; }

  std::string to_json() const;
  // These leave the tree as it was if they fail, with Error::bad_file.
  Status parse(std::string_view json);
  Status load(const std::filesystem::path& file);
  // Loads this device's calibration. Having none is no failure.
  Status load_calibration(const DeviceInfo& device);

  Status save(const std::filesystem::path& file) const;
  // Under $XDG_DATA_HOME or ~/.local/share. Empty if neither is known, or in a setuid program.
  static std::filesystem::path calibration_file(const DeviceInfo& device);

  // A leaf has a ranking. Any other node sends features[feature] <= threshold to `low` and the rest to
  // `high`.
  struct Node {
    std::vector<Variation> ranking;
    size_t feature = 0;
    double threshold = 0;
    size_t low = 0, high = 0;
  };

 private:
  DecisionTree() = default;

  std::vector<Node> nodes_;  // the root first
  std::string origin_;
};

}  // namespace jackdaw::gpu
