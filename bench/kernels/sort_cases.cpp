// The H-P sorts in their paper's three regimes, the automatic choice on other keys, and the pair sort, beside
// CUB's radix sort on just the keys' bits.
#include <fmt/format.h>
#include <jackdaw/gpu/sort/sort.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "bench/kernels/cases.hpp"

namespace jackdaw::bench {
namespace {

using gpu::Buffer;
using gpu::SortMethod;

constexpr uint32_t kFewValues = 100;

struct Regime {
  const char* name;
  size_t keys_per_bin;
  // Turns the numbers below the count, shuffled, into keys.
  uint32_t (*key)(uint32_t number, size_t range);
  std::vector<std::string> sorts;
  bool presorted = false;
};

SortMethod method_named(std::string_view name) {
  const std::map<std::string_view, SortMethod> methods = {{"hp-sort", SortMethod::hp},
                                                          {"1-hp-sort", SortMethod::one_hp},
                                                          {"0-compressed", SortMethod::zero_compressed},
                                                          {"automatic", SortMethod::automatic}};
  return methods.at(name);
}

// A fixed random function, so that keys fall unevenly.
uint32_t scatter(uint64_t number, size_t range) {
  number = (number + 1) * 0x9E3779B97F4A7C15;
  return ((number ^ number >> 32) * 0xD6E8FEB86659FD93 >> 32) % range;
}

uint32_t uniform_key(uint32_t number, size_t range) { return scatter(number, range); }

// Key k comes about 1 / (k + 1) times as often as 0.
uint32_t zipf_key(uint32_t number, size_t range) {
  constexpr size_t kSteps = size_t{1} << 30;
  return std::pow(range, static_cast<double>(scatter(number, kSteps)) / kSteps) - 1;
}

// The oracle: a stable counting sort, which gives the place that each key came from.
Words sorted_places(const Words& keys, size_t range) {
  Words ends(range), places(keys.size());
  for (const uint32_t key : keys) ++ends[key];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (size_t place = keys.size(); place-- > 0;) places[--ends[keys[place]]] = place;
  return places;
}

Words gathered(const Words& keys, Words places) {
  for (uint32_t& place : places) place = keys[place];
  return places;
}

void sort_keys(Testbed& testbed, const Regime& regime, size_t count) {
  const std::string name = fmt::format("sort/{}/{}", regime.name, count);
  if (!testbed.wants(name, regime.sorts)) return;
  gpu::Context& context = testbed.context();
  const size_t range = count / regime.keys_per_bin;
  Words keys = shuffled(count, 1);
  for (uint32_t& key : keys) key = regime.key(key, range);
  const Words sorted = gathered(keys, sorted_places(keys, range));
  const Buffer<uint32_t> in(context, regime.presorted ? sorted : keys), out(context, count);

  const auto check = [&] { testbed.expect(out, sorted); };
  std::vector<Trial> trials;
  for (const std::string& sort : regime.sorts) {
    const gpu::SortOptions options{.range = range, .method = method_named(sort)};
    trials.push_back({own_kernel(sort), [&, options] { gpu::sort_keys(context, in, out, options); }, check});
  }
  if (testbed.on_device()) {
    const auto run = [&] { gpu::cub_radix_sort(context, {in, {}}, {out, {}}, std::bit_width(range - 1)); };
    trials.push_back({baseline("CUB"), run, check});
  }
  testbed.compare("Sorting keys", name, trials);
}

void sort_pairs(Testbed& testbed, size_t count, size_t range) {
  const std::string name = fmt::format("sort/pairs-below-{}/{}", range, count);
  if (!testbed.wants(name, {"pair-sort"})) return;
  gpu::Context& context = testbed.context();
  Words keys(count), values(count);
  std::iota(values.begin(), values.end(), 0);
  std::ranges::transform(values, keys.begin(), [&](uint32_t number) { return scatter(number, range); });
  const Buffer<uint32_t> in_keys(context, keys), in_values(context, values);
  const Buffer<uint32_t> out_keys(context, count), out_values(context, count);
  const gpu::Pairs<const uint32_t> in{in_keys, in_values};
  const gpu::Pairs<uint32_t> out{out_keys, out_values};
  values = sorted_places(keys, range);
  keys = gathered(keys, values);

  const auto check = [&] {
    testbed.expect(out_keys, keys);
    testbed.expect(out_values, values);
  };
  const gpu::SortOptions options{.range = range, .method = SortMethod::pair_sort};
  std::vector<Trial> trials = {
      {own_kernel("pair-sort"), [&] { gpu::sort_pairs(context, in, out, options); }, check}};
  if (testbed.on_device()) {
    trials.push_back(
        {baseline("CUB"), [&] { gpu::cub_radix_sort(context, in, out, std::bit_width(range - 1)); }, check});
  }
  testbed.compare("Sorting pairs", name, trials);
}

}  // namespace

void run_sort_cases(Testbed& testbed) {
  const Regime regimes[] = {
      {"narrow-range", 50, uniform_key, {"hp-sort", "0-compressed"}},
      {"distinct", 1, [](uint32_t i, size_t) { return i; }, {"1-hp-sort"}},
      {"few-values",
       1,
       [](uint32_t i, size_t range) { return scatter(i % kFewValues, range); },
       {"hp-sort", "0-compressed"}},
      {"uniform", 1, uniform_key, {"automatic"}},
      {"presorted", 1, uniform_key, {"automatic"}, true},
      {"zipf", 1, zipf_key, {"automatic"}},
  };
  const std::vector<size_t> counts =
      testbed.on_device() ? std::vector<size_t>{1'000'000, 10'000'000} : std::vector<size_t>{20'000};
  for (const size_t count : counts) {
    for (const Regime& regime : regimes) sort_keys(testbed, regime, count);
    for (const size_t range : {256, 32'768}) sort_pairs(testbed, count, range);
  }
}

}  // namespace jackdaw::bench
