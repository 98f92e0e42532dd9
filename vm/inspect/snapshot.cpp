// The graph is copied in the heap's pause, and written after it.
//
// The heap does not say where its roots are. So the first node leads to each global variable, by name, and to
// a node for the other roots. That leads to what no variable reaches: first to the objects that nothing
// refers to, and then into any cycles that are left.
#include "vm/inspect/snapshot.hpp"

#include <algorithm>
#include <deque>
#include <span>
#include <unordered_map>

#include "vm/inspect/json_file.hpp"
#include "vm/runtime/port.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

constexpr const char* kMeta = R"({"node_fields":["type","name","id","self_size","edge_count"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic"],
"string","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"],
"trace_function_info_fields":[],"trace_node_fields":[],"sample_fields":[],"location_fields":[]})";

// Positions in those lists.
constexpr size_t kNodeFields = 5;
enum NodeKind : uint8_t { kString = 2, kObject, kCode, kClosure, kSynthetic = 9 };
enum EdgeKind : uint8_t { kElement = 1, kProperty, kInternal, kWeak = 6 };

constexpr size_t kShownChars = 80;

class Snapshot {
 public:
  explicit Snapshot(jd_heap* heap) : heap_(heap) {}

  void add(jd_object* object) {
    const auto type = static_cast<Type>(jd_type_of(object));
    const Value v = reference(object, type);
    Node& node = nodes_.emplace_back(Node{jd_ref(object), jd_size_of(object), edges_.size()});
    describe(node, v, type);
    if (type == Type::Box && slot_count(v) > 1)
      globals_.push_back({kProperty, name(symbol_name(slots(v)[1])), node.address});
    if (Value parts[2]; type == Type::Ephemeron && jd_ephemeron_get(object, parts, parts + 1)) {
      add_edge(kWeak, name("key"), parts[0]);
      add_edge(kInternal, name("datum"), parts[1]);
    }
    Value fields = type == Type::Record ? slots(slots(v)[0])[1] : kNil;
    for (size_t i = 0; i < jd_slot_count(object); ++i) {
      const char* role = type == Type::Pair     ? (i ? "cdr" : "car")
                         : type == Type::Box    ? (i ? "name" : "value")
                         : type == Type::Record ? "type"
                                                : nullptr;
      if (i > 0 && is_pair(fields)) {
        add_edge(kProperty, name(symbol_name(car(fields))), jd_load(object, i));
        fields = cdr(fields);
      } else if (is_reference(jd_load(object, i))) {
        add_edge(role ? kProperty : kElement, role ? name(role) : i, jd_load(object, i));
      }
    }
    node.edge_count = edges_.size() - node.first_edge;
  }

  void write(JsonFile& file) {
    std::ranges::sort(nodes_, {}, &Node::address);
    for (auto* edges : {&edges_, &globals_}) {
      for (Edge& edge : *edges)
        edge.to = std::ranges::lower_bound(nodes_, edge.to, {}, &Node::address) - nodes_.begin();
    }
    const BlockVector<Edge> others = find_other_roots();
    file.print(
        "{\"snapshot\":{\"meta\":%s,\"node_count\":%zu,\"edge_count\":%zu,\"trace_function_count\":0},\n",
        kMeta, nodes_.size() + kAddedNodes, edges_.size() + globals_.size() + others.size() + 1);
    file.print("\"nodes\":[%d,%u,1,0,%zu\n,%d,%u,3,0,%zu\n", kSynthetic, name("(global variables)"),
               globals_.size() + 1, kSynthetic, name("(stacks and other roots)"), others.size());
    for (size_t i = 0; i < nodes_.size(); ++i)
      file.print(",%d,%u,%zu,%zu,%zu\n", nodes_[i].kind, nodes_[i].name, 2 * (i + kAddedNodes) + 1,
                 nodes_[i].bytes, nodes_[i].edge_count);
    file.print("],\n\"edges\":[%d,0,%zu\n", kElement, kNodeFields);
    const auto print = [&](const Edge& edge) {
      file.print(",%d,%u,%zu\n", edge.kind, edge.name, kNodeFields * (edge.to + kAddedNodes));
    };
    std::ranges::for_each(globals_, print);
    std::ranges::for_each(others, print);
    for (const Node& node : nodes_) std::ranges::for_each(edges_of(node), print);
    file.print(
        "],\n\"trace_function_infos\":[],\"trace_tree\":[],\"samples\":[],\"locations\":[],\n\"strings\":[");
    for (size_t i = 0; i < texts_.size(); ++i) file.print("%s", i ? ",\n" : ""), file.print_string(texts_[i]);
    file.print("]}\n");
  }

