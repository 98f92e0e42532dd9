// From text to syntax, and between syntax and data in the heap. None of these recurses on the data's depth.
#pragma once

#include "vm/reader/syntax.hpp"
#include "vm/runtime/port.hpp"

namespace jackdaw::vm {

// The next datum, or null at the end. Parks while it reads.
const Syntax* read_syntax(Thread&, Port&, Arena&);
Forms read_all(Thread&, Port&, Arena&);

// Aliases become the symbols that they rename.
Value to_datum(Thread&, const Syntax*);

// The arena holds on to the objects that must keep their identity.
const Syntax* to_syntax(Thread&, Value datum, Arena&);

}  // namespace jackdaw::vm
