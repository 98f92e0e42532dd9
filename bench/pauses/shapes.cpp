#include "bench/pauses/shapes.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <utility>

namespace jackdaw::bench {
namespace {

constexpr size_t kPairBytes = 24;
constexpr int kGraphRoots = 1024;
constexpr int kManyLists = 256;
constexpr int kSpineTreeNodes = 7;

enum class Order { as_added, reversed, shuffled };

// A blueprint in the making. The standard fixes this engine's output, but not its distributions' or
// shuffle's.
class Draft : public Blueprint {
 public:
  size_t random(size_t low, size_t high) { return low + engine_() % (high - low + 1); }

  NodeId add_pair() { return add(Form(Kind::pair)); }

  void attach(NodeId from, size_t slot, NodeId to) { link(from, slot) = to; }

  // A balanced tree, numbered in pre-order.
  NodeId add_tree(NodeId nodes) {
    if (nodes == 0) return kNull;
    const NodeId root = add_pair();
    attach(root, 0, add_tree(nodes / 2));
    attach(root, 1, add_tree((nodes - 1) / 2));
    return root;
  }

  // A balanced tree, numbered in post-order.
  NodeId add_tree_bottom_up(NodeId nodes) {
    if (nodes == 0) return kNull;
    const NodeId left = add_tree_bottom_up(nodes / 2);
    const NodeId right = add_tree_bottom_up((nodes - 1) / 2);
    const NodeId root = add_pair();
    attach(root, 0, left);
    attach(root, 1, right);
    return root;
  }

