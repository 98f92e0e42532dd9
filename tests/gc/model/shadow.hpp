// The plain model of one mutator's objects, and the walk that compares it with the heap.
//
// Objects carry no names. The walk follows the same slots in the model and in the heap, and requires that
// nodes and addresses pair off one to one.
#pragma once

#include <span>
#include <stdexcept>
#include <vector>

#include "tests/gc/model/scenario.hpp"

namespace jackdaw::model {

struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, const char* otherwise);

using NodeId = uint32_t;

// What a slot should hold: a node with the tag bits of the reference to it, or node 0 and an immediate.
struct Value {
  NodeId node = 0;
  jd_value bits = 0;
};

// A value of the model, with the word that stands for it in the heap. Stale after a call that collects.
struct Edge {
  Value value;
  jd_value word = 0;
};

struct Node {
  jd_type type = JD_NO_TYPE;  // none while the node is free
  std::vector<Value> slots;   // an ephemeron's are its key and its value, until it is seen cleared
  size_t raw_bytes = 0;
  bool is_weak_array = false;  // then the slots are its entries
  uint64_t stamp = 0;          // the first raw word, from which the others follow
  uint64_t hash = 0;           // if it has been asked for
  const jd_object* pinned_at = nullptr;
  bool may_have_died = false;  // it has been unreachable, so it may have been queued, or cleared as a key

  // As of the last audit.
  jd_object* address = nullptr;
  bool reachable = false;

  bool is_ephemeron() const { return type == JD_EPHEMERON_TYPE; }
  size_t bytes() const { return 8 * jd_words_for(slots.size(), raw_bytes); }
};

class Shadow {
 public:
  Shadow(jd_mutator* mutator, const Tags& tags, unsigned owner)
      : mutator_(mutator), tags_(tags), owner_(owner) {}

  // What a weak array's entries become. It is outside every heap.
  static constexpr jd_value cleared_entry = 0xc1ea4ed;

  Node& operator[](NodeId id) { return nodes_[id]; }
  jd_object* object(jd_value word) const { return jd_deref(word & tags_.address_mask & ~tags_.ref_mask); }
  Edge edge_to(NodeId id, const jd_object* object, uint64_t noise = 0) const;

  // Checks that a new object is zeroed, fills its raw bytes, and gives it a node.
  NodeId adopt(jd_object* object);
  NodeId adopt_ephemeron(Value key, Value value);
  NodeId adopt_weak_array(const jd_object* object, size_t length);

  // For an object with at least 8 raw bytes.
  static unsigned owner_of(jd_object* object);
  static NodeId node_of(jd_object* object);

  // Compares all that `roots` lead to, and returns how many objects they keep alive.
  size_t audit(std::span<const Edge> roots);

  // The keys of the ephemerons, and the weak entries, that the last audit found uncleared.
  const std::vector<NodeId>& keys() const { return keys_; }

  // Frees the nodes that neither `roots` nor finalization can bring back.
  void sweep(std::span<const Edge> roots, std::span<const NodeId> finalizable);
  void forget_deaths();
  std::vector<bool> reachable() const;

  size_t bytes() const { return bytes_; }
  uint64_t objects_checked = 0, ephemerons_cleared = 0;

 private:
  class Audit;

  NodeId add(Node node);

  jd_mutator* mutator_;
  Tags tags_;
  unsigned owner_;
  std::vector<Node> nodes_{1};
  std::vector<NodeId> free_, keys_;
  uint64_t serial_ = 0;
  size_t bytes_ = 0;
};

}  // namespace jackdaw::model
