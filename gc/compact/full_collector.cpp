#include "gc/compact/full_collector.hpp"

#include <algorithm>
#include <numeric>

#include "gc/compact/compactor.hpp"
#include "gc/mark/cpu_marker.hpp"

namespace jackdaw {
namespace {

// Lists the roots that are added to a trace.
class WatchedTrace final : public PauseTrace {
 public:
  explicit WatchedTrace(PauseTrace& trace) : trace_(trace) {}

  std::vector<jd_value> added;

  bool survives(jd_value& value) const override { return trace_.survives(value); }
  void add_roots(Slots roots) override {
    added.insert(added.end(), roots.begin(), roots.end());
    trace_.add_roots(roots);
  }
  void run() override { trace_.run(); }
  void run_alone(Watcher watcher) override { trace_.run_alone(watcher); }
  bool abandoned() const override { return false; }

 private:
  PauseTrace& trace_;
};

}  // namespace

void for_each_live_object(const Space& space, FunctionRef<void(Word*)> visit) {
  for (RegionIndex region = 0; region < space.regions.extent(); ++region)
    if (space.regions.kind(region) != RegionKind::free) space.marks.for_each_object(region, visit);
  space.large.for_each([&](Word* object) {
    if (space.marks.of(object)) visit(object);
  });
}

void FullCollector::take_census(std::span<jd_census_row> rows) {
  const auto count = [&](const Word* object) {
    jd_census_row& row = rows[jd_header_type(*object)];
    ++row.objects;
    row.bytes += object_words(object) * word_bytes;
  };
  if (!device_ || !device_->take_census(rows)) return for_each_live_object(space_, count);
  space_.large.for_each([&](const Word* object) {
    if (space_.marks.of(object)) count(object);
  });
}

// Returns the bytes that finalization has revived.
size_t FullCollector::mark(std::span<const Slots> roots) {
  PauseRecord& pause = context_.pause;
  for (const Slots range : roots) pause.work.root_slots += range.size();
  CpuMarker cpu(context_);
  const auto start_counting = [&] { cpu.take_marked_bytes(); };
  if (device_ && device_->mark(roots)) {
    if (!weak_.empty()) device_->fetch_all_marks();
    WatchedTrace trace(cpu.trace());
    weak_.settle(JD_FULL, trace, pause.work, start_counting);
    pause.end_phase(PausePhase::weak);
    const size_t revived_bytes = cpu.take_marked_bytes();
    device_->catch_up(trace.added);
    return revived_bytes;
  }
  cpu.mark(roots);
  pause.end_phase(CpuMarker::Visitor::phase);
  weak_.settle(JD_FULL, cpu.trace(), pause.work, start_counting);
  pause.end_phase(PausePhase::weak);
  return cpu.take_marked_bytes();
}

// It is rare, so one thread does it, with a search for each reference to a large object.
void FullCollector::slide_large_objects(const Request& request) try {
  const Reservation& reservation = space_.reservation;
  space_.release_large_now();
  const Vector<LargeSpace::Move> moves = space_.large.slide(request.is_pinned);
  const auto moved = [&](jd_value value) {
    const Word* object = reservation.object_of(value);
    if (object < reservation.large_part().top) return value;
    const auto move = std::ranges::lower_bound(moves, object, {}, &LargeSpace::Move::from);
    return move != moves.end() && move->from == object ? value - (move->from - move->to) * word_bytes : value;
  };
  const auto update = [&](Slots slots) {
    for (jd_value& slot : slots)
      if (const jd_value value = moved(slot); value != slot) slot = value;
  };
  for (const Slots range : request.roots.slots) update(range);
  for_each_live_object(space_, [&](Word* object) { update(reservation.traced_slots(object)); });
  space_.large.for_each([&](Word* object) { update(reservation.traced_slots(object)); });
  weak_.relocate(moved);
  context_.pause.end_phase(PausePhase::compact);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // Nothing has moved, and the allocation fails.
}

size_t FullCollector::count_live_bytes() {
  if (!device_ || !device_->rank_regions(plan_)) {
    plan_.count_live_words();
    plan_.sort_regions();
  }
  size_t words = std::accumulate(plan_.live_words.begin(), plan_.live_words.end(), size_t{0});
  space_.large.for_each([&](const Word* object) { words += object_words(object); });
  return words * word_bytes;
}

void FullCollector::make_plan(const RootSet& roots, size_t allowed_waste_bytes) {
  Vector<uint8_t> held(space_.regions.extent());
  for (RegionIndex region = 0; region < held.size(); ++region)
    space_.holes.set_size_class(region, SizeClass::unknown);
  space_.pin_waste_bytes = 0;
  Vector<jd_value> fixed = roots.pinned;
  fixed.insert(fixed.end(), roots.ambiguous.begin(), roots.ambiguous.end());
  if (device_) device_->fetch_marks_around(fixed);
  for (const jd_value reference : fixed) {
    const Word* object = space_.reservation.object_of(reference);
    const RegionIndex region = space_.reservation.region_of(object);
    if (region >= held.size() || held[region] || space_.regions.kind(region) == RegionKind::pinned) continue;
    held[region] = true;
    space_.pin_waste_bytes += (region_words - plan_.live_words[region]) * word_bytes;
    space_.marks.for_each_gap(region, [&](Span gap) { space_.holes.add(gap); });
  }

  // A few free regions ahead of the sources keep the workers from waiting for each other.
  // Under stress, enough of them that every object gets a new address.
  const bool stress = context_.options.stress != 0;
  const size_t spare = stress ? SIZE_MAX : 2 * size_t{context_.scheduler.pool.size()};
  plan_.choose_sources(stress ? 0 : allowed_waste_bytes, held);
  if (!device_ || !device_->index_sources(plan_)) plan_.index_sources();
  const size_t free = std::min({spare, plan_.sources.size(), space_.free_bytes() / region_bytes});
  plan_.assign_destinations(space_.regions.can_take(free) ? free : 0);
}

// A source may also be a destination.
void FullCollector::update_object_map() {
  const ObjectMap& objects = space_.objects;
  context_.for_each(Activity::planning, plan_.staying.size(), tuning::regions_per_helper, [&](size_t index) {
    const RegionIndex region = plan_.staying[index];
    if (objects.used_words(region) != plan_.live_words[region])
      space_.marks.for_each_gap(region, [&](Span gap) { objects.remove(gap); });
  });
  for (const RegionIndex source : plan_.sources) objects.clear(source);
  Word* base = space_.reservation.base();
  for (const RegionIndex source : plan_.sources) {
    const Move& move = plan_.move(source);
    objects.add({base + move.first, base + (move.first + move.split)});
    objects.add({base + (move.second + move.split), base + (move.second + plan_.live_words[source])});
  }
}

FullCollector::Result FullCollector::collect(const Request& request) {
  device_ = request.device;
  const RootSet& roots = request.roots;
  PauseRecord& pause = context_.pause;
  const auto all_roots = [&] {
    Vector<Slots> ranges = roots.slots;
    weak_.finalizers.for_each_queued(JD_FULL, [&](Slots range) { ranges.push_back(range); });
    return ranges;
  };
  for (const Span memory : space_.extents()) space_.remembered().clear(memory);
  pause.end_phase(PausePhase::roots);
  const size_t revived_bytes = mark(all_roots());
  if (device_ && (request.inspect || space_.objects.is_kept())) device_->fetch_all_marks();
  if (request.inspect) {
    request.inspect(all_roots());
    pause.end_phase(PausePhase::walk);
  }

  space_.large.sweep_all();
  if (request.large == LargeObjects::slide) slide_large_objects(request);
  Vector<Slots> other_slots;
  space_.large.for_each([&](Word* object) {
    if (const Slots slots = space_.reservation.traced_slots(object); !slots.empty())
      other_slots.push_back(slots);
  });
  space_.pinned.sweep_all(space_.marks);
  const size_t live_bytes = count_live_bytes();
  make_plan(roots, std::min(live_bytes, saturating_minus(request.usable_bytes,
                                                         live_bytes + space_.charged_list_bytes())) /
                       tuning::waste_divisor);
  if (space_.objects.is_kept()) update_object_map();
  if (device_ && device_->list_slots(plan_, other_slots)) other_slots.clear();
  other_slots.insert(other_slots.end(), roots.slots.begin(), roots.slots.end());
  pause.end_phase(PausePhase::plan);

  weak_.relocate(plan_.relocator());
  compact(context_, plan_, other_slots);
  for (const RegionIndex source : plan_.sources)
    pause.work.copied_bytes += plan_.live_words[source] * word_bytes;
  pause.end_phase(PausePhase::compact);

  for (const RegionIndex region : space_.young_regions) space_.regions.set_kind(region, RegionKind::old);
  space_.young_regions.clear();
  space_.young_spans.clear();
  space_.close_eden();
  for (const RegionIndex region : plan_.freed) space_.regions.give_back(region);
  space_.holes.add(plan_.last_gap);
  return {live_bytes, revived_bytes};
}

}  // namespace jackdaw
