// The REPL's terminal.
#pragma once

#include "vm/compiler/compiler.hpp"

namespace jackdaw::vm {

// The port that the REPL reads. On a terminal it has editing, completion and history, and from then on Ctrl-C
// interrupts this thread. Otherwise it is standard input.
Value open_console(Thread&, Compiler&);

}  // namespace jackdaw::vm
