// Sorting by histogram and prefix sums, after Kozakai, Fujimoto and Wada, ICPP 2021.
//
// H-P: histogram the keys and scan the counts, which gives where each key's run ends. Output i is the number
// of runs that end at or before i, so a histogram of the ends, scanned, is the sorted array. The two variants
// are our reconstruction of the paper's.
//
// Here a block does all of that in shared memory, for one bucket of the range at a time, so the output is
// written once and no bin reaches device memory. A crowded bucket, which would keep the grid waiting for one
// block, is put off until the end and shared. A narrow range is shared from the start.
#include "gpu/sort/methods.hpp"
#include "gpu/sort/run_writer.hpp"

namespace jackdaw::gpu::internal {
namespace {

// Fewer would not repay the barriers.
constexpr uint32_t least_rows = 4;
// A bucket is crowded when it has this many times a block's share of the keys, and enough to repay sharing
// them.
constexpr uint32_t crowded_shares = 2, least_crowd = 32768;
// Without buckets, each block adds its whole histogram to the sum. That is quicker for this many additions,
// or one per key.
constexpr size_t free_merges = 1 << 19;

struct Bucket {
  uint32_t number, first_key, bins;
  Extent extent;
};

struct BucketSort {
  static constexpr uint32_t threads = sort_threads;
  [[maybe_unused]] static constexpr uint32_t blocks_per_multiprocessor = 2;
  static constexpr uint32_t shared_bytes = SortMemory::bytes;

  Span<const uint32_t> in;
  Span<uint32_t> out;
  Alarm alarm;
  Buckets buckets{};

  // The whole grid calls this. It calls sort(bucket) for the block's buckets that have keys.
  template <class Sort>
  JACKDAW_DEVICE void for_buckets(const SortMemory& memory, Sort&& sort) const {
    for (uint32_t tile = block_index(); tile < buckets.tiles; tile += grid_blocks()) {
      buckets.group(in, tile, alarm, memory);
    }
    sync_grid();
    for (uint32_t number = block_index(); number < buckets.count; number += grid_blocks()) {
      const uint32_t first_key = buckets.first_key(number);
      const Bucket bucket{number, first_key, buckets.first_key(number + 1) - first_key,
                          buckets.extent_of(number, memory)};
      if (bucket.extent.size != 0) sort(bucket);
    }
  }
};

// With distinct keys a count is one bit, and a key's rank is its place.
struct OneHpSort : BucketSort {
  JACKDAW_DEVICE void operator()() const {
    const SortMemory memory;
    const Shared<uint32_t> flags = memory.bins.first(threads);
    for_buckets(memory, [&](const Bucket& bucket) {
      flags.fill(0);
      buckets.for_keys(bucket.number, 0, 1, memory, [&](uint32_t bin, bool real) {
        flags.atomic_or(bin / warp_size % threads, uint32_t{real} << bin % warp_size);
      });
      sync_block();
      const uint32_t own_flags = flags.load(thread_index());
      const Prefix<uint32_t> ranks = memory.scan(count_bits(own_flags));
      if (ranks.total != bucket.extent.size && thread_index() == 0) alarm.raise(Error::duplicate_key);
      for (LaneMask lanes = ballot(own_flags != 0); lanes != 0; lanes &= lanes - 1) {
        const uint32_t lane = lowest_bit(lanes), word = warp_index() * warp_size + lane;
        const LaneMask present = shuffle(own_flags, lane);
        const uint32_t place = bucket.extent.start + shuffle(ranks.before, lane) + rank_among(present);
        if (has_own_lane(present)) out[place] = bucket.first_key + word * warp_size + lane_index();
      }
    });
  }
};

struct Crowd {
  Bucket bucket;
  uint32_t keys_before;  // in the crowds listed earlier
};

struct HpSort : BucketSort {
  EmptyBins empty_bins;
  uint32_t most_keys = 0;   // of a bucket that is not crowded
  Span<uint64_t> listed{};  // the number of crowds in the high half, and of their keys in the low half
  Span<Crowd> crowds{};
  Span<uint32_t> crowd_bins{};  // most_bins for each

  // A block's part in a crowd.
  struct Part {
    uint32_t crowd, index, count;
  };

