// Rounding, scaling and hashing of whole numbers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace jackdaw {

constexpr size_t divide_up(size_t value, size_t unit) { return (value + unit - 1) / unit; }
constexpr size_t round_up(size_t value, size_t unit) { return divide_up(value, unit) * unit; }
constexpr size_t round_down(size_t value, size_t unit) { return value / unit * unit; }
constexpr double ratio(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole ? whole : 1);
}
constexpr size_t times(size_t bytes, double factor) {
  return static_cast<size_t>(std::min(1e18, static_cast<double>(bytes) * factor));
}
constexpr size_t saturating_minus(size_t a, size_t b) { return a > b ? a - b : 0; }

// SplitMix64's finalizer: a bijection in which each input bit affects every output bit.
constexpr uint64_t mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

}  // namespace jackdaw
