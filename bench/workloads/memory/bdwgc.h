/* memory.h on the Boehm-Demers-Weiser collector. */
#ifndef JACKDAW_BENCH_MEMORY_BDWGC_H
#define JACKDAW_BENCH_MEMORY_BDWGC_H

#define GC_THREADS
#include <gc/gc.h>

#include "bench/workloads/memory/unmoving.h"

enum { MEMORY_IS_MANUAL = 0 };

static inline ref allocate(mutator* m, size_t slots, size_t raw_bytes) {
  (void)m;
  return (ref)(slots == 0 ? GC_MALLOC_ATOMIC(raw_bytes) : GC_MALLOC(slots * sizeof(ref) + raw_bytes));
}
static inline void release(ref object) { (void)object; }

#endif
