#include "gc/pacer/pacer.hpp"

#include <algorithm>
#include <cmath>

#include "gc/base/arithmetic.hpp"

namespace jackdaw {

size_t Pacer::Budget::lead(size_t least_divisor) const {
  const size_t most = times(after_last, tuning::longest_lead_share);
  return std::clamp(2 * std::ranges::max(consumed), std::min(after_last / least_divisor, most), most);
}

double Pacer::Budget::share_consumed(size_t now) const {
  return ratio(saturating_minus(at_start, now), at_start);
}

void Pacer::Budget::record(size_t bytes) {
  std::shift_right(consumed.begin(), consumed.end(), 1);
  consumed[0] = bytes;
}

Pacer::Pacer(const Options& options, const Usage& usage)
    : options_(options), limit_(std::max(options.min_heap, tuning::min_old_growth_bytes)), last_end_(usage) {
  room_.after_last = room(usage);
  free_.after_last = usage.free_bytes;
  room_.consumed.back() = room_.after_last / tuning::first_lead_divisor / 2;
}

size_t Pacer::room_below_limit(const Usage& usage) const { return saturating_minus(limit_, load(usage)); }

size_t Pacer::room(const Usage& usage) const {
  return std::min(room_below_limit(usage), usage.physical_bytes());
}

// A cycle stops nobody, so it may come more often than a full collection, as long as it takes little CPU
// time.
bool Pacer::has_waited_long(double at_ms) const {
  const double delay =
      options_.has_pause_goal() ? std::min(shrink_delay_, tuning::max_cycle_shrink_delay) : shrink_delay_;
  return at_ms - last_end_.now_ms >=
         std::max(tuning::shrink_check_ms * delay, last_cpu_ms_ / tuning::shrink_cpu_share);
}

// A program that has dropped its data and promotes nothing would otherwise keep the memory for ever.
bool Pacer::should_check_for_shrinking(const Usage& usage) const {
  return is_large(usage.old_bytes) &&
         (usage.allocated_bytes - last_end_.allocated_bytes >=
              times(usage.old_bytes, tuning::shrink_check_turnover * shrink_delay_) ||
          has_waited_long(usage.now_ms));
}

Cause Pacer::reason_to_collect(const Usage& usage) const {
  const bool grown = usage.intake_bytes != last_end_.intake_bytes;
  bool due = room_below_limit(usage) == 0;
  if (options_.has_pause_goal())
    due |= room(usage) <= room_.lead(tuning::least_lead_divisor) ||
           (usage.free_bytes < free_.after_last &&
            usage.free_bytes <= free_.lead(tuning::least_free_lead_divisor));
  // What a collection revives is freed only by the next, and the program needs room to finalize it meanwhile.
  due |= usage.has_finalizers && usage.physical_bytes() < last_end_.physical_bytes() / 2;
  if (due && grown) return Cause::allocation;
  return should_check_for_shrinking(usage) ? Cause::shrink : Cause::none;
}

void Pacer::start(const Usage& usage) {
  start_ = usage;
  const size_t least = std::max(room_.after_last, tuning::min_old_growth_bytes) / tuning::least_lead_divisor;
  room_.at_start = std::max(room(usage), std::min(usage.physical_bytes(), least));
  free_.at_start = usage.free_bytes;
}

Pacer::Pace Pacer::pace(const Usage& usage, size_t marked_bytes) const {
  const double of_free = free_.share_consumed(usage.free_bytes);
  const double share =
      std::max(ratio(saturating_minus(usage.intake_bytes, start_.intake_bytes), room_.at_start), of_free);

  // It expects as much to survive as last time, until that has proved wrong.
  const size_t most = std::min(load(start_), start_.old_bytes), likely = times(most, survival_);
  const size_t expected = marked_bytes < likely ? likely : std::max(most, marked_bytes + marked_bytes / 8);

  const double ahead = (share - tuning::unassisted_share) * tuning::assist_factor;
  double past_limit = 1 / (1 + std::max(0.0, share - 1) * tuning::overrun_effort);
  if (load(usage) < times(limit_, tuning::overrun_to_stall))
    past_limit = std::max(past_limit, tuning::rest_to_stall);
  const double left = std::min(1 - of_free, ratio(usage.physical_bytes(), start_.physical_bytes()));
  const double free_per_work = left / (1 - ratio(marked_bytes, expected + 1));
  const double rest = std::min(past_limit, std::pow(free_per_work, tuning::shortage_exponent));
  return {.marked_bytes = ahead >= 1 ? SIZE_MAX : times(expected, std::max(0.0, ahead)),
          .rest = std::max(rest, tuning::least_rest)};
}

void Pacer::start_sweeping(const Usage& usage) {
  room_.record(saturating_minus(usage.intake_bytes, start_.intake_bytes));
  free_.record(saturating_minus(start_.free_bytes, usage.free_bytes));
}

bool Pacer::is_next_due(const Usage& usage) const {
  const size_t since_sweep = saturating_minus(usage.intake_bytes, start_.intake_bytes + room_.consumed[0]);
  return usage.hole_bytes < usage.free_bytes && since_sweep > usage.physical_bytes();
}

void Pacer::end(const Usage& usage, size_t live_bytes, size_t pin_waste_bytes, double cpu_ms) {
  if (usage.old_bytes < start_.old_bytes / 2 || live_bytes < live_ / 2)
    shrink_delay_ = 1;
  else if (should_check_for_shrinking(start_) || has_waited_long(start_.now_ms))
    shrink_delay_ = std::min(shrink_delay_ * tuning::shrink_check_backoff, tuning::max_shrink_delay);

  survival_ =
      std::min(1.0, ratio(live_bytes, std::min(load(start_), start_.old_bytes)) * tuning::survival_margin);
  live_ = live_bytes;
  last_cpu_ms_ = cpu_ms;
  intake_before_ = start_.intake_bytes;
  const bool most_grows_old =
      ratio(usage.intake_bytes - last_end_.intake_bytes, usage.allocated_bytes - last_end_.allocated_bytes) >
      tuning::busy_promotion;
  const size_t least_growth = options_.has_pause_goal() && most_grows_old ? tuning::busy_old_growth_bytes
                                                                          : tuning::min_old_growth_bytes;
  limit_ = std::max(options_.min_heap, live_ + std::max(live_ + pin_waste_bytes, least_growth));
  last_end_ = usage;
  room_.after_last = room(usage);
  free_.after_last = usage.free_bytes;
}

}  // namespace jackdaw
