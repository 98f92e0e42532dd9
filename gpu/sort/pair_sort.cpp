// The stable sort of pairs: a counting sort on each 8-bit digit, lowest first, in one launch per digit.
//
// Each block owns one stretch of the input. It histograms its digits; one scan over all blocks' counts, by
// digit and then by block, says where each block's share of each digit goes; then the block moves its stretch
// a tile at a time. It sorts each tile in shared memory first, so that neighbouring lanes write neighbouring
// places.
#include <jackdaw/gpu/simt/scan.hpp>

#include "gpu/sort/methods.hpp"

namespace jackdaw::gpu {
namespace {

constexpr uint32_t digit_bits = 8;
constexpr uint32_t digits = 1U << digit_bits;
// Keys per thread. More make longer runs of writes, and leave small inputs too few blocks.
constexpr uint32_t rows = 16;

template <class Value>
struct SortDigit {
  static constexpr uint32_t threads = digits;  // Thread d keeps the books for digit d.
  static constexpr uint32_t warps = threads / warp_size;
  static constexpr uint32_t blocks_per_multiprocessor = 3;
  static constexpr uint32_t tile_size = rows * threads;
  static constexpr uint32_t shared_bytes = (warps + (warps + 1) * digits + 2 * tile_size) * sizeof(uint32_t);

  Pairs<const Value> in;
  Pairs<Value> out;
  Span<uint32_t> places;  // by digit, then by block: counts, and then their scan
  Span<uint32_t> block_sums;
  uint64_t range;
  uint32_t shift;
  Alarm alarm;

  struct Tile {
    Shared<uint32_t> scratch;
    Shared<uint32_t> by_warp;  // by warp, then by digit: counts, and then places in the sorted tile
    Shared<uint32_t> by_digit;
    Shared<uint32_t> keys, origins;  // the sorted tile, and where in the tile each key came from
  };

  JACKDAW_DEVICE uint32_t digit_of(uint32_t key) const { return key >> shift & (digits - 1); }

  JACKDAW_DEVICE void operator()() const {
    SharedMemory memory;
    const Tile tile{memory.take<uint32_t>(warps), memory.take<uint32_t>(warps * digits),
                    memory.take<uint32_t>(digits), memory.take<uint32_t>(tile_size),
                    memory.take<uint32_t>(tile_size)};
    const Stretch stretch = stretch_of(in.keys.size(), tile_size, block_index(), grid_blocks());
    const uint32_t own_entry = thread_index() * grid_blocks() + block_index();

    places[own_entry] = count_digits(stretch, tile.by_digit);
    sync_grid();
    grid_scan(
        places.size(), block_sums, tile.scratch, [&](size_t i) { return places[i]; },
        [&](size_t i, uint32_t before, uint32_t) { places[i] = before; });
    sync_grid();

    uint32_t place = places[own_entry];
    for (size_t first = stretch.first; first < stretch.end; first += tile_size) {
      const auto size = static_cast<uint32_t>(std::min(stretch.end - first, size_t{tile_size}));
      place += sort_tile(in.keys.subspan(first, size), place, tile);
      write_tile(in.values.subspan(first, size), size, tile);
    }
  }

  // All loads come before the first store, which for all the compiler knows could change what they read.
  JACKDAW_DEVICE void write_tile(Span<const Value> from, uint32_t size, const Tile& tile) const {
    Value values[rows];
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < rows; ++row) {
      if (const uint32_t i = row * threads + thread_index(); i < from.size())
        values[row] = from[tile.origins.load(i)];
    }
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < rows; ++row) {
      const uint32_t i = row * threads + thread_index();
      if (i >= size) break;
      const uint32_t key = tile.keys.load(i), to = tile.by_digit.load(digit_of(key)) + i;
      out.keys[to] = key;
      if (!from.empty()) out.values[to] = values[row];
    }
  }

