// Carries out a Plan: moves the sources' survivors, updates every slot and root, and clears the marks.
//
// New addresses come from the plan's tables, never from the objects, so regions are independent but for one
// thing: a source may be a later source's destination. Workers take the sources in order, and wait until a
// destination has been vacated. The earliest unfinished source never waits, so someone always makes progress.
#pragma once

#include <span>

#include "gc/compact/plan.hpp"

namespace jackdaw {

// `other_slots` are those outside the regions: the roots, and the slots of large objects unless the plan
// lists them.
void compact(Context& context, const Plan& plan, std::span<const Slots> other_slots);

}  // namespace jackdaw
