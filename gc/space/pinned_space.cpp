#include "gc/space/pinned_space.hpp"

#include <algorithm>
#include <atomic>

namespace jackdaw {

void PinnedSpace::add_hole(Span hole) {
  if (hole.words() >= long_hole_words)
    long_holes_.add(hole);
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
  return long_holes_.take(words, std::max(words, tuning::pinned_run_words));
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

bool PinnedSpace::renew(PinnedRun& run, size_t words) {
  // What is left of a cut run rejoins the hole that it was cut from.
  if (run.rest.words() != 0 && run.rest.end - run.start >= ptrdiff_t{tuning::pinned_run_words}) {
    long_holes_.add(run.rest);
    run.rest.end = run.rest.top;
  }
  close(run);
  const Span hole = take_hole(words);
  if (!hole.top) return false;
  run = {hole.top, hole};
  std::atomic_ref(reservation_.generations()[reservation_.region_of(run.start)])
      .store(Generation::young, std::memory_order_relaxed);
  return true;
}

size_t PinnedSpace::room_for(size_t words) const {
  size_t objects = 0;
  for (size_t length = words; length < long_hole_words; ++length)
    objects += length / words * short_holes_[length].size();
  for (const auto& [start, end] : long_holes_.ranges()) objects += (end - start) / words;
  return objects * words * word_bytes;
}

void PinnedSpace::free_between(Word* start, Word* end) {
  if (poisons_) std::fill(start, end, poison);
  add_hole({start, end});
  if (long_holes_.longest() < region_words) return;
  regions_.give_back(reservation_.region_of(long_holes_.take(region_words)));
  --region_count_;
}

size_t PinnedSpace::sweep_young() {
  takes_all = false;
  size_t promoted_words = 0;
  // Neighbouring runs are swept as one, so that their dead objects make one hole.
  std::ranges::sort(young_, {}, &PinnedRun::start);
  Span dead;
  for (const PinnedRun& run : young_) {
    if (run.start != dead.end || reservation_.index_of(run.start) % region_words == 0) {
      free_between(dead.top, dead.end);
      dead.top = run.start;
    }
    reservation_.generations()[reservation_.region_of(run.start)] = Generation::old;
    for (Word *object = run.start, *next = nullptr; object < run.rest.top; object = next) {
      next = object + small_object_words(*object);
      if (is_young(object)) continue;
      free_between(dead.top, object);
      promoted_words += next - object;
      dead.top = next;
    }
    dead.end = run.rest.end;
  }
  free_between(dead.top, dead.end);
  young_.clear();
  return promoted_words;
}

void PinnedSpace::sweep(const Marks& marks) {
  takes_all = false;
  young_.clear();
  short_holes_ = {};
  long_holes_ = Extents(Extents::Reach::within_a_region);
  for (RegionIndex region = 0; region < regions_.extent(); ++region) {
    if (regions_.kind(region) != RegionKind::pinned) continue;
    reservation_.generations()[region] = Generation::old;
    marks.for_each_object(region, make_old);
    marks.for_each_gap(region, [&](Span gap) { free_between(gap.top, gap.end); });
  }
}

}  // namespace jackdaw
