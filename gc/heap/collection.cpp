#include "gc/heap/collection.hpp"

#include "gc/base/error.hpp"
#include "gc/heap/coroutines.hpp"
#include "gc/heap/verify.hpp"

namespace jackdaw {
namespace {

class Collection {
 public:
  Collection(jd_heap& heap, const PauseRequest& request)
      : heap_(heap), request_(request), policy_(heap.policy), cycle_(heap.cycle), pause_(heap.pause) {}

  PauseResult run();

 private:
  enum class Choice { minor, minor_then_full, full };
  enum class Batch { none, beside_nursery, alone };  // of old regions to evacuate

  bool is_automatic() const { return !request_.kind; }
  bool has_deadline() const { return is_automatic() && heap_.options.has_pause_goal(); }
  bool can_copy() const { return MinorCollector::affordable_workers(heap_.space, 1) != 0; }
  bool allocates() const { return !request_.allocate || request_.allocate(); }

  void begin();
  void try_cycle_for_room();
  Choice choose();
  Choice choose_under_stress();
  bool should_tenure();
  MinorCollector::Plan plan_copy(const NurserySizer::Minor& minor, const RootSet& roots, Batch batch);
  MinorOutcome copy_or_tenure(NurserySizer::Minor& minor);
  void settle_batch();
  void collect_minor();
  void advance_cycle();
  bool skip_minor();
  bool collect_full(FullCollector::LargeObjects large);
  PauseResult collect_as_last_resort();
  void verify(const char* when);

