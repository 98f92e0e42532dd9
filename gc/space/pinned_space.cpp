#include "gc/space/pinned_space.hpp"

#include <algorithm>
#include <atomic>

namespace jackdaw {

void PinnedSpace::add_hole(Span hole) {
  if (hole.words() >= long_hole_words)
    long_holes_.emplace(hole.words(), hole.top);
  else if (hole.words() * word_bytes >= JD_MIN_OBJECT_BYTES)
    short_holes_[hole.words()].push_back(hole.top);
}

Span PinnedSpace::take_hole(size_t words) {
  for (size_t length = words; length < long_hole_words; ++length) {
    if (short_holes_[length].empty()) continue;
    Word* start = short_holes_[length].back();
    short_holes_[length].pop_back();
    return {start, start + length};
  }
  const auto fit = long_holes_.lower_bound(words);
  if (fit == long_holes_.end()) return {};
  const Span hole{fit->second, fit->second + fit->first};
  long_holes_.erase(fit);
  return hole;
}

void PinnedSpace::add_region(RegionIndex region) {
  add_hole(reservation_.region(region));
  ++region_count_;
}

// The rest of the run stays with it, so that it merges with the dead objects before it.
void PinnedSpace::close(PinnedRun& run) {
  if (run.start) young_.push_back(run);
  run = {};
}

void PinnedSpace::give_up_rest(PinnedRun& run) {
  add_hole(run.rest);
  run.rest.end = run.rest.top;
}

bool PinnedSpace::make_room(PinnedRun& run, size_t words) {
  if (run.rest.words() >= words) return true;
  const Span hole = take_hole(words);
  if (!hole.top) return false;
  close(run);
  run = {hole.top, hole};
  std::atomic_ref(reservation_.youth()[reservation_.region_of(run.start)])
      .store(Youth::young, std::memory_order_relaxed);
  return true;
}

size_t PinnedSpace::room_for(size_t words) const {
  size_t objects = 0;
  for (size_t length = words; length < long_hole_words; ++length)
    objects += length / words * short_holes_[length].size();
  for (const auto& hole : long_holes_) objects += hole.first / words;
  return objects * words * word_bytes;
}

void PinnedSpace::free_between(Word* start, Word* end) {
  if (end - start == region_words) {
    regions_.give_back(reservation_.region_of(start));
    --region_count_;
    return;
  }
  if (poisons_) std::fill(start, end, poison);
  add_hole({start, end});
}

size_t PinnedSpace::sweep_young() {
  takes_all = false;
  size_t promoted_words = 0;
  for (const PinnedRun& run : young_) {
    reservation_.youth()[reservation_.region_of(run.start)] = Youth::old;
    Word* dead_from = run.start;
    for (Word *object = run.start, *next = nullptr; object < run.rest.top; object = next) {
      next = object + small_object_words(*object);
      if (is_young(object)) continue;
      free_between(dead_from, object);
      promoted_words += next - object;
      dead_from = next;
    }
    free_between(dead_from, run.rest.end);
  }
  young_.clear();
  return promoted_words;
}

void PinnedSpace::sweep(const Marks& marks) {
  takes_all = false;
  young_.clear();
  short_holes_ = {};
  long_holes_.clear();
  for (RegionIndex region = 0; region < regions_.extent(); ++region) {
    if (regions_.kind(region) != RegionKind::pinned) continue;
    reservation_.youth()[region] = Youth::old;
    marks.for_each_object(region, make_old);
    marks.for_each_gap(region, [&](Span gap) { free_between(gap.top, gap.end); });
  }
}

}  // namespace jackdaw
