// The persistent traversal kernel. It visits all that lies between the frontier and a later level, with no
// barrier between levels, and leaves the vertices of that level as the next frontier.
//
// A warp works alone, on a batch of one task per lane. It lays the batch's edges end to end and deals them
// out to its lanes, so degrees need not be alike. What it claims goes to a stack in shared memory, and from
// there to the broker queue only in whole batches: a chain, or any narrow stretch, touches no shared counter.
// A long edge list is cut into slices, which go to the queue for other warps.
//
// Spilling. A vertex that finds the queue full goes back into the frontier bitmap, which warps empty as they
// read it, and the host launches again. A slice that finds it full is done on the spot. So memory is fixed,
// and the queue may be as small as one task.
//
// Termination. `unfinished` is at least the number of queued tasks plus busy warps; it is stored with an
// offset, so that no launch has to set it first. A warp adds before it pushes, and that add reaches the
// consumer with the ticket. It subtracts, for itself and all that it has popped, only when it has nothing
// left. Since this count ends the kernel, "empty" need not be exact, and the queue is the work distributor.
#pragma once

#include <jackdaw/gpu/queue/broker_queue.hpp>
#include <jackdaw/gpu/traverse/internal/step.hpp>

namespace jackdaw::gpu::internal {

// Small enough that a batch of slices, 128 steps of a warp, leaves no long tail at the end of a kernel.
inline constexpr uint32_t slice_edges = 128;

template <class Vertex>
struct alignas(16) Task {
  static constexpr uint32_t whole = UINT32_MAX;
  Vertex vertex;
  uint32_t level;
  uint32_t slice;
};

// One task's edges, as the other lanes of its warp need them.
struct alignas(16) Share {
  uint64_t origin;  // the number of edge 0 of the batch, if the whole batch were this task's
  uint64_t level;   // of its targets; wide, or the padding would be copied a byte at a time
};

struct Unfinished {
  Span<uint32_t> word;
  uint32_t zero = 0;  // what it held before the launch, less the number of warps
};

template <class Step>
class QueueDrivenWarp {
  using Vertex = typename Step::Vertex;
  using Job = Task<Vertex>;
  static constexpr bool exact_levels = LevelMarksFor<decltype(Step::marks), Vertex>;
  // One row of claims on top of a whole batch.
  static constexpr uint32_t stack_size = 2 * warp_size;
  // Some thousands of idle warps, polling this rarely, leave the counters' cache lines mostly free.
  static constexpr uint32_t longest_idle_ns = 2048;
  // While the queue is short a warp takes only its block's share, to spread the work, but at least this.
  static constexpr int32_t smallest_batch = 4;

 public:
  static constexpr uint32_t shared_bytes =
      stack_size * sizeof(Job) + warp_size * (sizeof(Share) + sizeof(uint32_t));

  JACKDAW_DEVICE QueueDrivenWarp(const Step& step, const QueueMemory<Job>& queue, Unfinished unfinished,
                                 SharedMemory memory)
      : step_(step),
        queue_(queue),
        unfinished_(unfinished),
        stack_(memory.take_per_warp<Job>(stack_size)),
        shares_(memory.take_per_warp<Share>(warp_size)),
        starts_(memory.take_per_warp<uint32_t>(warp_size)),
        unread_word_(size_t{grid_warp_index()} * warp_size) {}

  JACKDAW_DEVICE void run() {
    for (Job job{};;) {
      bool has_job = take_local(job);
      if (ballot(has_job) == 0) {
        const LaneMask served = take_queued(job);
        if (served == 0) break;
        has_job = has_own_lane(served);
      }
      visit(has_job, job);
    }
    const Totals found{warp_sum(passed_), warp_sum(enlisted_), warp_sum(spilled_)};
    if (lane_index() == 0) step_.add_to_totals(found);
    if (step_.degrees.counting()) {
      step_.degrees.clear_stale();
      step_.degrees.add_to_next(degrees_.of_warp());
    }
  }

