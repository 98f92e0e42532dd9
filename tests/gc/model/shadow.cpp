#include "tests/gc/model/shadow.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "gc/object/object.hpp"

namespace jackdaw::model {
namespace {

// Calls `visit(offset, word, size)` for each word of a node's raw bytes.
template <class Visit>
void for_each_raw_word(const Node& node, Visit visit) {
  for (size_t offset = 0; offset < node.raw_bytes; offset += 8)
    visit(offset, offset ? mix(node.stamp + offset) : node.stamp,
          std::min<size_t>(8, node.raw_bytes - offset));
}

uint64_t stamp_of(jd_object* object) { return *static_cast<const uint64_t*>(jd_raw(object)); }

}  // namespace

void require(bool holds, const char* otherwise) {
  if (!holds) throw Mismatch(otherwise);
}

class Shadow::Audit {
 public:
  explicit Audit(Shadow& shadow) : shadow_(shadow) {}

  size_t run(std::span<const Edge> roots) {
    for (const Edge& root : roots) reach(root);
    drain();
    for (const NodeId id : found_) shadow_[id].reachable = true;
    const size_t alive = found_.size();

    // A key that has died unnoticed can still be fetched, so it and its value must be whole.
    while (!waiting_.empty()) {
      reach(waiting_.begin()->second.key);
      drain();
    }
    for (const NodeId key : cleared_keys_)
      require(key && (!shadow_[key].reachable || shadow_[key].may_have_died),
              "an ephemeron was cleared while its key was alive");
    check_that_none_overlap();
    shadow_.objects_checked += found_.size();
    shadow_.ephemerons_cleared += cleared_keys_.size();
    return alive;
  }

 private:
  struct Entry {
    Edge key, value;
  };

  void reach(const Edge& edge) {
    if (!edge.value.node) return require(edge.word == edge.value.bits, "an immediate has changed");
    jd_object* object = shadow_.object(edge.word);
    require(edge.word == (jd_ref(object) | edge.value.bits), "a reference's tag bits have changed");
    Node& node = shadow_[edge.value.node];
    if (node.address) return require(node.address == object, "one object has two addresses");
    node.address = object;
    found_.push_back(edge.value.node);
  }

  void drain() {
    for (; scanned_ < found_.size(); ++scanned_) {
      const NodeId id = found_[scanned_];
      Node& node = shadow_[id];
      require(!(jd_header_of(node.address) & JD_HEADER_FORWARDED), "a reference is stale");
      require(jd_type_of(node.address) == node.type, "an object's type has changed");
      require(!node.pinned_at || node.pinned_at == node.address, "a pinned object has moved");
      if (node.is_ephemeron())
        scan_ephemeron(node);
      else if (node.is_weak_array)
        scan_weak_array(node);
      else
        scan(node);
      for (auto entry = waiting_.find(id); entry != waiting_.end(); entry = waiting_.find(id))
        follow(waiting_.extract(entry).mapped());
    }
  }

  void scan(const Node& node) {
    require(jd_slot_count(node.address) == node.slots.size() && jd_raw_size(node.address) == node.raw_bytes,
            "an object's size has changed");
    const auto* raw = static_cast<const char*>(jd_raw(node.address));
    for_each_raw_word(node, [&](size_t offset, uint64_t word, size_t size) {
      require(
          size == 8 ? std::memcmp(raw + offset, &word, 8) == 0 : std::memcmp(raw + offset, &word, size) == 0,
          "an object's raw bytes have changed");
    });
    for (size_t slot = 0; slot < node.slots.size(); ++slot)
      reach({node.slots[slot], jd_load(node.address, slot)});
  }

  void scan_ephemeron(Node& node) {
    Entry entry;
    if (!jd_ephemeron_get(node.address, &entry.key.word, &entry.value.word)) {
      if (!node.slots.empty()) cleared_keys_.push_back(node.slots[0].node);
      node.slots.clear();
      return;
    }
    require(!node.slots.empty(), "a cleared ephemeron has come back");
    entry.key.value = node.slots[0];
    entry.value.value = node.slots[1];
    follow_when_reached(entry);
  }

  void scan_weak_array(Node& node) {
    require(jd_weak_length(shadow_.mutator_, node.address) == node.slots.size(),
            "a weak array's length has changed");
    for (size_t index = 0; index < node.slots.size(); ++index) {
      const jd_value word = jd_weak_get(shadow_.mutator_, node.address, index);
      Value& value = node.slots[index];
      if (word == cleared_entry && value.node) cleared_keys_.push_back(std::exchange(value, {0, word}).node);
      follow_when_reached({{value, word}, {value, word}});
    }
  }

