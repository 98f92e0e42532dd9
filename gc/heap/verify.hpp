// `verify=on`: checks of the heap's invariants, and of the embedder's use of the API.
// Each failure prints a message that names it, and aborts.
#pragma once

#include "gc/heap/heap.hpp"

namespace jackdaw {

// Walks all that the roots reach, on one thread and with none of the collector's tracing code. The mutators
// are stopped.
void verify_heap(jd_heap& heap, const char* when);

// That the calling thread owns this mutator, and is not parked. `call` is the function that it called.
void verify_thread(const MutatorState& mutator, const char* call);

// That a value is an immediate, foreign, or refers to an object that has not moved or died.
void verify_value(jd_heap& heap, jd_value value, const char* call);

// The same for an object that is passed to `call`, and that it has `count` slots from `first` on.
void verify_object(jd_heap& heap, const jd_object* object, const char* call, size_t first = 0,
                   size_t count = 0);

}  // namespace jackdaw
