// The kernel that sweeps level after level, and picks each level's variation by itself.
//
// A trip to the host costs several times what a narrow level does, so there is none: the decision tree comes
// along as a list of rules, and one grid barrier parts the levels. For that one to be enough, nothing that a
// level leaves is changed during the next. Three bitmaps take turns as frontier, next frontier and the one
// being cleared, and even and odd levels count their discoveries apart.
#pragma once

#include <jackdaw/gpu/simt/grid_barrier.hpp>
#include <jackdaw/gpu/traverse/internal/sweeps.hpp>
#include <jackdaw/gpu/traverse/variation.hpp>

namespace jackdaw::gpu::internal {

// The first rule whose bounds hold names a level's variation. If none does, the host is asked.
struct Rules {
  struct Rule {
    uint64_t most_frontier, most_claimed, most_level;
    Variation variation;
    Degrees most_degrees{UINT64_MAX, UINT64_MAX};
  };
  // Kernel arguments are copied at each launch. For a given graph, a trained tree has about half as many.
  static constexpr uint32_t most = 16;

  Rule rules[most];
  uint32_t count = 0;

  JACKDAW_DEVICE Variation pick(uint64_t frontier, uint64_t claimed, uint32_t level, Degrees degrees) const {
    for (uint32_t i = 0; i < count; ++i) {
      const Rule& rule = rules[i];
      if (frontier <= rule.most_frontier && claimed <= rule.most_claimed && level <= rule.most_level &&
          degrees.sum <= rule.most_degrees.sum && degrees.max <= rule.most_degrees.max)
        return rule.variation;
    }
    return {Strategy::queue_driven};
  }
};

// A thread has no register to spare, so counting degrees takes a kernel of its own.
enum class CountsDegrees { no, yes };

template <class Step, CountsDegrees counts>
struct SweepLevels {
  // A full device, in few blocks: a grid barrier costs an atomic for each.
  static constexpr uint32_t threads = 512;
  static constexpr uint32_t blocks_per_multiprocessor = 4;

  // A block's first thread keeps this in shared memory, which leaves the registers to the sweeps.
  struct State {
    uint32_t *frontier, *next, *stale;
    uint64_t own_count, other_count;  // what this level's count and the other held before it
    uint32_t level, turn;
    Variation variation;  // queue-driven once it is time to stop
  };
  static constexpr bool counts_degrees = counts == CountsDegrees::yes;
  static constexpr uint32_t warps = threads / warp_size, tallies = counts_degrees ? warps : 0;
  static constexpr uint32_t shared_bytes =
      sizeof(State) + warps * sizeof(uint32_t) + tallies * sizeof(DegreeTally);

  Step start;  // Its next_level is where to stop at the latest.
  VertexSet spare;
  Totals before;
  Variation first_variation;
  Rules rules;
  Span<uint64_t> level_starts;

  JACKDAW_DEVICE void operator()() const {
    SharedMemory memory;
    const Shared<State> shared = memory.take<State>(1);
    const Shared<uint32_t> scratch = memory.take<uint32_t>(warps);
    const Shared<DegreeTally> tally_scratch = memory.take<DegreeTally>(tallies);
    if (thread_index() == 0) {
      if (block_index() == 0 && start.level < level_starts.size()) level_starts[start.level] = ticks();
      shared.store(0, {start.frontier.words.data(), start.next.words.data(), spare.words.data(),
                       before.swept[0], before.swept[1], start.level, 0, first_variation});
    }
    for (;;) {
      sync_block();
      const State state = shared.load(0);
      if (state.variation.strategy == Strategy::queue_driven) return;

      const size_t words = spare.words.size();
      Step step = start;
      step.frontier = {{state.frontier, words}};
      step.next = {{state.next, words}};
      step.next_level = state.level + 1;
      grid_for(words, [&](size_t word) { Span(state.stale, words)[word] = 0; });
      const DegreeTally tally = sweep_and_count(step, state.variation, state.turn, scratch);
      if constexpr (counts_degrees) {
        const DegreeRecords degrees = start.degrees.after(shared.load(0).level - start.level);
        degrees.clear_stale();
        degrees.add_to_next(tally.of_block(tally_scratch));
      }
      sync_grid();
      if (thread_index() == 0) shared.store(0, after(shared.load(0)));
    }
  }

  JACKDAW_DEVICE State after(const State& state) const {
    Totals& totals = start.totals[0];
    const uint64_t count = totals.swept[state.turn], found = count - state.own_count;
    const uint32_t level = state.level + 1;
    Variation variation;
    if (found != 0 && level != start.next_level) {
      Degrees degrees;
      if constexpr (counts_degrees)
        degrees = start.degrees.records[start.degrees.after(level - start.level).frontier];
      variation =
          rules.pick(found, before.passed + before.enlisted + count + state.other_count, level, degrees);
    }
    if (block_index() == 0 && level < level_starts.size()) level_starts[level] = ticks();
    if (block_index() == 0 && variation.strategy == Strategy::queue_driven) totals.stop = {level, found};
    return {state.next, state.stale, state.frontier, state.other_count,
            count,      level,       state.turn ^ 1, variation};
  }

  JACKDAW_DEVICE static DegreeTally sweep_and_count(const Step& step, Variation variation, uint32_t turn,
                                                    Shared<uint32_t> scratch) {
    uint32_t count = 0;
    DegreeTally tally;
    sweep(step, variation, [&](typename Step::Vertex vertex) {
      if (!step.is_vertex(vertex) || !step.enlist(vertex)) return;
      if constexpr (counts_degrees) tally.add(step.view.edges(vertex).count);
      if (variation.counting == Counting::edge) {
        atomic_add(step.totals[0].swept[turn], 1);
      } else {
        ++count;
      }
    });
    if (variation.counting == Counting::warp) {
      count = warp_sum(count);
      if (lane_index() != 0) count = 0;
    } else if (variation.counting == Counting::block) {
      count = scan_warps(warp_sum(count), scratch).total;
      if (thread_index() != 0) count = 0;
    }
    if (count != 0) atomic_add(step.totals[0].swept[turn], count);
    return tally;
  }

  template <class Found>
  JACKDAW_DEVICE static void sweep(const Step& step, Variation variation, Found&& found) {
    using View = decltype(step.view);
    const Strategy strategy = variation.strategy;
    if (strategy == Strategy::vertex_push) vertex_push(step, found);
    if (strategy == Strategy::warp_push) warp_push(step, variation.width, variation.chunk, found);
    if constexpr (EdgeListView<View>) {
      if (strategy == Strategy::edge_list) edge_list(step, found);
    }
    if constexpr (ReversibleView<View>) {
      if (strategy == Strategy::reverse_edge_list) reverse_edge_list(step, found);
      if (strategy == Strategy::vertex_pull) vertex_pull(step, found);
    }
  }
};

}  // namespace jackdaw::gpu::internal
