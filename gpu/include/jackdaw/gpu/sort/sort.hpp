// Histograms and sorts of 32-bit keys that lie below a known range.
//
// Input and output must not overlap, and hold at most max_items. A key that is not below the range gives
// Error::key_out_of_range. None of these waits for the device.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

namespace jackdaw::gpu {

// Sets counts[k] to the number of keys equal to k. The range is the size of `counts`.
void histogram(Context& context, Span<const uint32_t> keys, Span<uint32_t> counts);

inline constexpr uint64_t max_hp_range = uint64_t{1} << 27;

enum class SortMethod {
  automatic,
  // The sorts of Kozakai, Fujimoto and Wada, ICPP 2021. Time grows with the keys plus the range,
  // which is at most max_hp_range.
  hp,               // as published: every bin is counted
  one_hp,           // for distinct keys; a repeat gives Error::duplicate_key
  zero_compressed,  // skips the empty bins
  // Radix sorts, whose time grows with the keys times the range's bits.
  pair_sort,
  cub,  // not on the emulator
};

enum class Keys { may_repeat, distinct };

struct SortOptions {
  uint64_t range;  // at most 2^32
  Keys keys = Keys::may_repeat;
  SortMethod method = SortMethod::automatic;
};

// The method that `automatic` stands for.
SortMethod choose_sort(Backend backend, size_t count, const SortOptions& options);

void sort_keys(Context& context, Span<const uint32_t> in, Span<uint32_t> out, const SortOptions& options);

template <class Value>
struct Pairs {
  Span<std::conditional_t<std::is_const_v<Value>, const uint32_t, uint32_t>> keys;
  Span<Value> values;
};

// Stable. The method is `pair_sort`, or `cub` for 32-bit values.
void sort_pairs(Context& context, Pairs<const uint32_t> in, Pairs<uint32_t> out, const SortOptions& options);
void sort_pairs(Context& context, Pairs<const uint64_t> in, Pairs<uint64_t> out, const SortOptions& options);

// CUB's radix sort on the low `bits` of each key, with nothing checked. The values may be left empty.
void cub_radix_sort(Context& context, Pairs<const uint32_t> in, Pairs<uint32_t> out, uint32_t bits);

}  // namespace jackdaw::gpu
