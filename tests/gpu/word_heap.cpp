// The toy heap's view and marks: sparse 64-bit vertices, no edge list, and marks that keep no level.
#include "tests/gpu/word_heap.hpp"

#include <jackdaw/gpu/traverse/traversal.hpp>

namespace jackdaw::gpu {
namespace {

struct WordHeap {
  using Vertex = uint64_t;
  Span<const uint64_t> words;

  JACKDAW_DEVICE uint64_t vertex_count() const { return words.size(); }
  JACKDAW_DEVICE EdgeRange edges(Vertex object) const { return {object + 1, words[object]}; }
  JACKDAW_DEVICE Vertex target(uint64_t slot) const {
    const uint64_t value = words[slot];
    return value % 2 == 1 ? value / 2 : no_vertex<Vertex>;
  }
};

// Two threads may both win a claim.
struct MarkBytes {
  Span<uint8_t> bytes;

  JACKDAW_DEVICE Claim claim(uint64_t object, uint32_t) const {
    if (atomic_load(bytes[object]) != 0) return Claim::refused;
    atomic_store(bytes[object], 1);
    return Claim::first;
  }
};

// One level, on one thread.
template <class Step>
struct OwnStep {
  Step step;

  JACKDAW_DEVICE void operator()() const {
    if (grid_thread_index() != 0) return;
    for (uint64_t object = 0; object < step.view.vertex_count(); ++object) {
      const EdgeRange slots = step.frontier.contains(object) ? step.view.edges(object) : EdgeRange{};
      for (uint64_t slot = slots.first; slot < slots.first + slots.count; ++slot) {
        const uint64_t target = step.view.target(slot);
        if (step.is_vertex(target) && step.enlist(target)) step.add_to_totals({.enlisted = 1});
      }
    }
    for (size_t word = 0; word < step.frontier.words.size(); ++word) step.frontier.words[word] = 0;
  }
};

}  // namespace

MarkResult mark_words(Context& context, const std::vector<uint64_t>& words,
                      const std::vector<uint64_t>& roots, const MarkPlan& plan) {
  const Buffer<uint64_t> heap(context, words);
  const auto marks = Buffer<uint8_t>::zeroed(context, words.size());
  Traversal traversal(context, WordHeap{heap}, MarkBytes{marks}, plan.options);
  traversal.add_roots(Buffer<uint64_t>(context, roots));

  std::vector<uint64_t> frontier;
  if (plan.pause_at_level != 0) {
    traversal.step(*plan.variation, plan.pause_at_level);
    const Buffer<uint64_t> listed(context, 8);
    const size_t count = traversal.list_frontier(listed);
    frontier = listed.to_host();
    frontier.resize(count);
    traversal.add_roots(Buffer<uint64_t>(context, plan.late_roots));
  }
  if (plan.variation) {
    traversal.finish(*plan.variation);
  } else {
    traversal.finish(DecisionTree::standard(), {words.size(), words.size(), words.size(), 0});
  }
  return {marks.to_host(), traversal.progress(), frontier};
}

std::vector<Consultation> consult_at_each_step(Context& context, const std::vector<uint64_t>& words,
                                               const std::vector<uint64_t>& roots, const DecisionTree& tree,
                                               uint32_t own_step_at) {
  const Buffer<uint64_t> heap(context, words);
  const auto marks = Buffer<uint8_t>::zeroed(context, words.size());
  const GraphShape shape{words.size(), words.size(), words.size(), 0};
  Traversal traversal(context, WordHeap{heap}, MarkBytes{marks});
  traversal.add_roots(Buffer<uint64_t>(context, roots));
  std::vector<Consultation> all;
  while (!traversal.done()) {
    all.push_back({traversal.choose(tree, shape), traversal.progress().degrees});
    if (all.size() - 1 == own_step_at) {
      traversal.step_with([&]<class Step>(const Step& step) { launch(context, 1, OwnStep<Step>{step}); });
    } else {
      traversal.step(tree, shape);
    }
  }
  return all;
}

}  // namespace jackdaw::gpu
