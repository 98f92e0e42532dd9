// Moves a coroutine's values into the heap and back: see roots/coroutines.hpp.
#pragma once

#include "gc/heap/heap.hpp"

namespace jackdaw {

// At the start of a pause.
void put_coroutines_to_sleep(jd_heap& heap, Coroutines::Which which);

// Gives a suspended one its values back. The caller holds the heap's lock. `call` is what the embedder
// called.
void wake_coroutine(MutatorState& mutator, const Coroutine& coroutine, const char* call);

}  // namespace jackdaw
