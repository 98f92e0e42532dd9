// Continuations, and walking the frames of a thread.
//
// Capturing a continuation moves all frames but the newest into the heap. The oldest frame on the stack
// returns to a stub, which brings one frame back. So capturing costs only the frames pushed since the last
// capture, and resuming takes constant time.
#pragma once

#include <functional>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// A Continuation's slots. The words are frames as they lay on the stack, each ending with its pending call.
enum ContinuationSlot {
  kSavedWinds,
  kSavedHandlers,
  kSavedParameters,
  kOlder,       // a Continuation or #f
  kOlderWords,  // how many of its words follow these
  kDepth,       // the words of all the older ones
  kFirstWord
};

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

[[noreturn]] void fail_stack_overflow();

}  // namespace jackdaw::vm
