// Objects as the collector sees them: arrays of words. <jackdaw/internal/layout.h> has the layout.
#pragma once

#include <jackdaw/jackdaw.h>

#include <bit>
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

// Atomic, because beside a running program the hash and the young bit may change.
inline Word header_of(const Word* object) { return __atomic_load_n(object, __ATOMIC_RELAXED); }

inline size_t object_words(const Word* object) {
  const Word header = header_of(object);
  return jd_words_for(jd_header_slots(object, header), jd_header_raw(object, header));
}

// With those that hold raw words: see layouts.hpp.
inline Slots all_slots_of(Word* object) { return {object + 1, jd_header_slots(object, header_of(object))}; }

// For a while after a tenure an old object may still say so: Reservation::is_young has the truth.
inline bool says_young(const Word* object) { return header_of(object) & JD_HEADER_YOUNG; }
inline Word aged(Word header) { return header & ~Word{JD_HEADER_YOUNG}; }

// Writes only the byte with the young bit, so that it cannot undo another thread's identity hash.
inline void make_old(Word* object) {
  static_assert(std::endian::native == std::endian::little);
  __atomic_store_n(reinterpret_cast<uint8_t*>(object), aged(header_of(object)), __ATOMIC_RELAXED);
}

}  // namespace jackdaw