  bool is_incomplete = false;

 private:
  static constexpr size_t kAddedNodes = 2;

  struct Node {
    size_t address, bytes, first_edge, edge_count = 0;
    uint32_t name = 0;
    NodeKind kind = kObject;
    bool has_referrer = false, is_reached = false;
  };
  struct Edge {
    EdgeKind kind;
    uint32_t name;  // or an index
    size_t to;      // an address, and later a node
  };

  uint32_t name(std::string_view text) {
    if (const auto known = numbers_.find(text); known != numbers_.end()) return known->second;
    const std::string_view kept = texts_.emplace_back(text);
    return numbers_[kept] = texts_.size() - 1;
  }

  void add_edge(EdgeKind kind, uint32_t label, Value to) {
    if (is_reference(to)) edges_.push_back({kind, label, jd_ref(object_of(to))});
  }

  std::span<const Edge> edges_of(const Node& node) const {
    return std::span(edges_).subspan(node.first_edge, node.edge_count);
  }

  void describe(Node& node, Value v, Type type) {
    std::string text = jd_type_name(heap_, static_cast<jd_type>(type));
    if (type == Type::Record) text = symbol_name(slots(slots(v)[0])[0]);
    if (type == Type::Symbol) text.append(" ").append(symbol_name(v).substr(0, kShownChars));
    if (type == Type::Box && slot_count(v) > 1) text.append(" ").append(symbol_name(slots(v)[1]));
    if (type == Type::Code) node.kind = kCode;
    if (type == Type::Procedure && entry_of(v)) node.kind = kClosure, text = entry_of(v)->site().procedure;
    if (type == Type::String) {
      node.kind = kString, text.clear();
      for (size_t i = 0; i < std::min(kShownChars, Text(v).size()); ++i) append_utf8(text, Text(v)[i]);
    }
    node.name = name(text);
  }

  void reach(size_t start) {
    for (BlockVector<size_t> pending = {start}; !pending.empty();) {
      Node& node = nodes_[pending.back()];
      pending.pop_back();
      if (std::exchange(node.is_reached, true)) continue;
      for (const Edge& edge : edges_of(node)) {
        if (edge.kind != kWeak) pending.push_back(edge.to);
      }
    }
  }

  BlockVector<Edge> find_other_roots() {
    for (const Edge& edge : edges_) nodes_[edge.to].has_referrer |= edge.kind != kWeak;
    for (const Edge& global : globals_) reach(global.to);
    BlockVector<Edge> roots;
    for (const bool has_referrer : {false, true}) {
      for (size_t i = 0; i < nodes_.size(); ++i) {
        if (nodes_[i].is_reached || nodes_[i].has_referrer != has_referrer) continue;
        roots.push_back({kElement, static_cast<uint32_t>(roots.size()), i});
        reach(i);
      }
    }
    return roots;
  }

  jd_heap* heap_;
  BlockVector<Node> nodes_;
  BlockVector<Edge> edges_, globals_;
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, uint32_t> numbers_;
};

// No exception may pass through a pause.
void visit(jd_object* object, void* context) {
  auto& snapshot = *static_cast<Snapshot*>(context);
  try {
    if (!snapshot.is_incomplete) snapshot.add(object);
  } catch (const std::bad_alloc&) {
    snapshot.is_incomplete = true;
  }
}

}  // namespace

void write_snapshot(Thread& t, const std::string& path) {
  JsonFile file(path);
  if (!retry_opening(t, [&] { return Parked(t), file.open(); })) fail_file("write", path);
  auto snapshot = std::make_unique<Snapshot>(t.runtime.heap);
  t.scrub();
  jd_walk(t.mutator, visit, snapshot.get());
  const Parked parked(t);
  if (snapshot->is_incomplete) throw std::bad_alloc();
  std::exchange(snapshot, nullptr)->write(file);
  file.close();
}

}  // namespace jackdaw::vm
