// splay: a splay tree whose nodes carry large payloads, and are replaced a few at a time.

#include <cstring>
#include <numeric>

#include "bench/workloads/programs/programs.h"
#include "bench/workloads/programs/runner.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kKeys = 8000;
constexpr int kSteps = 2000;
constexpr int kChangesPerStep = 80;
constexpr int kPayloadDepth = 5;
constexpr int kLeafIntegers = 10;
constexpr int kLeafCharacters = 32;

enum Slot { kLeft, kRight, kPayload, kNodeSlots };

int64_t& key_of(ref node) { return *static_cast<int64_t*>(raw(node, kNodeSlots)); }
char letter_for(int64_t key) { return static_cast<char>('a' + key % 26); }

ref build_payload(mutator* m, int depth, int64_t key) {
  Roots<2> parts(m);
  if (depth > 0) {
    for (ref& part : parts) part = build_payload(m, depth - 1, key);
  } else {
    parts[0] = allocate(m, 0, kLeafIntegers * sizeof(int32_t));
    auto* integers = static_cast<int32_t*>(raw(parts[0], 0));
    std::iota(integers, integers + kLeafIntegers, 0);
    parts[1] = allocate(m, 0, kLeafCharacters);
    std::memset(raw(parts[1], 0), letter_for(key), kLeafCharacters);
  }
  const ref pair = allocate(m, 2, 0);
  fill(pair, 0, parts[0]);
  fill(pair, 1, parts[1]);
  return pair;
}

bool is_payload_of(ref pair, int depth, int64_t key) {
  if (depth > 0)
    return is_payload_of(load(pair, 0), depth - 1, key) && is_payload_of(load(pair, 1), depth - 1, key);
  return static_cast<int32_t*>(raw(load(pair, 0), 0))[kLeafIntegers - 1] == kLeafIntegers - 1 &&
         static_cast<char*>(raw(load(pair, 1), 0))[kLeafCharacters - 1] == letter_for(key);
}

void release_payload(ref object, int depth) {
  if (!MEMORY_IS_MANUAL) return;
  for (int slot = 0; depth >= 0 && slot < 2; ++slot) release_payload(load(object, slot), depth - 1);
  release(object);
}

class SplayTree {
 public:
  explicit SplayTree(mutator* m) : m_(m), roots_(m) {}

  // The generator's keys do not repeat within a run.
  void insert(int64_t key) {
    Roots<1> payload(m_);
    payload[0] = build_payload(m_, kPayloadDepth, key);
    const ref node = allocate(m_, kNodeSlots, sizeof key);
    key_of(node) = key;
    fill(node, kPayload, payload[0]);
    if (root()) {
      const ref near = splay(root(), key);
      const int side = key < key_of(near) ? kLeft : kRight;
      fill(node, side, load(near, side));
      fill(node, 1 - side, near);
      store(m_, near, side, ref{});
    }
    root() = node;
  }

  // Removes a neighbour of `key`.
  void remove_near(int64_t key) {
    const ref node = splay(root(), key);
    if (load(node, kLeft)) {
      root() = splay(load(node, kLeft), key_of(node));
      store(m_, root(), kRight, load(node, kRight));
    } else {
      root() = load(node, kRight);
    }
    release_payload(load(node, kPayload), kPayloadDepth);
    release(node);
  }

  // Empties the tree from its least key up. Returns how many keys it had, or -1 if any is out of place.
  int drain() {
    int count = 0;
    for (int64_t previous = -1; root(); ++count) {
      root() = splay(root(), -1);
      const int64_t key = key_of(root());
      if (key <= previous || !is_payload_of(load(root(), kPayload), kPayloadDepth, key)) return -1;
      remove_near(key);
      previous = key;
    }
    return count;
  }

 private:
  ref& root() { return roots_[0]; }

  // Top-down splaying, after Sleator and Tarjan. Returns the new root: `key`, or a neighbour of it.
  ref splay(ref node, int64_t key) {
    std::array<ref, 2> heads{};  // of the trees that will be the root's two children
    std::array<ref, 2> tails{};
    const auto append = [&](int side, ref subtree) {
      if (tails[side])
        store(m_, tails[side], 1 - side, subtree);
      else
        heads[side] = subtree;
      tails[side] = subtree;
    };
    while (key != key_of(node)) {
      const int side = key < key_of(node) ? kLeft : kRight;
      const ref child = load(node, side);
      if (!child) break;
      if (side == kLeft ? key < key_of(child) : key > key_of(child)) {
        store(m_, node, side, load(child, 1 - side));
        store(m_, child, 1 - side, node);
        node = child;
        if (!load(node, side)) break;
      }
      append(1 - side, node);
      node = load(node, side);
    }
    for (const int side : {kLeft, kRight}) {
      append(side, load(node, side));
      store(m_, node, side, heads[side]);
    }
    return node;
  }

  mutator* m_;
  Roots<1> roots_;
};

}  // namespace
}  // namespace jackdaw::bench

bool run_splay(mutator* m, int shrink) {
  using namespace jackdaw::bench;
  Random random;
  const auto next_key = [&] { return static_cast<int64_t>(random.next() >> 1); };
  SplayTree tree(m);
  for (int i = 0; i < kKeys >> shrink; ++i) tree.insert(next_key());
  for (int step = 0; step < kSteps >> shrink; ++step) {
    const int64_t start = now_ns();
    for (int i = 0; i < kChangesPerStep; ++i) {
      tree.insert(next_key());
      tree.remove_near(next_key());
    }
    request_latencies().add(now_ns() - start);
  }
  return tree.drain() == kKeys >> shrink;
}
