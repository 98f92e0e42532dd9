/* The workloads. Each returns whether its result is right. `shrink` halves its data and its work that many
 * times. peers/Workloads.java has the same programs, and workloads.cpp their sizes. */
#ifndef JACKDAW_BENCH_PROGRAMS_H
#define JACKDAW_BENCH_PROGRAMS_H

#include "bench/workloads/memory/memory.h"

#ifdef __cplusplus
extern "C" {
#endif

bool run_gcbench(mutator* m, int shrink);
bool run_binary_trees(mutator* m, int shrink);
bool run_splay(mutator* m, int shrink);
bool run_message_ring(mutator* m, int shrink);
bool run_lru_cache(mutator* m, int shrink);
bool run_ephemerons(mutator* m, int shrink); /* Jackdaw only */

#ifdef __cplusplus
}
#endif

#endif
