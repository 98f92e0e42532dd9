// The five level sweeps of Verstraaten, Varbanescu and de Laat, "Mix-and-Match", IA3 2018.
//
// A sweep looks at the whole graph and advances the frontier by one level. It only reads the frontier and
// only adds to the next, so its threads share nothing but the marks. Each strategy is a function that passes
// every vertex it finds to `found`.
#pragma once

#include <jackdaw/gpu/traverse/internal/step.hpp>

namespace jackdaw::gpu::internal {

template <class Step, class Found>
JACKDAW_DEVICE void edge_list(const Step& step, Found&& found) {
  grid_for(step.view.edge_count(), [&](uint64_t edge) {
    if (step.frontier.contains(step.view.source(edge))) found(step.view.target(edge));
  });
}

// Neighbouring lanes share a target, so the marks are read in order, and a claimed target costs nothing more.
template <class Step, class Found>
JACKDAW_DEVICE void reverse_edge_list(const Step& step, Found&& found) {
  const auto reversed = step.view.reversed();
  grid_for(reversed.edge_count(), [&](uint64_t edge) {
    const auto vertex = reversed.source(edge);
    if (!step.marks.is_claimed(vertex) && step.frontier.contains(reversed.target(edge))) found(vertex);
  });
}

template <class Step, class Found>
JACKDAW_DEVICE void vertex_push(const Step& step, Found&& found) {
  grid_for(step.view.vertex_count(), [&](uint64_t vertex) {
    if (!step.frontier.contains(vertex)) return;
    const EdgeRange edges = step.view.edges(vertex);
    for (uint64_t i = 0; i < edges.count; ++i) found(step.view.target(edges.first + i));
  });
}

template <class Step, class Found>
JACKDAW_DEVICE void vertex_pull(const Step& step, Found&& found) {
  const auto reversed = step.view.reversed();
  grid_for(reversed.vertex_count(), [&](uint64_t vertex) {
    if (step.marks.is_claimed(vertex)) return;
    const EdgeRange edges = reversed.edges(vertex);
    uint64_t i = 0;
    while (i < edges.count && !step.frontier.contains(reversed.target(edges.first + i))) ++i;
    if (i < edges.count) found(vertex);
  });
}

// Both numbers are powers of two up to 32, so a chunk's part of the frontier is one load.
template <class Step, class Found>
JACKDAW_DEVICE void warp_push(const Step& step, uint32_t width, uint32_t chunk, Found&& found) {
  constexpr uint32_t word_bits = VertexSet::word_bits;
  const uint32_t log2_width = lowest_bit(width), member = thread_index() & (width - 1);
  const uint64_t stride = (grid_threads() >> log2_width) * chunk;
  for (uint64_t first = (grid_thread_index() >> log2_width) * chunk; first < step.view.vertex_count();
       first += stride) {
    uint32_t bits = step.frontier.words[first / word_bits] >> first % word_bits & ~0U >> (word_bits - chunk);
    for (; bits != 0; bits &= bits - 1) {
      const EdgeRange edges = step.view.edges(first + lowest_bit(bits));
      for (uint64_t i = member; i < edges.count; i += width) found(step.view.target(edges.first + i));
    }
  }
}

}  // namespace jackdaw::gpu::internal
