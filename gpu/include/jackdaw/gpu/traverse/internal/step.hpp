// What every traversal kernel works on. The frontier is a bitmap that all strategies share, so changing
// strategy between steps costs nothing.
#pragma once

#include <jackdaw/gpu/traverse/internal/degrees.hpp>

namespace jackdaw::gpu::internal {

struct VertexSet {
  static constexpr uint32_t word_bits = 32;
  Span<uint32_t> words;

  JACKDAW_DEVICE bool contains(uint64_t vertex) const {
    return (words[vertex / word_bits] >> vertex % word_bits & 1) != 0;
  }
  JACKDAW_DEVICE void add(uint64_t vertex) const {
    atomic_or(words[vertex / word_bits], 1U << vertex % word_bits);
  }
};

// The counts only grow, so nothing has to clear them between steps.
struct Totals {
  uint64_t passed = 0;    // claimed and visited within one queue-driven step
  uint64_t enlisted = 0;  // claimed for a frontier, other than by a sweep
  uint64_t spilled = 0;
  uint64_t swept[2] = {};  // claimed by a launch's even and odd sweeps
  struct {
    uint64_t level, frontier;
  } stop = {};  // where the last sweeps ended
};

template <class View, class Marks>
struct Step {
  using Vertex = typename View::Vertex;

  View view;
  Marks marks;
  VertexSet frontier, next;
  uint32_t level;       // of `frontier`
  uint32_t next_level;  // of `next`
  Span<Totals> totals;
  Alarm alarm;
  DegreeRecords degrees{};

  // Whether an edge's target or a root is a vertex. Raises `error` unless it is that or no_vertex.
  JACKDAW_DEVICE bool is_vertex(Vertex vertex, Error error = Error::bad_edge) const {
    if (vertex < view.vertex_count()) return true;
    if (vertex != no_vertex<Vertex>) alarm.raise(error);
    return false;
  }

  // Claims a vertex for the next frontier.
  JACKDAW_DEVICE bool enlist(Vertex vertex) const {
    if (marks.claim(vertex, next_level) == Claim::refused) return false;
    next.add(vertex);
    return true;
  }

  JACKDAW_DEVICE bool enlist(Vertex vertex, DegreeTally& tally) const {
    if (!enlist(vertex)) return false;
    if (degrees.counting()) tally.add(view.edges(vertex).count);
    return true;
  }

  JACKDAW_DEVICE void add_to_totals(const Totals& more) const {
    if (more.passed != 0) atomic_add(totals[0].passed, more.passed);
    if (more.enlisted != 0) atomic_add(totals[0].enlisted, more.enlisted);
    if (more.spilled != 0) atomic_add(totals[0].spilled, more.spilled);
  }
};

// Claims the roots for `step.next`.
template <class Step>
struct AddRoots {
  Step step;
  Span<const typename Step::Vertex> roots;

  JACKDAW_DEVICE void operator()() const {
    uint32_t count = 0;
    DegreeTally tally;
    grid_for(roots.size(), [&](size_t i) {
      count += step.is_vertex(roots[i], Error::bad_root) && step.enlist(roots[i], tally);
    });
    if (step.degrees.counting()) step.degrees.add_to_next(tally.of_warp());
    count = warp_sum(count);
    if (lane_index() == 0) step.add_to_totals({.enlisted = count});
  }
};

// Adds up the degrees of `step.next`, if the kernel that filled it did not.
template <class Step>
struct CountDegrees {
  Step step;

  JACKDAW_DEVICE void operator()() const {
    DegreeTally tally;
    grid_for(step.next.words.size(), [&](size_t word) {
      for (uint32_t bits = step.next.words[word]; bits != 0; bits &= bits - 1)
        tally.add(step.view.edges(word * VertexSet::word_bits + lowest_bit(bits)).count);
    });
    step.degrees.add_to_next(tally.of_warp());
  }
};

// Fills `out` with some of a set's vertices, in no order, and counts them all.
template <class Vertex>
struct ListVertices {
  VertexSet set;
  Span<Vertex> out;
  Span<uint64_t> count;

  JACKDAW_DEVICE void operator()(size_t word) const {
    uint32_t bits = set.words[word];
    if (bits == 0) return;
    for (uint64_t place = atomic_add(count[0], count_bits(bits)); bits != 0 && place < out.size();
         bits &= bits - 1) {
      out[place++] = word * VertexSet::word_bits + lowest_bit(bits);
    }
  }
};

}  // namespace jackdaw::gpu::internal
