/* The part of a mutator that the inline fast paths read, and the slow paths that they call.
 * Only a JIT needs these names: see <jackdaw/jit.h>. */
#ifndef JACKDAW_INTERNAL_MUTATOR_H
#define JACKDAW_INTERNAL_MUTATOR_H

#include <jackdaw/types.h>

/* One link in the ring of C++ roots, which may die in any order. */
typedef struct jd_root_link {
  struct jd_root_link *previous, *next;
  jd_value value;
} jd_root_link;

struct jd_mutator {
  char* top;       /* the zeroed buffer that allocation bumps through */
  char* limit;     /* set to null, by any thread, to send allocation to its slow path */
  char* odd_limit; /* the same for an odd number of words; always null if those need padding */
  uint32_t stop_requested;
  uint32_t watch_stores; /* every store into an object without `skip_barrier` takes the slow path */
  uint64_t skip_barrier; /* JD_HEADER_YOUNG, or 0 when the verifier wants to see all stores */
  jd_frame* frames;
  jd_root_link roots;
  jd_decoder decoder;
  uint64_t ref_tag, address_mask;
  const uint8_t* may_be_young; /* a byte per region */
  uintptr_t remembered;        /* the address of the word with the bit for slot address A, less A / 512 * 8 */
};

JD_API jd_object* jd_allocate_slow(jd_mutator*, jd_type, size_t slots, size_t raw_bytes) JD_NOEXCEPT;
JD_API void jd_store_slow(jd_mutator*, jd_object*, size_t slot, jd_value) JD_NOEXCEPT;
JD_API void jd_poll_slow(jd_mutator*) JD_NOEXCEPT;
JD_API __attribute__((noreturn, cold)) void jd_bad_slot(const jd_object*, size_t slot) JD_NOEXCEPT;

/* Atomic, because another thread may be giving the object its identity hash. */
JD_INLINE uint64_t jd_header_of(const jd_object* object) {
  return __atomic_load_n((const uint64_t*)object, __ATOMIC_RELAXED);
}

/* Whether storing `value` in this slot of an old object has yet to be recorded. */
JD_INLINE bool jd_must_remember(const jd_mutator* m, const jd_value* slot, jd_value value) {
  uint64_t word = jd_decode_any_tag(&m->decoder, value);
  if (word >= m->decoder.words ||
      !__atomic_load_n(&m->may_be_young[word >> JD_REGION_WORD_SHIFT], __ATOMIC_RELAXED))
    return false;
  const uint64_t* bits = (const uint64_t*)(m->remembered + (uintptr_t)slot / 512 * 8);
  return !(__atomic_load_n(bits, __ATOMIC_RELAXED) >> ((uintptr_t)slot / 8 % 64) & 1);
}

/* The write barrier. */
JD_INLINE void jd_before_store(jd_mutator* m, jd_object* object, size_t slot, jd_value value) {
  if (__builtin_expect(!(jd_header_of(object) & m->skip_barrier), 0) &&
      (m->watch_stores || jd_must_remember(m, (jd_value*)(void*)object + 1 + slot, value)))
    jd_store_slow(m, object, slot, value);
}

#endif
