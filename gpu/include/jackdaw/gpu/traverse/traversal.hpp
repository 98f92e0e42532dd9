// A traversal of any graph view from any number of roots, a step at a time or to the end.
//
// Between steps a caller may add roots or look at the frontier, and so mix in a strategy of its own. This
// header launches kernels: a file that includes it goes to CMake's jackdaw_kernel_sources.
#pragma once

#include <jackdaw/gpu/traverse/decision_tree.hpp>
#include <jackdaw/gpu/traverse/internal/pace.hpp>
#include <jackdaw/gpu/traverse/internal/queue_driven.hpp>
#include <jackdaw/gpu/traverse/internal/sweep_levels.hpp>

namespace jackdaw::gpu {

// Besides the queue it holds three bits per vertex. The marks are the caller's, and start unclaimed. Each
// call waits for the device; if the context fails, the traversal is done at once and its marks mean nothing.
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
        memory_(Buffer<uint32_t>::zeroed(context, 2 * line_words + 3 * words_)),
        totals_(memory_.span().subspan(0, line_words).template as<internal::Totals>().subspan(0, 1)),
        unfinished_{memory_.span().subspan(line_words, 1)},
        frontier_(bitmap(0)),
        next_(bitmap(1)),
        spare_(bitmap(2)) {
    if (options.count_degrees) start_counting({});
  }

  const Progress& progress() const { return progress_; }
  bool done() const { return progress_.frontier == 0 || !context_.ok(); }

  // Claims the roots at the current level, and adds them to the frontier. They may repeat or be no_vertex.
  void add_roots(Span<const Vertex> roots) {
    const internal::AddRoots<Step> kernel{step_into_frontier(degrees_), roots};
    launch(context_, resident_blocks(context_, kernel, roots.size()), kernel);
    progress_.frontier += read_totals();
    note_degrees(0);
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
    if constexpr (ReversibleView<View>) return view_.has_reverse_edges();
    return false;
  }

  // Advances by up to `levels`, in one launch unless the queue spills.
  void step(Variation variation, uint32_t levels = 1) {
    context_.require(std::ranges::count(all_variations(), variation) != 0, "there is no such variation");
    context_.require(supports(variation.strategy), "the graph lacks the edges that this strategy reads");
    advance(variation, {{{UINT64_MAX, UINT64_MAX, UINT64_MAX, variation}}, 1}, levels);
  }

  // Mix-and-Match. Sweeps go on, each level with the tree's choice, until that is the queue-driven kernel.
  void step(const DecisionTree& tree, const GraphShape& shape) {
    if (!degrees_.counting() && tree.reads_degrees(shape)) start_counting(count_degrees());
    internal::Rules rules{};
    for (const DecisionTree::Leaf& leaf : tree.leaves_for(shape)) {
      if (rules.count == rules.most) break;
      rules.rules[rules.count++] = {leaf.most_frontier, leaf.most_claimed, leaf.most_level,
                                    first_supported(leaf.ranking), leaf.most_degrees};
    }
    const Variation variation = choose(tree, shape);
    advance(variation, rules, variation.strategy == Strategy::queue_driven ? horizon(shape) : UINT32_MAX);
  }

  // A step of the caller's own. `run(step)` launches kernels that empty step.frontier, fill step.next and add
  // to the totals.
  template <class Run>
  void step_with(Run&& run) {
    if (done()) return;
    stop_counting();
    run(make_step(1));
    progress_.frontier = read_totals();
    std::swap(frontier_, next_);
  }

  // The tree's choice for the current level.
  Variation choose(const DecisionTree& tree, const GraphShape& shape) const {
    Progress progress = progress_;
    if (!progress.degrees && tree.reads_degrees(shape)) progress.degrees = count_degrees();
    return first_supported(tree.rank(features_of(shape, progress)));
  }

  // How many levels to give the queue-driven kernel before asking the tree again.
  uint32_t horizon(const GraphShape& shape) const { return pace_.horizon(shape, progress_.frontier); }

  void finish(const DecisionTree& tree, const GraphShape& shape) {
    while (!done()) step(tree, shape);
  }
  void finish(Variation variation) {
    while (!done()) step(variation, UINT32_MAX);
  }

 private:
  using Step = internal::Step<View, Marks>;
  using Task = internal::Task<Vertex>;

  // Unless the options say otherwise: 4 million tasks on an H100, after rounding. Spilling costs little.
  static constexpr size_t tasks_per_multiprocessor = 16384;

  // What the host reads after each launch.
  struct Report {
    internal::Totals totals;
    Degrees degrees[internal::DegreeRecords::count];
  };

  // The report and the count of unfinished work each have a cache line before the bitmaps.
  static constexpr size_t line_words = 32;
  static_assert(sizeof(Report) <= line_words * sizeof(uint32_t));

  Span<Report> report() const { return memory_.span().subspan(0, line_words).template as<Report>(); }

  internal::VertexSet bitmap(size_t index) const {
    return {memory_.span().subspan(2 * line_words + index * words_, words_)};
  }

  Variation first_supported(std::span<const Variation> ranking) const {
    for (const Variation variation : ranking) {
      if (supports(variation.strategy)) return variation;
    }
    return {Strategy::queue_driven};
  }

  Step make_step(uint32_t levels) const {
    return {view_,   marks_,           frontier_, next_, progress_.level, progress_.level + levels,
            totals_, context_.alarm(), degrees_};
  }

