// Compares what the device made with what the CPU makes, under `verify=on` and while a device is on trial.
//
// Large tables are compared by a hash of each region's part, which saves keeping a second copy.
#pragma once

#include <string>
#include <vector>

#include "gc/compact/plan.hpp"
#include "gc/offload/replica.hpp"

namespace jackdaw {

using Digest = std::vector<size_t>;

Digest digest_marks(Context& context);
Digest digest_index(Context& context, const Plan& plan);

// Whether Plan::to_update holds each slot that refers to a source once, and no other.
bool lists_the_right_slots(Context& context, const Plan& plan);

// Where the mirror first differs from a marked object in a size, a type or a slot; or nothing.
std::string find_mirror_fault(Context& context, Replica& replica, std::span<const RegionIndex> regions);

}  // namespace jackdaw
