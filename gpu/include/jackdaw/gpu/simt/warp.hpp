// Votes, shuffles and sums across a warp. All 32 lanes must make each call together. None orders memory.
#pragma once

#include <jackdaw/gpu/simt/thread.hpp>

#include <bit>

namespace jackdaw::gpu {

using LaneMask = uint32_t;
inline constexpr LaneMask all_lanes = ~0U;

JACKDAW_DEVICE uint32_t count_bits(uint32_t bits) {
  return JACKDAW_EITHER(__popc(bits), std::popcount(bits));
}
// `bits` must not be zero.
JACKDAW_DEVICE uint32_t lowest_bit(uint32_t bits) {
  return JACKDAW_EITHER(__ffs(bits) - 1, std::countr_zero(bits));
}
JACKDAW_DEVICE bool has_own_lane(LaneMask lanes) { return (lanes >> lane_index() & 1) != 0; }
// How many of `lanes` come before the caller.
JACKDAW_DEVICE uint32_t rank_among(LaneMask lanes) { return count_bits(lanes & ((1U << lane_index()) - 1)); }

namespace emulator {
inline LaneMask lanes_giving(uint32_t wanted, uint32_t value) {
  const auto& values = exchange(value);
  LaneMask lanes = 0;
  for (uint32_t lane = 0; lane < warp_size; ++lane) lanes |= LaneMask{values[lane] == wanted} << lane;
  return lanes;
}
}  // namespace emulator

JACKDAW_DEVICE LaneMask ballot(bool vote) {
  return JACKDAW_EITHER(__ballot_sync(all_lanes, vote), emulator::lanes_giving(1, vote));
}

// The integer that `lane` passed.
template <class T>
JACKDAW_DEVICE T shuffle(T value, uint32_t lane) {
  return JACKDAW_EITHER(__shfl_sync(all_lanes, value, lane),
                        static_cast<T>(emulator::exchange(value)[lane % warp_size]));
}

// The lanes whose value, which is below 2^Bits, equals the caller's.
template <uint32_t Bits>
JACKDAW_DEVICE LaneMask lanes_with_same(uint32_t value) {
#ifdef __CUDA_ARCH__
  // A vote per bit: the match instruction takes a step per distinct value.
  LaneMask same = all_lanes;
  JACKDAW_UNROLL
  for (uint32_t bit = 0; bit < Bits; ++bit) {
    const bool set = (value >> bit & 1) != 0;
    const LaneMask votes = ballot(set);
    same &= set ? votes : ~votes;
  }
  return same;
#else
  return emulator::lanes_giving(value, value);
#endif
}

template <class T>
struct Prefix {
  T before;  // the sum over the threads ahead of the caller
  T total;
};

template <class T>
JACKDAW_DEVICE Prefix<T> warp_scan(T value) {
  const uint32_t lane = lane_index();
#ifdef __CUDA_ARCH__
  T sum = value;
  JACKDAW_UNROLL
  for (uint32_t distance = 1; distance < warp_size; distance *= 2) {
    const T lower = __shfl_up_sync(all_lanes, sum, distance);
    if (lane >= distance) sum += lower;
  }
  return {sum - value, shuffle(sum, warp_size - 1)};
#else
  const auto& values = emulator::exchange(value);
  uint64_t before = 0, total = 0;
  for (uint32_t other = 0; other < warp_size; ++other) {
    before += other < lane ? values[other] : 0;
    total += values[other];
  }
  return {static_cast<T>(before), static_cast<T>(total)};
#endif
}

template <class T>
JACKDAW_DEVICE T warp_sum(T value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4) {
    return __reduce_add_sync(all_lanes, value);
  } else
#endif
  {
    return warp_scan(value).total;
  }
}

JACKDAW_DEVICE uint32_t warp_max(uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, value);
#else
  for (uint32_t distance = 1; distance < warp_size; distance *= 2) {
    const uint32_t other = shuffle(value, lane_index() ^ distance);
    if (other > value) value = other;
  }
  return value;
#endif
}

}  // namespace jackdaw::gpu
