// Notices when dead old objects keep young ones alive, and says how to end that. It sees only sizes.
//
// A linked queue is the usual case. Once one node is old, its remembered slot keeps every later node alive
// until that is old too, and so on for ever. A plain cycle frees them, but its snapshot makes the live nodes
// old, and the chain starts again.
//
// The evidence is a small nursery that is copied just before a snapshot. If the cycle then finds most of what
// that promoted dead, only dead objects had reached it. The cure is a cycle that leaves the survivors young
// at its snapshot, and collects no nursery until it knows which remembered slots are dead. From then on the
// heap is *wary*: it promotes only what has really lived long.
#pragma once

#include <utility>

#include "gc/base/arithmetic.hpp"
#include "gc/base/tuning.hpp"

namespace jackdaw {

class Nepotism {
 public:
  void after_minor(size_t promoted_bytes, size_t allocated_bytes) {
    promoted_share_ += (1 - tuning::promotion_memory) *
                       (std::min(1.0, ratio(promoted_bytes, allocated_bytes)) - promoted_share_);
  }

  bool is_wary() const { return is_wary_; }
  bool is_cure_due() const { return is_cure_due_; }

  enum class Role { none, test, cure };
  Role start_cycle() {
    if (std::exchange(is_cure_due_, false)) return Role::cure;
    if (promoted_share_ < tuning::negligible_promotion) next_wait_ = 0;
    if (promoted_share_ < tuning::suspect_promotion) return Role::none;
    if (cycles_to_wait_ == 0) return Role::test;
    --cycles_to_wait_;
    is_wary_ = false;
    return Role::none;
  }

  // For a test. Cures that do not last are tried less and less often.
  void judge(size_t sample_bytes, size_t alive_bytes) {
    if (sample_bytes < tuning::least_sample_bytes) return;
    is_wary_ = is_cure_due_ = alive_bytes < sample_bytes / tuning::dead_sample_divisor;
    if (is_cure_due_)
      cycles_to_wait_ =
          std::exchange(next_wait_, std::min(2 * next_wait_ + 1, tuning::most_cycles_between_cures));
  }

 private:
  double promoted_share_ = 0;
  bool is_wary_ = false, is_cure_due_ = false;
  unsigned cycles_to_wait_ = 0, next_wait_ = 0;
};

}  // namespace jackdaw
