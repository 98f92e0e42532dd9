// The bytes outside the heap that objects own, and when they call for a collection. It sees only sizes.
//
// Finalizers give bytes up after the collection that found them, so growth counts from the lowest point
// since. Steps shrink as the total nears the memory that the process may use. A total that stays above that
// is not in this memory, and is paced as if there were no limit.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gc/base/arithmetic.hpp"
#include "gc/base/tuning.hpp"

namespace jackdaw {

class ExternalMemory {
 public:
  explicit ExternalMemory(size_t memory_bytes) : limit_(times(memory_bytes, tuning::usable_memory_share)) {}

  size_t bytes() const { return bytes_; }

  void adjust(int64_t change) {
    const auto amount = static_cast<size_t>(change);
    bytes_ = change < 0 ? saturating_minus(bytes_, -amount) : std::min<size_t>(bytes_ + amount, INT64_MAX);
    low_ = std::min(low_, bytes_);
    low_since_old_ = std::min(low_since_old_, bytes_);
  }

  size_t growth() const { return bytes_ - low_; }

  // `heap_bytes` is what the heap has committed.
  bool calls_for_pause(size_t heap_bytes) const {
    const size_t step = std::max(tuning::min_external_step, low_ / tuning::external_step_divisor);
    return growth() >= std::min(step, step_within_limit(heap_bytes) / 2);
  }

  // How many times the total has grown by enough to collect the old generation, as of the last pause.
  double old_steps(size_t heap_bytes, size_t live_bytes) const {
    const size_t step = std::max({tuning::min_external_step, low_since_old_, live_bytes});
    return ratio(low_ - low_since_old_, std::min(step, step_within_limit(heap_bytes)));
  }

  void after_pause() { low_ = bytes_; }
  void after_old_collection() { low_since_old_ = low_ = bytes_; }

 private:
  // One to start a cycle, one to finish it, and one for what young objects own.
  size_t step_within_limit(size_t heap_bytes) const {
    if (low_since_old_ > limit_) return SIZE_MAX;
    return std::max(saturating_minus(limit_, low_since_old_ + heap_bytes) / 3,
                    limit_ / tuning::headroom_divisor);
  }

  size_t limit_;
  size_t bytes_ = 0, low_ = 0, low_since_old_ = 0;
};

}  // namespace jackdaw
