// The histogram and each sort against the standard library.
#include <jackdaw/gpu/sort/sort.hpp>

#include <algorithm>
#include <numeric>

#include "tests/gpu/support.hpp"

namespace jackdaw::gpu {
namespace {

using enum SortMethod;

class Sort : public OnEachBackend {
 protected:
  std::vector<SortMethod> methods_for_repeats() const {
    std::vector<SortMethod> methods = {automatic, hp, zero_compressed, pair_sort};
    if (GetParam() == Backend::cuda) methods.push_back(cub);
    return methods;
  }

  void expect_sorted(Words keys, const SortOptions& options) {
    const Buffer<uint32_t> out(context(), keys.size());
    sort_keys(context(), upload(keys), out, options);
    std::ranges::sort(keys);
    EXPECT_EQ(out.to_host(), keys) << keys.size() << " keys below " << options.range << " by method "
                                   << static_cast<int>(options.method) << ": " << context().recover().message;
  }

  void expect_all_sort(const Words& keys, uint64_t range) {
    for (const SortMethod method : methods_for_repeats())
      expect_sorted(keys, {.range = range, .method = method});
  }

  Error sort_error(const Words& keys, const SortOptions& options) {
    sort_keys(context(), upload(keys), Buffer<uint32_t>(context(), keys.size()), options);
    return outcome();
  }

