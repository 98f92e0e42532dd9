// What finalization needs from the table of symbols. `intern` is in text.hpp.
#pragma once

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// From now on, each symbol that dies comes to the heap's queue of finalizable objects.
void guard_symbols(Thread&);

// Drops a symbol that came from that queue. False if `intern` has handed it out since it died.
bool forget_symbol(Thread&, Value symbol);

// Makes the table smaller if most of its symbols have died.
void tidy_symbols(Thread&);

}  // namespace jackdaw::vm
