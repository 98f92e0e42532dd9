#include "gc/mark/sweeper.hpp"

#include <algorithm>

namespace jackdaw {

void Sweeper::start() {
  const std::span kinds(space_.snapshot.kinds(), space_.snapshot.region_count());
  unadopted_ = kinds.size() - std::ranges::count(kinds, RegionKind::free);
  next_ = 0;
  last_swept_ = adopting_ = none;
  space_.holes.clear();
  space_.pinned.drop_holes();
}

// For a region that was tenured or compacted, and so holds objects of any size.
SizeClass Sweeper::class_of_most_words(RegionIndex region) const {
  std::array<size_t, size_classes> words{};
  const Word* start = space_.reservation.region(region).top;
  space_.marks.for_each_mark(region, [&](size_t word, Mark mark) {
    const size_t length =
        mark_words_field(mark) ? mark_words_field(mark) : small_object_words(header_of(start + word));
    words[index_of(size_class_of(length))] += length;
  });
  return static_cast<SizeClass>(1 + std::ranges::max_element(words) - words.begin());
}

void Sweeper::sweep(RegionIndex region) {
  Holes& holes = space_.holes;
  swept_[region].empty = space_.marks.is_clear(region);
  if (swept_[region].empty && space_.snapshot.kinds()[region] != RegionKind::candidate) return;

  const bool pinned = space_.snapshot.kinds()[region] == RegionKind::pinned;
  std::array<size_t, size_classes> usable{};
  holes.clear_bits(region);
  space_.marks.prefetch_long_objects(region);
  space_.marks.for_each_gap(region, [&](Span gap) __attribute__((always_inline)) {
    if (poisons_) std::fill(gap.top, gap.end, poison);
    holes.set_bits(gap);
    space_.objects.remove(gap);
    for (const SizeClass each : all_size_classes)
      usable[index_of(each)] += gap.words() >= least_words(each) ? gap.words() : 0;
  });
  holes.set_usable_words(region, 0);
  if (!pinned && usable[index_of(SizeClass::small)] >= region_words / tuning::listed_holes_divisor) {
    if (holes.size_class(region) == SizeClass::unknown)
      holes.set_size_class(region, class_of_most_words(region));
    holes.set_usable_words(region, usable[index_of(holes.size_class(region))]);
  }
  space_.marks.clear(region);
}

bool Sweeper::advance() {
  const SnapshotMap& snapshot = space_.snapshot;
  RegionIndex region = 0;
  do {
    if (next_.load(std::memory_order_relaxed) >= snapshot.region_count()) return false;
    region = next_.fetch_add(1, std::memory_order_relaxed);
  } while (region >= snapshot.region_count() || snapshot.kinds()[region] == RegionKind::free);
  sweep(region);
  RegionIndex last = last_swept_.load(std::memory_order_relaxed);
  do {
    swept_[region].next = last;
  } while (
      !last_swept_.compare_exchange_weak(last, region, std::memory_order_release, std::memory_order_relaxed));
  return true;
}

void Sweeper::adopt_pinned(RegionIndex region) {
  Span rest = space_.reservation.region(region);
  if (swept_[region].empty) return space_.pinned.free(rest);
  for (Span hole; (hole = space_.holes.first_in(rest)).words() != 0; rest.top = hole.end)
    space_.pinned.free(hole);
}

bool Sweeper::adopt(size_t regions) {
  for (size_t effort = 0; effort < regions; ++effort, --unadopted_) {
    if (adopting_ == none && last_swept_.load(std::memory_order_relaxed) != none)
      adopting_ = last_swept_.exchange(none, std::memory_order_acquire);
    if (adopting_ == none) break;
    const RegionIndex region = std::exchange(adopting_, swept_[adopting_].next);
    const bool candidate = space_.snapshot.kinds()[region] == RegionKind::candidate;
    if (space_.regions.kind(region) == RegionKind::pinned) {
      adopt_pinned(region);
      effort += tuning::regions_per_pinned_region;
    } else if (!candidate && swept_[region].empty) {
      space_.regions.give_back(region);
    } else if (!candidate) {
      space_.holes.list_if_roomy(region);
    }
  }
  const bool large_left = space_.sweep_some_large(), lists_left = space_.pinned.discard_some();
  return unadopted_ == 0 && !large_left && !lists_left;
}

}  // namespace jackdaw
