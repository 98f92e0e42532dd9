// Applies a decision tree, and reads and writes its JSON file.
#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace jackdaw::gpu {
namespace {

using Json = nlohmann::ordered_json;
using Node = DecisionTree::Node;

constexpr int schema = 1;
// Far past any trained tree, and far short of the stack.
constexpr int deepest_nesting = 64;

constexpr std::string_view default_tree =
#include "default_tree.inc"
    ;

Json write_node(const std::vector<Node>& nodes, size_t index) {
  const Node& node = nodes[index];
  if (node.ranking.empty()) {
    return {{"if", feature_names[node.feature]},
            {"at_most", node.threshold},
            {"then", write_node(nodes, node.low)},
            {"else", write_node(nodes, node.high)}};
  }
  Json names = Json::array();
  for (const Variation variation : node.ranking) names.push_back(to_string(variation));
  return {{"use", names}};
}

// Appends the subtree to `nodes`, and returns its index.
size_t read_node(const Json& json, std::vector<Node>& nodes) {
  const size_t index = nodes.size();
  nodes.emplace_back();
  Node node;
  if (json.contains("use")) {
    for (const Json& name : json.at("use")) {
      const std::optional<Variation> variation = parse_variation(name.get<std::string>());
      if (!variation) throw std::runtime_error("there is no variation " + name.dump());
      node.ranking.push_back(*variation);
    }
    if (node.ranking.empty()) throw std::runtime_error("a leaf names no variation");
  } else {
    node.feature = std::ranges::find(feature_names, json.at("if").get<std::string>()) - feature_names.begin();
    if (node.feature == feature_names.size())
      throw std::runtime_error("there is no feature " + json.at("if").dump());
    node.threshold = json.at("at_most").get<double>();
    node.low = read_node(json.at("then"), nodes);
    node.high = read_node(json.at("else"), nodes);
  }
  nodes[index] = std::move(node);
  return index;
}

// The features that change during a traversal come last.
constexpr size_t frontier_feature = 5, claimed_feature = 7, level_feature = 8;
static_assert(feature_names[frontier_feature] == "frontier" &&
              feature_names[claimed_feature] == "claimed_share" && feature_names[level_feature] == "level");

// Leaves come low side first, so each needs only its upper bounds.
void list_leaves(const std::vector<Node>& nodes, size_t index, const GraphShape& shape,
                 DecisionTree::Leaf leaf, std::vector<DecisionTree::Leaf>& leaves) {
  const Node& node = nodes[index];
  if (!node.ranking.empty()) {
    leaves.push_back({leaf.most_frontier, leaf.most_claimed, leaf.most_level, node.ranking});
  } else if (node.feature < frontier_feature || node.threshold < 0) {
    const bool low = features_of(shape, {})[node.feature] <= node.threshold;
    list_leaves(nodes, low ? node.low : node.high, shape, leaf, leaves);
  } else {
    const double count =
        node.threshold * (feature_names[node.feature].ends_with("_share") ? shape.vertices : 1);
    DecisionTree::Leaf low = leaf;
    uint64_t& bound = node.feature == level_feature     ? low.most_level
                      : node.feature == claimed_feature ? low.most_claimed
                                                        : low.most_frontier;
    if (count < static_cast<double>(bound)) bound = count;
    list_leaves(nodes, node.low, shape, low, leaves);
    list_leaves(nodes, node.high, shape, leaf, leaves);
  }
}

bool limit_nesting(int depth, Json::parse_event_t, Json&) {
  if (depth > deepest_nesting) throw std::runtime_error("it is nested more than 64 deep");
  return true;
}

}  // namespace

Features features_of(const GraphShape& shape, const Progress& progress) {
  const double vertices = std::max<double>(shape.vertices, 1), edges = shape.edges,
               frontier = progress.frontier;
  const double mean_degree = edges / vertices;
  return {vertices,
          edges,
          mean_degree,
          static_cast<double>(shape.max_degree),
          mean_degree > 0 ? shape.degree_deviation / mean_degree : 0,
          frontier,
          frontier / vertices,
          progress.claimed / vertices,
          static_cast<double>(progress.level)};
}

const DecisionTree& DecisionTree::standard() {
  static const DecisionTree tree = [] {
    DecisionTree parsed;
    parsed.parse(default_tree);
    return parsed;
  }();
  return tree;
}

std::span<const Variation> DecisionTree::rank(const Features& features) const {
  const Node* node = &nodes_.front();
  while (node->ranking.empty())
    node = &nodes_[features[node->feature] <= node->threshold ? node->low : node->high];
  return node->ranking;
}

std::vector<DecisionTree::Leaf> DecisionTree::leaves_for(const GraphShape& shape) const {
  std::vector<Leaf> leaves;
  list_leaves(nodes_, 0, shape, {UINT64_MAX, UINT64_MAX, UINT64_MAX, {}}, leaves);
  return leaves;
}

std::string DecisionTree::to_json() const {
  const Json json = {{"schema", schema}, {"origin", origin_}, {"tree", write_node(nodes_, 0)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Status DecisionTree::parse(std::string_view json) {
  try {
    const Json file = Json::parse(json, limit_nesting);
    if (file.at("schema") != schema) {
      throw std::runtime_error("its schema is " + file.at("schema").dump() +
                               ", and this release reads schema 1");
    }
    DecisionTree parsed;
    parsed.origin_ = file.at("origin").get<std::string>();
    read_node(file.at("tree"), parsed.nodes_);
    *this = std::move(parsed);
    return {};
  } catch (const std::exception& error) {
    return {Error::bad_file, std::string("not a decision tree: ") + error.what()};
  }
}

Status DecisionTree::load(const std::filesystem::path& file) {
  std::ifstream in(file);
  if (!in) return {Error::bad_file, "cannot read " + file.string()};
  std::ostringstream text;
  text << in.rdbuf();
  Status status = parse(text.str());
  if (!status.ok()) status.message = file.string() + ": " + status.message;
  return status;
}

Status DecisionTree::load_calibration(const DeviceInfo& device) {
  const std::filesystem::path file = calibration_file(device);
  std::error_code ignored;
  return std::filesystem::exists(file, ignored) ? load(file) : Status{};
}

Status DecisionTree::save(const std::filesystem::path& file) const {
  std::error_code ignored;  // The write then fails too.
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::ofstream out(file);
  out << to_json();
  out.close();
  return out ? Status{} : Status{Error::bad_file, "cannot write " + file.string()};
}

std::filesystem::path DecisionTree::calibration_file(const DeviceInfo& device) {
  std::filesystem::path folder;
  if (const char* data = secure_getenv("XDG_DATA_HOME"); data != nullptr && *data == '/') {
    folder = data;
  } else if (const char* home = secure_getenv("HOME"); home != nullptr && *home == '/') {
    folder = std::filesystem::path(home) / ".local/share";
  } else {
    return {};
  }
  std::string name = device.name;
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '/'; }, '-');
  return folder / "jackdaw/trees" / (name + ".json");
}

}  // namespace jackdaw::gpu