  JACKDAW_DEVICE void operator()() const {
    const SortMemory memory;
    Part part{0, block_index(), grid_blocks()};
    Bucket bucket{0, 0, buckets.range, {0, static_cast<uint32_t>(in.size())}};
    if (buckets.count == 0) {
      grid_for(bucket.bins, [&](size_t bin) { crowd_bins[bin] = 0; });
      count_input(memory.bins.first(bucket.bins));
      sync_grid();
    } else {
      if (grid_thread_index() == 0) listed[0] = 0;
      for_buckets(memory, [&](const Bucket& own) { sort_or_list(own, memory); });
      sync_grid();
      if (listed[0] == 0) return;
      part = find_part(memory);
      bucket = crowds[part.crowd].bucket;
      count_keys(bucket, part, memory);
    }

    const Shared<uint32_t> counts = memory.bins.first(bucket.bins);
    const Span<uint32_t> merged = crowd_bins.subspan(size_t{part.crowd} * most_bins);
    for (uint32_t bin = thread_index(); bin < bucket.bins; bin += threads) {
      if (const uint32_t count = counts.load(bin)) atomic_add(merged[bin], count);
    }
    sync_grid();
    for (uint32_t bin = thread_index(); bin < bucket.bins; bin += threads) counts.store(bin, merged[bin]);
    sync_block();
    write(bucket, part, memory);
  }

  JACKDAW_DEVICE void count_input(Shared<uint32_t> counts) const {
    counts.fill(0);
    sync_block();
    uint32_t largest = 0;
    for_items(stretch_of(in.size(), warp_tile, grid_warp_index(), grid_warps()), in, [&](uint32_t key) {
      largest = std::max(largest, key);
      counts.atomic_add(std::min(key, buckets.range - 1), 1);
    });
    if (largest >= buckets.range) alarm.raise(Error::key_out_of_range);
  }

  JACKDAW_DEVICE void count_keys(const Bucket& bucket, Part part, const SortMemory& memory) const {
    memory.bins.as<Quad>().first(divide_up(bucket.bins, 4)).fill({});
    buckets.for_keys(bucket.number, part.index, part.count, memory,
                     [&](uint32_t bin, bool real) { memory.bins.atomic_add(real ? bin : most_bins - 1, 1); });
    sync_block();
  }

  JACKDAW_DEVICE void write(const Bucket& bucket, Part part, const SortMemory& memory) const {
    const uint32_t size = bucket.extent.size, each = divide_up(size, part.count);
    const uint32_t from = std::min(size, part.index * each);
    RunWriter(memory.bins.first(bucket.bins), empty_bins,
              out.subspan(bucket.extent.start + from, std::min(size - from, each)), from, memory)
        .write(bucket.first_key);
  }

  JACKDAW_DEVICE void sort_or_list(const Bucket& bucket, const SortMemory& memory) const {
    if (bucket.extent.size <= most_keys) {
      count_keys(bucket, {0, 0, 1}, memory);
      write(bucket, {0, 0, 1}, memory);
      return;
    }
    uint64_t before = 0;
    if (thread_index() == 0) {
      before = atomic_add(listed[0], uint64_t{1} << 32 | bucket.extent.size);
      crowds[before >> 32] = {bucket, static_cast<uint32_t>(before)};
    }
    const size_t first = (memory.scan(before).total >> 32) * most_bins;
    for (uint32_t bin = thread_index(); bin < bucket.bins; bin += threads) crowd_bins[first + bin] = 0;
  }

