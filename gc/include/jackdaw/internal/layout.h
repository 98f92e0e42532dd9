/* How an object and a reference look in memory. The CPU and the GPU both decode them here.
 *
 * An object is one header word, then its slots, then its raw bytes, rounded up to 8 bytes and to at least 16.
 *
 *    63        40 39     27 26     16 15        2    1        0
 *   |    hash    |  type   |  slots  | raw bytes | young | forwarded |
 *
 * A large object has JD_SLOTS_ESCAPE for its slots, and keeps its two sizes in the two words before its
 * header. During a minor collection a header with `forwarded` set is the object's new address. */
#ifndef JACKDAW_INTERNAL_LAYOUT_H
#define JACKDAW_INTERNAL_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define JD_INLINE static inline __host__ __device__
#else
#define JD_INLINE static inline __attribute__((always_inline, unused))
#endif

/* For an inline call that the library also has as a symbol, for callers that cannot read C. */
#ifndef JD_INLINE_API
#define JD_INLINE_API JD_INLINE
#endif

enum {
  JD_HEADER_FORWARDED = 1,
  JD_HEADER_YOUNG = 2,
  JD_HEADER_RAW_SHIFT = 2,
  JD_HEADER_SLOTS_SHIFT = 16,
  JD_HEADER_TYPE_SHIFT = 27,
  JD_HEADER_HASH_SHIFT = 40,
  JD_MAX_RAW_FIELD = (1 << 14) - 1,
  JD_SLOTS_ESCAPE = (1 << 11) - 1,
  JD_MAX_TYPE = (1 << 13) - 1,
  JD_FIRST_LAYOUT_TYPE = 1 << 12, /* one bit of the header says that a type is below this */

  JD_MIN_OBJECT_BYTES = 16,
  JD_LARGE_OBJECT_BYTES = 16384, /* from this size on, an object is large */
  JD_REGION_WORD_SHIFT = 15      /* a region is 256 KiB */
};

/* The header of a new object that is not large. */
JD_INLINE_API uint64_t jd_header_make(uint32_t type, size_t slots, size_t raw_bytes) {
  return (uint64_t)type << JD_HEADER_TYPE_SHIFT | (uint64_t)slots << JD_HEADER_SLOTS_SHIFT |
         (uint64_t)raw_bytes << JD_HEADER_RAW_SHIFT | JD_HEADER_YOUNG;
}

JD_INLINE uint32_t jd_header_type(uint64_t header) {
  return (uint32_t)(header >> JD_HEADER_TYPE_SHIFT) & JD_MAX_TYPE;
}
JD_INLINE size_t jd_header_slots_field(uint64_t header) {
  return (header >> JD_HEADER_SLOTS_SHIFT) & JD_SLOTS_ESCAPE;
}
JD_INLINE size_t jd_header_raw_field(uint64_t header) {
  return (header >> JD_HEADER_RAW_SHIFT) & JD_MAX_RAW_FIELD;
}
JD_INLINE bool jd_header_is_large(uint64_t header) {
  return __builtin_expect(jd_header_slots_field(header) == JD_SLOTS_ESCAPE, 0);
}

/* The sizes of any object, given its address and its header. */
JD_INLINE size_t jd_header_slots(const uint64_t* object, uint64_t header) {
  return jd_header_is_large(header) ? object[-2] : jd_header_slots_field(header);
}
JD_INLINE size_t jd_header_raw(const uint64_t* object, uint64_t header) {
  return jd_header_is_large(header) ? object[-1] : jd_header_raw_field(header);
}

/* The words that an object of these sizes takes, with its header. */
JD_INLINE_API size_t jd_words_for(size_t slots, size_t raw_bytes) {
  size_t body = slots + (raw_bytes + 7) / 8;
  return 1 + body + (body == 0);
}

/* A heap's tag masks and address range, folded so that one comparison tests both. */
typedef struct jd_decoder {
  uint64_t mask;     /* ref-mask | address-mask */
  uint64_t origin;   /* the heap's first address | ref-tag */
  uint64_t words;    /* the length of the heap's reservation */
  uint64_t low_tags; /* what those cannot say: a bit for each value of a reference's low six bits */
} jd_decoder;

/* Like jd_decode, but where there are several tags it takes every tag for a reference's. */
JD_INLINE uint64_t jd_decode_any_tag(const jd_decoder* decoder, uint64_t value) {
  uint64_t offset = (value & decoder->mask) - decoder->origin;
  return offset >> 3 | offset << 61;
}

/* The index of the heap word that `value` refers to. It is at least `decoder->words` for an immediate or a
 * foreign address: the rotation lifts a wrong low tag to the top. */
JD_INLINE uint64_t jd_decode(const jd_decoder* decoder, uint64_t value) {
  if (__builtin_expect(!(decoder->low_tags >> (value & 63) & 1), 0)) return UINT64_MAX;
  return jd_decode_any_tag(decoder, value);
}

#endif
