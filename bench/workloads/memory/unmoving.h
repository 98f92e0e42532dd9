/* What memory.h is for both peers: objects have no header and never move, and nobody is told of roots. */
#ifndef JACKDAW_BENCH_MEMORY_UNMOVING_H
#define JACKDAW_BENCH_MEMORY_UNMOVING_H

typedef struct unused_mutator mutator;
typedef struct unmoving_object* ref;
typedef char root_frame;

static inline void* raw(ref object, size_t slots) { return (char*)object + slots * sizeof(ref); }
static inline ref load(ref object, size_t slot) { return ((ref*)object)[slot]; }
static inline void fill(ref object, size_t slot, ref value) { ((ref*)object)[slot] = value; }
static inline void store(mutator* m, ref object, size_t slot, ref value) {
  (void)m;
  fill(object, slot, value);
}
static inline void push_roots(mutator* m, root_frame* frame, ref* first, size_t count) {
  (void)m, (void)frame, (void)first, (void)count;
}
static inline void pop_roots(mutator* m, root_frame* frame) { (void)m, (void)frame; }
static inline void poll_safepoint(mutator* m) { (void)m; }

#endif
