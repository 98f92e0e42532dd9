// Marks the mirror, and chooses how at each step.
//
// The decision tree picks between the queue-driven kernel and a level sweep by the width of the frontier. A
// level costs the device microseconds however narrow it is, so once the frontier has been narrow for about as
// long as chain skipping takes, that is tried instead.
#pragma once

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

  // Copies the marks to the space's. If the device fails, some may be missing.
  void fetch_marks();

  gpu::Span<const uint32_t> marks() const { return marking_.marks(); }
  gpu::Span<const uint32_t> regions() const { return regions_on_device_; }  // those in use
  std::span<const RegionIndex> regions_on_host() const { return regions_; }
  const gpu::Progress& progress() const { return marking_.progress(); }

 private:
  uint32_t chain_patience() const;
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
