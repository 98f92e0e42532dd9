#include "bench/pauses/old_heap.hpp"

#include <bit>
#include <random>
#include <vector>

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kPairBytes = 24, kGraphRoots = 1024;
constexpr double kReachableShare = 0.797;  // of a graph in which each node has two random edges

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

// Links the nodes from `first` up to `end`, in pre-order.
template <class Link>
void link_tree(size_t first, size_t end, const Link& link) {
  const size_t right = first + 1 + (end - first) / 2;
  if (first + 1 < right) {
    link(first, 0, first + 1);
    link_tree(first + 1, right, link);
  }
  if (right < end) {
    link(first, 1, right);
    link_tree(right, end, link);
  }
}

// Counts the references that a walk of the heap meets, and chooses each slot with the same odds.
struct Survey {
  double odds;
  std::vector<jd_value> objects;  // of the chosen slots, and then nulls
  std::vector<size_t> slots{};
  std::mt19937_64 random{1};
  uint64_t references = 0;
  size_t slots_to_pass = 0;

  void visit(jd_object* object) {
    for (size_t slot = 0; slot < jd_slot_count(object); ++slot) {
      references += jd_load(object, slot) != 0;
      if (slots.size() == objects.size() || slots_to_pass-- != 0) continue;
      objects[slots.size()] = jd_ref(object);
      slots.push_back(slot);
      slots_to_pass = std::geometric_distribution<size_t>(odds)(random);
    }
  }
};

}  // namespace

OldHeap::OldHeap(const std::string& options, const OldShape& shape, size_t live_mib) : heap_(options) {
  jd_on_pause(
      heap_.get(), [](const jd_pause* pause, void* last) { *static_cast<jd_pause*>(last) = *pause; },
      &last_pause_);
  build(shape, live_mib);
  mutator_.collect();
}

void OldHeap::build(const OldShape& shape, size_t live_mib) {
  size_t count = live_mib * kMiB / (kPairBytes + (shape.links == OldShape::array ? sizeof(jd_value) : 0));
  if (shape.links == OldShape::graph) count = static_cast<size_t>(count / kReachableShare);
  const jd_type pair = heap_.define_type("pair"), vector = heap_.define_type("vector");
  const Root table = mutator_.allocate(vector, count);
  for (size_t i = 0; i < count; ++i) mutator_.store(table, i, mutator_.allocate(pair, 2));

  const auto node = [&](size_t i) { return mutator_.load(table, shape.shuffled ? shuffle(i, count) : i); };
  const auto link = [&](size_t from, size_t slot, size_t to) { mutator_.store(node(from), slot, node(to)); };
  root_ = shape.links == OldShape::array ? table : node(0);
  if (shape.links == OldShape::tree) link_tree(0, count, link);
  if (shape.links == OldShape::list)
    for (size_t i = 1; i < count; ++i) link(i - 1, 1, i);
  if (shape.links == OldShape::graph) {
    std::mt19937_64 random(count);
    for (size_t i = 0; i < 2 * count; ++i) link(i / 2, i % 2, random() % count);
    root_ = mutator_.allocate(vector, kGraphRoots);
    for (size_t i = 0; i < kGraphRoots; ++i) mutator_.store(root_, i, node(random() % count));
  }
}

// A table of the objects would change the heap's shape. So the chosen ones are roots only from the middle of
// the walk's collection, which marks before it visits and moves afterwards.
jd_pause OldHeap::write_and_collect(int percent) {
  const uint64_t live_bytes = last_pause_.live_bytes;
  Survey survey{percent / 100.0, std::vector<jd_value>(live_bytes / sizeof(jd_value) * percent / 100)};
  jd_frame frame;
  jd_push_frame(mutator_.get(), &frame, survey.objects.data(), survey.objects.size());
  jd_walk(
      mutator_.get(), [](jd_object* object, void* into) { static_cast<Survey*>(into)->visit(object); },
      &survey);
  jd_pop_frame(mutator_.get(), &frame);

  for (size_t i = 0; i < survey.slots.size(); ++i) {
    jd_object* object = jd_deref(survey.objects[i]);
    jd_store(mutator_.get(), object, survey.slots[i], jd_load(object, survey.slots[i]));
  }
  mutator_.collect();
  if (last_pause_.live_bytes != live_bytes || references_.value_or(survey.references) != survey.references)
    throw std::runtime_error("a collection changed the live data");
  references_ = survey.references;
  return last_pause_;
}

}  // namespace jackdaw::bench
