// Counts delays in buckets a sixteenth of a power of two wide, without allocating.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>

namespace jackdaw::bench {

inline int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Latencies {
 public:
  void add(int64_t ns) {
    const int shift = std::max(0, static_cast<int>(std::bit_width(static_cast<uint64_t>(ns))) - kBits - 1);
    ++counts_[(shift << kBits) + (ns >> shift)];
    worst_ = std::max(worst_, ns);
  }

  // Calls visit(upper bound in ns, count) for each bucket in use. The last bound is the exact maximum.
  template <class Visit>
  void for_each(Visit visit) const {
    for (int bucket = 0; bucket < std::ssize(counts_); ++bucket) {
      if (counts_[bucket] == 0) continue;
      const int shift = std::max(0, (bucket >> kBits) - 1);
      const int64_t next_bucket_start = int64_t{bucket + 1 - (shift << kBits)} << shift;
      visit(std::min(next_bucket_start - 1, worst_), counts_[bucket]);
    }
  }

 private:
  static constexpr int kBits = 4;
  std::array<uint64_t, 64 << kBits> counts_{};
  int64_t worst_ = 0;
};

}  // namespace jackdaw::bench
