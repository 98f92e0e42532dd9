#include "gc/pacer/nursery_sizer.hpp"

#include <algorithm>
#include <utility>

#include "gc/base/arithmetic.hpp"

namespace jackdaw {

NurserySizer::NurserySizer(const Options& options)
    : options_(options),
      base_bytes_(
          std::clamp(options.min_heap / 2, tuning::first_nursery_bytes, tuning::cached_nursery_bytes)),
      wanted_(options.nursery ? options.nursery : base_bytes_) {}

double NurserySizer::budget_ms(unsigned mutators, size_t fixed_roots) const {
  const double share = tuning::deadline_share * (mutators > tuning::few_mutators ? 2 : 1);
  return options_.pause_goal_ms * share + static_cast<double>(fixed_roots) * tuning::root_ms;
}

// Unless fixed costs call for more, it and its copy reserve take no more than the old generation does, or
// than `min-heap` has paid for.
size_t NurserySizer::largest(size_t old_bytes) const {
  if (options_.has_pause_goal()) return for_fixed_costs_;
  return std::max({for_fixed_costs_, old_bytes / 2, saturating_minus(options_.min_heap, old_bytes) / 2});
}

void NurserySizer::start_tenuring() {
  tenures_left_ = std::exchange(next_tenures_, std::min(2 * next_tenures_, tuning::most_tenures_untried));
}

void NurserySizer::resize(const Minor& minor, double survival) {
  const double load = std::clamp(minor.pause_share / tuning::heavy_pause_share, tuning::lightest_load, 1.0);
  const double used = minor.copying_ms / (budget_ms(minor.mutators, minor.fixed_roots) * load);
  const bool undone = minor.outcome == MinorOutcome::undone, small = wanted_ <= 2 * floor_bytes();
  const bool futile = undone || (survival >= tuning::futile_survival && used >= tuning::short_copy_share);
  if (futile && small && !minor.requested) start_tenuring();
  if (!futile) next_tenures_ = 1;

  if (undone)
    wanted_ /= small ? 2 : tuning::undone_nursery_divisor;
  else if (used > tuning::long_copy_share)
    wanted_ = times(wanted_, std::max(0.5, tuning::usual_copy_share / used));
  else if (used < tuning::short_copy_share &&
           (minor.pause_share > tuning::costly_pause_share || wanted_ < base_bytes_))
    wanted_ = times(wanted_, options_.has_pause_goal() ? tuning::nursery_growth : 2);
  else if (minor.pause_share < tuning::cheap_pause_share && wanted_ > base_bytes_)
    wanted_ -= wanted_ / tuning::nursery_decay_divisor;

  const size_t least = std::max(tuning::min_nursery_bytes * std::max(minor.mutators, 2U) / 2,
                                minor.fixed_roots * tuning::least_nursery_per_root);
  // If most survives, a larger nursery mostly adds to the memory that must be faulted in.
  const size_t most = largest(survival >= tuning::futile_survival ? minor.old_bytes / 2 : minor.old_bytes);
  wanted_ = std::max(std::min(wanted_, most), least);
}

// If nearly all survivors survive again, aging only copies them twice.
void NurserySizer::choose_promotion(const Minor& minor) {
  if (promote_all_left_)
    --promote_all_left_;
  else if (ratio(survivor_bytes_, minor.allocated_bytes) > tuning::notable_survival &&
           ratio(minor.promoted_bytes, survivor_bytes_) > tuning::promote_all_survival)
    promote_all_left_ = tuning::promote_all_collections;
}

void NurserySizer::after_minor(const Minor& minor) {
  // A collection that came early says little about a full nursery, unless it took long.
  const bool whole = minor.allocated_bytes > 0 && minor.allocated_bytes >= minor.nursery_bytes / 2;
  const bool copied = minor.outcome == MinorOutcome::copied;
  if (minor.outcome == MinorOutcome::tenured) {
    if (whole && wants_tenure()) --tenures_left_;
  } else if (whole || !copied) {
    for_fixed_costs_ =
        std::max({tuning::free_nursery_bytes,
                  std::min(minor.mutators, options_.usable_workers()) * tuning::nursery_bytes_per_core,
                  minor.fixed_roots * tuning::nursery_bytes_per_root});
    const double survival = ratio(minor.copied_bytes, minor.allocated_bytes);
    const bool is_first = copied && !std::exchange(has_copied_, true);  // until then it expects the worst
    survival_peak_ = is_first ? survival : std::max(survival, survival_peak_ * tuning::survival_memory);
    if (!options_.nursery) resize(minor, survival + ratio(minor.kept_bytes, minor.allocated_bytes));
    if (copied) {
      promoted_share_ = std::min(1.0, ratio(minor.promoted_bytes, minor.allocated_bytes));
      choose_promotion(minor);
    }
  }
  survivor_bytes_ =
      copied ? saturating_minus(minor.copied_bytes + minor.kept_bytes, minor.promoted_bytes) : 0;
}

// A program that has dropped most of a large heap should not keep the nursery that it built it with.
void NurserySizer::after_old_collection(size_t old_bytes, bool dropped) {
  if (!options_.nursery) wanted_ = std::min(wanted_, dropped ? base_bytes_ : largest(old_bytes));
}

}  // namespace jackdaw