  // Returns the count of the calling thread's digit.
  JACKDAW_DEVICE uint32_t count_digits(Stretch stretch, Shared<uint32_t> counts) const {
    counts.fill(0);
    sync_block();
    const Span<const uint32_t> keys = in.keys.subspan(stretch.first, stretch.end - stretch.first);
    bool stray = false;
    for_items(stretch_of(keys.size(), warp_tile, warp_index(), warps), keys, [&](uint32_t key) {
      stray |= key >= range;
      counts.atomic_add(digit_of(key), 1);
    });
    if (stray) alarm.raise(Error::key_out_of_range);
    sync_block();
    return counts.load(thread_index());
  }

  // Sorts `keys` into the tile, and sets by_digit to what turns a place there into a place in the output,
  // given the next `place` for the calling thread's digit. Returns how many keys have that digit.
  JACKDAW_DEVICE uint32_t sort_tile(Span<const uint32_t> keys, uint32_t place, const Tile& tile) const {
    // A short tile is padded with the last digit. The sort is stable, so the padding stays at the end.
    const uint32_t first = warp_index() * rows * warp_size + lane_index(), own_counts = warp_index() * digits;
    uint32_t held[rows], ranks[rows];
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < rows; ++row) {
      const uint32_t i = first + row * warp_size;
      held[row] = i < keys.size() ? keys[i] : UINT32_MAX;
    }
    for (uint32_t d = lane_index(); d < digits; d += warp_size) tile.by_warp.store(own_counts + d, 0);
    sync_warp();

    // Rank each key among those of its warp and digit. The first lane with a digit counts for all.
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < rows; ++row) {
      const uint32_t digit = digit_of(held[row]);
      const LaneMask same = lanes_with_same<digit_bits>(digit);
      uint32_t earlier = 0;
      if (rank_among(same) == 0) earlier = tile.by_warp.atomic_add(own_counts + digit, count_bits(same));
      ranks[row] = shuffle(earlier, lowest_bit(same)) + rank_among(same);
    }
    sync_block();

    const uint32_t digit = thread_index();
    uint32_t total = 0;
    for (uint32_t warp = 0; warp < warps; ++warp) total += tile.by_warp.load(warp * digits + digit);
    uint32_t start = block_scan(total, tile.scratch).before;
    tile.by_digit.store(digit, place - start);
    for (uint32_t warp = 0; warp < warps; ++warp) {
      const uint32_t count = tile.by_warp.load(warp * digits + digit);
      tile.by_warp.store(warp * digits + digit, start);
      start += count;
    }
    sync_block();

    JACKDAW_UNROLL
    for (uint32_t row = 0; row < rows; ++row) {
      const uint32_t to = tile.by_warp.load(own_counts + digit_of(held[row])) + ranks[row];
      tile.keys.store(to, held[row]);
      tile.origins.store(to, first + row * warp_size);
    }
    sync_block();
    return total;
  }
};

}  // namespace

template <class Value>
void internal::pair_sort(Context& context, Pairs<const Value> in, Pairs<Value> out, uint64_t range) {
  const uint32_t passes = divide_up(key_bits(range), digit_bits);
  const Buffer<uint32_t> spare_keys(context, passes > 1 ? in.keys.size() : 0);
  const Buffer<Value> spare_values(context, passes > 1 ? in.values.size() : 0);

  SortDigit<Value> kernel{in, {}, {}, {}, range, 0, context.alarm()};
  const uint32_t blocks = resident_blocks(context, kernel, divide_up(in.keys.size(), rows));
  const Buffer<uint32_t> places(context, digits * blocks), block_sums(context, blocks);
  kernel.places = places;
  kernel.block_sums = block_sums;
  for (uint32_t left = passes; left > 0; --left, kernel.shift += digit_bits) {
    kernel.out = left % 2 == 1 ? out : Pairs<Value>{spare_keys, spare_values};
    launch_resident(context, blocks, kernel);
    kernel.in = {kernel.out.keys, kernel.out.values};
  }
}

template void internal::pair_sort(Context&, Pairs<const uint32_t>, Pairs<uint32_t>, uint64_t);
template void internal::pair_sort(Context&, Pairs<const uint64_t>, Pairs<uint64_t>, uint64_t);

}  // namespace jackdaw::gpu
