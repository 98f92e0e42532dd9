// Cuts the range into buckets whose bins fit shared memory, and finds each bucket's keys again.
//
// Atomics in shared memory are many times as fast as those in the L2 cache, which repays one more pass. A
// block groups each tile of the input by bucket, keeping 16 bits of a key, and notes where each group starts.
// Groups stay in their tile, so nothing has to be counted beforehand.
#pragma once

#include <jackdaw/gpu/simt/scan.hpp>

namespace jackdaw::gpu::internal {

inline constexpr uint32_t sort_threads = 512;
// A thread holds 32 keys in registers, and works on a bundle of them at a time.
inline constexpr uint32_t tile_bundles = 8, bundle_rows = 4;
inline constexpr uint32_t bundle_size = bundle_rows * warp_size;
inline constexpr uint32_t largest_tile = tile_bundles * bundle_rows * sort_threads;
// With a tile, these fill the shared memory of the smallest device. See own_bins for why 31.
inline constexpr uint32_t most_bins = 31 * sort_threads;

// The widest access that a thread can make.
struct alignas(16) Quad {
  uint32_t words[4];
};

struct SortMemory {
  static constexpr uint32_t warps = sort_threads / warp_size;
  static constexpr uint32_t tile_quads = largest_tile * sizeof(uint16_t) / sizeof(Quad);
  static constexpr uint32_t bytes =
      tile_quads * sizeof(Quad) + most_bins * sizeof(uint32_t) + warps * sizeof(uint64_t);

  SharedMemory memory{};
  Shared<Quad> tile = memory.take<Quad>(tile_quads);  // each step has its own use for this
  Shared<uint32_t> bins = memory.take<uint32_t>(most_bins);
  Shared<uint64_t> scratch = memory.take<uint64_t>(warps);

  template <class T>
  JACKDAW_DEVICE Prefix<T> scan(T value) const {
    return block_scan(value, scratch.as<T>());
  }
};

struct BinRange {
  uint32_t first, end;
};

// Each thread has a run of neighbouring bins. An odd length puts the lanes of a warp in different banks.
JACKDAW_DEVICE BinRange own_bins(Shared<uint32_t> bins) {
  const uint32_t each = divide_up(bins.size(), sort_threads) | 1, first = thread_index() * each;
  return {std::min(first, bins.size()), std::min(first + each, bins.size())};
}

// Where a bucket's keys go in the output.
struct Extent {
  uint32_t start, size;
};

// The whole block makes each call, and needs a barrier after it.
struct Buckets {
  static constexpr uint32_t keys_per_quad = sizeof(Quad) / sizeof(uint16_t);

  uint32_t range, count;
  uint32_t scale;  // buckets per 2^32 keys, so that their number need not be a power of two
  uint32_t padding;
  uint32_t tiles, tile_size;
  Span<Quad> grouped;
  Span<uint16_t> starts;  // by tile, then by bucket, with one more for the tile's end

  JACKDAW_DEVICE uint32_t bucket_of(uint32_t key) const {
    return JACKDAW_EITHER(__umulhi(key, scale), uint64_t{key} * scale >> 32);
  }
  JACKDAW_DEVICE uint32_t first_key(uint32_t bucket) const {
    return std::min<uint64_t>(divide_up(uint64_t{bucket} << 32, scale), range);
  }

