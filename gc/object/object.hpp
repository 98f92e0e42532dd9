// Objects as the collector sees them: arrays of words. <jackdaw/internal/layout.h> has the layout.
#pragma once

#include <jackdaw/jackdaw.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "gc/base/arithmetic.hpp"
#include "gc/base/tuning.hpp"
#include "gc/base/words.hpp"

namespace jackdaw {

// Fills freed memory under `stress` and `verify`. As a header it is forwarded and has no slots.
inline constexpr Word poison = 0xdeaddeadd800dead;

// Consecutive slots or roots.
using Slots = std::span<jd_value>;

// Memory to bump through.
struct Span {
  Word* top = nullptr;
  Word* end = nullptr;
  size_t words() const { return end - top; }
};

inline Word* words_of(const jd_object* object) {
  return reinterpret_cast<Word*>(const_cast<jd_object*>(object));
}
inline jd_object* as_object(Word* object) { return reinterpret_cast<jd_object*>(object); }

inline size_t small_object_words(Word header) {
  return jd_words_for(jd_header_slots_field(header), jd_header_raw_field(header));
}
inline size_t object_words(const Word* object) {
  return jd_words_for(jd_header_slots(object, *object), jd_header_raw(object, *object));
}
inline Slots slots_of(Word* object) { return {object + 1, jd_header_slots(object, *object)}; }
inline bool is_young(const Word* object) {
  return jd_header_of(reinterpret_cast<const jd_object*>(object)) & JD_HEADER_YOUNG;
}
inline Word aged(Word header) { return header & ~Word{JD_HEADER_YOUNG}; }

// Atomic, because a parked thread may be reading the sizes of a pinned object.
inline void make_old(Word* object) { __atomic_store_n(object, aged(*object), __ATOMIC_RELAXED); }

}  // namespace jackdaw
