// The phases of a cycle, as pauses change them. cycle_steps.cpp has the work in between.
#include "gc/heap/cycle.hpp"

#include "gc/base/error.hpp"
#include "gc/heap/young_snapshot.hpp"

namespace jackdaw {

Cycle::Cycle(const Parts& parts)
    : seats(parts.context.options.has_pause_goal() ? parts.context.scheduler.pool.size() + 1 : 1),
      options_(parts.context.options),
      context_(parts.context),
      space_(parts.context.space),
      barrier_(parts.barrier),
      roots_(parts.roots),
      weak_objects_(parts.weak),
      tenure_(parts.tenure),
      minor_(parts.minor),
      policy_(parts.policy),
      device_(parts.device),
      root_copy_(space_.reservation, space_.list_bytes),
      marker_(options_, space_, seats),
      weak_(space_, parts.weak),
      sweeper_(options_, space_),
      evacuation_(options_, space_, barrier_) {
  const ThreadSettings settings{"jackdaw-cycle", options_.limits.affinity, Priority::idle};
  for (size_t thread = 0; thread + 2 < seats.count(); ++thread)
    threads_.emplace_back(settings, [this, thread] { return step_in_thread(thread); });
}

void Cycle::set_phase(CyclePhase phase) {
  check(this->phase() <= CyclePhase::preparing || seats.are_all_held(), "no step runs while its phase ends");
  barrier_.saves_overwritten = phase == CyclePhase::marking;
  target_bytes_ = 0;
  rest_ = 1;
  phase_.store(phase, std::memory_order_release);
}

// A mirror cannot follow references to young objects.
void Cycle::start(Cause cause, Survivors survivors) {
  const bool handles_nepotism = !options_.stress && !space_.listener && !policy_.is_cramped();
  role_ = policy_.nepotism.start_cycle();
  if (!handles_nepotism) role_ = Nepotism::Role::none;
  awaits_probe_ = role_ != Nepotism::Role::none;
  if (handles_nepotism && policy_.nepotism.is_wary() && role_ != Nepotism::Role::test)
    survivors = Survivors::may_stay_young;
  needs_all_promoted_ = survivors == Survivors::promoted || space_.listener;
  policy_.start_cycle();
  record_ = {.marker = "cpu",
             .cause = name_of(cause),
             .start_ms = context_.pause.start_ms,
             .cpu_ms = 0,
             .live_bytes = 0};
  step_ms_at_start_ = step_ms();
  preparing_pauses_ = snapshot_delays_ = 0;
  evacuation_.begin(policy_.old_room());
  root_copy_.forget_last_value();
  roots_.begin_copying();
  weak_objects_.finalizers.begin_copying();
  set_phase(CyclePhase::preparing);
}

// The budget grows slowly, so that it overtakes a program which keeps changing what has been copied.
bool Cycle::take_snapshot() try {
  const SpareMemory::Scope no_spare(nullptr);
  const size_t roots = options_.stress ? tuning::roots_per_stress_pause : tuning::roots_per_pause;
  root_copy_.budget = roots + roots * preparing_pauses_++ / tuning::pauses_per_doubling;
  const bool queue_is_copied = weak_objects_.finalizers.copy_some(root_copy_);
  const bool roots_are_copied = roots_.copy_some(root_copy_) && queue_is_copied;
  if (std::exchange(awaits_probe_, false)) {
    policy_.set_probing(true);
    return false;
  }
  left_young_objects_ = !needs_all_promoted_;
  needs_all_promoted_ |= !can_scan_young_objects(space_) || space_.listener;
  if (!roots_are_copied || (left_young_objects_ && needs_all_promoted_)) return false;
  if (device_.puts_off_snapshot(snapshot_delays_++)) {
    // A busy program promotes too much in every usual pause, and little from a probe's small nursery.
    policy_.set_probing(snapshot_delays_ > 1);
    return false;
  }
  weak_objects_.copy_recent(root_copy_);
  unscanned_roots_ = root_copy_.values.size();
  root_copy_.forget_last_value();
  roots_.copy_the_rest(root_copy_);
  copy_young_slots(space_, root_copy_);
  space_.large.take_snapshot();

  needs_all_promoted_ = false;
  puts_off_minors_ = role_ == Nepotism::Role::cure && left_young_objects_;
  if (puts_off_minors_) policy_.forget_survival();
  sample_ = role_ == Nepotism::Role::test ? space_.longest_promoted : Span{};
  policy_.set_probing(false);
  minor_.drop_old_spans();  // they have no marks
  space_.snapshot.take(space_.regions.kinds(), space_.large.extent());
  evacuation_.choose_candidates(policy_.old_room());
  policy_.start_old_collection();  // only now, since the candidates' holes are no room for promotion
  relabelled_before_sweep_ = tenure_.queued_words();
  marker_.start(root_copy_.values);
  device_marks_.start(device_.start_job(root_copy_.values), weak_objects_.empty()
                                                                ? DeviceMarks::WeakObjects::none
                                                                : DeviceMarks::WeakObjects::some);
  weak_.take_snapshot();
  set_phase(CyclePhase::marking);
  return true;
} catch (const std::bad_alloc&) {
  failed_ = true;
  return false;
}

// The mutators' buffers have been emptied. A failed attempt marks at least one more object of a finite
// snapshot.
bool Cycle::finish_tracing() try {
  const double end_ms = now_ms() + options_.pause_goal_ms * tuning::remark_share;
  size_t turns_left = options_.stress ? 1 : SIZE_MAX;
  while (turns_left-- > 0 && take_marking_turn(0) && (options_.stress || now_ms() < end_ms)) {
  }
  marker_.end_step(0, SnapshotMarker::Sharing::none);
  return !device_marks_.holds_marker() && marker_.is_done() && !has_weak_work() && !has_failed();
} catch (const std::bad_alloc&) {
  failed_ = true;
  return false;
}

// A minor collection must come between a cure's marking and its sweep, which expects no young pinned object.
bool Cycle::is_ready_to_sweep() {
  needs_all_promoted_ = left_young_objects_ && !forget_slots_of_white_objects(space_);
  return !std::exchange(puts_off_minors_, false) && !needs_all_promoted_;
}

void Cycle::start_sweeping() {
  size_t alive_words = 0;
  for (const Word* object = sample_.top; object < sample_.end; object += object_words(object))
    alive_words += space_.marks.of(object) ? object_words(object) : 0;
  policy_.nepotism.judge(sample_.words() * word_bytes, alive_words * word_bytes);
  policy_.start_sweeping();
  minor_.drop_old_spans();  // the sweep would list their holes again
  space_.snapshot.end_marking();
  space_.pin_waste_bytes = 0;
  weak_.begin_pruning();
  sweeper_.start(device_marks_.result(), device_marks_.outcome() == DeviceOutcome::used
                                             ? DeviceJob::Use::trusted
                                             : DeviceJob::Use::trial);
  may_sweep_ = swept_ = false;
  set_phase(CyclePhase::sweeping);
}

void Cycle::return_to_idle() {
  needs_all_promoted_ = puts_off_minors_ = awaits_probe_ = false;
  policy_.set_probing(false);
  weak_.finish(marker_.trace(0));
  evacuation_.end();
  marker_.report(context_.pause.work);
  if (const DeviceResult* result = device_marks_.result()) context_.pause.work += result->work;
  device_marks_.drop();
  set_phase(CyclePhase::idle);
}

void Cycle::end() {
  return_to_idle();
  record_.cpu_ms = step_ms() - step_ms_at_start_;
  record_.live_bytes = marker_.marked_bytes();
  policy_.end_cycle({.live_bytes = record_.live_bytes, .revived_bytes = record_.live_bytes - strong_bytes_},
                    record_.cpu_ms);
  device_.end_cycle(sweeper_.has_found_fault() ? DeviceOutcome::differed : device_marks_.outcome(), record_);
  context_.pause.end_cycle(record_);
}

void Cycle::advance(FunctionRef<void(Milestone)> at_milestone) {
  if (phase() == CyclePhase::preparing) {
    if (take_snapshot()) at_milestone(Milestone::snapshot);
    return;
  }
  if (!is_ready_for_pause() || has_failed() || (phase() == CyclePhase::evacuating && !evacuation_.is_done()))
    return;
  const Seats::All all(seats, tuning::seat_timeout_ms);
  if (!all) return;

  if (phase() >= CyclePhase::sweeping) {
    if (phase() == CyclePhase::sweeping) at_milestone(Milestone::swept);
    return evacuation_.is_done() ? end() : set_phase(CyclePhase::evacuating);
  }
  if (phase() == CyclePhase::marking) {
    if (!finish_tracing() || device_marks_.begin_comparing() || weak_.begin_waiting()) return;
    // A sweep would put holes where relabelling has yet to walk.
    if (!tenure_.has_relabelled(relabelled_before_sweep_)) return;
    at_milestone(Milestone::marked);
    strong_bytes_ = marker_.marked_bytes();
    if (weak_.begin_clearing()) return set_phase(CyclePhase::clearing);
  } else if (phase() == CyclePhase::clearing) {
    at_milestone(Milestone::cleared);
    if (weak_.begin_reviving()) return set_phase(CyclePhase::reviving);
  } else if (!finish_tracing()) {
    return;
  }
  if (!is_ready_to_sweep()) return;
  start_sweeping();
  at_milestone(Milestone::sweeping);
}

bool Cycle::could_defragment() const {
  return options_.has_pause_goal() && evacuation_.is_worth_a_cycle(policy_.old_room());
}

// The rest stay where they are if there is no room to copy even one region into, or no time.
size_t Cycle::take_batch(Cause cause) {
  if (phase() != CyclePhase::evacuating || !space_.candidates.are_lists_whole()) return 0;
  if (!policy_.admit_batch(cause)) return 0;
  roots_.ambiguous.veto_candidates();
  const size_t regions = MinorCollector::affordable_extra_regions(space_);
  needs_all_promoted_ = regions == 0;  // or an object that a native stack holds would stay young for ever
  if (regions == 0 && space_.young_regions.empty()) space_.candidates.veto_all();
  if (policy_.is_next_cycle_due()) evacuation_.cut_short();
  return evacuation_.take_batch(regions);
}

void Cycle::finish_sweeping() {
  if (phase() != CyclePhase::sweeping) return;
  const Seats::All all(seats, INFINITY);
  while (take_sweeping_turn(0)) {
  }
  while (!swept_) swept_ = sweeper_.adopt(SIZE_MAX);
}

void Cycle::abandon() {
  const Seats::All all(seats, INFINITY);
  tenure_.finish_relabelling();
  roots_.end_copying();
  // A snapshot may have failed halfway.
  const bool has_marks = phase() > CyclePhase::preparing || space_.snapshot.is_marking();
  if (is_running()) {
    marker_.abandon();
    return_to_idle();
  }
  if (has_marks) {
    const SnapshotMap& snapshot = space_.snapshot;
    context_.for_each(
        Activity::planning, snapshot.region_count(), tuning::skimmed_regions_per_helper, [&](size_t region) {
          if (snapshot.kinds()[region] != RegionKind::free && space_.regions.kind(region) != RegionKind::free)
            space_.marks.clear(region);
        });
    space_.snapshot.end_marking();
  }
  space_.large.abandon_cycle();
  root_copy_.values.clear();
  minor_.drop_old_spans();
  space_.holes.clear();
  failed_ = false;
}

// Another thread may have been adding grey objects, or listing a slot.
void Cycle::forget_threads() {
  for (Background& thread : threads_) thread.forget_thread();
  space_.candidates.veto_all();
  if (phase() != CyclePhase::marking) return;
  space_.greys.forget_all();
  for (const Span memory : space_.extents())
    for (const Word* region = memory.top; region < memory.end; region += region_words)
      space_.greys.search_again(space_.reservation.region_of(region));
}

}  // namespace jackdaw
