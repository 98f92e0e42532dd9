// Sorting by histogram and prefix sums, after Kozakai, Fujimoto and Wada, ICPP 2021.
//
// H-P: histogram the keys and scan the counts, which gives where each key's run ends. Output i is the number
// of runs that end at or before i, so a histogram of the ends, scanned, is the sorted array. Here that second
// histogram and scan go a tile at a time through shared memory, so the output is written once and never read.
// The two variants are our reconstruction of the paper's.
#include <jackdaw/gpu/simt/scan.hpp>

#include "gpu/sort/methods.hpp"

namespace jackdaw::gpu {
namespace {

constexpr uint32_t sort_threads = 512;  // A grid barrier costs an atomic per block.
constexpr uint32_t sort_warps = sort_threads / warp_size;

// The first index from `low` on whose end exceeds `limit`. The warp probes 32 places at a time.
JACKDAW_DEVICE size_t first_above(Span<const uint32_t> ends, size_t low, uint32_t limit) {
  for (size_t high = ends.size(); low < high;) {
    const size_t step = divide_up(high - low, warp_size);
    const size_t probe = low + (lane_index() + 1) * step - 1;
    low += step * count_bits(ballot(probe < high && ends[probe] <= limit));
    high = std::min(high, low + step - 1);
  }
  return low;
}

// Counts into `bins` the ends that fall in [tile, tile + warp_tile), which start at index `run`. Returns the
// index after them.
JACKDAW_DEVICE size_t count_ends(Span<const uint32_t> ends, size_t run, uint32_t tile,
                                 Shared<uint32_t> bins) {
  for (;;) {
    const uint32_t bin = run + lane_index() < ends.size() ? ends[run + lane_index()] - tile : warp_tile;
    if (bin < warp_tile) bins.atomic_add(bin, 1);
    const uint32_t inside = count_bits(ballot(bin < warp_tile));
    run += inside;
    if (inside < warp_size) return run;
    // Equal ends are keys that never occur. Search past a gap of them, which may be most of the range.
    if (const uint32_t last = shuffle(bin, warp_size - 1); last == shuffle(bin, 0)) {
      const size_t after = first_above(ends, run, tile + last);
      if (lane_index() == 0) bins.atomic_add(last, after - run);
      run = after;
    }
  }
}

// Sets out[i] to key_of(the number of `ends` that are at most i). The last end is out.size().
template <class KeyOf>
JACKDAW_DEVICE void write_runs(Span<const uint32_t> ends, Span<uint32_t> out, Shared<uint32_t> bins,
                               KeyOf&& key_of) {
  const Stretch stretch = stretch_of(out.size(), warp_tile, grid_warp_index(), grid_warps());
  if (stretch.first == stretch.end) return;
  size_t run = stretch.first == 0 ? 0 : first_above(ends, 0, stretch.first - 1);
  for (auto tile = static_cast<uint32_t>(stretch.first); tile < stretch.end; tile += warp_tile) {
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < rows_in_flight; ++row) bins.store(row * warp_size + lane_index(), 0);
    sync_warp();
    auto carry = static_cast<uint32_t>(run);
    run = count_ends(ends, run, tile, bins);
    sync_warp();
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < rows_in_flight; ++row) {
      const uint32_t bin = row * warp_size + lane_index(), count = bins.load(bin);
      const Prefix<uint32_t> in_row = warp_scan(count);
      if (tile + bin < stretch.end) out[tile + bin] = key_of(carry + in_row.before + count);
      carry += in_row.total;
    }
  }
}

struct HpSort {
  static constexpr uint32_t threads = sort_threads;
  static constexpr uint32_t shared_bytes = sort_warps * (warp_tile + 1) * sizeof(uint32_t);
  Span<uint32_t> counts;  // become the ends
  Span<uint32_t> out;
  Span<uint32_t> block_sums;

  JACKDAW_DEVICE void operator()() const {
    SharedMemory memory;
    grid_scan(
        counts.size(), block_sums, memory.take<uint32_t>(sort_warps), [&](size_t key) { return counts[key]; },
        [&](size_t key, uint32_t before, uint32_t count) { counts[key] = before + count; });
    sync_grid();
    write_runs(counts, out, memory.take_per_warp<uint32_t>(warp_tile), [](uint32_t run) { return run; });
  }
};