  // A key out of range is reported, and then stands for the last one in range.
  JACKDAW_DEVICE void group(Span<const uint32_t> in, uint32_t tile, Alarm alarm,
                            const SortMemory& memory) const {
    const Span<const uint32_t> keys = in.subspan(size_t{tile} * tile_size, tile_size);
    const auto size = static_cast<uint32_t>(keys.size());
    // Calls body(bundle, index of its first key). The test is the same for a whole warp, and there is no
    // other: a short bundle is padded with a key of the bucket after the last.
    uint32_t held[tile_bundles][bundle_rows];
    const auto for_own_bundles = [&](auto&& body) {
      JACKDAW_UNROLL
      for (uint32_t i = 0; i < tile_bundles; ++i) {
        const uint32_t first = (i * SortMemory::warps + warp_index()) * bundle_size;
        if (first < size) body(held[i], first + lane_index());
      }
    };
    for_own_bundles([&](Bundle& bundle, uint32_t first) {
      const uint32_t left = size - std::min(size, first);
      JACKDAW_UNROLL
      for (uint32_t row = 0; row < bundle_rows; ++row) {
        bundle[row] = row * warp_size < left ? keys[size_t{first} + row * warp_size] : 0;
      }
    });

    const Shared<uint32_t> places = memory.bins.first(count + 1);
    places.fill(0);
    sync_block();
    uint32_t largest = 0;
    for_own_bundles([&](Bundle& bundle, uint32_t first) {
      JACKDAW_UNROLL
      for (uint32_t row = 0; row < bundle_rows; ++row) {
        largest = std::max(largest, bundle[row]);
        bundle[row] = first + row * warp_size < size ? std::min(bundle[row], range - 1) : padding;
        places.atomic_add(bucket_of(bundle[row]), 1);
      }
    });
    if (largest >= range) alarm.raise(Error::key_out_of_range);
    sync_block();

    const BinRange own = own_bins(places);
    uint32_t sum = 0;
    for (uint32_t bucket = own.first; bucket < own.end; ++bucket) sum += places.load(bucket);
    for (uint32_t bucket = own.first, place = memory.scan(sum).before; bucket < own.end; ++bucket) {
      const uint32_t members = places.load(bucket);
      places.store(bucket, place);
      starts[size_t{tile} * places.size() + bucket] = place;
      place += members;
    }
    sync_block();

    for_own_bundles(
        [&](const Bundle& bundle, uint32_t) { scatter(bundle, places, memory.tile.as<uint16_t>()); });
    sync_block();
    for (uint32_t quad = thread_index(); quad * keys_per_quad < size; quad += sort_threads) {
      grouped[tile * (tile_size / keys_per_quad) + quad] = memory.tile.load(quad);
    }
  }

  // The keys before a bucket are those before it in each tile.
  JACKDAW_DEVICE Extent extent_of(uint32_t bucket, const SortMemory& memory) const {
    uint64_t sums = 0;
    for (uint32_t tile = thread_index(); tile < tiles; tile += sort_threads) {
      const Group group = group_of(bucket, tile);
      sums += uint64_t{group.end - group.first} << 32 | (group.first - tile * tile_size);
    }
    sums = memory.scan(sums).total;
    return {static_cast<uint32_t>(sums), static_cast<uint32_t>(sums >> 32)};
  }

  // Calls visit(key - first_key(bucket), true) for the bucket's keys in tile `part` and every `parts`th after
  // it. To keep branches out, it also calls visit(anything below 2^16, false) for some others. The groups'
  // quads are laid end to end and dealt out, because a sorted input has them all in one tile.
  template <class Visit>
  JACKDAW_DEVICE void for_keys(uint32_t bucket, uint32_t part, uint32_t parts, const SortMemory& memory,
                               Visit&& visit) const {
    const Shared<Listed> list = memory.tile.as<Listed>().first(listed_groups);
    const uint32_t base = first_key(bucket);
    for (uint32_t first_tile = part; first_tile < tiles; first_tile += listed_groups * parts) {
      const uint32_t quads = list_groups(bucket, first_tile, parts, list, memory);
      for (uint32_t first = thread_index(); first < quads; first += quads_in_flight * sort_threads) {
        Piece pieces[quads_in_flight];
        JACKDAW_UNROLL
        for (uint32_t i = 0; i < quads_in_flight; ++i) {
          pieces[i] = first + i * sort_threads < quads ? fetch(first + i * sort_threads, list) : Piece{};
        }
        JACKDAW_UNROLL
        for (const Piece& piece : pieces) {
          if (piece.members == 0) break;
          JACKDAW_UNROLL
          for (uint32_t i = 0; i < keys_per_quad; ++i) {
            visit(((piece.quad.words[i / 2] >> i % 2 * 16) - base) & 0xFFFF, (piece.members >> i & 1) != 0);
          }
        }
      }
    }
  }

