// What happens while the mutators are stopped: which collections run, and in what order their parts do.
#pragma once

#include "gc/heap/pause.hpp"

namespace jackdaw {

// A minor collection, which may also change a cycle's phase, if that will do. A full one if not, or if that
// leaves too little room and no cycle can help.
PauseResult collect(jd_heap& heap, const PauseRequest& request);

}  // namespace jackdaw
