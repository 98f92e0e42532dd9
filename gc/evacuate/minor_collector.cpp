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
      long_survivors_(context) {
  for (unsigned id = 0; id < context.workers.size(); ++id)
    workers_.push_back({context, claims_, deferred_, long_survivors_, id});
}

unsigned MinorCollector::affordable_workers(const Space& space, unsigned wanted) {
  const size_t spare =
      saturating_minus(space.free_bytes() / region_bytes, reserve_regions(space.young_regions.size(), 0));
  return std::min<size_t>(wanted, spare / reserve_regions(0, 1));
}

void MinorCollector::take_from_space(Promotion promotion) {
  from_space_.clear();
  from_space_.swap(space_.young_regions);
  for (const RegionIndex region : from_space_) {
    Claim claim = context_.options.forwarding == Forwarding::owned ? claim::unowned : claim::shared;
    if (promotion == Promotion::all || space_.regions.kind(region) == RegionKind::survivor)
      claim |= claim::promotes;
    if (long_survivors_.should_keep(region, claim, from_space_.size() * region_bytes)) claim |= claim::keeps;
    claims_.set(region, claim);
  }
}

// A pinned object in from-space is made old at once, so the drain loop needs no other test for it.
std::vector<Word*> MinorCollector::hold_pinned(const RootSet& roots) {
  std::vector<Word*> held;
  for (Word* object : roots.pinned) {
    const RegionIndex region = space_.reservation.region_of(object);
    if (claims_.data()[region] == claim::in_place) continue;
    claims_.set(region, claims_.data()[region] & ~claim::keeps);
    held.push_back(object);
    make_old(object);
  }
  return held;
}

// Their regions become old, with nothing else in them, and promotion fills the gaps.
void MinorCollector::retire_pinned_regions(std::vector<Word*>& held) {
  std::ranges::sort(held);
  Span rest;
  const auto add_gap = [&](Span gap) {
    if (context_.options.poisons()) std::fill(gap.top, gap.end, poison);
    space_.add_old_gap(gap);
    space_.pin_waste_bytes += gap.words() * word_bytes;
  };
  for (Word* object : held) {
    if (object >= rest.end) {
      add_gap(rest);
      const RegionIndex region = space_.reservation.region_of(object);
      space_.regions.set_kind(region, RegionKind::old);
      rest = space_.reservation.region(region);
    }
    add_gap({rest.top, object});

    rest.top = object + small_object_words(*object);
    context_.pause.work.promoted_bytes += small_object_words(*object) * word_bytes;
  }
  add_gap(rest);
}

void MinorCollector::collect(const RootSet& roots, Promotion promotion) {
  PauseRecord& pause = context_.pause;
  WorkerPool& pool = context_.scheduler.pool;
  pool.limit_workers(affordable_workers(space_, pool.size()));

  take_from_space(promotion);

  // The remembered slots are pushed last, so that what both they and a root lead to is promoted.
  const size_t young_bytes = from_space_.size() * region_bytes;
  Tracer<Copier> tracer(context_, {young_bytes, std::min(young_bytes, last_effort_bytes_)},
                        [&](unsigned id) { return Copier(space_.reservation, workers_[id]); });
  for (const Slots range : roots.slots) {
    tracer.add_roots(range);
    pause.work.root_slots += range.size();
  }
  tracer.add_roots(weak_.finalizers.queued(JD_MINOR));
  pause.work.root_slots += weak_.finalizers.queued(JD_MINOR).size();
  std::vector<Word*> held = hold_pinned(roots);
  for (Word* object : held)
    tracer.add_slots(task::at(object + 1, task::in_old_object), jd_header_slots_field(*object));
  static_assert(RememberedSet::card_slots <= tuning::range_slots);
  space_.take_remembered_cards(
      [&](const jd_value* card) { tracer.add_slots(task::at(card, task::card), RememberedSet::card_slots); });
  pause.end_phase("roots");

  tracer.run();
  pause.end_phase(Copier::phase);
  weak_.settle(JD_MINOR, tracer, pause.work);
  pause.end_phase("weak");

  claims_.forget_owners();
  for (CopyWorker& worker : workers_) {
    worker.to_space.finish(pause.work);
    pause.work.contended_copies += std::exchange(worker.contended_copies, 0);
  }
  long_survivors_.finish(from_space_, claims_);
  last_effort_bytes_ = pause.work.copied_bytes + pause.work.kept_bytes / tuning::kept_effort_divisor;
  retire_pinned_regions(held);
  for (const RegionIndex region : from_space_) {
    claims_.set(region, claim::in_place);
    if (space_.regions.kind(region) != RegionKind::old) space_.regions.give_back(region);
  }
  for (const RegionIndex region : space_.young_regions)
    space_.reservation.generations()[region] = Generation::young;
  pause.work.promoted_bytes += (space_.large.sweep_young() + space_.pinned.sweep_young()) * word_bytes;
  weak_.ephemerons.end_minor();
  weak_.finalizers.end_minor();
  pool.limit_workers(pool.size());
}

}  // namespace jackdaw
