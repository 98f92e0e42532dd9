// The persistent marking kernel. Marks need no levels, so each warp runs depth first on a stack of its own in
// shared memory, and the broker queue only carries work to warps that have none.
//
// In a turn, each idle lane takes an object from the stack and every lane follows a few slots of its object.
// The whole warp also follows a row of one long object, if the stack is low. A full stack spills its oldest
// objects to the next frontier, which the next step reads in address order.
//
// Time. A warp counts its turns, and the count travels with the work that it hands over. Once that reaches
// `most_turns`, whatever is stacked goes to the next frontier, so a chain cannot hold the kernel for long.
//
// Termination. `hungry` is the number of idle warps less the packets on their way to them. A warp subtracts
// before it pushes, and adds only when it has nothing left, so the count reaches the number of warps only at
// the end. Since it ends the kernel, "empty" need not be exact, and the queue is the work distributor.
#pragma once

#include <jackdaw/gpu/queue/broker_queue.hpp>

#include "gc/offload/kernels/marked_heap.hpp"
#include "gc/offload/tuning.hpp"

namespace jackdaw::kernels {

// What one warp hands to another: some objects, or a part of a long one.
struct alignas(16) Packet {
  static constexpr uint32_t size = 5;
  gpu::EdgeRange slots;
  Vertex objects[size];
  uint32_t object_count, turns;
};

template <class Step>
struct DepthFirst {
  static constexpr uint32_t blocks_per_multiprocessor = tuning::marking_blocks_per_multiprocessor;
  Step step;
  gpu::QueueMemory<Packet> queue;
  gpu::Span<int32_t> hungry;
  uint32_t most_turns;
  uint32_t stack_size;  // a power of two, and at least a row
  uint32_t shared_bytes = gpu::default_threads / gpu::warp_size * stack_size * sizeof(Vertex);

  class Warp;
  JACKDAW_DEVICE void operator()() const { Warp(*this).run(); }
};

template <class Step>
class DepthFirst<Step>::Warp {
  static constexpr uint32_t lanes = gpu::warp_size;
  static constexpr uint32_t lane_slots = tuning::slots_per_lane, row_slots = lane_slots * lanes;

 public:
  JACKDAW_DEVICE explicit Warp(const DepthFirst& kernel)
      : kernel_(kernel),
        step_(kernel.step),
        stack_(gpu::SharedMemory().take_per_warp<Vertex>(kernel.stack_size)) {}

  JACKDAW_DEVICE void run() {
    for (;;) {
      read_frontier();
      const gpu::LaneMask busy = gpu::ballot(slots_.count != 0);
      if (busy != 0 || stacked_ != 0) {
        take_turn(~busy);
      } else if (!await_packet()) {
        break;
      }
    }
    // What came from the frontier and goes on to the next was counted before: the sum wraps.
    const uint64_t claimed = gpu::warp_sum(claimed_);
    if (gpu::lane_index() == 0)
      step_.add_to_totals({.passed = claimed - enlisted_, .enlisted = enlisted_, .spilled = spilled_});
  }

 private:
  JACKDAW_DEVICE uint32_t place(uint32_t height) const { return (bottom_ + height) & (stack_.size() - 1); }

  JACKDAW_DEVICE void drop_oldest(uint32_t count) {
    bottom_ += count;
    stacked_ -= count;
  }

  // Moves up to a lane's worth of the oldest objects to the next frontier, and says how many.
  JACKDAW_DEVICE uint32_t enlist_oldest() {
    const uint32_t count = std::min(stacked_, uint32_t{lanes});
    gpu::sync_warp();
    if (gpu::lane_index() < count) step_.next.add(stack_.load(place(gpu::lane_index())));
    drop_oldest(count);
    enlisted_ += count;
    return count;
  }

  // Stacks objects from this warp's rows of the frontier, until each lane has one or the rows have run out.
  JACKDAW_DEVICE void read_frontier() {
    const gpu::Span<uint32_t> words = step_.frontier.words;
    while (stacked_ < lanes && frontier_row_ < words.size()) {
      const size_t word = frontier_row_ + gpu::lane_index();
      if (frontier_bits_ == 0 && word < words.size() && words[word] != 0)
        frontier_bits_ = std::exchange(words[word], 0);
      if (const gpu::LaneMask holding = gpu::ballot(frontier_bits_ != 0)) {
        gpu::sync_warp();
        if (frontier_bits_ != 0)
          stack_.store(place(stacked_ + gpu::rank_among(holding)),
                       word * vertices_per_mark_word + gpu::lowest_bit(frontier_bits_));
        frontier_bits_ &= frontier_bits_ - 1;
        stacked_ += gpu::count_bits(holding);
      } else {
        frontier_row_ += gpu::grid_threads();
      }
    }
  }

  JACKDAW_DEVICE void take_turn(gpu::LaneMask idle) {
    if (turns_ < kernel_.most_turns) {
      ++turns_;
    } else {
      while (stacked_ != 0) enlist_oldest();
    }
    const uint32_t taken = std::min(stacked_, gpu::count_bits(idle)), rank = gpu::rank_among(idle);
    stacked_ -= taken;
    gpu::sync_warp();
    if (slots_.count == 0 && rank < taken) slots_ = step_.view.edges(stack_.load(place(stacked_ + rank)));

    const gpu::LaneMask long_lanes = gpu::ballot(slots_.count > lanes);
    if (long_lanes != 0 && stacked_ < lanes) {
      const gpu::EdgeRange row = cut(gpu::lowest_bit(long_lanes), uint64_t{row_slots});
      follow(row.first + gpu::lane_index(), row.first + row.count, lanes);
    }
    const uint64_t own = std::min(slots_.count, uint64_t{lane_slots});
    follow(slots_.first, slots_.first + own, 1);
    slots_ = {slots_.first + own, slots_.count - own};
    if (long_lanes != 0 || stacked_ > lanes) offer_work();
  }

