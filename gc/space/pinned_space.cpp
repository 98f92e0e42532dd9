#include "gc/space/pinned_space.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace jackdaw {

size_t PinnedSpace::bucket_of(size_t words) {
  return words < exact_words ? words : exact_words + std::bit_width(words);
}

void PinnedSpace::add_hole(Span hole) {
  if (hole.words() * word_bytes >= JD_MIN_OBJECT_BYTES) holes_[bucket_of(hole.words())].push_back(hole);
}

void PinnedSpace::add_region(RegionIndex region) {
  add_hole(reservation_.region(region));
  ++region_count_;
}

// The rest of the run stays with it, so that it merges with the dead objects before it.
void PinnedSpace::close_run() {
  if (open_.start) young_.push_back(open_);
  open_ = {};
}

Word* PinnedSpace::allocate(Word header) {
  const size_t words = small_object_words(header);
  if (open_.rest.words() < words) {
    const auto bucket = std::find_if(holes_.begin() + bucket_of(words), holes_.end(), [&](const auto& holes) {
      return !holes.empty() && holes.back().words() >= words;
    });
    if (bucket == holes_.end()) return nullptr;
    close_run();
    open_ = {bucket->back().top, bucket->back()};
    bucket->pop_back();
    std::atomic_ref(reservation_.youth()[reservation_.region_of(open_.start)])
        .store(Youth::young, std::memory_order_relaxed);
  }
  Word* object = std::exchange(open_.rest.top, open_.rest.top + words);
  *object = header;
  std::fill_n(object + 1, words - 1, 0);
  return object;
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
  close_run();
  size_t promoted_words = 0;
  for (const Run& run : young_) {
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
  open_ = {};
  young_.clear();
  for (auto& holes : holes_) holes.clear();
  for (RegionIndex region = 0; region < regions_.extent(); ++region) {
    if (regions_.kind(region) != RegionKind::pinned) continue;
    reservation_.youth()[region] = Youth::old;
    marks.for_each_object(region, [](Word* object) { *object = aged(*object); });
    marks.for_each_gap(region, [&](Span gap) { free_between(gap.top, gap.end); });
  }
}

}  // namespace jackdaw