// Drops the empty bins in the first scan, which sums the counts in its low half and the runs in its high
// half.
struct ZeroCompressedSort {
  static constexpr uint32_t threads = sort_threads;
  static constexpr uint32_t shared_bytes = sort_warps * (sizeof(uint64_t) + warp_tile * sizeof(uint32_t));
  Span<const uint32_t> counts;
  Span<uint32_t> run_keys, run_ends, run_count;
  Span<uint32_t> out;
  Span<uint64_t> block_sums;

  JACKDAW_DEVICE void operator()() const {
    SharedMemory memory;
    grid_scan(
        counts.size(), block_sums, memory.take<uint64_t>(sort_warps),
        [&](size_t key) {
          const uint32_t count = counts[key];
          return uint64_t{count != 0} << 32 | count;
        },
        [&](size_t key, uint64_t before, uint64_t own) {
          if (own != 0) {
            run_keys[before >> 32] = key;
            run_ends[before >> 32] = static_cast<uint32_t>(before + own);
          }
          if (key + 1 == counts.size()) run_count[0] = (before + own) >> 32;
        });
    sync_grid();
    // Keys out of range leave the runs short of the output.
    const uint32_t runs = run_count[0];
    write_runs(run_ends.subspan(0, runs), out, memory.take_per_warp<uint32_t>(warp_tile),
               [&](uint32_t run) { return run < runs ? run_keys[run] : 0; });
  }
};

// With distinct keys a count is one bit, so 32 times the range fits shared memory, and a key's rank is its
// place.
struct OneHpSort {
  static constexpr uint32_t threads = sort_threads;
  static constexpr uint32_t shared_bytes = sort_warps * sizeof(uint32_t);
  Span<const uint32_t> flags;
  uint64_t range;
  Span<uint32_t> out;
  Alarm alarm;
  Span<uint32_t> block_sums;

  JACKDAW_DEVICE void operator()() const {
    using internal::flags_per_word;
    grid_scan(
        range, block_sums, SharedMemory().take<uint32_t>(sort_warps),
        [&](size_t key) { return flags[key / flags_per_word] >> key % flags_per_word & 1; },
        [&](size_t key, uint32_t rank, uint32_t flag) {
          if (flag != 0) out[rank] = key;
          if (key + 1 == range && rank + flag != out.size()) alarm.raise(Error::duplicate_key);
        });
  }
};

template <class Kernel>
void launch_sort(Context& context, Kernel kernel, uint64_t range) {
  const size_t items = std::max<size_t>(range, kernel.out.size());
  const uint32_t blocks = resident_blocks(context, kernel, divide_up(items, rows_in_flight));
  const Buffer<std::remove_pointer_t<decltype(kernel.block_sums.data())>> block_sums(context, blocks);
  kernel.block_sums = block_sums;
  launch_resident(context, blocks, kernel);
}

}  // namespace

void internal::hp_sort(Context& context, Span<const uint32_t> in, Span<uint32_t> out, uint64_t range) {
  const Buffer<uint32_t> counts(context, range);
  histogram(context, in, counts);
  launch_sort(context, HpSort{counts, out, {}}, range);
}

void internal::zero_compressed_sort(Context& context, Span<const uint32_t> in, Span<uint32_t> out,
                                    uint64_t range) {
  const size_t most_runs = std::min<size_t>(range, in.size());
  const Buffer<uint32_t> counts(context, range), runs(context, 2 * most_runs + 1);
  histogram(context, in, counts);
  const Span<uint32_t> all = runs;
  launch_sort(context,
              ZeroCompressedSort{counts,
                                 all.subspan(0, most_runs),
                                 all.subspan(most_runs, most_runs),
                                 all.subspan(2 * most_runs),
                                 out,
                                 {}},
              range);
}

void internal::one_hp_sort(Context& context, Span<const uint32_t> in, Span<uint32_t> out, uint64_t range) {
  const Buffer<uint32_t> flags(context, divide_up(range, flags_per_word));
  flag_keys(context, in, range, flags);
  launch_sort(context, OneHpSort{flags, range, out, context.alarm(), {}}, range);
}

}  // namespace jackdaw::gpu
