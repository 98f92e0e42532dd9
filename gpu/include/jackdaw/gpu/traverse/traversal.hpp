// A traversal of any graph view from any number of roots, a step at a time or to the end.
//
// Between steps a caller may add roots or look at the frontier, and so mix in a strategy of its own. This
// header launches kernels: a file that includes it goes to CMake's jackdaw_kernel_sources.
#pragma once

#include <jackdaw/gpu/traverse/decision_tree.hpp>
#include <jackdaw/gpu/traverse/internal/pace.hpp>
#include <jackdaw/gpu/traverse/internal/queue_driven.hpp>
#include <jackdaw/gpu/traverse/internal/sweeps.hpp>

namespace jackdaw::gpu {

// Besides the queue it holds two bits per vertex. The marks are the caller's, and start unclaimed. Each call
// waits for the device; if the context fails, the traversal is done at once and its marks mean nothing.
template <GraphView View, MarksFor<typename View::Vertex> Marks>
class Traversal {
 public:
  using Vertex = typename View::Vertex;

  Traversal(Context& context, const View& view, const Marks& marks, const TraversalOptions& options = {})
      : context_(context),
        view_(view),
        marks_(marks),
        options_(options),
        words_(divide_up(uint64_t{view.vertex_count()}, internal::VertexSet::word_bits)),
        bitmaps_(Buffer<uint32_t>::zeroed(context, 2 * words_)),
        frontier_{bitmaps_.span().subspan(0, words_)},
        next_{bitmaps_.span().subspan(words_)},
        totals_(Buffer<internal::Totals>::zeroed(context, 1)) {}

  const Progress& progress() const { return progress_; }
  bool done() const { return progress_.frontier == 0 || !context_.ok(); }

  // Claims the roots at the current level, and adds them to the frontier. They may repeat or be no_vertex.
  void add_roots(Span<const Vertex> roots) {
    Step step = make_step(0);
    step.next = frontier_;
    sweep(step, internal::Roots<Vertex>{roots}, Counting::warp, roots.size());
    progress_.frontier += read_totals();
  }

  // Fills `out` with frontier vertices, in no order, and returns how many that took.
  size_t list_frontier(Span<Vertex> out) {
    const auto count = Buffer<uint64_t>::zeroed(context_, 1);
    for_each(context_, words_, internal::ListVertices<Vertex>{frontier_, out, count});
    return std::min<size_t>(context_.read(count.span()), out.size());
  }

  bool supports(Strategy strategy) const {
    if (strategy == Strategy::edge_list) return EdgeListView<View>;
    if (strategy != Strategy::reverse_edge_list && strategy != Strategy::vertex_pull) return true;
    if constexpr (ReversibleView<View>) return static_cast<bool>(view_.reversed());
    return false;
  }

  // Advances by one level, or with the queue-driven kernel by up to `levels`.
  void step(Variation variation, uint32_t levels = 1) {
    context_.require(std::ranges::count(all_variations(), variation) != 0, "there is no such variation");
    context_.require(supports(variation.strategy), "the graph lacks the edges that this strategy reads");
    if (done()) return;
    const bool queued = variation.strategy == Strategy::queue_driven;
    const Step step = make_step(queued ? std::clamp(levels, 1U, UINT32_MAX - progress_.level) : 1);
    const uint64_t before = progress_.frontier;
    progress_.frontier = queued ? drive_queue(step) : sweep_level(step, variation);
    pace_.record(step.next_level - step.level, before, progress_.frontier);
    // With nothing left there is no next level, and roots added later carry on from this one.
    if (progress_.frontier != 0) progress_.level = step.next_level;
    std::swap(frontier_, next_);
  }

  // A step of the caller's own. `run(step)` launches kernels that empty step.frontier, fill step.next and add
  // to the totals.
  template <class Run>
  void step_with(Run&& run) {
    if (done()) return;
    run(make_step(1));
    progress_.frontier = read_totals();
    std::swap(frontier_, next_);
  }

  // Mix-and-Match: the tree's choice for the next step.
  Variation choose(const DecisionTree& tree, const GraphShape& shape) const {
    for (const Variation variation : tree.rank(features_of(shape, progress_))) {
      if (supports(variation.strategy)) return variation;
    }
    return {Strategy::queue_driven};
  }

