// What a cycle does if some objects are still young at its snapshot, as they are in a heap that is wary of
// nepotism.
//
// They all count as alive, and the snapshot copies their slots as if they were roots, so a young holder still
// needs no barrier. But a dead old object may then have remembered slots. Those must go before its memory is
// swept, or a minor collection would rewrite a word of the next object there.
#pragma once

#include "gc/roots/root_copy.hpp"
#include "gc/space/space.hpp"

namespace jackdaw {

// Whether they are few enough to scan in a pause.
bool can_scan_young_objects(const Space& space);

// After a minor collection, which leaves no pinned object young. Throws std::bad_alloc.
void copy_young_slots(const Space& space, RootCopy& copy);

// When the marks are final. False if there are too many remembered slots to look at. It leaves those of large
// objects, which go when the object is freed.
bool forget_slots_of_white_objects(Space& space);

}  // namespace jackdaw
