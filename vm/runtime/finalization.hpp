// What happens to the objects that the heap revives: users' finalizers, ports and symbols.
#pragma once

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

void register_finalizer(Thread&, Value object, Value procedure);

// Empties the heap's queue: finalizers come due, and the ports and symbols that they do not reach are
// dropped. It allocates nothing in the heap, so it works when that is full.
void collect_finalizable(Thread&);

// The oldest Finalizer that is due, or #f. Its first two slots are the object and the procedure.
Value take_due_finalizer(Thread&);

}  // namespace jackdaw::vm