  // How many levels to give the queue-driven kernel before asking the tree again.
  uint32_t horizon(const GraphShape& shape) const { return pace_.horizon(shape, progress_.frontier); }

  void finish(const DecisionTree& tree, const GraphShape& shape) {
    while (!done()) step(choose(tree, shape), horizon(shape));
  }
  void finish(Variation variation) {
    while (!done()) step(variation, UINT32_MAX);
  }

 private:
  using Step = internal::Step<View, Marks>;
  using Task = internal::Task<Vertex>;

  // Unless the options say otherwise: 4 million tasks on an H100, after rounding. Spilling costs little.
  static constexpr size_t tasks_per_multiprocessor = 16384;

  Step make_step(uint32_t levels) const {
    return {view_,   marks_,          frontier_, next_, progress_.level, progress_.level + levels,
            totals_, context_.alarm()};
  }

  // Returns how many vertices were enlisted since the last call.
  uint64_t read_totals() {
    const internal::Totals totals = context_.read(totals_.span());
    if (!context_.ok()) return 0;
    progress_.claimed = totals.passed + totals.enlisted;
    progress_.spilled = totals.spilled;
    return totals.enlisted - std::exchange(enlisted_, totals.enlisted);
  }

  template <class Search>
  void sweep(const Step& step, const Search& search, Counting counting, uint64_t lanes) {
    const internal::Sweep<Step, Search> kernel{step, search, counting};
    launch(context_, resident_blocks(context_, kernel, lanes), kernel);
  }

  uint64_t sweep_level(const Step& step, Variation variation) {
    const auto [strategy, counting, width, chunk] = variation;
    const uint64_t vertices = view_.vertex_count();
    if (strategy == Strategy::vertex_push) sweep(step, internal::VertexPush{}, counting, vertices);
    if (strategy == Strategy::warp_push) {
      sweep(step, internal::WarpPush{lowest_bit(width), chunk}, counting, divide_up(vertices, chunk) * width);
    }
    if constexpr (EdgeListView<View>) {
      if (strategy == Strategy::edge_list) sweep(step, internal::EdgeList{}, counting, view_.edge_count());
    }
    if constexpr (ReversibleView<View>) {
      if (strategy == Strategy::reverse_edge_list) {
        sweep(step, internal::ReverseEdgeList<View>{*view_.reversed()}, counting, view_.edge_count());
      }
      if (strategy == Strategy::vertex_pull) {
        sweep(step, internal::VertexPull<View>{*view_.reversed()}, counting, vertices);
      }
    }
    context_.fill_bytes(frontier_.words, 0);
    return read_totals();
  }

  // The kernel leaves the queue and, once nothing spills, the frontier empty.
  uint64_t drive_queue(const Step& step) {
    const size_t multiprocessors = context_.info().multiprocessors;
    if (!queue_) {
      const size_t most_useful = std::max<size_t>(view_.vertex_count(), default_threads);
      const size_t capacity = options_.queue_capacity.value_or(multiprocessors * tasks_per_multiprocessor);
      queue_.emplace(context_, QueueOptions{std::min(capacity, most_useful)});
      unfinished_ = Buffer<int32_t>(context_, 1);
    }
    const internal::QueueDriven<Step> kernel{step, queue_->memory(), unfinished_};
    const size_t lanes = multiprocessors * kernel.blocks_per_multiprocessor * default_threads;
    uint64_t enlisted = 0, spilled = 0;
    do {
      spilled = progress_.spilled;
      context_.fill_bytes(unfinished_.span(), 0);
      launch_resident(context_, resident_blocks(context_, kernel, lanes), kernel);
      enlisted += read_totals();
    } while (progress_.spilled != spilled);
    return enlisted;
  }

  Context& context_;
  View view_;
  Marks marks_;
  TraversalOptions options_;
  size_t words_;
  Buffer<uint32_t> bitmaps_;
  internal::VertexSet frontier_, next_;  // Between steps, `next_` is empty.
  Buffer<internal::Totals> totals_;
  std::optional<QueueStorage<Task>> queue_;
  Buffer<int32_t> unfinished_;
  Progress progress_;
  uint64_t enlisted_ = 0;
  internal::Pace pace_;
};

}  // namespace jackdaw::gpu