 private:
  // Gives each lane a task from the stack, or else from the frontier.
  JACKDAW_DEVICE bool take_local(Job& job) {
    read_frontier();
    if constexpr (exact_levels) {
      // Running ahead of older tasks would claim vertices at too late a level, and they would be visited
      // again. A short queue holds none for long: idle warps are about to take them.
      const bool crowded = count_bits(ballot(frontier_bits_ != 0)) + stacked_ > warp_size;
      const auto backlog = static_cast<int32_t>(grid_warps());
      if (stacked_ > 0 && ballot(crowded || (lane_index() == 0 && queue_.size() > backlog)) != 0) publish();
    }
    // The stack's tasks go to the other lanes. If they went to the first ones, a frontier bit there would
    // wait for as long as a chain lasts, and keep the warp from reading on to fill its lanes.
    const LaneMask holding = ballot(frontier_bits_ != 0);
    const uint32_t room = warp_size - stacked_;
    const bool starts = frontier_bits_ != 0 && rank_among(holding) < room;
    const bool has_job =
        unstack(job, starts ? warp_size : lane_index() - std::min(rank_among(holding), room));
    if (starts) {
      job = {static_cast<Vertex>(frontier_base_ + lowest_bit(frontier_bits_)), step_.level, Job::whole};
      if constexpr (exact_levels) job.level = step_.marks.level(job.vertex);
      frontier_bits_ &= frontier_bits_ - 1;
    }
    return has_job || starts;
  }

  // Once no lane has any frontier bits left, reads on through this warp's rows of the bitmap until one has.
  JACKDAW_DEVICE void read_frontier() {
    const Span<uint32_t> words = step_.frontier.words;
    for (; unread_word_ < words.size() && ballot(frontier_bits_ != 0) == 0; unread_word_ += grid_threads()) {
      const size_t word = unread_word_ + lane_index();
      if (word < words.size() && atomic_load(words[word]) != 0)
        frontier_bits_ = atomic_exchange(words[word], 0);
      frontier_base_ = word * VertexSet::word_bits;
    }
  }

  // Returns the lanes that got a task: none once the whole grid has run out.
  JACKDAW_DEVICE LaneMask take_queued(Job& job) {
    for (;;) {
      const int32_t queued = shuffle(lane_index() == 0 ? await_work() : 0, 0);
      if (queued == 0) return 0;
      const int32_t batch = std::max(queued / static_cast<int32_t>(grid_blocks()), int32_t{smallest_batch});
      if (const LaneMask served = queue_.warp_pop(static_cast<int32_t>(lane_index()) < batch, job)) {
        owed_ += count_bits(served);
        return served;
      }
    }
  }

  // The first lane only. Returns the queue's size, or 0 at the end.
  JACKDAW_DEVICE int32_t await_work() {
    for (Backoff backoff(longest_idle_ns);; backoff.wait()) {
      if (const int32_t queued = queue_.size(); queued > 0) return queued;
      if (owed_ != 0) atomic_add(unfinished_.word[0], -std::exchange(owed_, 0));
      if (atomic_load(unfinished_.word[0]) == unfinished_.zero) return 0;
    }
  }

  // Returns the lanes whose task the queue had no room for.
  JACKDAW_DEVICE LaneMask offer(bool wanted, const Job& job) {
    const LaneMask asking = ballot(wanted);
    const auto count = static_cast<int32_t>(count_bits(asking));
    // What this warp owes is counted already, and it may spend all of that but the one for being busy.
    if (lane_index() == 0 && owed_ <= count) {
      atomic_add(unfinished_.word[0], count);
      owed_ += count;
    }
    const LaneMask served = queue_.warp_push(wanted, job);
    owed_ -= count_bits(served);
    return asking & ~served;
  }

  // Takes up to a batch off the stack, and gives the caller its `place`th task.
  JACKDAW_DEVICE bool unstack(Job& job, uint32_t place) {
    if (stacked_ == 0) return false;
    const uint32_t count = std::min(stacked_, uint32_t{warp_size});
    stacked_ -= count;
    sync_warp();
    if (place < count) job = stack_.load(stacked_ + place);
    return place < count;  // A warp barrier comes before anything more is stacked.
  }

  JACKDAW_DEVICE void publish() {
    Job job{};
    const bool has_job = unstack(job, lane_index());
    if (has_own_lane(offer(has_job, job))) {
      step_.frontier.add(job.vertex);
      ++spilled_;
    }
  }