  // The values are the keys' first places, and `high` in the bits above.
  template <class Value>
  void expect_stable(const Words& keys, const SortOptions& options, Value high) {
    std::vector<Value> values(keys.size());
    std::iota(values.begin(), values.end(), high);
    const Buffer<uint32_t> out_keys(context(), keys.size());
    const Buffer<Value> out_values(context(), keys.size());
    sort_pairs(context(), Pairs<const Value>{upload(keys), Buffer<Value>(context(), values)},
               {out_keys, out_values}, options);
    std::ranges::sort(values, {}, [&](Value value) { return std::pair(keys[value - high], value); });
    Words sorted = keys;
    std::ranges::sort(sorted);
    EXPECT_EQ(out_values.to_host(), values) << keys.size() << " keys below " << options.range;
    EXPECT_EQ(out_keys.to_host(), sorted);
  }
};
JACKDAW_ON_EACH_BACKEND(Sort);

TEST_P(Sort, HistogramInOneSliceSeveralOrACache) {
  const size_t fit = context().info().shared_bytes / sizeof(uint32_t);
  for (const size_t range : {size_t{1}, size_t{100}, fit, fit + 1, 3 * fit - 1, 7 * fit}) {
    Words keys = random_words(scaled(20'000, 2'000'000), range), expected(range);
    std::fill_n(keys.begin(), keys.size() / 3, range - 1);
    for (const uint32_t key : keys) ++expected[key];
    const Buffer<uint32_t> counts(context(), range);
    histogram(context(), upload(keys), counts);
    EXPECT_EQ(counts.to_host(), expected) << range;
  }
}

TEST_P(Sort, AKeyInThePaddingOfTheLastSliceIsAnError) {
  const uint32_t range = context().info().shared_bytes / sizeof(uint32_t) + 1;
  histogram(context(), upload({0, range}), Buffer<uint32_t>(context(), range));
  EXPECT_EQ(outcome(), Error::key_out_of_range);
}

TEST_P(Sort, SizesAroundAWarpAndABlock) {
  for (const size_t size : edge_sizes) {
    const size_t range = 1 + random_below(2 * size + 1);
    expect_all_sort(random_words(size, range), range);
    expect_sorted(permutation(size), {.range = size, .method = one_hp});
  }
}

TEST_P(Sort, ANarrowRange) {
  const size_t size = scaled(30'000, 3'000'000);
  expect_all_sort(random_words(size, size / 50), size / 50);
}

TEST_P(Sort, DistinctKeys) {
  const size_t size = scaled(10'000, 3'000'000);
  Words keys = permutation(3 * size);
  keys.resize(size);
  for (const SortMethod method : {automatic, one_hp, hp})
    expect_sorted(keys, {3 * size, Keys::distinct, method});
}

TEST_P(Sort, KeysAtBothEndsOfTheWidestRange) {
  const size_t range = scaled(1'000'000, max_hp_range);
  Words keys = permutation(3000);
  for (uint32_t& key : keys) key = key == 7 ? range - 1 : key * (range / 3000);
  for (const SortMethod method : {hp, one_hp, zero_compressed})
    expect_sorted(keys, {.range = range, .method = method});
}

// Most keys fall in two buckets of the H-P sorts, which all blocks then share.
TEST_P(Sort, CrowdedBucketsInRandomAndSortedOrder) {
  ContextOptions options = fresh_options();
  options.emulated_blocks = 6;
  Context wide(options);
  const size_t size = scaled(100'000, 10'000'000), range = 200'000;
  Words keys = random_words(size, range);
  for (size_t i = 0; i < size; ++i) {
    if (i % 5 != 0) keys[i] = keys[i] % 100 + (i % 5 < 3 ? 0 : range - 100);
  }
  Words sorted = keys;
  std::ranges::sort(sorted);
  for (const auto& [input, method] : {std::pair(&keys, hp), std::pair(&sorted, zero_compressed)}) {
    const Buffer<uint32_t> out(wide, size);
    sort_keys(wide, Buffer<uint32_t>(wide, *input), out, {.range = range, .method = method});
    EXPECT_EQ(out.to_host(), sorted) << wide.status().message;
  }
}

TEST_P(Sort, WritesOnlyItsOutputAtAnyAlignment) {
  for (const uint32_t offset : {1, 2, 3}) {
    Words keys = random_words(100, 20'000), expected(108);
    const Buffer<uint32_t> out = upload(expected);
    sort_keys(context(), upload(keys), out.span().subspan(offset, keys.size()), {20'000});
    std::ranges::sort(keys);
    std::ranges::copy(keys, expected.begin() + offset);
    EXPECT_EQ(out.to_host(), expected);
  }
}

TEST_P(Sort, FewValuesInAWideRange) {
  const size_t range = scaled(100'000, 10'000'000);
  Words values = random_words(20, range), keys = random_words(scaled(9'000, 3'000'000), 22);
  values.insert(values.end(), {0, static_cast<uint32_t>(range - 1)});
  for (uint32_t& key : keys) key = values[key];
  expect_all_sort(keys, range);
}

TEST_P(Sort, AllKeysEqual) {
  for (const uint32_t key : {0, 999}) expect_all_sort(Words(3000, key), 1000);
}

TEST_P(Sort, TheWholeRangeOfKeys) {
  Words keys = random_words(3000, uint64_t{1} << 32);
  keys[17] = keys[2999] = UINT32_MAX;
  for (const SortMethod method : {automatic, pair_sort}) {
    expect_stable(keys, {.range = uint64_t{1} << 32, .method = method}, 0U);
  }
}

TEST_P(Sort, PairsKeepTheirOrder) {
  for (const size_t size : edge_sizes) expect_stable(random_words(size, 7), {.range = 7}, 0U);
  for (const uint64_t range : {1, 256, 257, 70'000}) {
    const Words keys = random_words(scaled(11'000, 3'000'000), range);
    expect_stable(keys, {.range = range}, 0U);
    expect_stable(keys, {.range = range}, uint64_t{5} << 40);
  }
}

TEST_P(Sort, AKeyOutOfRangeIsAnError) {
  std::vector<SortMethod> methods = methods_for_repeats();
  methods.push_back(one_hp);
  for (const SortMethod method : methods) {
    for (const uint64_t range : {700, 400'000}) {
      if (range > 700 && method != zero_compressed) continue;
      Words keys = permutation(700);
      keys[random_below(700)] = range;
      EXPECT_EQ(sort_error(keys, {.range = range, .method = method}), Error::key_out_of_range);
    }
    EXPECT_EQ(sort_error(Words(300, UINT32_MAX), {.range = 10, .method = method}), Error::key_out_of_range);
    EXPECT_EQ(sort_error({0}, {.range = 0, .method = method}), Error::key_out_of_range);
  }
}

TEST_P(Sort, ARepeatAmongDistinctKeysIsAnError) {
  Words keys = permutation(700);
  keys[3] = keys[600];
  EXPECT_EQ(sort_error(keys, {700, Keys::distinct}), Error::duplicate_key);
}

TEST_P(Sort, RefusesBadArguments) {
  const Buffer<uint32_t> buffer = upload({1, 0, 1});
  sort_keys(context(), buffer, buffer, {2});
  EXPECT_EQ(outcome(), Error::bad_argument);
  sort_keys(context(), buffer, Buffer<uint32_t>(context(), 2), {2});
  EXPECT_EQ(outcome(), Error::bad_argument);
  EXPECT_EQ(sort_error({1}, {.range = max_hp_range + 1, .method = hp}), Error::bad_argument);
  EXPECT_EQ(sort_error({1}, {(uint64_t{1} << 32) + 1}), Error::bad_argument);
}

TEST(ChooseSort, FollowsTheRangeAndTheSize) {
  constexpr size_t n = 10'000'000;
  EXPECT_EQ(choose_sort(Backend::cuda, n, {n / 50}), zero_compressed);
  EXPECT_EQ(choose_sort(Backend::cuda, n, {n, Keys::distinct}), one_hp);
  EXPECT_EQ(choose_sort(Backend::cuda, n, {n}), zero_compressed);
  EXPECT_EQ(choose_sort(Backend::cuda, n, {100 * n}), cub);
  EXPECT_EQ(choose_sort(Backend::cuda, 100'000, {100 * n}), pair_sort);
  EXPECT_EQ(choose_sort(Backend::cuda, 1000, {1000}), cub);
  EXPECT_EQ(choose_sort(Backend::emulated, n, {100 * n}), pair_sort);
}

}  // namespace
}  // namespace jackdaw::gpu
