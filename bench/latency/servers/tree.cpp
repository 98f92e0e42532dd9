// tree: a persistent binary tree. An update copies the path to a leaf, and the last versions stay readable.

#include "bench/latency/servers/server.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kUpdates = 2;
constexpr uint64_t kVersions = 64;

enum Slot { kLeft, kRight, kValue, kNodeSlots };

// Of a leaf, its value's stamp, whose low half is its index. Of another node, the sum over its leaves.
uint64_t& sum_of(ref node) { return *words_of(node, kNodeSlots); }

class Tree final : public Server {
 public:
  Tree(mutator* m, uint64_t leaves) : m_(m), versions_(m), leaves_(leaves) {
    versions_[0] = allocate(m, kVersions, 0);
    const ref root = build(0, leaves);
    for (uint64_t i = 0; i < kVersions; ++i) store(m, versions_[0], i, root);
    totals_.fill(leaves * (leaves - 1) / 2);
  }

  uint64_t serve(Random& random) override {
    for (int i = 0; i < kUpdates; ++i) {
      const uint64_t index = below(random, leaves_);
      const uint64_t last = serial_++ % kVersions;
      const uint64_t stamp = serial_ << 32 | index;
      const uint64_t change = stamp - read(last, index);
      const ref root = update(load(versions_[0], last), leaves_, index, change);
      store(m_, versions_[0], serial_ % kVersions, root);
      totals_[serial_ % kVersions] = totals_[last] + change;
    }
    const uint64_t version = below(random, kVersions);
    return respond(m_, read(version, below(random, leaves_)));
  }

  void check() const override {
    require(checked_sum(load(versions_[0], serial_ % kVersions)) == totals_[serial_ % kVersions]);
  }

 private:
  ref make_node(const Roots<kNodeSlots>& parts, uint64_t sum) {
    const ref node = allocate(m_, kNodeSlots, sizeof sum);
    for (size_t slot = 0; slot < kNodeSlots; ++slot) fill(node, slot, parts[slot]);
    sum_of(node) = sum;
    return node;
  }

  ref make_leaf(uint64_t stamp) {
    Roots<kNodeSlots> parts(m_);
    parts[kValue] = make_chain(m_, stamp, kValueCells);
    return make_node(parts, stamp);
  }

  ref build(uint64_t first, uint64_t count) {
    if (count == 1) return make_leaf(first);
    Roots<kNodeSlots> parts(m_);
    parts[kLeft] = build(first, count / 2);
    parts[kRight] = build(first + count / 2, count - count / 2);
    return make_node(parts, sum_of(parts[kLeft]) + sum_of(parts[kRight]));
  }

  ref update(ref node, uint64_t count, uint64_t index, uint64_t change) {
    const uint64_t sum = sum_of(node) + change;
    if (count == 1) return make_leaf(sum);
    const uint64_t half = count / 2;
    Roots<kNodeSlots> parts(m_);
    if (index < half) {
      parts[kRight] = load(node, kRight);
      parts[kLeft] = update(load(node, kLeft), half, index, change);
    } else {
      parts[kLeft] = load(node, kLeft);
      parts[kRight] = update(load(node, kRight), count - half, index - half, change);
    }
    return make_node(parts, sum);
  }

  uint64_t read(uint64_t version, uint64_t index) const {
    ref node = load(versions_[0], version);
    require(sum_of(node) == totals_[version]);
    for (uint64_t count = leaves_, rest = index; count > 1;) {
      const uint64_t half = count / 2;
      if (rest < half) {
        node = load(node, kLeft);
        count = half;
      } else {
        node = load(node, kRight);
        count -= half;
        rest -= half;
      }
    }
    require(static_cast<uint32_t>(sum_of(node)) == index);
    return checked_sum(node);
  }

  static uint64_t checked_sum(ref node) {
    if (load(node, kValue))
      check_chain(load(node, kValue), sum_of(node), kValueCells);
    else
      require(checked_sum(load(node, kLeft)) + checked_sum(load(node, kRight)) == sum_of(node));
    return sum_of(node);
  }

  mutator* m_;
  Roots<1> versions_;
  std::array<uint64_t, kVersions> totals_{};
  uint64_t leaves_;
  uint64_t serial_ = 0;
};

}  // namespace

std::unique_ptr<Server> make_tree(mutator* m, uint64_t items) { return std::make_unique<Tree>(m, items); }

}  // namespace jackdaw::bench
