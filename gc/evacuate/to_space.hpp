// One worker's room to copy into: a span for survivors that stay young, and one for those that are promoted.
#pragma once

#include <array>

#include "gc/space/space.hpp"

namespace jackdaw {

class alignas(cache_line) ToSpace {
 public:
  enum Destination : size_t { survivor, old };

  explicit ToSpace(Space& space) : space_(space) {}

  std::array<Span, 2> spans{};

  // Replaces a span by one with room for `words`. The copy reserve guarantees that there is one.
  [[gnu::noinline]] void refill(size_t destination, size_t words) {
    retire(destination);
    const std::lock_guard guard(space_.refill_lock);
    Span& span = spans[destination];
    while (destination == old && span.words() < words && !space_.old_gaps.empty()) {
      span = space_.old_gaps.back();
      space_.old_gaps.pop_back();
    }
    if (span.words() < words) {
      const RegionIndex region =
          space_.take_region(destination == old ? RegionKind::old : RegionKind::survivor);
      if (destination == survivor) space_.reservation.generations()[region] = Generation::to_space;
      span = space_.reservation.region(region);
    }
    starts_[destination] = span.top;
  }

  // After a collection: gives up both spans, and adds what was copied to `work`.
  void finish(jd_work& work) {
    space_.add_old_gap(spans[old]);
    retire(survivor);
    retire(old);
    work.copied_bytes += (copied_words_[survivor] + copied_words_[old]) * word_bytes;
    work.promoted_bytes += copied_words_[old] * word_bytes;
    copied_words_ = {};
  }

 private:
  void retire(size_t destination) {
    copied_words_[destination] += spans[destination].top - starts_[destination];
    spans[destination] = {};
    starts_[destination] = nullptr;
  }

  Space& space_;
  std::array<Word*, 2> starts_{};
  std::array<size_t, 2> copied_words_{};
};

}  // namespace jackdaw
