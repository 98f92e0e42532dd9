// The compiler's passes, in the order that they run. Only the last touches the heap.
#pragma once

#include "vm/compiler/assembly.hpp"
#include "vm/expander/tree.hpp"
#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// A copy of the tree, with constants propagated, small procedures inlined and primitives recognised.
Node* simplify(const Node*, Arena&);

// The definition of a Global that has one, simplified.
Node* definition_of(Global&);

// Gives a Lambda with no free variables, and each one inside it, its Function.
void analyze(Node* lambda, Arena&);

// The instructions of such functions, first, and of every one that they need and that has no code yet.
Assembly generate(const std::vector<Function*>&);

// Where a register gets a constant and is then tested, adds a jump to where the test leads.
void skip_known_tests(Assembly&);

// Removes repeated loads, tests and checks, and the code that nothing reaches.
void reuse_values(Assembly&);

// The later passes keep what this finds true.
void find_liveness(Assembly&);

void shorten_jumps(Assembly&);

// Finds the long chains of eq? tests that `case` and `cond` give, so that each takes one look in a table.
void find_switches(Assembly&);

// Closes the gaps that a pass has marked.
void drop_removed(Assembly&);

// Makes the Code, and returns the first procedure.
Value link(Thread&, Assembly&);

}  // namespace jackdaw::vm
