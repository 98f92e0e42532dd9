// What happens while the mutators are stopped: which collections run, and in what order their parts do.
#pragma once

#include "gc/heap/pause.hpp"

namespace jackdaw {

// A minor collection if that will do, and a full one if not, or if it leaves too little room.
PauseResult collect(jd_heap& heap, const PauseRequest& request);

}  // namespace jackdaw
