#include "gc/heap/policy.hpp"

#include <algorithm>
#include <numeric>

namespace jackdaw {
namespace {

size_t scaled(size_t bytes, double factor) {
  return static_cast<size_t>(std::min(1e18, static_cast<double>(bytes) * factor));
}
double ratio(size_t part, size_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

}  // namespace

Policy::Policy(const Options& options, const Space& space, unsigned workers)
    : options_(options),
      space_(space),
      workers_(workers),
      emergency_bytes_(std::clamp(options.max_heap / tuning::emergency_divisor, region_bytes,
                                  tuning::max_emergency_bytes)),
      calm_nursery_(
          std::clamp(options.min_heap / 2, tuning::first_nursery_bytes, tuning::cached_nursery_bytes)),
      wanted_nursery_(options.nursery ? options.nursery : calm_nursery_),
      old_limit_(std::max(options.min_heap, tuning::min_old_growth_bytes)),
      room_after_full_(room()) {
  set_nursery();
}

size_t Policy::regions_to_warm(size_t more_bytes) const {
  const size_t more = more_bytes / region_bytes, young = space_.young_regions.size() + more;
  const size_t copied = scaled(young, std::min(survival_peak_, 1.0));
  const size_t wanted =
      more + MinorCollector::reserve_regions(copied, std::min<size_t>(workers_, 1 + copied));
  return options_.poisons() ? std::max(wanted, tuning::quarantine_regions) : wanted;
}

// Finalizers give bytes up after the collection that found them, so growth counts from the lowest point
// since.
void Policy::adjust_external(int64_t bytes) {
  const auto amount = static_cast<size_t>(bytes);
  external_ =
      bytes < 0 ? saturating_minus(external_, -amount) : std::min<size_t>(external_ + amount, INT64_MAX);
  external_low_ = std::min(external_low_, external_);
  external_low_since_full_ = std::min(external_low_since_full_, external_);
}

bool Policy::external_pressure() const {
  return external_ - external_low_ >=
         std::max(tuning::min_external_step, external_low_ / tuning::external_step_divisor);
}

bool Policy::is_large(size_t live_bytes) const {
  return live_bytes > options_.min_heap + tuning::shrink_check_bytes;
}

// A program that has dropped its data and promotes nothing would otherwise keep the memory for ever.
bool Policy::should_check_for_shrinking(double now_ms) const {
  return is_large(old_live_) &&
         (allocated_since_full_ >= scaled(old_live_, tuning::shrink_check_turnover * shrink_patience_) ||
          now_ms - last_full_ms_ >= tuning::shrink_check_ms * shrink_patience_);
}

const char* Policy::reason_for_full(const char* cause, double now_ms) const {
  if (next_is_full_ || old_load() >= old_limit_) return cause;
  if (external_low_ - external_low_since_full_ >=
      std::max({tuning::min_external_step, external_low_since_full_, old_live_}))
    return "external";
  if (should_check_for_shrinking(now_ms)) return "shrink";
  return nullptr;
}

const char* Policy::overdue_full(double now_ms) {
  const char* reason = reason_for_full("allocation", now_ms);
  allocated_while_due_ = full_was_due_ ? allocated_while_due_ + allocated_ + (external_ - external_low_) : 0;
  full_was_due_ = reason != nullptr;
  return allocated_while_due_ >= nursery_ ? reason : nullptr;
}

// Unless fixed costs call for more, it and its copy reserve take no more than the old generation does, or
// than `min-heap` has paid for.
size_t Policy::largest_nursery() const {
  return std::max(
      {nursery_for_fixed_costs_, old_load() / 2, saturating_minus(options_.min_heap, old_load()) / 2});
}

void Policy::resize_nursery(double survival, double pause_share) {
  survival_peak_ = std::max(survival, survival_peak_ * tuning::survival_memory);
  if (options_.nursery) return;
  if (pause_share > tuning::costly_pause_share)
    wanted_nursery_ *= 2;
  else if (pause_share < tuning::cheap_pause_share && wanted_nursery_ > calm_nursery_)
    wanted_nursery_ -= wanted_nursery_ / tuning::nursery_decay_divisor;

  const size_t for_goal =
      scaled(1, options_.pause_goal_ms * copy_rate_ / std::max(survival_peak_, tuning::assumed_survival));
  wanted_nursery_ =
      std::max(std::min({wanted_nursery_, for_goal, largest_nursery()}), tuning::min_nursery_bytes);
}

// The rate is a harmonic mean. A short pause is mostly fixed costs, and so can only show that copying is
// faster than thought. Without a sample the rate recovers, so that one disturbed pause does not set it for
// good.
void Policy::measure_copy_rate(const jd_work& work, double copying_ms) {
  const size_t traced_bytes = work.copied_bytes + work.root_slots * JD_MIN_OBJECT_BYTES;
  const double rate = static_cast<double>(traced_bytes) / copying_ms;
  const bool telling =
      rate > copy_rate_ || copying_ms >= options_.pause_goal_ms * tuning::telling_pause_share;
  if (telling && traced_bytes >= std::max(tuning::copy_rate_sample_bytes, work.kept_bytes))
    copy_rate_ = 2 / (1 / copy_rate_ + 1 / rate);
  else
    copy_rate_ = std::max(copy_rate_, std::midpoint(copy_rate_, tuning::first_copy_rate));
}

void Policy::after_minor(const jd_work& work, const Minor& minor) {
  nursery_for_fixed_costs_ =
      std::max({tuning::free_nursery_bytes,
                std::min<size_t>(minor.mutators, workers_) * tuning::nursery_bytes_per_core,
                minor.roots * tuning::nursery_bytes_per_root});
  measure_copy_rate(work, minor.copying_ms);
  // A collection that came early says little about a full nursery.
  if (allocated_ > 0 && allocated_ >= nursery_ / 2) {
    resize_nursery(ratio(work.copied_bytes, allocated_), minor.pause_ms / (minor.end_ms - round_start_ms_));
    if (promote_all_left_)
      --promote_all_left_;
    else if (ratio(survivor_bytes_, allocated_) > tuning::notable_survival &&
             ratio(work.promoted_bytes, survivor_bytes_) > tuning::promote_all_survival)
      promote_all_left_ = tuning::promote_all_collections;
  }
  old_live_ += work.promoted_bytes;
  survivor_bytes_ = saturating_minus(work.copied_bytes + work.kept_bytes, work.promoted_bytes);
  begin_round(minor.end_ms);
}

void Policy::after_full(size_t live_bytes, double now_ms) {
  if (live_bytes < old_live_ / 2)
    shrink_patience_ = 1;
  else if (should_check_for_shrinking(now_ms))
    shrink_patience_ = std::min(shrink_patience_ * tuning::shrink_check_backoff, tuning::max_shrink_patience);

  // A program that has dropped most of a large heap should not keep the nursery that it built it with.
  const bool dropped = is_large(old_live_) && live_bytes < old_live_ / tuning::dropped_divisor;
  old_live_ = live_bytes;
  survivor_bytes_ = 0;
  if (!options_.nursery)
    wanted_nursery_ = std::min(wanted_nursery_, dropped ? calm_nursery_ : largest_nursery());
  old_limit_ = std::max(options_.min_heap, old_load() + std::max(old_load(), tuning::min_old_growth_bytes));
  begin_round(now_ms);
  room_after_full_ = room();
  allocated_since_full_ = 0;
  full_was_due_ = false;
  last_full_ms_ = now_ms;
  external_low_since_full_ = external_;
}

void Policy::begin_round(double now_ms) {
  allocated_since_full_ += std::exchange(allocated_, 0);
  round_start_ms_ = now_ms;
  external_low_ = external_;
  reserve_open_ = false;
}

bool Policy::exhausted_by(size_t bytes) const {
  return room() < std::max(bytes + options_.max_heap / tuning::headroom_divisor, region_bytes);
}

void Policy::set_reserve(Reserve reserve) {
  reserve_open_ = reserve == Reserve::open;
  set_nursery();
}

void Policy::set_nursery() {
  const size_t regions = room() / region_bytes, young = space_.young_regions.size();
  const unsigned workers = std::clamp<size_t>(regions / tuning::free_regions_per_worker, 1, workers_);
  const size_t with_reserve = MinorCollector::affordable_eden(regions, young, workers);
  next_is_full_ = with_reserve * region_bytes <=
                  std::min(wanted_nursery_, room_after_full_) / tuning::cramped_nursery_divisor;
  nursery_ = next_is_full_ ? regions * region_bytes : std::min(wanted_nursery_, with_reserve * region_bytes);
}

size_t Policy::free_region_bytes_to_keep() const {
  return 2 * nursery_ + saturating_minus(old_limit_, old_load());
}

size_t Policy::free_large_bytes_to_keep() const {
  return nursery_ + saturating_minus(old_limit_, old_load()) + space_.large.young_bytes();
}

}  // namespace jackdaw
