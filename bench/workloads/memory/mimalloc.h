/* memory.h on mimalloc, with explicit frees. */
#ifndef JACKDAW_BENCH_MEMORY_MIMALLOC_H
#define JACKDAW_BENCH_MEMORY_MIMALLOC_H

#include <mimalloc.h>

#include "bench/workloads/memory/unmoving.h"

enum { MEMORY_IS_MANUAL = 1 };

static inline ref allocate(mutator* m, size_t slots, size_t raw_bytes) {
  (void)m;
  size_t bytes = slots * sizeof(ref) + raw_bytes;
  ref object = (ref)(bytes <= MI_SMALL_SIZE_MAX ? mi_malloc_small(bytes) : mi_malloc(bytes));
  if (!object) memory_exhausted();
  for (size_t slot = 0; slot < slots; ++slot) fill(object, slot, NULL);
  return object;
}
static inline void release(ref object) { mi_free(object); }

#endif
