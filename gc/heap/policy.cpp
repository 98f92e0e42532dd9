#include "gc/heap/policy.hpp"

#include <algorithm>

namespace jackdaw {

Policy::Policy(const Options& options, const Space& space, const WeakObjects& weak, const PauseRecord& pause)
    : external(options.limits.memory_bytes()),
      options_(options),
      space_(space),
      weak_(weak),
      pause_(pause),
      emergency_bytes_(std::clamp(options.max_heap / tuning::emergency_divisor, region_bytes,
                                  tuning::max_emergency_bytes)),
      most_entries_(options.nursery ? SIZE_MAX
                                    : std::max(times(tuning::entries_per_ms, options.pause_goal_ms),
                                               tuning::least_entries)),
      room_after_full_(room()) {
  set_nursery();
}

Usage Policy::usage() const {
  const size_t taken = space_.old_bytes() + space_.charged_list_bytes();
  const size_t for_nursery = std::min(options_.max_heap / 8, tuning::least_young_room_bytes);
  return {.intake_bytes = space_.intake_bytes,
          .allocated_bytes = allocated_before_ + allocated_,
          .old_bytes = space_.old_bytes(),
          .hole_bytes = space_.holes.bytes(),
          .free_bytes = saturating_minus(usable_bytes(), taken + for_nursery),
          .has_finalizers = had_finalizers_ || !weak_.finalizers.empty(),
          .now_ms = pause_.start_ms};
}

size_t Policy::regions_to_warm(size_t more_bytes) const {
  const size_t more = more_bytes / region_bytes, young = space_.young_regions.size() + more;
  size_t copied = sizer_.wants_tenure() ? 0 : times(young, std::min(sizer_.survival_peak(), 1.0));
  copied = std::min(copied, times(tuning::most_copied_per_ms / region_bytes * options_.usable_workers(),
                                  options_.pause_goal_ms));
  const size_t wanted =
      more + MinorCollector::reserve_regions(copied, std::min<size_t>(options_.usable_workers(), 1 + copied));
  return options_.poisons() ? std::max(wanted, tuning::quarantine_regions) : wanted;
}

// The nursery's likely share counts already, so that the assists do not all come after a pause.
Pacer::Pace Policy::pace(size_t marked_bytes) const {
  Usage soon = usage();
  soon.intake_bytes += skipped_bytes_ + times(allocated_, sizer_.promoted_share());
  return pacer_.pace(soon, marked_bytes);
}

Cause Policy::reason_to_collect_old(size_t large_bytes) const {
  if (nepotism.is_cure_due() && !cramped_) return Cause::nepotism;
  Usage soon = usage();
  soon.free_bytes = saturating_minus(soon.free_bytes, large_bytes + space_.large.young_bytes());
  const Cause cause = pacer_.reason_to_collect(soon);
  return cause != Cause::allocation && external_steps() >= 1 ? Cause::external : cause;
}

bool Policy::is_worth_a_cycle() const {
  const size_t young_bytes = saturating_minus(allocated_, space_.large.young_bytes());
  const size_t work_bytes = live_bytes() + young_bytes + skipped_roots_ * word_bytes +
                            space_.used_bytes() / tuning::swept_per_marked;
  return work_bytes > times(tuning::full_bytes_per_ms, options_.pause_goal_ms);
}

bool Policy::prefers_cycle() const { return !cramped_ && (nepotism.is_cure_due() || is_worth_a_cycle()); }

bool Policy::deserves_fresh_cycle() const { return cramped_ && !has_tried_cycle_ && is_worth_a_cycle(); }

Cause Policy::overdue(Cause reason) {
  allocated_while_due_ = was_due_ ? allocated_while_due_ + allocated_ + external.growth() : 0;
  was_due_ = reason != Cause::none;
  return allocated_while_due_ >= nursery_ ? reason : Cause::none;
}

bool Policy::wants_tenure(size_t held_objects) const {
  return (sizer_.wants_tenure() && !is_probing_) || held_objects > most_entries_ / tuning::entries_per_pin;
}

// A small nursery brings pauses so often that a batch in each would leave the program little time.
bool Policy::admit_batch(Cause cause) {
  const bool is_small = nursery_ <= 2 * tuning::min_nursery_bytes && !cramped_;
  if (is_small && cause == Cause::allocation && !options_.stress && pause_.start_ms < next_batch_ms_)
    return false;
  next_batch_ms_ = pause_.start_ms + tuning::between_batches_ms;
  return true;
}

// Uncollected young objects may overrun the old generation's room, as promotion would. Memory must remain
// for one more round, and for copying them all.
bool Policy::can_skip_minor() const {
  const size_t young = space_.young_regions.size() + tuning::tenured_nursery_bytes / region_bytes;
  return entries_ < most_entries_ && young <= tuning::most_uncollected_regions &&
         skipped_bytes_ + allocated_ < old_room() + std::max(old_live_, tuning::min_old_growth_bytes) &&
         MinorCollector::reserve_regions(young, options_.usable_workers()) * region_bytes +
                 2 * tuning::tenured_nursery_bytes <
             room();
}

void Policy::skip_minor() {
  skipped_bytes_ += allocated_;
  allocated_before_ += std::exchange(allocated_, 0);
  nursery_ = tuning::tenured_nursery_bytes;
}

// One that filled the nursery by itself would live through the pause that the very next allocation brings.
size_t Policy::charge_for_large(size_t bytes) const {
  if (options_.nursery || cramped_) return std::min(bytes, nursery_ / 2);
  const size_t most_young =
      std::min(std::max(tuning::young_large_bytes, old_live_), room() / tuning::nursery_room_divisor);
  return std::min(bytes, std::max(nursery_ / tuning::huge_objects_per_nursery,
                                  times(nursery_, std::min(0.5, ratio(bytes, most_young)))));
}

void Policy::after_minor(NurserySizer::Minor minor, size_t batch_bytes) {
  pacer_.discount_intake(batch_bytes);
  const jd_work& work = pause_.work;
  const double end_ms = pause_.elapsed_ms();
  minor.nursery_bytes = entries_ >= most_entries_ ? allocated_ : nursery_;
  minor.allocated_bytes = allocated_;
  minor.copied_bytes = work.copied_bytes;
  minor.kept_bytes = work.kept_bytes;
  minor.promoted_bytes = work.promoted_bytes;
  minor.pause_share = (end_ms - pause_.start_ms) / (end_ms - round_start_ms_);
  minor.old_bytes = old_live_;
  const bool is_usual = batch_bytes == 0 && skipped_bytes_ == 0;
  if (is_usual && !is_probing_) sizer_.after_minor(minor);
  if (is_usual && !minor.requested && allocated_ >= nursery_ / 2)
    nepotism.after_minor(work.promoted_bytes, allocated_);

  // Tenure takes only free regions. While there are holes, copying keeps the heap from growing.
  if (space_.holes.bytes() > space_.old_bytes() / tuning::plentiful_holes_divisor ||
      space_.candidates.is_open())
    sizer_.cancel_tenures();

  old_live_ += work.promoted_bytes;
  survivor_bytes_ = 0;
  for (const Span span : space_.young_spans) survivor_bytes_ += span.words() * word_bytes;
  if (minor.outcome == MinorOutcome::copied) survivor_bytes_ -= space_.young_filler_bytes;
  for (const Word* object : space_.large.young_objects())
    survivor_bytes_ += object_words(object) * word_bytes;
  begin_round();
}

void Policy::start_old_collection() {
  had_finalizers_ = !weak_.finalizers.empty();  // a cycle borrows their list
  old_live_at_start_ = old_live_;
  pacer_.start(usage());
}

void Policy::end_cycle(Survivors survivors, double cpu_ms) {
  totals_ = {totals_[1], {usage().allocated_bytes, space_.intake_bytes, space_.large_intake_bytes}};
  const bool dropped = pacer_.is_large(old_live_at_start_) &&
                       survivors.live_bytes < old_live_at_start_ / tuning::dropped_divisor;
  old_live_ += survivors.live_bytes - old_live_at_start_;
  revived_bytes_ = std::min(survivors.revived_bytes, survivors.live_bytes);
  had_finalizers_ = was_due_ = false;
  sizer_.after_old_collection(old_live_, dropped);
  pacer_.end(usage(), survivors.live_bytes - revived_bytes_, space_.pin_waste_bytes, cpu_ms);
  external.after_old_collection();
}

void Policy::end_full(Survivors survivors) {
  survivor_bytes_ = 0;
  begin_round();
  pacer_.forget_intake(space_.intake_bytes);
  end_cycle(survivors, pause_.elapsed_ms() - pause_.start_ms);
  room_after_full_ = room();
}

void Policy::begin_round() {
  allocated_before_ += std::exchange(allocated_, 0);
  entries_ = skipped_bytes_ = 0;
  large_round_bytes_ = std::exchange(large_allocated_, 0);
  round_start_ms_ = pause_.elapsed_ms();
  external.after_pause();
  reserve_open_ = false;
}

bool Policy::exhausted_by(size_t bytes) const {
  return room() + revived_bytes_ <
         std::max(bytes + options_.max_heap / tuning::headroom_divisor, region_bytes);
}

void Policy::set_reserve(Reserve reserve) {
  reserve_open_ = reserve == Reserve::open;
  set_nursery();
}

// With a goal it takes only a part of the free regions, so that tenure is always affordable.
void Policy::set_nursery() {
  const size_t regions = room() / region_bytes, young = space_.young_regions.size();
  const unsigned workers =
      std::clamp<size_t>(regions / tuning::free_regions_per_worker, 1, options_.usable_workers());
  const size_t affordable = MinorCollector::affordable_eden(regions, young, workers) * region_bytes;
  size_t wanted = sizer_.wanted_bytes();
  if (options_.has_pause_goal() && !options_.nursery)
    wanted = std::min(wanted, std::max(sizer_.floor_bytes(), room() / tuning::nursery_room_divisor));
  cramped_ = affordable <= std::min(wanted, room_after_full_) / tuning::cramped_nursery_divisor;
  has_tried_cycle_ &= cramped_;
  if (is_probing_) wanted = std::min(wanted, tuning::probe_nursery_bytes);
  const size_t all_room = (weak_.finalizers.empty() ? regions : divide_up(regions, 2)) * region_bytes;
  nursery_ = cramped_ ? all_room : std::min(wanted, affordable);
}

// What the program will need before the next collection of the old generation, if it goes on as it has
// lately.
Policy::FreeBytes Policy::free_bytes_to_keep() const {
  const size_t nursery = std::min(nursery_, usage().allocated_bytes - totals_[0].allocated_bytes);
  const size_t intake = space_.intake_bytes - totals_[0].intake_bytes, room = std::min(old_room(), intake);
  const size_t large_room =
      times(room, ratio(space_.large_intake_bytes - totals_[0].large_intake_bytes, intake));
  return {.regions = std::max(2 * nursery + saturating_minus(room - large_room, space_.holes.bytes()),
                              (regions_to_warm(0) + group_regions) * region_bytes),
          .large = std::max(nursery, large_round_bytes_) + large_room + space_.large.young_bytes()};
}

bool Policy::has_memory_to_spare() const {
  return options_.has_pause_goal() && space_.committed_bytes() > options_.min_heap + tuning::idle_check_bytes;
}

bool Policy::is_due_when_idle(double at_ms) const {
  return has_memory_to_spare() && pacer_.has_waited_long(at_ms - pause_.birth_ms);
}

}  // namespace jackdaw
