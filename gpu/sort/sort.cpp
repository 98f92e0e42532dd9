// The sorts' one entry point: checks the arguments and picks a method.
#include <functional>

#include "gpu/sort/methods.hpp"

namespace jackdaw::gpu {
namespace {

// These bounds come from timings on an H100. An H-P sort takes 2 microseconds for each million bins, and a
// radix sort a pass for each digit.
constexpr uint64_t free_bins = 1 << 23, bins_per_key = 6, most_bins = 1 << 26;
// CUB sorts this many keys in one block, faster than anything here.
constexpr size_t one_block_keys = 4096;
// Between those and these, the pair sort's one launch per digit beats CUB's several.
constexpr size_t most_pair_sort_keys = 1'000'000;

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

SortMethod choose_radix_sort(Backend backend, size_t count) {
  const bool cub_wins = count <= one_block_keys || count > most_pair_sort_keys;
  return backend == Backend::cuda && cub_wins ? SortMethod::cub : SortMethod::pair_sort;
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
  if (range > std::min(free_bins + count * bins_per_key, most_bins)) return choose_radix_sort(backend, count);
  if (options.keys == Keys::distinct) return SortMethod::one_hp;  // which also finds a repeat
  if (backend == Backend::cuda && count <= one_block_keys) return SortMethod::cub;
  return SortMethod::zero_compressed;  // Dropping the empty bins costs nothing where there are none.
}

void sort_keys(Context& context, Span<const uint32_t> in, Span<uint32_t> out, const SortOptions& options) {
  if (!check_arguments(context, in, out, options.range)) return;
  const SortMethod method = choose_sort(context.backend(), in.size(), options);
  if (method == SortMethod::pair_sort || method == SortMethod::cub) {
    return radix_sort(context, {in, {}}, {out, {}}, options.range, method);
  }
  const auto sort = method == SortMethod::hp       ? internal::hp_sort
                    : method == SortMethod::one_hp ? internal::one_hp_sort
                                                   : internal::zero_compressed_sort;
  if (context.require(options.range <= max_hp_range, "an H-P sort's range is at most 2^27")) {
    sort(context, in, out, options.range);
  }
}

void sort_pairs(Context& context, Pairs<const uint32_t> in, Pairs<uint32_t> out, const SortOptions& options) {
  if (!check_arguments(context, in, out, options.range)) return;
  const bool automatic = options.method == SortMethod::automatic;
  radix_sort(context, in, out, options.range,
             automatic ? choose_radix_sort(context.backend(), in.keys.size()) : options.method);
}

void sort_pairs(Context& context, Pairs<const uint64_t> in, Pairs<uint64_t> out, const SortOptions& options) {
  context.require(options.method == SortMethod::automatic || options.method == SortMethod::pair_sort,
                  "only the pair sort moves 64-bit values");
  if (check_arguments(context, in, out, options.range)) internal::pair_sort(context, in, out, options.range);
}

}  // namespace jackdaw::gpu
