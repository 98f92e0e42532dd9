/* The memory manager, as the workloads see it. They are written once, and compiled with each of Jackdaw,
 * bdwgc and mimalloc. MEMORY_HEADER names the header that defines the types and these inline functions:
 *
 *   ref   allocate(mutator*, slots, raw_bytes)   null slots, then undefined bytes; may move other objects
 *   ref   load(ref, slot)
 *   void  store(mutator*, ref, slot, ref)
 *   void  fill(ref, slot, ref)                   a store into the object that was allocated last
 *   void* raw(ref, slots)
 *   void  push_roots(mutator*, root_frame*, ref* first, count)
 *   void  pop_roots(mutator*, root_frame*)
 *   void  poll_safepoint(mutator*)               in a loop that does not allocate
 *   void  release(ref)                           frees an object if MEMORY_IS_MANUAL, else does nothing */
#ifndef JACKDAW_BENCH_MEMORY_H
#define JACKDAW_BENCH_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Ends the program, reporting that its heap is too small. */
__attribute__((noreturn, cold)) void memory_exhausted(void);

#ifdef __cplusplus
}
#endif

#include MEMORY_HEADER

#ifdef __cplusplus
#include <string>

namespace jackdaw::bench {

// Sets up a heap of this size, touched and on huge pages, whose pauses go to report_pause. Returns its flags.
std::string start_memory(size_t heap_mib, int workers, const std::string& options);

mutator* attach_thread();
void detach_thread(mutator*);
void collect_everything(mutator*);

}  // namespace jackdaw::bench
#endif

#endif