  jd_heap& heap_;
  const PauseRequest& request_;
  Policy& policy_;
  Cycle& cycle_;
  PauseRecord& pause_;
  size_t batch_bytes_ = 0;
};

void Collection::verify(const char* when) {
  if (!heap_.options.verifies()) return;
  heap_.store_audit->record(verify_heap(heap_, when));
  pause_.end_phase(PausePhase::verify);
}

// In a larger heap it moves the old objects less often, to keep the cost of each allocation bounded.
Collection::Choice Collection::choose_under_stress() {
  const Stress::Old old =
      heap_.options.has_pause_goal() ? heap_.stress.choose(cycle_.is_running()) : Stress::Old::full;
  if (old == Stress::Old::cycle)
    cycle_.start(Cause::stress,
                 heap_.stress.is_wary() ? Cycle::Survivors::may_stay_young : Cycle::Survivors::promoted);
  const uint64_t pauses = heap_.totals.minor_count + heap_.totals.full_count;
  const bool affordable = pauses % (1 + policy_.live_bytes() / tuning::stress_full_bytes) == 0;
  return old == Stress::Old::full && affordable ? Choice::minor_then_full : Choice::minor;
}

// A cramped heap tries a fresh cycle before a full collection, since much may have died since the last
// snapshot.
void Collection::try_cycle_for_room() {
  if (cycle_.is_running()) return;
  if (cycle_.could_defragment() && can_copy())
    cycle_.start(Cause::fragmentation);
  else if (is_automatic() && policy_.deserves_fresh_cycle())
    cycle_.start(Cause::allocation);
}

// Starts a cycle too, if one is due.
Collection::Choice Collection::choose() {
  if (request_.kind == JD_FULL || request_.cycles_have_failed || cycle_.has_failed()) return Choice::full;
  try_cycle_for_room();
  if (!can_copy() && !(is_automatic() && cycle_.is_running())) return Choice::full;
  if (is_automatic() && policy_.is_cramped() && !cycle_.is_running()) return Choice::full;
  if (request_.cause == Cause::stress) return choose_under_stress();
  if (cycle_.is_running()) return Choice::minor;

  const bool idle = request_.cause == Cause::shrink && heap_.options.has_pause_goal();
  const Cause due = idle ? Cause::shrink : policy_.reason_to_collect_old(request_.large_bytes);
  if (due != Cause::none && policy_.prefers_cycle()) {
    cycle_.start(due);
  } else if (!is_automatic()) {
    // Explicit minor collections keep the nursery from filling, and must not put off full ones for ever.
    heap_.due_cause.store(policy_.overdue(due), std::memory_order_relaxed);
  } else if (due != Cause::none) {
    if (due != Cause::allocation) pause_.cause = name_of(due);
    return Choice::full;
  }
  return Choice::minor;
}

bool Collection::should_tenure() {
  if (!has_deadline()) return false;
  if (heap_.options.stress) return heap_.stress.tenures();
  return policy_.wants_tenure(heap_.roots.pins.recent_count() + heap_.roots.ambiguous.young_count()) ||
         (policy_.expects_survivors() && heap_.committer.is_behind());
}

MinorCollector::Plan Collection::plan_copy(const NurserySizer::Minor& minor, const RootSet& roots,
                                           Batch batch) {
  MinorCollector::Plan plan{.promotion = policy_.promotion()};
  if (heap_.options.stress && has_deadline()) {
    if (heap_.stress.is_wary()) plan.promotion = Promotion::by_age_alone;
    plan.turns = heap_.stress.turns_to_copy();
  } else if (has_deadline()) {
    // A batch alone is as small as it was chosen to be, and giving it up would only leave its regions in
    // place.
    const bool is_bounded =
        batch == Batch::alone && roots.slot_count() <= minor.fixed_roots + tuning::roots_per_pause;
    if (!is_bounded)
      plan.budget_ms = policy_.copy_budget_ms(minor.mutators, minor.fixed_roots) *
                       (batch == Batch::none               ? 1
                        : heap_.space.lacking_bytes() == 0 ? tuning::evacuating_deadline_factor
                                                           : tuning::scarce_deadline_factor);
  }
  if (cycle_.needs_all_promoted()) plan.promotion = Promotion::all;
  return plan;
}

MinorOutcome Collection::copy_or_tenure(NurserySizer::Minor& minor) {
  if (should_tenure()) return MinorOutcome::tenured;
  const Batch batch =
      heap_.space.old_bytes() == heap_.space.used_bytes() ? Batch::alone : Batch::beside_nursery;
  batch_bytes_ = cycle_.take_batch(request_.cause);
  if (!can_copy()) return MinorOutcome::tenured;

  const bool digests = has_deadline() && heap_.options.verifies();
  const uint64_t digest = digests ? digest_graph(heap_) : 0;
  const RootSet* roots = heap_.roots.gather(JD_MINOR);
  if (!roots) return MinorOutcome::tenured;
  minor.fixed_roots = roots->fixed_cost;
  const MinorCollector::Plan plan = plan_copy(minor, *roots, batch_bytes_ ? batch : Batch::none);

  const double start_ms = now_ms();
  const bool copied = heap_.minor.collect(*roots, plan);
  minor.copying_ms = now_ms() - start_ms;
  if (!copied && digests) verify_undone(heap_, digest);
  return copied ? MinorOutcome::copied : MinorOutcome::undone;
}

// Its objects were old already, whether they have moved or stayed.
void Collection::settle_batch() {
  if (batch_bytes_ == 0) return;
  jd_work& work = pause_.work;
  batch_bytes_ = std::min<size_t>(batch_bytes_, work.promoted_bytes);
  work.promoted_bytes -= batch_bytes_;
  if (pause_.tenured)
    cycle_.give_up_batch();
  else
    work.evacuated_bytes = batch_bytes_;
}

void Collection::advance_cycle() {
  cycle_.advance([&](Cycle::Milestone milestone) {
    if (heap_.options.verifies()) verify_milestone(heap_, milestone);
  });
  pause_.end_phase(PausePhase::cycle);
}

// For a cycle that cures nepotism. False if the minor collection must come after all.
bool Collection::skip_minor() {
  const bool is_routine =
      is_automatic() && (request_.cause == Cause::allocation || request_.cause == Cause::cycle);
  if (!cycle_.puts_off_minors() || !is_routine || !policy_.can_skip_minor()) return false;
  advance_cycle();
  if (!cycle_.puts_off_minors()) return false;
  pause_.kind = JD_MINOR;
  policy_.skip_minor();
  heap_.publish_barrier();
  verify("after a pause");
  return true;
}

void Collection::collect_minor() {
  heap_.space.close_eden();
  heap_.space.longest_promoted = {};
  NurserySizer::Minor minor{.mutators = heap_.safepoints.stopped_count(), .requested = !is_automatic()};
  minor.outcome = copy_or_tenure(minor);
  pause_.kind = JD_MINOR;
  pause_.tenured = minor.outcome != MinorOutcome::copied;
  pause_.undone = minor.outcome == MinorOutcome::undone;
  if (pause_.tenured) {
    pause_.work.promoted_bytes += heap_.tenure.promote_nursery();
    heap_.weak.end_minor();
  }
  heap_.roots.stacks.after_collection(pause_.tenured ? Stacks::Left::all_old : Stacks::Left::some_young);
  settle_batch();
  policy_.after_minor(minor, batch_bytes_);
  pause_.end_phase(pause_.tenured ? PausePhase::tenure : PausePhase::sweep);

  if (cycle_.is_running()) advance_cycle();
  heap_.roots.after_collection();
  heap_.publish_barrier();
  verify("after a minor collection");
  policy_.set_nursery();
}

// False if the system refuses the memory to list the roots.
bool Collection::collect_full(FullCollector::LargeObjects large) {
  heap_.committer.finish_release();
  if (heap_.options.is_conservative()) cycle_.finish_sweeping();
  const RootSet* roots = heap_.roots.gather(JD_FULL);
  if (!roots) return false;
  const bool fragmented = heap_.space.holes.bytes() >
                          heap_.space.free_bytes() + heap_.options.max_heap / tuning::headroom_divisor;
  if (request_.cause == Cause::allocation && fragmented && policy_.is_cramped())
    pause_.cause = name_of(Cause::fragmentation);
  cycle_.abandon();
  policy_.start_old_collection();

  if (large == FullCollector::LargeObjects::slide) heap_.offload.forget_mirror();
  const auto is_pinned = [&](const Word* object) {
    return heap_.roots.pins.holds(object) ||
           std::ranges::binary_search(roots->ambiguous, heap_.space.reservation.reference_to(object));
  };
  const FullCollector::Result result =
      heap_.full.collect({.roots = *roots,
                          .usable_bytes = saturating_minus(policy_.usable_bytes(), request_.large_bytes),
                          .inspect = request_.inspect,
                          .device = heap_.offload.before_full(),
                          .large = large,
                          .is_pinned = is_pinned});
  heap_.offload.after_full(result.live_bytes);
  heap_.roots.stacks.after_collection(Stacks::Left::all_old);
  heap_.roots.after_collection();
  heap_.roots.shrink();
  policy_.end_full({result.live_bytes, result.revived_bytes});
  heap_.due_cause.store(Cause::none, std::memory_order_relaxed);
  pause_.kind = JD_FULL;
  pause_.end_phase(PausePhase::sweep);
  heap_.publish_barrier();
  verify("after a full collection");
  policy_.set_nursery();
  return true;
}

// Only this may report a lack of memory.
PauseResult Collection::collect_as_last_resort() {
  if (collect_full(FullCollector::LargeObjects::stay)) {
    if (!request_.allocate) return PauseResult::done;
    if (!policy_.exhausted_by(request_.large_bytes)) {
      if (allocates()) return PauseResult::done;
      const bool lacks_a_hole = request_.large_bytes != 0 && policy_.room() >= request_.large_bytes;
      if (lacks_a_hole && collect_full(FullCollector::LargeObjects::slide) && allocates())
        return PauseResult::done;
    }
  }
  policy_.set_reserve(Policy::Reserve::open);
  return PauseResult::out_of_memory;
}

void Collection::begin() {
  heap_.roots.pins.check_counts();
  // One that still waits is a root, and so could make a full collection fail.
  const bool may_be_full =
      request_.kind == JD_FULL || policy_.is_cramped() || request_.large_bytes > policy_.room();
  put_coroutines_to_sleep(heap_, may_be_full ? Coroutines::Which::all : Coroutines::Which::short_or_idle);
  heap_.roots.find_in_mutators();
  policy_.set_skipped_roots(heap_.roots.skipped_count());
  if (request_.large_bytes > policy_.room()) heap_.space.holes.note_passed_over(request_.large_bytes);
  heap_.tenure.refill_queue();
  cycle_.catch_up(tuning::regions_per_adoption);
  if (!heap_.options.verifies()) return;
  verify_heap(heap_, "before a collection");
  heap_.store_audit->check(heap_.types);
  pause_.end_phase(PausePhase::verify);
}

PauseResult Collection::run() {
  begin();
  const Choice choice = choose();
  if (choice == Choice::minor && skip_minor() && allocates()) return PauseResult::done;
  cycle_.allow_minors();
  if (choice != Choice::full) collect_minor();
  if (choice == Choice::minor) {
    // Now, since a cramped nursery would take the last regions that evacuation could copy into.
    if (policy_.is_cramped()) try_cycle_for_room();
    if (policy_.is_cramped() && cycle_.is_running() && !cycle_.has_failed()) {
      policy_.close_nursery();
      return request_.allocate ? PauseResult::wait_for_cycle : PauseResult::done;
    }
    if (allocates()) return PauseResult::done;
    if (cycle_.is_running() && !cycle_.has_failed()) return PauseResult::wait_for_cycle;
  }
  return collect_as_last_resort();
}

}  // namespace

PauseResult collect(jd_heap& heap, const PauseRequest& request) {
  // The verifier reads what steps write.
  std::optional<Seats::All> seats;
  if (heap.options.verifies()) seats.emplace(heap.cycle.seats, INFINITY);
  return Collection(heap, request).run();
}

}  // namespace jackdaw