  Step step_into_frontier(const internal::DegreeRecords& degrees) const {
    Step step = make_step(0);
    step.next = frontier_;
    step.degrees = degrees.one_step_back();
    return step;
  }

  // By a pass over the frontier.
  Degrees count_degrees() const {
    const auto records = Buffer<Degrees>::zeroed(context_, internal::DegreeRecords::count);
    const internal::CountDegrees<Step> kernel{step_into_frontier({records})};
    launch(context_, resident_blocks(context_, kernel, words_), kernel);
    return context_.read(records.span());
  }

  // The records are zero while nothing counts.
  void start_counting(Degrees of_frontier) {
    const Span<std::byte> bytes = report().template as<std::byte>();
    degrees_ = {bytes.subspan(offsetof(Report, degrees)).template as<Degrees>()};
    progress_.degrees = uncounted_ = of_frontier;
  }

  void stop_counting() {
    if (degrees_.counting()) context_.fill_bytes(degrees_.records, 0);
    degrees_ = {};
    progress_.degrees.reset();
  }

  // After a launch that took the frontier on by `steps`.
  void note_degrees(uint32_t steps) {
    if (!degrees_.counting()) return;
    degrees_ = degrees_.after(steps);
    if (steps != 0) uncounted_ = {};
    const Degrees& counted = seen_.degrees[degrees_.frontier];
    progress_.degrees = {uncounted_.sum + counted.sum, std::max(uncounted_.max, counted.max)};
  }

  // Returns how many vertices were enlisted since the last call.
  uint64_t read_totals() {
    const Report latest = context_.read(report());
    if (!context_.ok()) return 0;
    const internal::Totals& totals = latest.totals;
    progress_.claimed = totals.passed + totals.enlisted + totals.swept[0] + totals.swept[1];
    progress_.spilled = totals.spilled;
    return totals.enlisted - std::exchange(seen_, latest).totals.enlisted;
  }

  void advance(Variation variation, const internal::Rules& rules, uint32_t most_levels) {
    if (done()) return;
    const Step step = make_step(std::clamp(most_levels, 1U, UINT32_MAX - progress_.level));
    const uint64_t before = progress_.frontier;
    const uint32_t levels =
        variation.strategy == Strategy::queue_driven ? drive_queue(step) : sweep(step, variation, rules);
    pace_.record(levels, before, progress_.frontier);
    // With nothing left there is no next level, and roots added later carry on from this one.
    if (progress_.frontier != 0) progress_.level += levels;
  }

  // Returns how many levels it did, as drive_queue does.
  uint32_t sweep(const Step& step, Variation first, const internal::Rules& rules) {
    if (degrees_.counting()) {
      launch_sweeps<internal::CountsDegrees::yes>(step, first, rules);
    } else {
      launch_sweeps<internal::CountsDegrees::no>(step, first, rules);
    }
    read_totals();
    if (!context_.ok()) return 1;
    const uint32_t levels = seen_.totals.stop.level - step.level;
    for (uint32_t turn = 0; turn < levels % 3; ++turn) {
      spare_ = std::exchange(frontier_, std::exchange(next_, spare_));
    }
    progress_.frontier = seen_.totals.stop.frontier;
    note_degrees(levels);
    return levels;
  }

  template <internal::CountsDegrees counts>
  void launch_sweeps(const Step& step, Variation first, const internal::Rules& rules) {
    const internal::SweepLevels<Step, counts> kernel{step,  spare_, seen_.totals,
                                                     first, rules,  options_.level_starts};
    uint64_t lanes = view_.vertex_count();
    if constexpr (EdgeListView<View>) lanes = std::max<uint64_t>(lanes, view_.edge_count());
    launch_resident(context_, resident_blocks(context_, kernel, lanes), kernel);
  }

  // The kernel leaves the queue and, once nothing spills, the frontier empty.
  uint32_t drive_queue(const Step& step) {
    const size_t multiprocessors = context_.info().multiprocessors;
    if (!queue_) {
      const size_t most_useful = std::max<size_t>(view_.vertex_count(), default_threads);
      const size_t capacity = options_.queue_capacity.value_or(multiprocessors * tasks_per_multiprocessor);
      queue_.emplace(context_, QueueOptions{std::min(capacity, most_useful)});
    }
    internal::QueueDriven<Step> kernel{step, queue_->memory(), unfinished_};
    const uint32_t blocks = resident_blocks(
        context_, kernel, multiprocessors * kernel.blocks_per_multiprocessor * default_threads);
    uint64_t enlisted = 0, spilled = 0;
    do {
      spilled = progress_.spilled;
      kernel.unfinished.zero = unfinished_.zero -= blocks * (default_threads / warp_size);
      launch_resident(context_, blocks, kernel);
      enlisted += read_totals();
    } while (progress_.spilled != spilled);
    progress_.frontier = enlisted;
    note_degrees(1);
    std::swap(frontier_, next_);
    return step.next_level - step.level;
  }

  Context& context_;
  View view_;
  Marks marks_;
  TraversalOptions options_;
  size_t words_;
  Buffer<uint32_t> memory_;
  Span<internal::Totals> totals_;
  internal::Unfinished unfinished_;
  internal::VertexSet frontier_, next_, spare_;  // Between steps, `next_` is empty.
  std::optional<QueueStorage<Task>> queue_;
  Progress progress_;
  Report seen_;
  internal::DegreeRecords degrees_;
  Degrees uncounted_;  // what the frontier held when counting started, which its record lacks
  internal::Pace pace_;
};

}  // namespace jackdaw::gpu