  // Takes the first slots, at most so many, from one lane, and tells all lanes which they are.
  JACKDAW_DEVICE gpu::EdgeRange cut(uint32_t owner, uint64_t most) {
    const gpu::EdgeRange part{gpu::shuffle(slots_.first, owner),
                              std::min(gpu::shuffle(slots_.count, owner), most)};
    if (gpu::lane_index() == owner) slots_ = {slots_.first + part.count, slots_.count - part.count};
    return part;
  }

  // Claims and stacks the targets of a lane's worth of slots. Each loop has all its misses in flight at once.
  JACKDAW_DEVICE void follow(uint64_t first, uint64_t end, uint32_t stride) {
    Vertex targets[lane_slots];
    JACKDAW_UNROLL
    for (uint32_t i = 0; i < lane_slots; ++i)
      targets[i] = first + i * stride < end ? step_.view.target(first + i * stride) : no_vertex;
    const uint32_t count = step_.marks.claim_all(targets);
    claimed_ += count;

    const gpu::Prefix<uint32_t> found = gpu::warp_scan(count);
    while (stacked_ + found.total > stack_.size()) spilled_ += enlist_oldest();
    uint32_t height = stacked_ + found.before;
    gpu::sync_warp();
    JACKDAW_UNROLL
    for (const Vertex target : targets)
      if (target != no_vertex) stack_.store(place(height++), target);
    stacked_ += found.total;
  }

  // Shares a long object, or else the older half of the stack, among the warps that are hungry.
  JACKDAW_DEVICE void offer_work() {
    if (turns_ < next_offer_ && turns_ < kernel_.most_turns) return;
    const int32_t waiting = gpu::shuffle(gpu::lane_index() == 0 ? gpu::atomic_load(kernel_.hungry[0]) : 0, 0);
    if (waiting <= 0) {
      next_offer_ = turns_ + tuning::turns_between_offers;
      return;
    }
    const uint32_t most = std::min<uint32_t>(waiting, uint32_t{lanes});
    Packet packet{.slots = {}, .objects = {}, .object_count = 0, .turns = turns_};
    if (const gpu::LaneMask long_lanes = gpu::ballot(slots_.count >= 2 * row_slots)) {
      const uint32_t owner = gpu::lowest_bit(long_lanes);
      const uint64_t count = gpu::shuffle(slots_.count, owner);
      const uint32_t packets = std::min<uint64_t>(most, count / row_slots - 1);
      const uint64_t each = count / (packets + 1);
      packet.slots = {gpu::shuffle(slots_.first, owner) + gpu::lane_index() * each, each};
      cut(owner, send(packets, packet) * each);
    } else if (stacked_ > lanes && turns_ < kernel_.most_turns) {
      const uint32_t packets = std::min(most, stacked_ / 2 / Packet::size);
      packet.object_count = Packet::size;
      gpu::sync_warp();
      JACKDAW_UNROLL
      for (uint32_t i = 0; i < Packet::size; ++i)
        if (gpu::lane_index() < packets)
          packet.objects[i] = stack_.load(place(gpu::lane_index() * Packet::size + i));
      drop_oldest(send(packets, packet) * Packet::size);
    }
  }

  // Offers the packets of the first so many lanes. Returns how many, from the first on, the queue took.
  JACKDAW_DEVICE uint32_t send(int32_t count, const Packet& packet) {
    if (gpu::lane_index() == 0) gpu::atomic_add(kernel_.hungry[0], -count);
    const auto sent = static_cast<int32_t>(
        gpu::count_bits(gpu::WorkDistributor<Packet>(kernel_.queue)
                            .warp_push(static_cast<int32_t>(gpu::lane_index()) < count, packet)));
    if (gpu::lane_index() == 0 && sent != count) gpu::atomic_add(kernel_.hungry[0], count - sent);
    return sent;
  }

  // False once the whole grid has run out of work.
  JACKDAW_DEVICE bool await_packet() {
    Packet packet{};
    gpu::sync_warp();
    if (gpu::lane_index() == 0) {
      gpu::atomic_add(kernel_.hungry[0], 1);
      const gpu::WorkDistributor<Packet> packets(kernel_.queue);
      for (gpu::Backoff backoff(tuning::longest_idle_ns); !packets.pop(packet); backoff.wait())
        if (gpu::atomic_load(kernel_.hungry[0]) == static_cast<int32_t>(gpu::grid_warps())) break;
      JACKDAW_UNROLL
      for (uint32_t i = 0; i < Packet::size; ++i) stack_.store(place(i), packet.objects[i]);
    }
    slots_ = packet.slots;
    stacked_ = gpu::shuffle(packet.object_count, 0);
    const uint32_t turns = gpu::shuffle(packet.turns, 0);
    turns_ = std::max(turns_, turns);
    return turns != 0;
  }

  const DepthFirst& kernel_;
  const Step& step_;

  // The same in every lane.
  gpu::Shared<Vertex> stack_;  // a ring, so that its oldest objects can leave
  uint32_t bottom_ = 0, stacked_ = 0;
  uint32_t turns_ = 0, next_offer_ = 0;
  uint32_t enlisted_ = 0, spilled_ = 0;
  size_t frontier_row_ = size_t{gpu::grid_warp_index()} * lanes;

  // A lane's own.
  gpu::EdgeRange slots_;  // yet to be followed
  uint32_t frontier_bits_ = 0;
  uint32_t claimed_ = 0;
};

}  // namespace jackdaw::kernels
