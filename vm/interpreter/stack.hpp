// Continuations, and walking the frames of a thread.
//
// Capturing a continuation moves all frames but the newest into the heap. The oldest frame on the stack
// returns to a stub, which brings one frame back. So capturing costs only the frames pushed since the last
// capture, and resuming takes constant time. Each frame is an object of its own, so one that has returned
// keeps nothing alive.
//
// A Continuation's slots are the first of the thread's state. A Frame's are the next older Frame or #f, and
// then its words as they lay on the stack, which end with its pending call.
#pragma once

#include <functional>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// The continuation of the newest frame, which becomes the oldest.
Value capture(Thread&);

// Makes the thread's older frames those of the continuation.
void reinstate(Thread&, Value continuation);

// Copies the next frame to the bottom of the stack, and returns its pending call: null if none is left.
const Instruction* restore_frame(Thread&);

// Replaces the newest frame by one that only remembers where it failed, and returns the frame above that.
Value* push_failure(Thread&, ErrorKind);

// Visits the site of each frame, newest first, until `visit` returns false.
void walk_frames(const Thread&, const std::function<bool(const Site&)>& visit);

}  // namespace jackdaw::vm
