// Prefix sums across a whole grid: as a step inside a resident kernel, and as a launch of its own.
//
// Each warp owns one stretch of the input. It sums it; the sums are scanned, across one grid barrier; then it
// reads the stretch again, by now mostly from the L2 cache, and scans it without waiting for any other warp.
#pragma once

#include <jackdaw/gpu/simt/grid_barrier.hpp>
#include <jackdaw/gpu/simt/launch.hpp>

namespace jackdaw::gpu {

// A lane issues this many loads before it uses the first, to cover the memory's latency.
inline constexpr uint32_t rows_in_flight = 8;
inline constexpr uint32_t warp_tile = rows_in_flight * warp_size;

struct Stretch {
  size_t first, end;
};

// Part `part` of [0, count) cut into `parts`, at multiples of `tile`. The last parts may be empty.
JACKDAW_DEVICE Stretch stretch_of(size_t count, uint32_t tile, uint32_t part, uint32_t parts) {
  const size_t length = divide_up(divide_up(count, tile), parts) * tile;
  return {std::min(count, part * length), std::min(count, (part + 1) * length)};
}

// Calls use(i, load(i), true) for the caller's lane of each row of 32 in `stretch`. The last row is padded
// with use(i, T{}, false), so that the whole warp makes every call.
template <class Load, class Use>
JACKDAW_DEVICE void for_rows(Stretch stretch, Load&& load, Use&& use) {
  using T = decltype(load(size_t{}));
  for (size_t tile = stretch.first; tile < stretch.end; tile += warp_tile) {
    const size_t first = tile + lane_index();
    T values[rows_in_flight];
    if (tile + warp_tile <= stretch.end) {
      JACKDAW_UNROLL
      for (uint32_t row = 0; row < rows_in_flight; ++row) values[row] = load(first + row * warp_size);
      JACKDAW_UNROLL
      for (uint32_t row = 0; row < rows_in_flight; ++row) use(first + row * warp_size, values[row], true);
    } else {
      for (size_t i = first; i - lane_index() < stretch.end; i += warp_size) {
        use(i, i < stretch.end ? load(i) : T{}, i < stretch.end);
      }
    }
  }
}

// Calls use(item) for the caller's lane of each row of `stretch`, with no padding.
template <class T, class Use>
JACKDAW_DEVICE void for_items(Stretch stretch, Span<const T> items, Use&& use) {
  for_rows(
      stretch, [&](size_t i) { return items[i]; },
      [&](size_t, T item, bool real) {
        if (real) use(item);
      });
}

// Calls store(i, sum of load(j) for j < i, load(i)) for each i below `count`. `store` may overwrite what
// load(i) reads. The whole grid calls this; others see the results after a further sync_grid.
// `block_sums` holds a T per block, and `scratch` a T per warp.
template <class T, class Load, class Store>
JACKDAW_DEVICE void grid_scan(size_t count, Span<T> block_sums, Shared<T> scratch, Load&& load,
                              Store&& store) {
  const Stretch stretch = stretch_of(count, warp_tile, grid_warp_index(), grid_warps());
  T sum = 0;
  for_rows(stretch, load, [&](size_t, T value, bool) { sum += value; });
  const Prefix<T> in_block = block_scan(sum, scratch);
  if (thread_index() == 0) block_sums[block_index()] = in_block.total;
  sync_grid();

  T earlier_blocks = 0;
  for (uint32_t b = thread_index(); b < block_index(); b += block_threads()) earlier_blocks += block_sums[b];
  T carry = block_scan(earlier_blocks, scratch).total + shuffle(in_block.before, 0);
  for_rows(stretch, load, [&](size_t i, T value, bool real) {
    const Prefix<T> in_row = warp_scan(value);
    if (real) store(i, carry + in_row.before, value);
    carry += in_row.total;
  });
}

namespace internal {
template <class T>
struct ExclusiveScan {
  static constexpr uint32_t threads = 512;  // A grid barrier costs an atomic per block.
  static constexpr uint32_t shared_bytes = threads / warp_size * sizeof(T);
  Span<const T> in;
  Span<T> out;
  Span<T> block_sums;

  JACKDAW_DEVICE void operator()() const {
    grid_scan(
        out.size(), block_sums, SharedMemory().take<T>(block_warps()),
        [&](size_t i) { return i < in.size() ? in[i] : T{0}; },
        [&](size_t i, T before, T) { out[i] = before; });
  }
};
}  // namespace internal

// out[i] = in[0] + ... + in[i - 1], for uint32_t or uint64_t. `out` may be `in`. If it is one longer, its
// last item is the total.
template <class T>
void exclusive_scan(Context& context, Span<const Same<T>> in, Span<T> out) {
  if (!context.require(out.size() - in.size() <= 1, "a scan's output is as long as its input, or one longer"))
    return;
  if (out.empty()) return;
  internal::ExclusiveScan<T> kernel{in, out, {}};
  const uint32_t blocks = resident_blocks(context, kernel, divide_up(out.size(), rows_in_flight));
  const Buffer<T> block_sums(context, blocks);
  kernel.block_sums = block_sums;
  launch_resident(context, blocks, kernel);
}

}  // namespace jackdaw::gpu
