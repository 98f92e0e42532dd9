// One mark, as the CPU and the GPU both write it.
//
//   bit 7: marked    bit 6: the object starts in the second word of its 16 bytes
//   bits 0 to 5: its length in words, or 0 if that does not fit and the header must be read
//
// A grey mark has bit 0 instead of bit 7: the object is alive, and has yet to be scanned.
#pragma once

#include <jackdaw/internal/layout.h>

namespace jackdaw {

using Mark = uint8_t;

inline constexpr size_t least_long_words = 64;  // too many for a mark

// For an object of `words` words that starts at the heap word `index`.
JD_INLINE Mark make_mark(size_t index, size_t words) {
  return static_cast<Mark>(0x80 | (index & 1) << 6 | (words < least_long_words ? words : 0));
}
JD_INLINE Mark grey_mark(size_t index) { return static_cast<Mark>(1 | (index & 1) << 6); }
JD_INLINE bool is_black(Mark mark) { return mark & 0x80; }
JD_INLINE size_t mark_half(Mark mark) { return mark >> 6 & 1; }
JD_INLINE size_t mark_words_field(Mark mark) { return mark & 63; }

}  // namespace jackdaw
