// The sorts' one entry point: checks the arguments and picks a method.
#include <functional>

#include "gpu/sort/methods.hpp"

namespace jackdaw::gpu {
namespace {

// These bounds come from counting memory traffic, not from timings. A radix sort moves 8 bytes per key for
// each of 3 or 4 digits. The H-P sorts move 8 per key in all, plus 12 per bin (for distinct keys, a step of a
// scan).
constexpr uint64_t most_bins_per_key = 2;
constexpr uint64_t most_bins_per_distinct_key = 4;
// Past this the bins leave the L2 cache, and each key costs a random access to memory.
constexpr uint64_t most_bin_bytes = uint64_t{48} << 20;
// With this many keys per bin, dropping the empty ones cannot save much.
constexpr uint64_t keys_per_dense_bin = 16;

template <class T, class U>
bool overlap(Span<T> a, Span<U> b) {
  const std::less<const void*> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

// True if there is something to sort.
bool check_arguments(Context& context, Span<const uint32_t> in, Span<uint32_t> out, uint64_t range) {
  context.require(in.size() == out.size(), "a sort's input and output differ in length");
  context.require(in.size() <= max_items, "a sort takes at most 2^31 - 2 keys");
  context.require(range <= uint64_t{1} << 32, "a sort's range is at most 2^32");
  context.require(!overlap(in, out), "a sort's input and output overlap");
  if (range == 0 && !in.empty()) context.fail(Error::key_out_of_range, "no key is below a range of 0");
  return context.ok() && !in.empty();
}

template <class Value>
bool check_arguments(Context& context, Pairs<const Value> in, Pairs<Value> out, uint64_t range) {
  context.require(in.values.size() == in.keys.size() && out.values.size() == out.keys.size(),
                  "a sort's keys and values differ in length");
  context.require(
      !overlap(in.values, out.values) && !overlap(in.keys, out.values) && !overlap(in.values, out.keys),
      "a sort's input and output overlap");
  return check_arguments(context, in.keys, out.keys, range);
}

// CUB reads the keys once per digit and the pair sort twice, but CUB has a pass of its own to start, and
// needs another to check the range.
SortMethod choose_radix_sort(Backend backend, uint64_t range) {
  const bool many_digits = internal::key_bits(range) > internal::digit_bits;
  return backend == Backend::cuda && many_digits ? SortMethod::cub : SortMethod::pair_sort;
}

void radix_sort(Context& context, Pairs<const uint32_t> in, Pairs<uint32_t> out, uint64_t range,
                SortMethod method) {
  if (method == SortMethod::cub) {
    if (range <= UINT32_MAX) internal::check_keys(context, in.keys, range, Error::key_out_of_range);
    cub_radix_sort(context, in, out, internal::key_bits(range));
  } else if (context.require(method == SortMethod::pair_sort, "the H-P sorts move no values")) {
    internal::pair_sort(context, in, out, range);
  }
}

}  // namespace

SortMethod choose_sort(Backend backend, size_t count, const SortOptions& options) {
  const uint64_t range = options.range;
  if (options.method != SortMethod::automatic) return options.method;
  if (options.keys == Keys::distinct && range <= count * most_bins_per_distinct_key &&
      range / 8 <= most_bin_bytes) {
    return SortMethod::one_hp;
  }
  if (range <= count * most_bins_per_key && range * sizeof(uint32_t) <= most_bin_bytes) {
    return range * keys_per_dense_bin <= count ? SortMethod::hp : SortMethod::zero_compressed;
  }
  return choose_radix_sort(backend, range);
}

void sort_keys(Context& context, Span<const uint32_t> in, Span<uint32_t> out, const SortOptions& options) {
  if (!check_arguments(context, in, out, options.range)) return;
  switch (const SortMethod method = choose_sort(context.backend(), in.size(), options)) {
    case SortMethod::hp:
      return internal::hp_sort(context, in, out, options.range);
    case SortMethod::one_hp:
      return internal::one_hp_sort(context, in, out, options.range);
    case SortMethod::zero_compressed:
      return internal::zero_compressed_sort(context, in, out, options.range);
    default:
      return radix_sort(context, {in, {}}, {out, {}}, options.range, method);
  }
}

void sort_pairs(Context& context, Pairs<const uint32_t> in, Pairs<uint32_t> out, const SortOptions& options) {
  if (!check_arguments(context, in, out, options.range)) return;
  const bool automatic = options.method == SortMethod::automatic;
  radix_sort(context, in, out, options.range,
             automatic ? choose_radix_sort(context.backend(), options.range) : options.method);
}

void sort_pairs(Context& context, Pairs<const uint64_t> in, Pairs<uint64_t> out, const SortOptions& options) {
  context.require(options.method == SortMethod::automatic || options.method == SortMethod::pair_sort,
                  "only the pair sort moves 64-bit values");
  if (check_arguments(context, in, out, options.range)) internal::pair_sort(context, in, out, options.range);
}

}  // namespace jackdaw::gpu
