// Decides, for `gpu=auto`, where each full collection and each cycle runs. It sees only sizes, times and
// outcomes.
//
//   the CPU is timed --> trial: both work, and their results are compared --> the device, while it is faster
//
// A device that is slower, fails, or costs the mutators more than it saves rests, for longer each time, and
// it is closed meanwhile. The first collection after the device has compacted its mirror is a trial too,
// since only marks can show that it did that right.
//
// A full collection is judged by its pause, and a cycle by CPU time. A cycle's trial also times the CPU.
#pragma once

#include <cstddef>
#include <string>

#include "gc/offload/tuning.hpp"

namespace jackdaw {

enum class RunsOn { cpu, both, device };  // both in a trial

class Arbiter {
 public:
  struct Verdict {
    RunsOn runs_on;
    std::string reason;
  };

  struct Timing {
    double ms;  // to mark and plan, transfers included: the rest never takes longer after the device
    size_t live_bytes;
  };

  explicit Arbiter(size_t threshold_bytes) : threshold_bytes_(threshold_bytes) {}

  // Why no mirror should be kept of so much old data, or null if one should.
  const char* reason_for_no_mirror(size_t old_bytes, bool has_mirror) const;

  // For a heap that has a mirror, which lacks `backlog_bytes` of its old data.
  Verdict decide(size_t used_bytes, size_t backlog_bytes) const;

  // About how long the CPU would take if so much were alive.
  double cpu_ms(size_t bytes) const;

  // The same two for a cycle.
  RunsOn decide_cycle() const;
  double cycle_cpu_ms(size_t bytes) const;

  // At each pause of a heap that has a mirror. The stores are those of the mutator that made most.
  void mutators_ran(double ms, uint64_t watched_stores, size_t old_bytes);

  // After each cycle, one of these, with its CPU time. On the device that includes all that the mirror has
  // cost since the last. A cycle is missed if it ran on the CPU and proved nothing, although there was a
  // mirror.
  enum class Cycle { without_mirror, missed, passed_trial, on_device };
  void cycle_ended(Cycle cycle, const Timing& timing);

  // After each full collection, one of these. `moved` says whether the device compacted its mirror.
  void ran_on_cpu(const Timing& timing);
  void passed_trial(bool moved);
  void ran_on_device(const Timing& timing, bool moved);
  void failed() { rest("the device rests, having failed"); }

 private:
  void rest(const char* reason);

  size_t threshold_bytes_;
  double cpu_cost_ = 0, device_cost_ = 0;  // milliseconds per live byte; 0 until known
  double cycle_cpu_cost_ = 0;
  double barrier_ms_ = 0;  // beyond what is tolerated, since the last collection
  unsigned since_cpu_timing_ = 0, since_cycle_trial_ = tuning::collections_per_timing, missed_cycles_ = 0;
  bool marks_matched_ = false, moves_matched_ = false, mirror_has_moved_ = false;
  size_t rest_left_ = 0, next_rest_ = tuning::first_rest_collections;
  const char* rest_reason_ = nullptr;
};

}  // namespace jackdaw
