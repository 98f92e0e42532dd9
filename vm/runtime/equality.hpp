// eqv?, equal? and the hashes that agree with them.
#pragma once

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

bool is_eqv(Thread&, Value, Value);

// Ends on cycles, and uses no native stack for depth.
bool is_equal(Thread&, Value, Value);

// Negative, zero or positive.
int compare_strings(Thread&, Value, Value);

uint64_t eqv_hash(Thread&, Value);
uint64_t equal_hash(Thread&, Value);

}  // namespace jackdaw::vm
