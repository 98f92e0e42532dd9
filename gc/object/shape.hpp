// The sizes of a small object, as constants where they are common.
//
// A loop that computes sizes from each header must wait for that load before it knows where to store. One
// that branches on the shape runs ahead on the prediction, through code with no inner loop.
#pragma once

#include "gc/object/layouts.hpp"

namespace jackdaw {

struct Shape {
  size_t slots, words;
  bool may_have_raw_slots = false;

  size_t raw_slots(const Layouts& layouts, Word header) const {
    return may_have_raw_slots ? layouts.raw_slots(header, slots) : 0;
  }
};

// Calls `action(shape)`, which should be always inlined, for a header that is not large.
template <class Action>
[[gnu::always_inline]] inline auto with_shape(Word header, Action action) {
  constexpr Word slots_and_layout = Word{JD_SLOTS_ESCAPE} << JD_HEADER_SLOTS_SHIFT | Layouts::header_bit;
  constexpr Word sizes = slots_and_layout | JD_MAX_RAW_FIELD << JD_HEADER_RAW_SHIFT;
  const auto only_slots = [&](Word count) { return (header & sizes) == count << JD_HEADER_SLOTS_SHIFT; };
  if (only_slots(2)) [[likely]]
    return action(Shape{2, 3});
  if (only_slots(3)) return action(Shape{3, 4});
  if (only_slots(4)) return action(Shape{4, 5});
  if (only_slots(1)) return action(Shape{1, 2});
  const size_t slots = jd_header_slots_field(header);
  if (slots == 0) return action(Shape{0, small_object_words(header)});
  if ((header & slots_and_layout) == 2 << JD_HEADER_SLOTS_SHIFT)
    return action(Shape{2, small_object_words(header)});
  return action(Shape{slots, small_object_words(header), true});
}

// Makes the headers of small objects that lie side by side say old.
inline void relabel(Span objects) {
  for (Word* object = objects.top; object < objects.end;) {
    const Word header = header_of(object);
    __builtin_prefetch(object + tuning::relabel_ahead_words, 1);
    make_old(object);
    with_shape(header, [&](Shape shape) __attribute__((always_inline)) { object += shape.words; });
  }
}

}  // namespace jackdaw