 private:
  static constexpr uint32_t groups_per_thread = 2, listed_groups = groups_per_thread * sort_threads;
  static constexpr uint32_t quads_in_flight = 4;

  using Bundle = uint32_t[bundle_rows];

  // One bucket's keys in one tile.
  struct Group {
    uint32_t first, end;
    JACKDAW_DEVICE uint32_t quads() const {
      return first == end ? 0 : divide_up(end, keys_per_quad) - first / keys_per_quad;
    }
  };
  struct Listed {
    uint32_t quads_before;
    Group group;
  };
  struct Piece {
    Quad quad;
    uint32_t members;  // a bit for each of its keys that is in the bucket
  };

  // Lanes take turns at one address, as all do when the input is sorted. A whole bundle then takes one turn.
  JACKDAW_DEVICE void scatter(const Bundle& keys, Shared<uint32_t> places, Shared<uint16_t> low_bits) const {
    uint32_t to[bundle_rows], differences = 0;
    const uint32_t common = shuffle(bucket_of(keys[0]), 0);
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < bundle_rows; ++row) differences |= (to[row] = bucket_of(keys[row])) ^ common;
    if (ballot(differences != 0) == 0) {
      const uint32_t first = shuffle(lane_index() == 0 ? places.atomic_add(common, bundle_size) : 0, 0);
      JACKDAW_UNROLL
      for (uint32_t row = 0; row < bundle_rows; ++row) to[row] = first + row * warp_size + lane_index();
    } else {
      JACKDAW_UNROLL
      for (uint32_t& bucket : to) bucket = places.atomic_add(bucket, 1);
    }
    JACKDAW_UNROLL
    for (uint32_t row = 0; row < bundle_rows; ++row) low_bits.store(to[row], keys[row]);
  }

  JACKDAW_DEVICE Group group_of(uint32_t bucket, uint32_t tile) const {
    if (tile >= tiles) return {};
    const size_t entry = size_t{tile} * (count + 1) + bucket;
    return {tile * tile_size + starts[entry], tile * tile_size + starts[entry + 1]};
  }

  // Returns how many quads the listed groups have.
  JACKDAW_DEVICE uint32_t list_groups(uint32_t bucket, uint32_t first_tile, uint32_t stride,
                                      Shared<Listed> list, const SortMemory& memory) const {
    const uint32_t place = groups_per_thread * thread_index(), tile = first_tile + place * stride;
    const Group even = group_of(bucket, tile), odd = group_of(bucket, tile + stride);
    const Prefix<uint32_t> quads = memory.scan(even.quads() + odd.quads());
    list.store(place, {quads.before, even});
    list.store(place + 1, {quads.before + even.quads(), odd});
    sync_block();
    return quads.total;
  }

  JACKDAW_DEVICE Piece fetch(uint32_t number, Shared<Listed> list) const {
    uint32_t owner = 0;
    JACKDAW_UNROLL
    for (uint32_t half = listed_groups / 2; half > 0; half /= 2) {
      if (list.load(owner + half).quads_before <= number) owner += half;
    }
    const auto [quads_before, group] = list.load(owner);
    const uint32_t quad = group.first / keys_per_quad + number - quads_before, first = quad * keys_per_quad;
    const uint32_t low = std::max(group.first, first) - first;
    const uint32_t high = std::min(group.end - first, uint32_t{keys_per_quad});
    return {grouped[quad], (1U << high) - (1U << low)};
  }
};

}  // namespace jackdaw::gpu::internal
