// Keeps heaps usable across fork().
//
// Before a fork the forking thread takes each heap's locks, so no pause, step or slow path is half done. The
// child drops the threads that it does not have, with their roots, and starts new workers when it needs them.
#pragma once

#include "gc/heap/heap.hpp"

namespace jackdaw {

void watch_forks(jd_heap& heap);
void stop_watching_forks(jd_heap& heap) noexcept;

}  // namespace jackdaw
