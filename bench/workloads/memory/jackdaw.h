/* memory.h on Jackdaw's C API, with the default tags. */
#ifndef JACKDAW_BENCH_MEMORY_JACKDAW_H
#define JACKDAW_BENCH_MEMORY_JACKDAW_H

#include <jackdaw/jackdaw.h>

enum { MEMORY_IS_MANUAL = 0 };

typedef jd_mutator mutator;
typedef jd_value ref;
typedef jd_frame root_frame;

static inline ref allocate(mutator* m, size_t slots, size_t raw_bytes) {
  jd_object* object = jd_allocate(m, JD_FIRST_TYPE, slots, raw_bytes);
  if (!object) memory_exhausted();
  return jd_ref(object);
}
static inline ref load(ref object, size_t slot) { return jd_load(jd_deref(object), slot); }
static inline void store(mutator* m, ref object, size_t slot, ref value) {
  jd_store(m, jd_deref(object), slot, value);
}
static inline void fill(ref object, size_t slot, ref value) { jd_slots(jd_deref(object))[slot] = value; }
static inline void* raw(ref object, size_t slots) { return jd_slots(jd_deref(object)) + slots; }
static inline void push_roots(mutator* m, root_frame* frame, ref* first, size_t count) {
  jd_push_frame(m, frame, first, count);
}
static inline void pop_roots(mutator* m, root_frame* frame) { jd_pop_frame(m, frame); }
static inline void poll_safepoint(mutator* m) { jd_poll(m); }
static inline void release(ref object) { (void)object; }

#endif
