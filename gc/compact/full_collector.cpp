#include "gc/compact/full_collector.hpp"

#include <algorithm>
#include <numeric>

#include "gc/compact/compactor.hpp"
#include "gc/mark/cpu_marker.hpp"

namespace jackdaw {
namespace {

// LocalBuffer the roots that are added to a trace.
class WatchedTrace final : public Trace {
 public:
  explicit WatchedTrace(Trace& trace) : trace_(trace) {}

  std::vector<jd_value> added;

  bool survives(jd_value& value) const override { return trace_.survives(value); }
  void add_roots(Slots roots) override {
    added.insert(added.end(), roots.begin(), roots.end());
    trace_.add_roots(roots);
  }
  void run() override { trace_.run(); }
  const std::vector<size_t>& run_watched() override { return trace_.run_watched(); }

 private:
  Trace& trace_;
};

}  // namespace

void for_each_live_object(const Space& space, const std::function<void(Word*)>& visit) {
  for (RegionIndex region = 0; region < space.regions.extent(); ++region)
    if (space.regions.kind(region) != RegionKind::free) space.marks.for_each_object(region, std::cref(visit));
  space.large.for_each([&](Word* object) {
    if (space.marks.of(object)) visit(object);
  });
}

void FullCollector::commit_tables(RegionIndex first, RegionIndex end) const {
  if (end * region_bytes < tuning::warm_tables_bytes) return;
  if (first * region_bytes < tuning::warm_tables_bytes) first = 0;
  commit_pages(space_.marks.of_region(first), (end - first) * Marks::per_region);
  commit_pages(plan_.blocks_of(first).data(), (end - first) * plan_.blocks_of(first).size_bytes());
}

void FullCollector::release_tables() {
  const RegionIndex regions = space_.regions.used_count() + space_.regions.warm_count();
  space_.marks.release(regions);
  plan_.release(regions);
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

void FullCollector::mark(std::span<const Slots> roots) {
  PauseRecord& pause = context_.pause;
  for (const Slots range : roots) pause.work.root_slots += range.size();
  CpuMarker cpu(context_);
  if (device_ && device_->mark(roots)) {
    if (!weak_.empty()) device_->fetch_all_marks();
    WatchedTrace trace(cpu.trace());
    weak_.settle(JD_FULL, trace, pause.work);
    pause.end_phase("weak");
    return device_->catch_up(trace.added);
  }
  cpu.mark(roots);
  pause.end_phase(MarkVisitor::phase);
  weak_.settle(JD_FULL, cpu.trace(), pause.work);
  pause.end_phase("weak");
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
  std::vector<bool> held(space_.regions.extent());
  space_.old_gaps.clear();
  space_.pin_waste_bytes = space_.kept_waste_bytes = 0;
  if (device_) device_->fetch_marks_around(roots.pinned);
  for (const Word* object : roots.pinned) {
    const RegionIndex region = space_.reservation.region_of(object);
    if (region >= held.size() || held[region] || space_.regions.kind(region) == RegionKind::pinned) continue;
    held[region] = true;
    space_.pin_waste_bytes += (region_words - plan_.live_words[region]) * word_bytes;
    space_.marks.for_each_gap(region, [&](Span gap) { space_.add_old_gap(gap); });
  }

  // A few free regions ahead of the sources keep the workers from waiting for each other.
  // Under stress, enough of them that every object gets a new address.
  const bool stress = context_.options.stress != 0;
  const size_t spare = stress ? SIZE_MAX : 2 * size_t{context_.scheduler.pool.size()};
  plan_.choose_sources(stress ? 0 : allowed_waste_bytes, held);
  if (!device_ || !device_->index_sources(plan_)) plan_.index_sources();
  plan_.assign_destinations(std::min(spare, space_.free_bytes() / region_bytes));
}

size_t FullCollector::collect(const RootSet& roots, size_t usable_bytes, const Inspector& inspect,
                              Accelerator* device) {
  device_ = device;
  PauseRecord& pause = context_.pause;
  const auto all_roots = [&] {
    std::vector<Slots> ranges = roots.slots;
    ranges.push_back(weak_.finalizers.queued(JD_FULL));
    return ranges;
  };
  space_.take_remembered_cards([&](const jd_value* card) { space_.remembered.clear_card(card); });
  pause.end_phase("roots");
  mark(all_roots());
  if (inspect) {
    if (device_) device_->fetch_all_marks();
    inspect(all_roots());
    pause.end_phase("walk");
  }

  std::vector<Slots> other_slots;
  space_.large.sweep([&](Word* object) {
    if (!std::exchange(space_.marks.of(object), 0)) return false;
    other_slots.push_back(slots_of(object));
    return true;
  });
  space_.pinned.sweep(space_.marks);
  const size_t live_bytes = count_live_bytes();
  make_plan(roots, std::min(live_bytes, saturating_minus(usable_bytes, live_bytes)) / tuning::waste_divisor);
  if (device_ && device_->list_slots(plan_, other_slots)) other_slots.clear();
  other_slots.insert(other_slots.end(), roots.slots.begin(), roots.slots.end());
  pause.end_phase("plan");

  weak_.ephemerons.end_full(plan_.relocator());
  weak_.finalizers.end_full(plan_.relocator());
  compact(context_, plan_, other_slots);
  for (const RegionIndex source : plan_.sources)
    pause.work.copied_bytes += plan_.live_words[source] * word_bytes;
  pause.end_phase("compact");

  for (const RegionIndex region : space_.young_regions) space_.regions.set_kind(region, RegionKind::old);
  space_.young_regions.clear();
  for (const RegionIndex region : plan_.freed) space_.regions.give_back(region);
  space_.add_old_gap(plan_.last_gap);
  return live_bytes;
}

}  // namespace jackdaw
