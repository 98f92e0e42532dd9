// The kernels of simt_test.cpp.
#include "tests/gpu/simt_kernels.hpp"

#include <jackdaw/gpu/simt/scan.hpp>

namespace jackdaw::gpu {
namespace {

struct UseCollectives {
  static constexpr uint32_t shared_bytes = 32;
  Span<const uint32_t> in;
  Span<Collectives> out;

  JACKDAW_DEVICE void operator()() const {
    const uint32_t value = in[grid_thread_index()];
    const Prefix<uint32_t> in_block = block_scan(value, SharedMemory().take<uint32_t>(block_warps()));
    out[grid_thread_index()] = {ballot(value % 2 == 1),
                                shuffle(value, lane_index() + 1),
                                lanes_with_same<3>(value % 8),
                                warp_scan(value).before,
                                warp_sum(value),
                                in_block.before,
                                in_block.total};
  }
};

struct Arrive {
  Span<uint32_t> order, count;
  JACKDAW_DEVICE void operator()() const { order[atomic_add(count[0], 1)] = grid_thread_index(); }
};

struct Planted {
  static constexpr uint32_t shared_bytes = default_threads * sizeof(uint32_t);
  Fault fault;
  Span<uint32_t> out, flag;

  JACKDAW_DEVICE void operator()() const {
    const uint32_t t = thread_index(), last = default_threads - 1;
    const auto cells =
        SharedMemory().take<uint32_t>(default_threads + (fault == Fault::undeclared_shared_memory));
    cells.store(t + (fault == Fault::shared_overrun), t);
    if (fault != Fault::missing_block_barrier && !(fault == Fault::divergent_barrier && t == 7)) sync_block();
    if (fault == Fault::divergent_barrier) return;
    const uint32_t mirrored = cells.load(last - t);
    if (fault != Fault::missing_barrier_before_reuse) sync_block();
    cells.store(t, mirrored);
    if (fault != Fault::missing_warp_barrier) sync_warp();
    out[t + (fault == Fault::buffer_overrun)] = cells.load(t ^ 1);

    if (fault == Fault::divergent_vote && t != 7) ballot(true);
    if (fault == Fault::grid_barrier_in_plain_launch) sync_grid();
    if (t == 0 && fault != Fault::flag_never_set) atomic_add(flag[0], 1);
    while (atomic_load(flag[0]) < grid_blocks()) pause(100);
  }
};

}  // namespace

void run_collectives(Context& context, Span<const uint32_t> in, Span<Collectives> out) {
  launch(context, in.size() / default_threads, UseCollectives{in, out});
}

void record_arrivals(Context& context, Span<uint32_t> order) {
  launch(context, order.size() / default_threads, Arrive{order, Buffer<uint32_t>::zeroed(context, 1)});
}

void scan(Context& context, Span<const uint32_t> in, Span<uint32_t> out) { exclusive_scan(context, in, out); }
void scan(Context& context, Span<const uint64_t> in, Span<uint64_t> out) { exclusive_scan(context, in, out); }

void run_planted(Context& context, Fault fault, Span<uint32_t> out) {
  const auto flag = Buffer<uint32_t>::zeroed(context, 1);
  const Planted kernel{fault, out, flag};
  launch(context, fault == Fault::waits_for_absent_blocks ? resident_blocks(context, kernel) + 1 : 1, kernel);
}

}  // namespace jackdaw::gpu
