// Compares what the device made with what the CPU makes, under `verify=on` and while a device is on trial.
//
// Large tables are compared by a hash of each region's part, which saves keeping a second copy.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gc/compact/plan.hpp"
#include "gc/mark/device_job.hpp"
#include "gc/offload/replica.hpp"

namespace jackdaw {

using Digest = std::vector<size_t>;

Digest digest_marks(Context& context);
Digest digest_index(Context& context, const Plan& plan);

// Whether Plan::to_update holds each slot that refers to a source once, and no other.
bool lists_the_right_slots(Context& context, const Plan& plan);

// Where the mirror first differs from a marked object in a size, a type or a slot; or nothing.
std::string find_mirror_fault(Context& context, Replica& replica, std::span<const RegionIndex> regions);

// What a device must make of a snapshot, by a plain walk in its pause.
class SnapshotWalk {
 public:
  SnapshotWalk(const Space& space, const WordList& roots);

  // Null if the marks and the candidates' slots are exactly these.
  const char* find_fault(const DeviceResult& result) const;

 private:
  std::vector<size_t> objects_;                         // in address order
  std::map<RegionIndex, std::vector<uint64_t>> slots_;  // likewise, by candidate
  size_t words_ = 0;
};

}  // namespace jackdaw