  JACKDAW_DEVICE void visit(bool has_job, const Job& job) {
    EdgeRange edges;
    if (has_job) {
      // Whoever found it closer since then will visit it. The two loads overlap.
      uint32_t level = job.level;
      if constexpr (exact_levels) level = step_.marks.level(job.vertex);
      edges = step_.view.edges(job.vertex);
      if (job.slice != Job::whole) edges = slice_of(edges, job.slice);
      edges.count *= level == job.level;
    }

    for (LaneMask lanes = ballot(edges.count > slice_edges); lanes != 0; lanes &= lanes - 1) {
      const uint32_t owner = lowest_bit(lanes);
      share_slices({shuffle(job.vertex, owner), shuffle(job.level, owner), 0},
                   {shuffle(edges.first, owner), shuffle(edges.count, owner)});
    }
    follow(slice_of(edges, 0), job.level);
  }

  JACKDAW_DEVICE static EdgeRange slice_of(EdgeRange edges, uint32_t slice) {
    const uint64_t skipped = uint64_t{slice} * slice_edges;
    return {edges.first + skipped, std::min(edges.count - skipped, uint64_t{slice_edges})};
  }

  // Hands out all slices but the first.
  JACKDAW_DEVICE void share_slices(Job job, EdgeRange edges) {
    const uint64_t slices = divide_up(edges.count, slice_edges);
    for (uint64_t first = 1; first < slices; first += warp_size) {
      job.slice = first + lane_index();
      if (const LaneMask refused = offer(job.slice < slices, job)) {
        follow(has_own_lane(refused) ? slice_of(edges, job.slice) : EdgeRange{}, job.level);
      }
    }
  }

  // Claims the targets of every lane's edges, which leave a vertex at `level`.
  JACKDAW_DEVICE void follow(EdgeRange edges, uint32_t level) {
    const Prefix<uint32_t> batch = warp_scan(static_cast<uint32_t>(edges.count));
    sync_warp();
    starts_.store(lane_index(), batch.before);
    shares_.store(lane_index(), {edges.first - batch.before, level + 1});
    sync_warp();
    for (uint32_t row = 0; row < batch.total; row += warp_size) {
      Job found{};
      const bool keep = row + lane_index() < batch.total && claim_edge(row + lane_index(), found);
      const LaneMask keeping = ballot(keep);
      if (keep) stack_.store(stacked_ + rank_among(keeping), found);
      stacked_ += count_bits(keeping);
      if (stacked_ > warp_size) publish();
    }
  }

  // Claims the target of the batch's ith edge. True if it is to be visited in this launch.
  JACKDAW_DEVICE bool claim_edge(uint32_t i, Job& found) {
    uint32_t owner = 0;
    JACKDAW_UNROLL
    for (uint32_t half = warp_size / 2; half > 0; half /= 2) {
      if (starts_.load(owner + half) <= i) owner += half;
    }
    const Share share = shares_.load(owner);
    found = {step_.view.target(share.origin + i), static_cast<uint32_t>(share.level), Job::whole};
    if (!step_.is_vertex(found.vertex)) return false;
    if (found.level == step_.next_level) {
      enlisted_ += step_.enlist(found.vertex, degrees_);
      return false;
    }
    const Claim claim = step_.marks.claim(found.vertex, found.level);
    passed_ += claim == Claim::first;
    return claim != Claim::refused;
  }

  const Step& step_;
  WorkDistributor<Job> queue_;
  Unfinished unfinished_;
  Shared<Job> stack_;
  Shared<Share> shares_;
  Shared<uint32_t> starts_;  // where each lane's edges start in the batch

  uint32_t stacked_ = 0;  // the same in every lane; at most a batch between rows
  size_t unread_word_;    // the same in every lane
  int32_t owed_ = 1;      // what this warp will subtract from `unfinished`; only the first lane's counts
  uint32_t frontier_bits_ = 0;
  uint64_t frontier_base_ = 0;
  uint32_t passed_ = 0, enlisted_ = 0, spilled_ = 0;
  DegreeTally degrees_;
};

template <class Step>
struct QueueDriven {
  // Each lane has one load in flight, and 512 per multiprocessor keep the memory busy. More would only poll.
  static constexpr uint32_t blocks_per_multiprocessor = 2;
  static constexpr uint32_t shared_bytes = default_threads / warp_size * QueueDrivenWarp<Step>::shared_bytes;
  Step step;
  QueueMemory<Task<typename Step::Vertex>> queue;
  Unfinished unfinished;

  JACKDAW_DEVICE void operator()() const { QueueDrivenWarp<Step>(step, queue, unfinished, {}).run(); }
};

}  // namespace jackdaw::gpu::internal
