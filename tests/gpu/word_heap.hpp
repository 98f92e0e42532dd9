// Marks a toy heap through a graph view of its own, as a collector would. An object is a word that holds its
// number of slots, then the slots. An odd slot 2a + 1 refers to the object at word a; an even one is data.
#pragma once

#include <jackdaw/gpu/traverse/decision_tree.hpp>

namespace jackdaw::gpu {

struct MarkResult {
  std::vector<uint8_t> marks;  // by word
  Progress progress;
  std::vector<uint64_t> frontier_at_pause;
};

struct MarkPlan {
  std::optional<Variation> variation{};  // or else Mix-and-Match
  TraversalOptions options{};
  // If not 0: first run the queue this far, list the frontier, and add `late_roots`.
  uint32_t pause_at_level = 0;
  std::vector<uint64_t> late_roots{};
};

MarkResult mark_words(Context& context, const std::vector<uint64_t>& words,
                      const std::vector<uint64_t>& roots, const MarkPlan& plan);

struct Consultation {
  Variation choice;
  std::optional<Degrees> counted;
};

// Marks by the tree, without asking for degrees beforehand. Step number `own_step_at` is a step_with.
std::vector<Consultation> consult_at_each_step(Context& context, const std::vector<uint64_t>& words,
                                               const std::vector<uint64_t>& roots, const DecisionTree& tree,
                                               uint32_t own_step_at);

}  // namespace jackdaw::gpu
