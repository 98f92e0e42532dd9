// `verify=on`: checks of the heap's invariants, and of the embedder's use of the API.
// Each failure prints a message that names it, and aborts.
#pragma once

#include "gc/heap/heap.hpp"

namespace jackdaw {

// ---- With the mutators stopped, the heap's lock, and every seat ----
// Walks all that the roots reach, on one thread and with none of the collector's tracing code, and checks the
// accounts. Returns the objects.
std::vector<Word*> verify_heap(jd_heap& heap, const char* when);

// What must hold at that point of a cycle.
void verify_milestone(jd_heap& heap, Cycle::Milestone milestone);

// Of the address and the references of everything that the roots reach. It must be the same after an undo.
uint64_t digest_graph(jd_heap& heap);
void verify_undone(jd_heap& heap, uint64_t digest_before);

// ---- Beside running mutators ----
// That the calling thread owns this mutator, and is not parked. `call` is the function that it called.
void verify_thread(const MutatorState& mutator, const char* call);

// That a value is an immediate, foreign, or refers to an object that has not moved or died.
void verify_value(jd_heap& heap, jd_value value, const char* call);

// The same for an object that is passed to `call`, and that it has `count` slots from `first` on.
void verify_object(jd_heap& heap, const jd_object* object, const char* call, size_t first = 0,
                   size_t count = 0);

// The same for slots that `call` writes, none of which may be raw. It tells the audit of them.
void verify_write(jd_heap& heap, const jd_object* object, const char* call, size_t first, size_t count);

// What is wrong with a reference to this address in the heap, or null.
const char* fault_of(const jd_heap& heap, const Word* object);

}  // namespace jackdaw
