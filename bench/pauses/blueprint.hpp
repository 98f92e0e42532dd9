// A heap shape as data. Jackdaw and its peers build from the same blueprint, and check what survives against
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace jackdaw::bench {

// peers/Shapes.java has a class for each, and the same numbers.
enum class Kind : int32_t {
  pair,        // two slots
  other_pair,  // the same, of another type
  entry,       // three slots and eight raw bytes
  vector,      // `length` slots
  bytes        // `length` raw bytes
};

// A kind and a length, packed as the peers read them.
class Form {
 public:
  explicit Form(Kind kind, size_t length = 0)
      : bits_(static_cast<int32_t>(length << kKindBits) | static_cast<int32_t>(kind)) {}

  Kind kind() const { return static_cast<Kind>(bits_ & ((1 << kKindBits) - 1)); }
  size_t slots() const {
    return kind() == Kind::vector ? length() : kind() == Kind::bytes ? 0 : kind() == Kind::entry ? 3 : 2;
  }
  size_t raw_bytes() const { return kind() == Kind::bytes ? length() : kind() == Kind::entry ? 8 : 0; }
  size_t heap_bytes() const;

 private:
  static constexpr int kKindBits = 3;
  size_t length() const { return bits_ >> kKindBits; }

  int32_t bits_;
};

using NodeId = int32_t;
inline constexpr NodeId kNull = -1;

// Every raw byte of a node holds the low byte of its id.
struct Blueprint {
  std::vector<Form> forms;          // by node
  std::vector<int32_t> first_link;  // by node: where its slots start in `links`
  std::vector<NodeId> links;
  std::vector<NodeId> allocations;  // in order; ~id stands for garbage of the same form as that node
  std::vector<NodeId> roots;

  std::vector<int32_t> slot_order;  // in which a walk reads a node with this many slots, if not in turn
  std::vector<uint32_t> followed;   // a bit for each link that a walk meets: whether it goes there
  int32_t walked = 0;               // the nodes that it visits

  NodeId size() const { return static_cast<NodeId>(forms.size()); }

  // A node whose slots are null.
  NodeId add(Form form);

  NodeId& link(NodeId node, size_t slot) { return links[first_link[node] + slot]; }
  NodeId link(NodeId node, size_t slot) const { return links[first_link[node] + slot]; }
  Form form_of(NodeId allocation) const { return forms[allocation < 0 ? ~allocation : allocation]; }

  size_t allocated_bytes() const;

  // Sets the walk along the shortest ways from the roots, so that it needs no marks and little stack.
  void plan_walk();

  // The arrays in the order above, each after its length, and then `walked`, as native 32-bit integers.
  void save(const std::string& path) const;
};

}  // namespace jackdaw::bench
