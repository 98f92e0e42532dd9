// The sorts behind sort_keys and sort_pairs, which have checked the arguments and that there is a key.
#pragma once

#include <jackdaw/gpu/sort/sort.hpp>

#include <algorithm>
#include <bit>

namespace jackdaw::gpu::internal {

inline uint32_t key_bits(uint64_t range) { return std::bit_width(std::max<uint64_t>(range, 2) - 1); }

void hp_sort(Context&, Span<const uint32_t> in, Span<uint32_t> out, uint32_t range);
void one_hp_sort(Context&, Span<const uint32_t> in, Span<uint32_t> out, uint32_t range);
void zero_compressed_sort(Context&, Span<const uint32_t> in, Span<uint32_t> out, uint32_t range);

// For uint32_t and uint64_t. The values may be left empty.
template <class Value>
void pair_sort(Context&, Pairs<const Value> in, Pairs<Value> out, uint64_t range);

// Raises `error` if a key is not below the range.
void check_keys(Context&, Span<const uint32_t> keys, uint64_t range, Error error);

}  // namespace jackdaw::gpu::internal
