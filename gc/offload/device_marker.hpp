// Marks the mirror, and chooses how at each step.
//
// The depth-first kernel does most of it. When that has spilled a wide frontier, the decision tree may pick a
// level sweep. A link costs the device a microsecond however few there are to follow, so once the kernel has
// run with most lanes idle for a part of the time that chain skipping takes, that is tried instead.
#pragma once

#include "gc/offload/kernels/chains.hpp"
#include "gc/offload/kernels/marking.hpp"
#include "gc/offload/replica.hpp"
#include "gc/trace/context.hpp"

namespace jackdaw {

class DeviceMarker {
 public:
  // The mirror must equal the heap. Marking fails once the pause's clock passes `deadline_ms`.
  DeviceMarker(Context& context, Replica& replica, double deadline_ms);

  // Marks all that `roots` lead to, on the device.
  void trace(std::span<const std::span<const jd_value>> roots);

  // Empty if the device has failed.
  std::vector<uint8_t> are_marked(std::span<const kernels::Vertex> objects) {
    return marking_.are_marked(objects);
  }

  kernels::MarkedHeap marked() const { return marking_.marked(); }
  gpu::Span<const uint32_t> regions() const { return regions_on_device_; }  // those in use
  std::span<const RegionIndex> regions_on_host() const { return regions_; }
  const gpu::Progress& progress() const { return marking_.progress(); }

 private:
  bool run_depth_first(size_t turns);
  kernels::ChainLinks learn_links(std::span<const kernels::Vertex> frontier);
  size_t skip_chains();

  Context& context_;
  Replica& replica_;
  gpu::Context& device_;
  double deadline_ms_;
  kernels::HeapView heap_;
  std::vector<RegionIndex> regions_;
  gpu::Buffer<uint32_t> regions_on_device_;
  kernels::Marking marking_;
};

}  // namespace jackdaw
