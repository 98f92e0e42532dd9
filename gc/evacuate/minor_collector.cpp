#include "gc/evacuate/minor_collector.hpp"

#include <algorithm>

#include "gc/trace/tracer.hpp"

namespace jackdaw {

MinorCollector::MinorCollector(Context& context, WeakObjects& weak)
    : context_(context),
      space_(context.space),
      weak_(weak),
      claims_(space_.reservation, context.workers.size()),
      deferred_(context),
      long_survivors_(context),
      held_(context, claims_) {
  for (unsigned id = 0; id < context.workers.size(); ++id)
    workers_.emplace_back(context, claims_, deferred_, long_survivors_, limit_, id);
}

unsigned MinorCollector::affordable_workers(Space& space, unsigned wanted) {
  const size_t young = space.young_regions.size();
  const size_t spare = saturating_minus(space.free_bytes() / region_bytes, reserve_regions(young, 0));
  unsigned workers = std::min<size_t>(wanted, spare / reserve_regions(0, 1));
  while (workers != 0 && !space.regions.can_take(reserve_regions(young, workers))) workers /= 2;
  return workers;
}

size_t MinorCollector::affordable_extra_regions(Space& space) {
  const size_t young = space.young_regions.size();
  const size_t spare = saturating_minus(space.free_bytes() / region_bytes, reserve_regions(young, 1));
  const size_t extra = std::min(spare * (parts - 1) / parts, tuning::largest_batch_regions);
  return space.regions.can_take(reserve_regions(young + extra, 1)) ? extra : 0;
}

// With size classes a worker leaves twice as many regions partly filled.
void MinorCollector::choose_workers() {
  WorkerPool& pool = context_.scheduler.pool;
  const unsigned affordable = affordable_workers(space_, 2 * pool.size());
  pool.limit_workers(affordable);
  for (CopyWorker& worker : workers_)
    worker.to_space.uses_classes = context_.options.has_pause_goal() && affordable == 2 * pool.size();
}

// Candidates and a listener learn of promoted objects a span at a time, when a lane's may not be there yet.
bool MinorCollector::can_use_lanes() const {
  const unsigned workers = context_.scheduler.pool.limit();
  const size_t young = from_space_.size(),
               needed = reserve_regions(young + Lanes::waste_regions(young, workers), 2 * workers);
  return young >= tuning::least_lane_regions && !space_.candidates.is_open() && !space_.listener &&
         space_.free_bytes() / region_bytes >= needed && space_.regions.can_take(needed);
}

// A copy without a log cannot be given up, so each worklist gets address space for the worst case first.
bool MinorCollector::reserve_worklists(const RootSet& roots) {
  if (context_.options.limits.address_space_is_scarce()) return false;
  const size_t young_words = from_space_.size() * region_words + space_.large.young_bytes() / word_bytes +
                             space_.pinned.young_words();
  size_t tasks = young_words + cards_.size() + weak_.recent_count() + 3 * TaskStack::least_capacity;
  for (const Slots range : roots.slots) tasks += tuning::inline_slots + range.size() / tuning::range_slots;
  return std::ranges::all_of(context_.workers,
                             [&](TraceWorker& worker) { return worker.stack.set_aside(tasks); });
}

void MinorCollector::take_from_space(Promotion promotion) {
  from_space_.clear();
  from_space_.swap(space_.young_regions);
  space_.young_filler_bytes = 0;
  from_spans_.clear();
  from_spans_.swap(space_.young_spans);
  for (CopyWorker& worker : workers_) {
    worker.to_space.begin();
    worker.remembered_slots_promote = promotion != Promotion::by_age_alone;
  }
  if (promotion >= Promotion::nearly_all) space_.large.age_all();
  for (const RegionIndex region : from_space_) {
    Claim claim = context_.options.forwarding == Forwarding::owned ? claim::unowned : claim::shared;
    if (promotion >= Promotion::nearly_all || space_.regions.kind(region) == RegionKind::survivor)
      claim |= claim::promotes;
    if (long_survivors_.should_keep(region, claim, from_space_.size() * region_bytes)) claim |= claim::keeps;
    claims_.set(region, claim);
  }
}

// With more cards than the time allows for, the copy is given up before it starts.
void MinorCollector::take_cards(double budget_ms) {
  const size_t most = times(tuning::cards_per_ms * context_.scheduler.pool.limit(), budget_ms);
  cards_.clear();
  for (const Span memory : space_.extents())
    space_.remembered().for_each_card_while(memory, [&](RememberedSet::Card card) {
      cards_.push_back(card);
      space_.remembered().take_card(card);
      return cards_.size() <= most + tuning::cards_cleaned_at_once;
    });
  if (cards_.size() > most + tuning::cards_cleaned_at_once) limit_.give_up();
}

template <Undoable undoable>
void MinorCollector::trace(const RootSet& roots, Promotion promotion, bool skips_chains) {
  PauseRecord& pause = context_.pause;
  const size_t young_bytes = from_space_.size() * region_bytes;
  const auto make_copier = [&](unsigned id) { return Copier<undoable>(space_.reservation, workers_[id]); };
  Tracer<Copier<undoable>> tracer(
      context_, {young_bytes, std::min(young_bytes, last_effort_bytes_), skips_chains}, make_copier);
  const auto add_roots = [&](Slots range) {
    tracer.add_roots(range);
    pause.work.root_slots += range.size();
  };
  for (const Slots range : roots.slots) add_roots(range);
  weak_.finalizers.for_each_queued(JD_MINOR, add_roots);
  held_.hold(roots, promotion, [&](Task first, size_t count) { tracer.add_slots(first, count); });
  // The remembered slots are pushed last, so that what both they and a root lead to is promoted.
  for (const RememberedSet::Card card : cards_)
    tracer.add_task(task::range(task::at(card.first, task::card), card.lines));
  pause.end_phase(PausePhase::roots);

  tracer.run();
  pause.end_phase(Copier<undoable>::phase);
  if (!tracer.abandoned()) weak_.settle(JD_MINOR, tracer, pause.work);
  pause.end_phase(PausePhase::weak);
  conclude();  // the logs may hold slots of the tracer's own
}

void MinorCollector::finish() {
  for (CopyWorker& worker : workers_) {
    worker.log.clear();
    worker.to_space.publish_promoted();
  }
  long_survivors_.finish(from_space_, claims_);
  for (const RegionIndex region : space_.young_regions) space_.regions.set_kind(region, RegionKind::survivor);
  held_.finish(from_space_);
  for (const RegionIndex region : from_space_) {
    claims_.set(region, claim::in_place);
    space_.regions.give_back(region);
  }
  context_.pause.work.promoted_bytes += space_.sweep_young_in_place();
  weak_.end_minor();
}

// The copies that were promoted stay behind as garbage, for a cycle to find.
void MinorCollector::undo() {
  const auto has_log = [](const CopyWorker& worker) { return !worker.log.empty(); };
  const size_t grain = std::ranges::count_if(workers_, has_log) > 1 ? 1 : workers_.size();
  context_.for_each(Activity::copying, workers_.size(), grain,
                    [&](size_t id) { workers_[id].log.replay(space_.reservation); });
  long_survivors_.undo(from_space_);
  weak_.restore();
  held_.undo();
  for (const RememberedSet::Card card : cards_) space_.remembered().put_back(card);
  for (const RegionIndex region : space_.young_regions) space_.regions.give_back(region);
  for (const RegionIndex region : from_space_) claims_.set(region, claim::in_place);
  space_.young_regions.swap(from_space_);
  space_.young_spans.swap(from_spans_);
  context_.pause.work.promoted_bytes = 0;
  context_.pause.end_phase(PausePhase::undo);
}

void MinorCollector::conclude() {
  jd_work& work = context_.pause.work;
  claims_.forget_owners();
  for (CopyWorker& worker : workers_) {
    worker.lanes.finish();
    worker.to_space.finish(work);
    worker.turns = 0;
    work.contended_copies += std::exchange(worker.contended_copies, 0);
  }
  limit_.is_passed() ? undo() : finish();
  last_effort_bytes_ = work.copied_bytes + work.kept_bytes / tuning::kept_effort_divisor;
}

bool MinorCollector::collect(const RootSet& roots, const Plan& plan) {
  choose_workers();
  limit_.set(now_ms() + plan.budget_ms, plan.turns);
  take_from_space(plan.promotion);
  take_cards(plan.budget_ms);

  const bool limited = std::isfinite(plan.budget_ms) || plan.turns != SIZE_MAX;
  if (limited || !reserve_worklists(roots)) {
    weak_.save();
    trace<Undoable::yes>(roots, plan.promotion, !limited);
  } else {
    const bool lanes = can_use_lanes();
    for (CopyWorker& worker : workers_) worker.lanes.begin(lanes);
    trace<Undoable::no>(roots, plan.promotion, true);
  }
  context_.scheduler.pool.limit_workers(most_workers);
  return !limit_.is_passed();
}

void MinorCollector::drop_old_spans() {
  for (CopyWorker& worker : workers_) worker.to_space.drop();
}

bool MinorCollector::has_old_spans() const {
  return std::ranges::any_of(workers_, [](const CopyWorker& worker) {
    return std::ranges::any_of(worker.to_space.spans, [](Span span) { return span.top != nullptr; });
  });
}

void MinorCollector::release_logs() {
  for (CopyWorker& worker : workers_) worker.log.release();
}

}  // namespace jackdaw
