// Runs of bits in an array of words.
#pragma once

#include <cstddef>
#include <cstdint>

namespace jackdaw {

// Calls `visit(index, mask)` for each word that holds some of the `count` bits from `first` on, in order.
// There must be at least one.
template <class Visit>
[[gnu::always_inline]] inline void for_each_bit_mask(size_t first, size_t count, Visit visit) {
  constexpr uint64_t all = ~uint64_t{0};
  const size_t last = first + count - 1;
  const uint64_t from_first = all << first % 64, to_last = all >> (63 - last % 64);
  if (first / 64 == last / 64) return visit(first / 64, from_first & to_last);
  visit(first / 64, from_first);
  for (size_t index = first / 64 + 1; index < last / 64; ++index) visit(index, all);
  visit(last / 64, to_last);
}

}  // namespace jackdaw
