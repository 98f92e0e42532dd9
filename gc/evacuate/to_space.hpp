// One worker's room to copy into: a span for survivors that stay young, and one for each size class of those
// that are promoted. It keeps the old ones from one collection to the next.
#pragma once

#include <array>

#include "gc/evacuate/hole_filler.hpp"

namespace jackdaw {

class alignas(cache_line) ToSpace {
 public:
  static constexpr size_t survivor = 0;  // a size class is the index of its own span

  explicit ToSpace(Space& space)
      : space_(space),
        fillers_{HoleFiller(space, SizeClass::small), HoleFiller(space, SizeClass::medium),
                 HoleFiller(space, SizeClass::long_objects)} {}

  std::array<Span, 1 + size_classes> spans{};

  // Each class may leave a region partly filled, which a tight heap cannot afford.
  bool uses_classes = false;

  size_t old_span_for(size_t words) const {
    return static_cast<size_t>(words <= tuning::small_class_words || !uses_classes ? SizeClass::small
                                                                                   : size_class_of(words));
  }

  // The span to bump for an object of this size.
  [[gnu::always_inline]] Span& room_for(size_t index, size_t words) {
    if (spans[index].words() < words) [[unlikely]]
      refill(index, words);
    return spans[index];
  }

  // A piece of a span, for copies that are made later. Before finish(), what they leave of it must become a
  // dead object.
  static constexpr size_t least_filler_words = 2;
  Span cut(size_t index, size_t least_words, size_t most_words);
  void fill_unused(size_t index, Span rest);

  // Before a collection.
  void begin() {
    longest_promoted_ = {};
    promoted_.clear();
  }

  // After it: gives up the survivors' span, and adds what was copied to `work`.
  void finish(jd_work& work);

  // Then, unless the collection is undone: tells the space what has been promoted.
  void publish_promoted();

  // Gives up the others too.
  void drop();

 private:
  [[gnu::noinline]] void refill(size_t index, size_t words);
  void count_copies(size_t index);
  void report_promoted(Span& stretch);

  Space& space_;
  std::array<Word*, 1 + size_classes> starts_{};
  std::array<size_t, 1 + size_classes> copied_words_{};
  size_t young_filler_words_ = 0;
  Span longest_promoted_;
  Vector<Span> promoted_;  // only for the map of objects
  std::array<Span, size_classes>
      stretches_{};  // within a region, around what the listener has yet to hear of
  std::array<HoleFiller, size_classes> fillers_;
};

}  // namespace jackdaw
