// Decides, for `gpu=auto`, where each full collection runs. It sees only sizes, times and outcomes.
//
//   the CPU is timed --> trial: both work, and their results are compared --> the device, while it is faster
//
// A device that is slower or fails rests, for longer each time, and no mirror is kept meanwhile. The first
// collection after the device has compacted its mirror is a trial too, since only marks can show that it did
// that right.
#pragma once

#include <cstddef>
#include <string>

#include "gc/offload/tuning.hpp"

namespace jackdaw {

enum class Venue { cpu, trial, device };

class Arbiter {
 public:
  struct Verdict {
    Venue venue;
    std::string reason;
  };

  struct Timing {
    double ms;  // the whole collection
    size_t live_bytes, copied_bytes;
  };

  explicit Arbiter(size_t threshold_bytes) : threshold_bytes_(threshold_bytes) {}

  // Why no mirror should be kept of so much old data, or null if one should.
  const char* reason_for_no_mirror(size_t old_bytes, bool has_mirror) const;

  // For a heap that has a mirror, which lacks `backlog_bytes` of its old data.
  Verdict decide(size_t used_bytes, size_t backlog_bytes) const;

  // About the longest that the CPU would take.
  double cpu_ms(size_t used_bytes) const { return cpu_cost_ * static_cast<double>(used_bytes); }

  // After each full collection, one of these. `moved` says whether the device compacted its mirror.
  void ran_on_cpu(const Timing& timing);
  void passed_trial(bool moved);
  void ran_on_device(const Timing& timing, bool moved);
  void failed() { rest("the device rests, having failed"); }

 private:
  void rest(const char* reason);

  size_t threshold_bytes_;
  double cpu_cost_ = 0, device_cost_ = 0;  // milliseconds per byte marked or copied; 0 until known
  unsigned since_cpu_timing_ = 0;
  bool marks_matched_ = false, moves_matched_ = false, mirror_has_moved_ = false;
  size_t rest_left_ = 0, next_rest_ = tuning::first_rest_collections;
  const char* rest_reason_ = nullptr;
};

}  // namespace jackdaw