  void follow_when_reached(const Entry& entry) {
    const NodeId key = entry.key.value.node;
    if (key) shadow_.keys_.push_back(key);
    if (key && !shadow_[key].address)
      waiting_.emplace(key, entry);
    else
      follow(entry);
  }

  void follow(const Entry& entry) {
    reach(entry.key);
    reach(entry.value);
  }

  void check_that_none_overlap() {
    std::vector<jd_value> addresses;
    addresses.reserve(found_.size());
    for (const NodeId id : found_) addresses.push_back(jd_ref(shadow_[id].address));
    std::ranges::sort(addresses);
    for (size_t i = 1; i < addresses.size(); ++i)
      require(addresses[i - 1] + jd_size_of(jd_deref(addresses[i - 1])) <= addresses[i],
              "two objects overlap");
  }

  Shadow& shadow_;
  std::vector<NodeId> found_, cleared_keys_;
  size_t scanned_ = 0;
  std::unordered_multimap<NodeId, Entry> waiting_;  // by key
};

Edge Shadow::edge_to(NodeId id, const jd_object* object, uint64_t noise) const {
  const jd_value tag = tags_.ref_tag + (noise >> 32) % (tags_.last_tag - tags_.ref_tag + 1);
  const jd_value bits = tag | (noise & ~tags_.ref_mask & ~tags_.address_mask);
  return {{id, bits}, jd_ref(object) | bits};
}

NodeId Shadow::add(Node node) {
  if (free_.empty()) {
    free_.push_back(nodes_.size());
    nodes_.emplace_back();
  }
  const NodeId id = free_.back();
  free_.pop_back();
  node.stamp = uint64_t{owner_} << 56 | (++serial_ & 0xffffff) << 32 | id;
  bytes_ += node.bytes();
  nodes_[id] = std::move(node);
  return id;
}

NodeId Shadow::adopt(jd_object* object) {
  require(std::all_of(jd_slots(object), words_of(object) + jd_size_of(object) / 8, std::logical_not()),
          "a new object is not zeroed");
  const NodeId id = add({.type = jd_type_of(object),
                         .slots = std::vector<Value>(jd_slot_count(object)),
                         .raw_bytes = jd_raw_size(object)});
  auto* raw = static_cast<char*>(jd_raw(object));
  for_each_raw_word(
      nodes_[id], [&](size_t offset, uint64_t word, size_t size) { std::memcpy(raw + offset, &word, size); });
  return id;
}

NodeId Shadow::adopt_ephemeron(Value key, Value value) {
  return add({.type = JD_EPHEMERON_TYPE, .slots = {key, value}});
}

NodeId Shadow::adopt_weak_array(const jd_object* object, size_t length) {
  return add({.type = jd_type_of(object), .slots = std::vector<Value>(length), .is_weak_array = true});
}

unsigned Shadow::owner_of(jd_object* object) { return stamp_of(object) >> 56; }
NodeId Shadow::node_of(jd_object* object) { return static_cast<NodeId>(stamp_of(object)); }

size_t Shadow::audit(std::span<const Edge> roots) {
  keys_.clear();
  for (Node& node : nodes_) {
    node.address = nullptr;
    node.reachable = false;
  }
  const size_t alive = Audit(*this).run(roots);
  for (Node& node : nodes_) node.may_have_died |= !node.reachable;
  return alive;
}

void Shadow::sweep(std::span<const Edge> roots, std::span<const NodeId> finalizable) {
  std::vector<bool> kept(nodes_.size());
  std::vector<NodeId> pending(finalizable.begin(), finalizable.end());
  for (const Edge& root : roots) pending.push_back(root.value.node);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (kept[id]) continue;
    kept[id] = true;
    for (const Value& slot : nodes_[id].slots) pending.push_back(slot.node);
  }

  bytes_ = 0;
  for (NodeId id = 1; id < nodes_.size(); ++id) {
    if (kept[id]) {
      bytes_ += nodes_[id].bytes();
    } else if (nodes_[id].type != JD_NO_TYPE) {
      nodes_[id] = {};
      free_.push_back(id);
    }
  }
}

void Shadow::forget_deaths() {
  for (Node& node : nodes_) node.may_have_died = false;
}

std::vector<bool> Shadow::reachable() const {
  std::vector<bool> flags;
  flags.reserve(nodes_.size());
  for (const Node& node : nodes_) flags.push_back(node.reachable);
  return flags;
}

}  // namespace jackdaw::model