  // Allocates the nodes so far. After each comes a garbage node, with probability one half.
  void allocate(Order order) {
    std::vector<NodeId> nodes(forms.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    if (order == Order::reversed) std::ranges::reverse(nodes);
    if (order == Order::shuffled)
      for (size_t i = nodes.size() - 1; i > 0; --i) std::swap(nodes[i], nodes[random(0, i)]);
    for (const NodeId node : nodes) {
      allocations.push_back(node);
      if (random(0, 1) == 1) allocations.push_back(~node);
    }
  }

  Blueprint finish(Order order, NodeId root) {
    allocate(order);
    roots.push_back(root);
    plan_walk();
    return std::move(*this);
  }

  // Ends with one array of `slots`, which is the root.
  Blueprint finish_with_array(const std::vector<NodeId>& slots) {
    allocate(Order::as_added);
    const NodeId array = add(Form(Kind::vector, slots.size()));
    std::ranges::copy(slots, &link(array, 0));
    allocations.push_back(array);
    roots.push_back(array);
    plan_walk();
    return std::move(*this);
  }

 private:
  std::mt19937_64 engine_;
};

template <Order order>
Blueprint tree(NodeId nodes) {
  Draft draft;
  return draft.finish(order, draft.add_tree(nodes));
}

Blueprint tree_bottom_up(NodeId nodes) {
  Draft draft;
  return draft.finish(Order::as_added, draft.add_tree_bottom_up(nodes));
}

// A subtree in pre-order, whose children take the slots in the order of the walk.
NodeId add_permuted(Draft& draft, Form form, NodeId nodes) {
  if (nodes == 0) return kNull;
  const NodeId root = draft.add(form);
  const auto width = static_cast<NodeId>(form.slots());
  for (NodeId turn = 0; turn < width; ++turn)
    draft.attach(root, draft.slot_order[turn], add_permuted(draft, form, (nodes - 2 + width - turn) / width));
  return root;
}

// A tree that a walk reads from low addresses to high, though not by rising slots.
template <int32_t... slots>
Blueprint permuted(NodeId nodes) {
  const Form form = sizeof...(slots) == 2 ? Form(Kind::pair) : Form(Kind::vector, sizeof...(slots));
  Draft draft;
  draft.slot_order = {slots...};
  return draft.finish(Order::as_added, add_permuted(draft, form, nodes * kPairBytes / form.heap_bytes()));
}

// One child of each node, on either side, has a sixteenth of its descendants.
NodeId add_lopsided(Draft& draft, NodeId nodes) {
  if (nodes == 0) return kNull;
  const NodeId root = draft.add_pair(), few = (nodes + 6) / 16;
  const NodeId left = draft.random(0, 1) == 0 ? few : nodes - 1 - few;
  draft.attach(root, 0, add_lopsided(draft, left));
  draft.attach(root, 1, add_lopsided(draft, nodes - 1 - left));
  return root;
}

Blueprint lopsided(NodeId nodes) {
  Draft draft;
  return draft.finish(Order::shuffled, add_lopsided(draft, nodes));
}

// Chains that are allocated in turn, a cell of each.
template <Order order, int count = 1>
Blueprint lists(NodeId nodes) {
  Draft draft;
  for (NodeId node = 0; node < nodes; ++node) {
    draft.add_pair();
    if (node >= count)
      draft.attach(node - count, 1, node);
    else if (node > 0)
      draft.roots.push_back(node);
  }
  return draft.finish(order, 0);
}

Blueprint graph(NodeId nodes) {
  Draft draft;
  const auto any_node = [&] { return static_cast<NodeId>(draft.random(0, nodes - 1)); };
  for (NodeId node = 0; node < nodes; ++node) draft.add_pair();
  std::ranges::generate(draft.links, any_node);
  for (int root = 1; root < kGraphRoots; ++root) draft.roots.push_back(any_node());
  return draft.finish(Order::as_added, any_node());
}

Blueprint array(NodeId nodes) {
  Draft draft;
  std::vector<NodeId> slots(nodes);
  for (NodeId& slot : slots) slot = draft.add_pair();
  return draft.finish_with_array(slots);
}

template <Order order>
Blueprint doubly_linked(NodeId nodes) {
  Draft draft;
  draft.add_pair();
  for (NodeId node = 1; node < nodes; ++node) {
    draft.attach(draft.add_pair(), 0, node - 1);
    draft.attach(node - 1, 1, node);
  }
  return draft.finish(order, 0);
}

// A chain whose cells are of two types in turn, which link through different slots.
Blueprint alternating(NodeId nodes) {
  Draft draft;
  for (NodeId node = 0; node < nodes; ++node) {
    draft.add(Form(node % 2 == 0 ? Kind::pair : Kind::other_pair));
    if (node > 0) draft.attach(node - 1, node % 2, node);
  }
  return draft.finish(Order::shuffled, 0);
}

template <Order order>
Blueprint spine(NodeId nodes) {
  Draft draft;
  for (NodeId previous = kNull; draft.size() < nodes;) {
    const NodeId cell = draft.add(Form(Kind::other_pair));
    draft.attach(cell, 0, draft.add_tree(kSpineTreeNodes));
    if (previous != kNull) draft.attach(previous, 1, cell);
    previous = cell;
  }
  return draft.finish(order, 0);
}

// Chained buckets at a load of one. An entry holds a string key, a pair and the next entry.
Blueprint hash_table(NodeId nodes) {
  Draft draft;
  std::vector<NodeId> buckets(nodes / 4, kNull);
  for (size_t count = 0; count < buckets.size(); ++count) {
    const NodeId entry = draft.add(Form(Kind::entry));
    draft.attach(entry, 0, draft.add(Form(Kind::bytes, draft.random(8, 24))));
    draft.attach(entry, 1, draft.add_pair());
    draft.attach(entry, 2, std::exchange(buckets[draft.random(0, buckets.size() - 1)], entry));
  }
  return draft.finish_with_array(buckets);
}

struct Sizes {
  size_t max_slots, min_raw, max_raw;
};

// A subtree of about `bytes`: vectors of random widths above, strings of random lengths below.
NodeId add_mixed(Draft& draft, const Sizes& sizes, size_t bytes) {
  if (bytes <= sizes.max_raw)
    return draft.add(
        Form(Kind::bytes, draft.random(sizes.min_raw, std::max(sizes.min_raw, 2 * bytes - sizes.min_raw))));
  const Form form(Kind::vector, draft.random(2, sizes.max_slots));
  const NodeId vector = draft.add(form);
  const size_t children = std::min(form.slots(), bytes / sizes.min_raw / 2);
  const size_t share = std::max(sizes.min_raw, (bytes - std::min(bytes, form.heap_bytes())) / children);
  for (size_t slot = 0; slot < children; ++slot) draft.attach(vector, slot, add_mixed(draft, sizes, share));
  return vector;
}

template <Order order, Sizes sizes>
Blueprint mixed(NodeId nodes) {
  Draft draft;
  return draft.finish(order, add_mixed(draft, sizes, nodes * kPairBytes));
}

constexpr Sizes kSmall{.max_slots = 8, .min_raw = 8, .max_raw = 96};
constexpr Sizes kMedium{.max_slots = 64, .min_raw = 64, .max_raw = 512};
constexpr Sizes kRawHeavy{.max_slots = 4, .min_raw = 512, .max_raw = 4096};

}  // namespace

std::span<const Shape> standard_shapes() {
  static constexpr std::array shapes{Shape{"tree", tree<Order::as_added>},
                                     Shape{"tree-shuffled", tree<Order::shuffled>},
                                     Shape{"list", lists<Order::as_added>},
                                     Shape{"list-shuffled", lists<Order::shuffled>},
                                     Shape{"graph", graph},
                                     Shape{"array", array}};
  return shapes;
}

std::span<const Shape> other_shapes() {
  static constexpr std::array shapes{Shape{"bottom-up", tree_bottom_up},
                                     Shape{"mirrored", permuted<1, 0>},
                                     Shape{"permuted", permuted<2, 0, 4, 1, 3>},
                                     Shape{"lopsided", lopsided},
                                     Shape{"consed", lists<Order::reversed>},
                                     Shape{"many-lists", lists<Order::as_added, kManyLists>},
                                     Shape{"doubly-linked", doubly_linked<Order::shuffled>},
                                     Shape{"alternating", alternating},
                                     Shape{"spine", spine<Order::as_added>},
                                     Shape{"spine-shuffled", spine<Order::shuffled>},
                                     Shape{"hash-table", hash_table},
                                     Shape{"mixed", mixed<Order::as_added, kSmall>},
                                     Shape{"mixed-shuffled", mixed<Order::shuffled, kSmall>},
                                     Shape{"medium-objects", mixed<Order::shuffled, kMedium>},
                                     Shape{"raw-heavy", mixed<Order::as_added, kRawHeavy>}};
  return shapes;
}

}  // namespace jackdaw::bench
