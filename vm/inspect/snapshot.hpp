// Heap snapshots that use Scheme's names.
#pragma once

#include <string>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// Writes the live objects in the .heapsnapshot format of Chrome's DevTools.
void write_snapshot(Thread&, const std::string& path);

}  // namespace jackdaw::vm
