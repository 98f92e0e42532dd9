#include "gc/space/pinned_space.hpp"

#include <algorithm>

namespace jackdaw {

void PinnedSpace::add_hole(Span hole) {
  if (hole.words() >= long_hole_words) {
    long_holes_.add(hole);
  } else if (hole.words() * word_bytes >= JD_MIN_OBJECT_BYTES) {
    ShortHoles& list = short_holes_[hole.words()];
    hole.top[1] = reinterpret_cast<Word>(std::exchange(list.first, hole.top));
    ++list.count;
  }
}

Span PinnedSpace::take_hole(size_t words) {
  for (size_t length = words; length < long_hole_words; ++length) {
    ShortHoles& list = short_holes_[length];
    if (list.count == 0) continue;
    --list.count;
    Word* start = std::exchange(list.first, reinterpret_cast<Word*>(list.first[1]));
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
  objects_.add({run.start, run.rest.top});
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
  snapshot_.mark_new(hole);
  run = {hole.top, hole};
  reservation_.set_generation(reservation_.region_of(run.start), Generation::young);
  return true;
}

size_t PinnedSpace::room_for(size_t words) const {
  size_t objects = 0;
  for (size_t length = words; length < long_hole_words; ++length)
    objects += length / words * short_holes_[length].count;
  for (const auto& [start, end] : long_holes_.ranges()) objects += (end - start) / words;
  return objects * words * word_bytes;
}

// While a cycle marks, an empty region may have marks, which only the sweep clears.
void PinnedSpace::free(Span dead) {
  if (poisons_) std::fill(dead.top, dead.end, poison);
  objects_.remove(dead);
  add_hole(dead);
  if (long_holes_.longest() < region_words || snapshot_.is_marking()) return;
  regions_.give_back(reservation_.region_of(long_holes_.take(region_words)));
  --region_count_;
}

void PinnedSpace::make_young_old() {
  for (const PinnedRun& run : young_) relabel({run.start, run.rest.top});
}

void PinnedSpace::sweep_young(FunctionRef<void(Span)> promoted) {
  takes_all = false;
  // Neighbouring runs are swept as one, so that their dead objects make one hole.
  std::ranges::sort(young_, {}, &PinnedRun::start);
  Span dead;
  for (const PinnedRun& run : young_) {
    if (run.start != dead.end || reservation_.index_of(run.start) % region_words == 0) {
      free(dead);
      dead.top = run.start;
    }
    reservation_.set_generation(reservation_.region_of(run.start), Generation::old);
    for (Word *object = run.start, *next = nullptr; object < run.rest.top; object = next) {
      next = object + small_object_words(*object);
      if (says_young(object)) continue;
      free({dead.top, object});
      promoted({object, next});
      dead.top = next;
    }
    dead.end = run.rest.end;
  }
  free(dead);
  young_.clear();
}

void PinnedSpace::drop_holes() {
  short_holes_ = {};
  while (discard_some()) {
  }
  std::swap(long_holes_, dropped_);
}

bool PinnedSpace::discard_some() {
  for (size_t left = tuning::large_objects_per_sweep; left > 0 && dropped_.words() != 0; --left)
    dropped_.take_last(region_words);
  return dropped_.words() != 0;
}

void PinnedSpace::sweep_all(const Marks& marks) {
  takes_all = false;
  young_.clear();
  drop_holes();
  while (discard_some()) {
  }
  for (RegionIndex region = 0; region < regions_.extent(); ++region) {
    if (regions_.kind(region) != RegionKind::pinned) continue;
    reservation_.set_generation(region, Generation::old);
    marks.for_each_object(region, make_old);
    marks.for_each_gap(region, [&](Span gap) { free(gap); });
  }
}

}  // namespace jackdaw
