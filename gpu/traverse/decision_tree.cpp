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

// A tree is saved in the oldest schema that has its features, so that older releases read what they can.
constexpr int first_schema = 1, degrees_schema = 2;
// Far past any trained tree, and far short of the stack.
constexpr int deepest_nesting = 64;

constexpr std::string_view default_tree =
#include "default_tree.inc"
    ;

constexpr size_t feature(std::string_view name) {
  return std::ranges::find(feature_names, name) - feature_names.begin();
}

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
    node.feature = feature(json.at("if").get<std::string>());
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
constexpr size_t first_changing_feature = feature("frontier"),
                 first_degree_feature = feature("frontier_edges");

bool tests_degrees(const Node& node) { return node.feature >= first_degree_feature; }

// Narrows a leaf to where the node's feature, one that changes, is at most its threshold.
DecisionTree::Leaf low_side(DecisionTree::Leaf leaf, const Node& node, const GraphShape& shape) {
  const auto limit = [&](uint64_t& bound, uint64_t whole = 1) {
    const double count = node.threshold * std::max<uint64_t>(whole, 1);
    if (count < static_cast<double>(bound)) bound = count;
  };
  switch (node.feature) {
    case feature("frontier"):
      limit(leaf.most_frontier);
      break;
    case feature("frontier_share"):
      limit(leaf.most_frontier, shape.vertices);
      break;
    case feature("claimed_share"):
      limit(leaf.most_claimed, shape.vertices);
      break;
    case feature("level"):
      limit(leaf.most_level);
      break;
    case feature("frontier_edges"):
      limit(leaf.most_degrees.sum);
      break;
    case feature("frontier_edge_share"):
      limit(leaf.most_degrees.sum, shape.edges);
      break;
    case feature("frontier_max_degree"):
      limit(leaf.most_degrees.max);
      break;
    default:
      break;
  }
  return leaf;
}

// Leaves come low side first, so each needs only its upper bounds.
void list_leaves(const std::vector<Node>& nodes, size_t index, const GraphShape& shape,
                 DecisionTree::Leaf leaf, std::vector<DecisionTree::Leaf>& leaves) {
  const Node& node = nodes[index];
  if (!node.ranking.empty()) {
    leaf.ranking = node.ranking;
    leaves.push_back(leaf);
  } else if (node.feature < first_changing_feature || node.threshold < 0) {
    const bool low = features_of(shape, {})[node.feature] <= node.threshold;
    list_leaves(nodes, low ? node.low : node.high, shape, leaf, leaves);
  } else {
    list_leaves(nodes, node.low, shape, low_side(leaf, node, shape), leaves);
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
  const Degrees degrees = progress.degrees.value_or(Degrees{shape.edges, shape.max_degree});
  return {vertices,
          edges,
          mean_degree,
          static_cast<double>(shape.max_degree),
          mean_degree > 0 ? shape.degree_deviation / mean_degree : 0,
          frontier,
          frontier / vertices,
          progress.claimed / vertices,
          static_cast<double>(progress.level),
          static_cast<double>(degrees.sum),
          degrees.sum / std::max(edges, 1.0),
          static_cast<double>(degrees.max)};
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

bool DecisionTree::reads_degrees(const GraphShape& shape) const {
  return std::ranges::any_of(nodes_, tests_degrees) &&
         std::ranges::any_of(leaves_for(shape),
                             [](const Leaf& leaf) { return leaf.most_degrees != Leaf{}.most_degrees; });
}

std::string DecisionTree::to_json() const {
  const int schema = std::ranges::any_of(nodes_, tests_degrees) ? degrees_schema : first_schema;
  const Json json = {{"schema", schema}, {"origin", origin_}, {"tree", write_node(nodes_, 0)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Status DecisionTree::parse(std::string_view json) {
  try {
    const Json file = Json::parse(json, limit_nesting);
    if (file.at("schema") != first_schema && file.at("schema") != degrees_schema) {
      throw std::runtime_error("its schema is " + file.at("schema").dump() +
                               ", and this release reads schemas 1 and 2");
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
