#include "bench/pauses/old_heap.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <future>
#include <random>
#include <vector>

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kGraphRoots = 1024, kMazeTypes = 16;
constexpr size_t kBytesPerThread =
    64 * kMiB;  // what the threads leave of their buffers is then not worth compacting

// A permutation of the numbers below `count`, with no table: one of the next power of two, repeated until the
// result is in range.
size_t shuffle(size_t index, size_t count) {
  const unsigned bits = std::bit_width(count);
  do {
    for (const uint64_t odd : {0xbf58476d1ce4e5b9, 0x94d049bb133111eb, 0x9e3779b97f4a7c15}) {
      index = (index * odd + 1) & ((size_t{1} << bits) - 1);
      index ^= index >> (bits + 1) / 2;
    }
  } while (index >= count);
  return index;
}

// Of the tree whose pre-order is from `first` up to `end`, links the nodes from `low` up to `high`.
template <class Link>
void link_tree(size_t first, size_t end, size_t low, size_t high, const Link& link) {
  if (first >= end || end <= low || first >= high) return;
  const size_t right = first + 1 + (end - first) / 2;
  if (first >= low && first + 1 < right) link(first, 0, first + 1);
  if (first >= low && right < end) link(first, 1, right);
  link_tree(first + 1, right, low, high, link);
  link_tree(right, end, low, high, link);
}

// In huge pages: linking reads it at random.
jd_object** allocate_table(size_t count) {
  constexpr size_t kHugePage = 2 * kMiB;
  const size_t bytes = (count * sizeof(void*) / kHugePage + 1) * kHugePage;
  void* table = std::aligned_alloc(kHugePage, bytes);
  if (!table) throw std::bad_alloc();
  madvise(table, bytes, MADV_HUGEPAGE);
  return static_cast<jd_object**>(table);
}

}  // namespace

TimedHeap::TimedHeap(const std::string& options, size_t live_mib)
    : heap_(join_options(options, fmt::format("pause-goal=none,max-heap={}m", memory_mib(live_mib)))) {
  jd_on_pause(
      heap_.get(), [](const jd_pause* pause, void* last) { *static_cast<jd_pause*>(last) = *pause; },
      &last_pause_);
}

// The nursery holds it all, so nothing collects while the nodes have no roots.
OldHeap::OldHeap(const std::string& options, const OldShape& shape, size_t live_mib)
    : TimedHeap(join_options(options, fmt::format("nursery={}m", live_mib + live_mib / 4 + 8)), live_mib),
      count_(live_mib * kMiB / (kPairBytes + (shape.links == OldShape::array ? sizeof(jd_value) : 0))),
      nodes_(allocate_table(count_), std::free) {
  allocate(shape);
  link(shape);
  collect();
}

void OldHeap::in_parallel(const std::function<void(jd_mutator*, size_t, size_t)>& body) {
  const size_t threads = std::clamp<size_t>(count_ * kPairBytes / kBytesPerThread, 1, heap_.stats().workers);
  const Parked parked(mutator_);
  std::vector<std::future<void>> shares(threads);
  for (size_t i = 0; i < threads; ++i)
    shares[i] = std::async(std::launch::async, [&, i] {
      body(Mutator(heap_).get(), count_ * i / threads, count_ * (i + 1) / threads);
    });
  for (std::future<void>& share : shares) share.get();
}

void OldHeap::allocate(const OldShape& shape) {
  std::vector<jd_type> pairs(shape.links == OldShape::maze ? kMazeTypes : 1);
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = heap_.define_type(fmt::format("pair {}", i));
  const jd_type vector = heap_.define_type("vector");
  in_parallel([&](jd_mutator* mutator, size_t first, size_t end) {
    for (size_t i = first; i < end; ++i)
      nodes_[i] = jd_allocate(mutator, pairs[i & (pairs.size() - 1)], 2, 0);
  });
  live_bytes_ = count_ * kPairBytes;
  if (shape.links == OldShape::array || shape.links == OldShape::graph) {
    root_ = mutator_.allocate(vector, shape.links == OldShape::array ? count_ : kGraphRoots);
    live_bytes_ += sizeof(jd_value) * (1 + mutator_.slot_count(root_));
  }
  if (last_pause_.cause) throw std::runtime_error("the heap collected while it was being built");
}

// A graph's first slots make a shuffled list, which keeps every node alive, and its second ones are random.
void OldHeap::link(const OldShape& shape) {
  const auto node = [&](size_t i) { return nodes_[shape.shuffled ? shuffle(i, count_) : i]; };
  jd_object* array = mutator_.object(root_);
  in_parallel([&](jd_mutator* mutator, size_t first, size_t end) {
    const auto link = [&](size_t from, size_t slot, size_t to) {
      jd_store(mutator, node(from), slot, jd_ref(node(to)));
    };
    if (shape.links == OldShape::tree) return link_tree(0, count_, first, end, link);
    std::mt19937_64 random(first);
    for (size_t i = first; i < end; ++i) {
      if ((shape.links == OldShape::list || shape.links == OldShape::maze) && i + 1 < count_)
        link(i, 1, i + 1);
      if (shape.links == OldShape::array) jd_store(mutator, array, i, jd_ref(nodes_[i]));
      if (shape.links != OldShape::graph) continue;
      link(i, 0, (i + 1) % count_);
      jd_store(mutator, nodes_[i], 1, jd_ref(nodes_[random() % count_]));
      if (i < kGraphRoots) jd_store(mutator, array, i, jd_ref(nodes_[random() % count_]));
    }
  });
  if (!array) root_ = Root(mutator_, jd_ref(node(0)));
}

void OldHeap::collect() {
  mutator_.collect();
  if (last_pause_.live_bytes != live_bytes_) throw std::runtime_error("a collection changed the live data");
  if (last_pause_.work.copied_bytes != 0) throw std::runtime_error("a collection moved the live data");
}

jd_pause OldHeap::next_pause(const Change& change) {
  jd_object* root = mutator_.object(root_);
  const size_t node_slots = 2 * count_, slots = node_slots + jd_slot_count(root);
  for (size_t i = 0; change.percent != 0 && i < slots; i += 1 + random_() % (2 * 100 / change.percent - 1)) {
    jd_object* object = i < node_slots ? nodes_[i / 2] : root;
    const size_t slot = i < node_slots ? i % 2 : i - node_slots;
    if (change.call == Change::store)
      jd_store(mutator_.get(), object, slot, jd_load(object, slot));
    else
      jd_copy_slots(mutator_.get(), object, slot, object, slot, 1);
  }
  collect();
  return last_pause_;
}

}  // namespace jackdaw::bench
