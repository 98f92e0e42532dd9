#include "gc/space/large_space.hpp"

#include <algorithm>

#include "gc/os/atomic.hpp"

namespace jackdaw {

LargeSpace::LargeSpace(const Reservation& reservation, bool poisons)
    : reservation_(reservation), poisons_(poisons), end_(reservation.large_part().top) {
  cold_.add(reservation.large_part());
}

LargeSpace::Block LargeSpace::reserve(size_t words, const Released& released) {
  Block block{.start = warm_.take(words), .words = words};
  if (!block.start) {
    if (cold_.longest() < words) release(0, released);  // merges the two kinds of hole
    block.start = cold_.take(words);
    block.zeroed = true;
  }
  if (block.start) {
    used_words_ += words;
    end_ = std::max(end_, block.start + words);
  }
  return block;
}

Word* LargeSpace::adopt(Block block, jd_type type, size_t slots, size_t raw_bytes) {
  Word* object = block.start + size_words;
  young_.push_back(object);
  young_words_ += block.words;
  object[-2] = slots;
  object[-1] = raw_bytes;
  object[0] = jd_header_make(type, JD_SLOTS_ESCAPE, 0);
  std::atomic_ref(reservation_.generations()[reservation_.region_of(object)])
      .store(Generation::young, std::memory_order_relaxed);
  return object;
}

// Neighbours are merged here first, since they tend to die together and `warm_` is slow.
void LargeSpace::free_all(const std::vector<Word*>& objects) {
  Span run;
  for (Word* object : objects) {
    Word* start = object - size_words;
    const size_t words = block_words(object_words(object));
    if (poisons_) std::fill_n(start, JD_LARGE_OBJECT_BYTES / word_bytes, poison);
    used_words_ -= words;
    if (run.end != start) {
      if (run.top) warm_.add(run);
      run.top = start;
    }
    run.end = start + words;
  }
  if (run.top) warm_.add(run);
}

void LargeSpace::forget_young() {
  for (const Word* object : young_)
    reservation_.generations()[reservation_.region_of(object)] = Generation::old;
  young_.clear();
  young_words_ = 0;
}

size_t LargeSpace::sweep_young() {
  std::vector<Word*> dead;
  size_t promoted_words = 0;
  for (Word* object : young_) {
    (is_young(object) ? dead : old_).push_back(object);
    if (!is_young(object)) promoted_words += object_words(object);
  }
  forget_young();
  free_all(dead);
  return promoted_words;
}

void LargeSpace::sweep(const std::function<bool(Word*)>& live) {
  for (Word* object : young_) make_old(object);
  std::vector<Word*> kept, dead;
  for_each([&](Word* object) { (live(object) ? kept : dead).push_back(object); });
  old_ = std::move(kept);
  forget_young();
  free_all(dead);
}

void LargeSpace::release(size_t keep_words, const Released& released) {
  const size_t page_words = page_bytes() / word_bytes;
  while (warm_.words() > keep_words) {
    const Span span =
        warm_.take_last(round_up(warm_.words() - keep_words, tuning::large_granule_bytes / word_bytes));
    const Span hole = cold_.add(span);
    // A page at either end goes back only if all of it is now cold; otherwise our part of it is zeroed.
    const size_t edge = std::min(page_words, span.words());
    std::fill_n(span.top, edge, 0);
    std::fill_n(span.end - edge, edge, 0);
    const Span pages{std::max(hole.top, span.top - page_words), std::min(hole.end, span.end + page_words)};
    release_pages(pages.top, pages.words() * word_bytes);
    released(pages);
  }
}

}  // namespace jackdaw
