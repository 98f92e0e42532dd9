// The five level sweeps of Verstraaten, Varbanescu and de Laat, "Mix-and-Match", IA3 2018.
//
// A sweep looks at the whole graph and advances the frontier by one level. It only reads the frontier and
// only adds to the next, so its threads share nothing but the marks. Each strategy is a function that passes
// every vertex it finds to `found`; the Sweep kernel claims them and counts.
#pragma once

#include <jackdaw/gpu/traverse/internal/step.hpp>
#include <jackdaw/gpu/traverse/variation.hpp>

namespace jackdaw::gpu::internal {

struct EdgeList {
  template <class Step, class Found>
  JACKDAW_DEVICE void operator()(const Step& step, Found&& found) const {
    grid_for(step.view.edge_count(), [&](uint64_t edge) {
      if (step.frontier.contains(step.view.source(edge))) found(step.view.target(edge));
    });
  }
};

// Neighbouring lanes share a target, so the marks are read in order, and a claimed target costs nothing more.
template <class View>
struct ReverseEdgeList {
  View reversed;

  template <class Step, class Found>
  JACKDAW_DEVICE void operator()(const Step& step, Found&& found) const {
    grid_for(reversed.edge_count(), [&](uint64_t edge) {
      const auto vertex = reversed.source(edge);
      if (!step.marks.is_claimed(vertex) && step.frontier.contains(reversed.target(edge))) found(vertex);
    });
  }
};

struct VertexPush {
  template <class Step, class Found>
  JACKDAW_DEVICE void operator()(const Step& step, Found&& found) const {
    grid_for(step.view.vertex_count(), [&](uint64_t vertex) {
      if (!step.frontier.contains(vertex)) return;
      const EdgeRange edges = step.view.edges(vertex);
      for (uint64_t i = 0; i < edges.count; ++i) found(step.view.target(edges.first + i));
    });
  }
};

template <class View>
struct VertexPull {
  View reversed;

  template <class Step, class Found>
  JACKDAW_DEVICE void operator()(const Step& step, Found&& found) const {
    grid_for(reversed.vertex_count(), [&](uint64_t vertex) {
      if (step.marks.is_claimed(vertex)) return;
      const EdgeRange edges = reversed.edges(vertex);
      uint64_t i = 0;
      while (i < edges.count && !step.frontier.contains(reversed.target(edges.first + i))) ++i;
      if (i < edges.count) found(vertex);
    });
  }
};

// Both numbers are powers of two up to 32, so a chunk's part of the frontier is one load.
struct WarpPush {
  uint32_t log2_width, chunk;

  template <class Step, class Found>
  JACKDAW_DEVICE void operator()(const Step& step, Found&& found) const {
    constexpr uint32_t word_bits = VertexSet::word_bits;
    const uint32_t width = 1U << log2_width, member = thread_index() & (width - 1);
    const uint64_t stride = (grid_threads() >> log2_width) * chunk;
    for (uint64_t first = (grid_thread_index() >> log2_width) * chunk; first < step.view.vertex_count();
         first += stride) {
      uint32_t bits =
          step.frontier.words[first / word_bits] >> first % word_bits & ~0U >> (word_bits - chunk);
      for (; bits != 0; bits &= bits - 1) {
        const EdgeRange edges = step.view.edges(first + lowest_bit(bits));
        for (uint64_t i = member; i < edges.count; i += width) found(step.view.target(edges.first + i));
      }
    }
  }
};

// Finds the roots, so that they are claimed and counted as any sweep's discoveries are.
template <class Vertex>
struct Roots {
  Span<const Vertex> roots;

  template <class Step, class Found>
  JACKDAW_DEVICE void operator()(const Step& step, Found&& found) const {
    grid_for(roots.size(), [&](size_t i) {
      if (step.is_vertex(roots[i], Error::bad_root)) found(roots[i]);
    });
  }
};

template <class Step, class Search>
struct Sweep {
  static constexpr uint32_t shared_bytes = default_threads / warp_size * sizeof(uint32_t);
  Step step;
  Search search;
  Counting counting;  // The same for every thread, so testing it at run time costs no divergence.

  JACKDAW_DEVICE void operator()() const {
    uint32_t count = 0;
    search(step, [&](typename Step::Vertex vertex) {
      if (!step.is_vertex(vertex) || !step.enlist(vertex)) return;
      if (counting == Counting::edge) {
        step.add_to_totals({.enlisted = 1});
      } else {
        ++count;
      }
    });
    if (counting == Counting::warp) {
      count = warp_sum(count);
      if (lane_index() != 0) return;
    } else if (counting == Counting::block) {
      count = block_scan(count, SharedMemory().take<uint32_t>(block_warps())).total;
      if (thread_index() != 0) return;
    }
    step.add_to_totals({.enlisted = count});
  }
};

}  // namespace jackdaw::gpu::internal
