#include "gc/offload/arbiter.hpp"

#include <algorithm>
#include <cmath>

namespace jackdaw {
namespace {

double cost_of(const Arbiter::Timing& timing) {
  return timing.ms / static_cast<double>(std::max<size_t>(timing.live_bytes, 1));
}

}  // namespace

// The old generation halves at a full collection, and should not lose its mirror by that.
const char* Arbiter::reason_for_no_mirror(size_t old_bytes, bool has_mirror) const {
  if (old_bytes < threshold_bytes_ / (has_mirror ? 2 : 1)) return "the heap is small";
  return rest_left_ ? rest_reason_ : nullptr;
}

Arbiter::Verdict Arbiter::decide(size_t used_bytes, size_t backlog_bytes) const {
  if (cpu_cost_ == 0 || since_cpu_timing_ >= tuning::collections_per_timing)
    return {RunsOn::cpu, "the CPU is being timed"};
  if (backlog_bytes > used_bytes / tuning::backlog_divisor)
    return {RunsOn::cpu, "the mirror has not caught up"};
  if (!marks_matched_ || (mirror_has_moved_ && !moves_matched_))
    return {RunsOn::both, "the device is on trial, and matched the CPU"};
  if (device_cost_ == 0) return {RunsOn::device, "the device has matched the CPU, and is being timed"};
  return {RunsOn::device, "the device last took " +
                              std::to_string(std::lround(100 * device_cost_ / cpu_cost_)) +
                              "% of the CPU's time"};
}

double Arbiter::cpu_ms(size_t bytes) const {
  return (cpu_cost_ != 0 ? cpu_cost_ : tuning::first_cpu_ms_per_gib / GiB) * static_cast<double>(bytes);
}

RunsOn Arbiter::decide_cycle() const {
  const bool is_trusted =
      since_cycle_trial_ < tuning::collections_per_timing && (!mirror_has_moved_ || moves_matched_);
  return is_trusted ? RunsOn::device : RunsOn::both;
}

double Arbiter::cycle_cpu_ms(size_t bytes) const {
  return (cycle_cpu_cost_ != 0 ? cycle_cpu_cost_ : tuning::first_cycle_ms_per_gib / GiB) *
         static_cast<double>(bytes);
}

void Arbiter::cycle_ended(Cycle cycle, const Timing& timing) {
  barrier_ms_ = 0;
  if (cycle == Cycle::without_mirror && rest_left_) --rest_left_;
  missed_cycles_ = cycle == Cycle::missed ? missed_cycles_ + 1 : 0;
  if (missed_cycles_ == tuning::most_missed_cycles) rest("the device rests, having missed several cycles");
  if (cycle == Cycle::passed_trial) {
    since_cycle_trial_ = 0;
    moves_matched_ |= mirror_has_moved_;
  }
  since_cycle_trial_ += cycle == Cycle::on_device;

  if (timing.live_bytes < threshold_bytes_ / 2) return;
  if (cycle != Cycle::on_device)
    cycle_cpu_cost_ = cost_of(timing);
  else if (timing.ms >= cycle_cpu_ms(timing.live_bytes))
    rest("the device rests, having cost more CPU time than it saved");
  else
    next_rest_ = tuning::first_rest_collections;
}

// The next collection cannot save more than the CPU would take.
void Arbiter::mutators_ran(double ms, uint64_t watched_stores, size_t old_bytes) {
  barrier_ms_ +=
      static_cast<double>(watched_stores) * tuning::watched_store_ms - ms * tuning::tolerated_barrier_share;
  if (!rest_left_ &&
      barrier_ms_ > std::max(cpu_ms(old_bytes), cycle_cpu_cost_ * static_cast<double>(old_bytes)))
    rest("the device rests, as watching stores cost more than it saves");
}

// A collection of little data mostly measures fixed costs, and would make any device look fast.
void Arbiter::ran_on_cpu(const Timing& timing) {
  if (rest_left_) --rest_left_;
  barrier_ms_ = 0;
  mirror_has_moved_ = false;
  if (timing.live_bytes < threshold_bytes_ / 2) return;
  cpu_cost_ = cost_of(timing);
  since_cpu_timing_ = 0;
}

void Arbiter::passed_trial(bool moved) {
  barrier_ms_ = 0;
  marks_matched_ = true;
  moves_matched_ |= mirror_has_moved_;
  mirror_has_moved_ |= moved;
}

void Arbiter::ran_on_device(const Timing& timing, bool moved) {
  mirror_has_moved_ |= moved;
  ++since_cpu_timing_;
  barrier_ms_ = 0;
  if (timing.live_bytes < threshold_bytes_ / 2) return;
  device_cost_ = cost_of(timing);
  if (device_cost_ >= cpu_cost_)
    rest("the device rests, having been slower than the CPU");
  else
    next_rest_ = tuning::first_rest_collections;
}

void Arbiter::rest(const char* reason) {
  rest_reason_ = reason;
  rest_left_ = next_rest_;
  next_rest_ *= tuning::rest_backoff;
  device_cost_ = 0;
  missed_cycles_ = 0;
  mirror_has_moved_ = false;
}

}  // namespace jackdaw
