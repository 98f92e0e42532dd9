// The units of heap memory.
#pragma once

#include <jackdaw/internal/layout.h>

namespace jackdaw {

using Word = uint64_t;

inline constexpr size_t word_bytes = sizeof(Word);
inline constexpr ptrdiff_t line_words = 64 / word_bytes;
inline constexpr size_t region_words = size_t{1} << JD_REGION_WORD_SHIFT;
inline constexpr size_t region_bytes = region_words * word_bytes;

}  // namespace jackdaw
