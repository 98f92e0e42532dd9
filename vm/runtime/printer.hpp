// `write` and `display`.
#pragma once

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// Each labels cycles, so that it ends. The last labels all that is shared.
enum class Style { Display, Write, WriteShared };

// Appends to `out`. Once that is longer than `limit`, it ends with "...".
void print(Thread&, Buffer& out, Value, Style, size_t limit = kMaxLength);

}  // namespace jackdaw::vm
