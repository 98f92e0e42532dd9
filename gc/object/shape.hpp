// The sizes of a small object, as constants where they are common.
//
// A loop that computes sizes from each header must wait for that load before it knows where to store. One
// that branches on the shape runs ahead on the prediction, through code with no inner loop.
#pragma once

#include "gc/object/layouts.hpp"

namespace jackdaw {

struct Shape {
  size_t slots, words;
  bool is_plain = false;  // it is known to have no raw slots, in a heap with one tag for references

  size_t raw_slots(const Layouts& layouts, Word header) const {
    return is_plain ? 0 : layouts.raw_slots(header, slots);
  }
};

inline bool has_one_tag(const jd_decoder& decoder) { return decoder.low_tags == UINT64_MAX; }

// The bits of a header that are compared with the common shapes. Raw slots and sets of tags cost the common
// shapes nothing, because an object that may have either matches none of them.
struct ShapeMask {
  static constexpr Word raw_bytes = JD_MAX_RAW_FIELD << JD_HEADER_RAW_SHIFT;
  Word bits = Word{JD_SLOTS_ESCAPE} << JD_HEADER_SLOTS_SHIFT | raw_bytes | Layouts::header_bit;

  static ShapeMask of(const jd_decoder& decoder) { return has_one_tag(decoder) ? ShapeMask{} : ShapeMask{0}; }
};

// Calls `action(shape)`, which should be always inlined, for a header that is not large.
template <class Action>
[[gnu::always_inline]] inline auto with_shape(Word header, ShapeMask mask, Action action) {
  const Word sizes = header & mask.bits;
  const auto only_slots = [&](Word count) { return sizes == count << JD_HEADER_SLOTS_SHIFT; };
  if (only_slots(2)) [[likely]]
    return action(Shape{2, 3, true});
  if (only_slots(3)) return action(Shape{3, 4, true});
  if (only_slots(4)) return action(Shape{4, 5, true});
  if (only_slots(1)) return action(Shape{1, 2, true});
  const size_t slots = jd_header_slots_field(header);
  if (slots == 0) return action(Shape{0, small_object_words(header), true});
  if ((sizes & ~ShapeMask::raw_bytes) == 2 << JD_HEADER_SLOTS_SHIFT)
    return action(Shape{2, small_object_words(header), true});
  return action(Shape{slots, small_object_words(header)});
}

// Makes the headers of small objects that lie side by side say old.
inline void relabel(Span objects) {
  for (Word* object = objects.top; object < objects.end;) {
    const Word header = header_of(object);
    __builtin_prefetch(object + tuning::relabel_ahead_words, 1);
    make_old(object);
    with_shape(header, {}, [&](Shape shape) __attribute__((always_inline)) { object += shape.words; });
  }
}

}  // namespace jackdaw
