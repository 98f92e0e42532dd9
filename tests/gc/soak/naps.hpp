// Puts threads to sleep at random instructions, as a busy machine would: markers, workers and mutators alike.
#pragma once

namespace jackdaw::soak {

// From now on, whichever thread is running at a tick of the CPU's clock sleeps for up to two milliseconds.
// Call it before the heap starts its threads.
void start_napping();

}  // namespace jackdaw::soak
