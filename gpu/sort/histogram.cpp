// The histogram, and the check that keys are in range. The histogram keeps its atomics in shared memory in
// one of two ways: a bin per key where the range is narrow, and a cache of frequent keys where it is wide.
#include <jackdaw/gpu/simt/scan.hpp>

#include "gpu/sort/methods.hpp"

namespace jackdaw::gpu {
namespace {

// Its bins leave room for only one block on a multiprocessor, so that block is as large as can be.
constexpr uint32_t histogram_threads = 1024;

// Reading a key from the L2 cache this often costs about what one atomic there does.
constexpr uint32_t most_slices = 6;

struct Input {
  Span<const uint32_t> keys;
  uint64_t range;
  Alarm alarm;
  Error error = Error::key_out_of_range;

  // Calls visit(key) for this block's share of the keys, where `blocks` share them all. To keep a branch out
  // of the loop, a key out of range is visited too, and reported afterwards.
  template <class Visit>
  JACKDAW_DEVICE void for_keys(uint32_t block, uint32_t blocks, Visit&& visit) const {
    const Stretch stretch =
        stretch_of(keys.size(), warp_tile, block * block_warps() + warp_index(), blocks * block_warps());
    uint32_t largest = 0;
    for_items(stretch, keys, [&](uint32_t key) {
      largest = std::max(largest, key);
      visit(key);
    });
    if (largest >= range) alarm.raise(error);
  }
};

// The range is cut into slices that fit shared memory. Neighbouring blocks read the same keys at the same
// time, so once from memory, and each counts those of its own slice.
struct SlicedHistogram {
  static constexpr uint32_t threads = histogram_threads;
  Input input;
  Span<uint32_t> counts;
  uint32_t slices;
  uint32_t shared_bytes;

  JACKDAW_DEVICE void operator()() const {
    const Shared<uint32_t> slice = SharedMemory().take<uint32_t>(shared_bytes / sizeof(uint32_t));
    const uint32_t first_key = block_index() % slices * slice.size();
    slice.fill(0);
    sync_block();
    input.for_keys(block_index() / slices, grid_blocks() / slices, [&](uint32_t key) {
      if (key - first_key < slice.size()) slice.atomic_add(key - first_key, 1);
    });
    sync_block();
    for (uint32_t bin = thread_index(); bin < slice.size(); bin += threads) {
      const uint32_t part = slice.load(bin);
      if (part != 0 && first_key + bin < counts.size()) atomic_add(counts[first_key + bin], part);
    }
  }
};

// The first keys to hash to an entry of a shared table own it, and are counted there. Frequent keys tend to
// come first, and it is their atomics that would queue up on one address. The rest go straight to the counts.
struct CachedHistogram {
  static constexpr uint32_t threads = histogram_threads;
  static constexpr uint32_t log2_entries = 12, entries = 1U << log2_entries;
  static constexpr uint32_t shared_bytes = 2 * entries * sizeof(uint32_t);
  // With one, two of a hundred frequent keys would usually collide.
  static constexpr uint32_t probes = 3;
  static constexpr uint32_t vacant = UINT32_MAX;

  Input input;
  Span<uint32_t> counts;

  JACKDAW_DEVICE void operator()() const {
    SharedMemory memory;
    const Shared<uint32_t> owners = memory.take<uint32_t>(entries), tallies = memory.take<uint32_t>(entries);
    owners.fill(vacant);
    tallies.fill(0);
    sync_block();
    input.for_keys(block_index(), grid_blocks(), [&](uint32_t key) {
      if (key >= input.range) return;
      uint32_t hash = key;
      for (uint32_t probe = 0; probe < probes && key != vacant; ++probe) {
        hash = (hash ^ hash >> 16) * 0x9E3779B1U + 1;
        const uint32_t entry = hash >> (32 - log2_entries);
        uint32_t owner = owners.atomic_load(entry);
        if (owner == vacant) owner = owners.compare_and_swap(entry, vacant, key);
        if (owner == vacant || owner == key) {
          tallies.atomic_add(entry, 1);
          return;
        }
      }
      atomic_add(counts[key], 1);
    });
    sync_block();
    for (uint32_t entry = thread_index(); entry < entries; entry += threads) {
      if (const uint32_t tally = tallies.load(entry)) atomic_add(counts[owners.load(entry)], tally);
    }
  }
};

struct CheckKeys {
  Input input;
  JACKDAW_DEVICE void operator()() const {
    input.for_keys(block_index(), grid_blocks(), [](uint32_t) {});
  }
};

template <class Kernel>
uint32_t blocks_for(Context& context, const Kernel& kernel, size_t readers_per_key = 1) {
  return resident_blocks(context, kernel,
                         divide_up(kernel.input.keys.size(), rows_in_flight) * readers_per_key);
}

}  // namespace

void histogram(Context& context, Span<const uint32_t> keys, Span<uint32_t> counts) {
  if (!context.require(keys.size() <= max_items, "a histogram takes at most 2^31 - 2 keys")) return;
  context.fill_bytes(counts, 0);
  if (keys.empty()) return;

  const Input input{keys, counts.size(), context.alarm()};
  const size_t slices = divide_up(counts.size_bytes(), context.info().shared_bytes);
  if (slices == 0 || slices > std::min(most_slices, context.info().multiprocessors)) {
    const CachedHistogram kernel{input, counts};
    launch(context, blocks_for(context, kernel), kernel);
    return;
  }
  const auto slice_bytes = static_cast<uint32_t>(divide_up(counts.size(), slices) * sizeof(uint32_t));
  const SlicedHistogram kernel{input, counts, static_cast<uint32_t>(slices), slice_bytes};
  launch(context, std::max<size_t>(blocks_for(context, kernel, slices) / slices, 1) * slices, kernel);
}

void internal::check_keys(Context& context, Span<const uint32_t> keys, uint64_t range, Error error) {
  const CheckKeys kernel{{keys, range, context.alarm(), error}};
  if (!keys.empty()) launch(context, blocks_for(context, kernel), kernel);
}

}  // namespace jackdaw::gpu