  // The crowds divide the grid in proportion to their keys.
  JACKDAW_DEVICE Part find_part(const SortMemory& memory) const {
    const uint32_t count = listed[0] >> 32, keys = static_cast<uint32_t>(listed[0]);
    const auto part_in = [&](uint32_t crowd) {
      const uint64_t before = crowds[crowd].keys_before, after = before + crowds[crowd].bucket.extent.size;
      const auto first = static_cast<uint32_t>(before * grid_blocks() / keys);
      return Part{crowd, block_index() - first, static_cast<uint32_t>(after * grid_blocks() / keys) - first};
    };
    uint32_t found = 0;
    for (uint32_t crowd = thread_index(); crowd < count; crowd += threads) {
      if (const Part part = part_in(crowd); part.index < part.count) found = crowd;
    }
    return part_in(memory.scan(found).total);
  }
};

template <class Kernel>
uint32_t blocks_for(Context& context, const Kernel& kernel, uint32_t range) {
  const size_t for_keys = divide_up(kernel.in.size(), least_rows),
               for_bins = range / (most_bins / sort_threads);
  return resident_blocks(context, kernel, std::max(for_keys, for_bins));
}

// Each block gets as many tiles and as many buckets as any other.
Buckets plan_buckets(size_t keys, uint32_t range, uint32_t blocks) {
  const auto round_up = [](size_t count, size_t unit) { return divide_up(count, unit) * unit; };
  // Rounding may add two bins to a bucket, and the last bin takes the keys of others.
  const uint32_t count = round_up(divide_up(range, most_bins - 3), blocks);
  const uint32_t scale = std::min<uint64_t>((uint64_t{count} << 32) / range, UINT32_MAX);
  const uint32_t padding = divide_up(uint64_t{count} << 32, scale);
  const size_t even_share = divide_up(keys, round_up(divide_up(keys, largest_tile), blocks));
  const uint32_t tile_size = std::max<size_t>(round_up(even_share, bundle_size), least_rows * sort_threads);
  return {range, count, scale, padding, static_cast<uint32_t>(divide_up(keys, tile_size)), tile_size, {}, {}};
}

// One allocation for all of a sort's arrays, since each costs the host about as much as the launch.
class Workspace {
 public:
  template <class... T>
  Workspace(Context& context, std::pair<Span<T>*, size_t>... arrays)
      : memory_(context, (quads_for<T>(arrays.second) + ...)) {
    size_t used = 0;
    ((*arrays.first = memory_.span().subspan(used).template as<T>().subspan(0, arrays.second),
      used += quads_for<T>(arrays.second)),
     ...);
  }

 private:
  template <class T>
  static size_t quads_for(size_t count) {
    return divide_up(count * sizeof(T), sizeof(Quad));
  }

  Buffer<Quad> memory_;
};

template <class... T>
Workspace make_workspace(Context& context, Buckets& buckets, std::pair<Span<T>*, size_t>... more) {
  const size_t tiles = buckets.tiles;
  return {context, std::pair(&buckets.grouped, tiles * buckets.tile_size / Buckets::keys_per_quad),
          std::pair(&buckets.starts, tiles * (buckets.count + 1)), more...};
}

void sort_by_counts(Context& context, Span<const uint32_t> in, Span<uint32_t> out, uint32_t range,
                    EmptyBins empty_bins) {
  HpSort kernel{{in, out, context.alarm()}, empty_bins};
  const uint32_t blocks = blocks_for(context, kernel, range);
  kernel.buckets.range = range;
  size_t crowds = 1;
  if (range > most_bins || size_t{range} * blocks > std::max<size_t>(in.size(), free_merges)) {
    kernel.buckets = plan_buckets(in.size(), range, blocks);
    kernel.most_keys = std::max<size_t>(crowded_shares * divide_up(in.size(), blocks), least_crowd);
    crowds = in.size() / kernel.most_keys;
  }
  const Workspace workspace = make_workspace(
      context, kernel.buckets, std::pair(&kernel.listed, size_t{1}), std::pair(&kernel.crowds, crowds),
      std::pair(&kernel.crowd_bins, crowds * std::min(range, most_bins)));
  launch_resident(context, blocks, kernel);
}

}  // namespace

void hp_sort(Context& context, Span<const uint32_t> in, Span<uint32_t> out, uint32_t range) {
  sort_by_counts(context, in, out, range, EmptyBins::count);
}

void zero_compressed_sort(Context& context, Span<const uint32_t> in, Span<uint32_t> out, uint32_t range) {
  sort_by_counts(context, in, out, range, EmptyBins::drop);
}

void one_hp_sort(Context& context, Span<const uint32_t> in, Span<uint32_t> out, uint32_t range) {
  OneHpSort kernel{{in, out, context.alarm()}};
  const uint32_t blocks = blocks_for(context, kernel, range);
  kernel.buckets = plan_buckets(in.size(), range, blocks);
  const Workspace workspace = make_workspace(context, kernel.buckets);
  launch_resident(context, blocks, kernel);
}

}  // namespace jackdaw::gpu::internal
