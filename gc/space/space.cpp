#include "gc/space/space.hpp"

#include <algorithm>

#include "gc/os/topology.hpp"

namespace jackdaw {
namespace {

size_t large_address_bytes(const Options& options) {
  return options.max_heap * (options.limits.address_bytes == Limits::none ? tuning::large_address_factor : 1);
}

}  // namespace

Space::Space(const Options& options)
    : reservation(options, large_address_bytes(options)),
      regions(reservation, options.poisons() ? RegionPool::Reuse::poisoned : RegionPool::Reuse::at_once),
      greys(reservation, marks, options.queue_size * tuning::greys_per_queued_task),
      objects(options, reservation),
      large(options, reservation, marks, snapshot),
      pinned(reservation, regions, snapshot, objects, options.poisons()),
      max_bytes_(options.max_heap) {
  if (options.min_heap != 0) regions.commit_start(options.min_heap, memory_nodes());
}

ObjectMap::Found Space::object_around(const Word* address) const {
  if (address >= reservation.large_part().top) return {large.object_around(address)};
  const RegionIndex region = reservation.region_of(address);
  if (region >= regions.extent() || regions.kind(region) == RegionKind::free) return {};
  return objects.find(address);
}

RegionIndex Space::take_region(RegionKind kind) {
  const RegionIndex region = regions.take(kind, current_node());
  if (kind == RegionKind::eden || kind == RegionKind::survivor) young_regions.push_back(region);
  if (kind == RegionKind::old) intake_bytes += region_bytes;
  holes.set_size_class(region, SizeClass::unknown);
  objects.clear(region);
  stay_within_max();
  return region;
}

LargeSpace::Block Space::reserve_large(size_t words) {
  LargeSpace::Block block = large.reserve(words);
  if (!block.start && large.warm_bytes() != 0) {
    release_large_now();  // which merges the two kinds of hole
    block = large.reserve(words);
  }
  stay_within_max();
  return block;
}

bool Space::holes_will_do() const {
  return holes.passed_over_bytes() <= max_bytes_ / tuning::passed_over_divisor &&
         free_bytes() >= tuning::least_young_room_bytes;
}

RegionIndex Space::take_old_region(SizeClass size_class) {
  if (holes.bytes() > max_bytes_ / tuning::headroom_divisor) holes.note_passed_over(region_bytes);
  const RegionIndex region = take_region(RegionKind::old);
  holes.set_size_class(region, size_class);
  return region;
}

// When few regions are free, smaller objects may cut up the holes that were kept for longer ones.
std::optional<RegionIndex> Space::take_holes(SizeClass size_class) {
  std::optional<RegionIndex> region = holes.take(size_class);
  const bool scarce = lacking_bytes() != 0;
  for (const SizeClass longer : {SizeClass::medium, SizeClass::long_objects})
    if (!region && scarce && longer > size_class) region = holes.take(longer);
  if (region) intake_bytes += holes.usable_bytes(*region);
  return region;
}

void Space::add_young_span(Span span) {
  if (span.words() == 0) return;
  if (!young_spans.empty() && young_spans.back().end == span.top &&
      reservation.index_of(span.top) % region_words != 0)
    young_spans.back().end = span.end;
  else
    young_spans.push_back(span);
  objects.add(span);
}

Span Space::warm_up(size_t count) {
  if (regions.warm_count() >= count || committed_bytes() + huge_page_bytes > max_bytes_) return {};
  return regions.warm_group(current_node());
}

void Space::promote_region(RegionIndex region) {
  regions.set_kind(region, RegionKind::old);
  intake_bytes += region_bytes;
  if (listener) listener->became_old(reservation.region(region));
}

void Space::demote_region(RegionIndex region) {
  regions.set_kind(region, RegionKind::survivor);
  holes.set_size_class(region, SizeClass::unknown);
  young_regions.push_back(region);
}

// One that was dead at a snapshot may still have slots remembered from before it.
bool Space::sweep_some_large() {
  return large.sweep_some([&](Word* dead) { remembered().remove(all_slots_of(dead)); });
}

size_t Space::sweep_young_in_place() {
  size_t words = 0;
  large.sweep_young([&](Word* object) {
    words += object_words(object);
    large_intake_bytes += object_words(object) * word_bytes;
    candidates.scan_slots_soon(reservation.traced_slots(object));
    if (listener) listener->large_became_old(object);
  });
  pinned.sweep_young([&](Span object) {
    words += object.words();
    candidates.scan_objects_soon(object);
    if (listener) listener->became_old(object);
  });
  intake_bytes += words * word_bytes;
  return words * word_bytes;
}

// While a cycle marks, a large object that has died young keeps its mark.
std::optional<Space::Leaving> Space::begin_large_release(size_t most_bytes) {
  const Span memory = large.take_to_release(divide_up(most_bytes, word_bytes));
  return memory.top ? std::optional(Leaving{memory, !snapshot.is_marking()}) : std::nullopt;
}

std::optional<Space::Leaving> Space::begin_region_release(size_t most_bytes, RegionPool::Groups groups) {
  const Span memory = regions.take_to_release(divide_up(most_bytes, region_bytes), groups);
  return memory.top ? std::optional(Leaving{memory, true}) : std::nullopt;
}

void Space::release_tables(const Leaving& leaving) const {
  for (const RememberedSet& set : remembered_) set.release(leaving.memory);
  plans_and_holes.release(leaving.memory);
  objects.release(leaving.memory);
  if (leaving.with_marks) marks.table().release(leaving.memory);
}

void Space::release(const Leaving& leaving) const {
  release_and_zero(leaving.memory);
  release_tables(leaving);
}

// A page at either end of a large hole could not go back until all of it was cold. Likewise, a huge page may
// be huge again once all of it is cold.
void Space::end_release(const Leaving& leaving) {
  const Span memory = leaving.memory;
  if (memory.top < reservation.large_part().top) return regions.released(memory);
  const Span hole = large.released(memory);
  const auto whole_units = [&](size_t bytes) {
    const size_t words = bytes / word_bytes, first = reservation.index_of(memory.top),
                 end = reservation.index_of(memory.end);
    Word* top = reservation.base() + round_down(first, words);
    Word* last = reservation.base() + round_up(end, words);
    top += top < hole.top ? words : 0;
    return Span{top, std::max(top, last - (last > hole.end ? words : 0))};
  };
  if (const Span pages = whole_units(page_bytes()); pages.top < memory.top || pages.end > memory.end)
    release_huge_pages(pages.top, pages.words() * word_bytes);
  if (const Span huge = whole_units(huge_page_bytes); huge.words() != 0) {
    allow_huge_pages(huge.top, huge.words() * word_bytes);
    if (huge.top < memory.top || huge.end > memory.end) release_tables({huge, !snapshot.is_marking()});
  }
}

bool Space::release_now(const std::optional<Leaving>& leaving) {
  if (!leaving) return false;
  release(*leaving);
  end_release(*leaving);
  return true;
}

void Space::release_large_now() {
  while (release_now(begin_large_release(large.warm_bytes()))) {
  }
}

// Free memory of one kind makes way for memory in use of the other.
void Space::stay_within_max() {
  while (const size_t excess = saturating_minus(committed_bytes(), max_bytes_)) {
    const size_t groups = round_up(excess, huge_page_bytes);
    if (!release_now(begin_large_release(excess)) &&
        !release_now(begin_region_release(groups, RegionPool::Groups::keep_whole)) &&
        !release_now(begin_region_release(excess, RegionPool::Groups::split)))
      return;
  }
}

}  // namespace jackdaw
