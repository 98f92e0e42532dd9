// Marks the mirror, and chooses how at each step.
//
// The depth-first kernel does most of it. When that has spilled a wide frontier, the decision tree may pick a
// level sweep. A link costs the device a microsecond however few there are to follow, so once the kernel has
// run with most lanes idle for a part of the time that chain skipping takes, that is tried instead.
#pragma once

#include "gc/offload/kernels/chains.hpp"
#include "gc/offload/kernels/marking.hpp"
#include "gc/offload/replica.hpp"
#include "gc/trace/chain_links.hpp"

namespace jackdaw {

class DeviceMarker {
 public:
  // The mirror must be whole in the regions that are not free.
  DeviceMarker(const Options& options, const Reservation& reservation, std::span<const RegionKind> kinds,
               Replica& replica, jd_work& work);

  void add_roots(std::span<const std::span<const jd_value>> roots);
  bool done() const { return marking_.done(); }

  // One launch, which follows a chain for at most about so long.
  void advance(double most_ms);

  // Whether chains should be skipped before the next.
  bool is_stuck() const { return stuck_; }

  // Only look_ahead reads the heap, so the caller of skip_chains can put a guard around it.
  using Known = FunctionRef<bool(jd_value)>;
  using LookAhead = FunctionRef<ChainShape(Known, std::span<const kernels::Vertex> frontier)>;
  ChainShape look_ahead(Known known, std::span<const kernels::Vertex> frontier) const;
  void skip_chains(LookAhead look);

  // Empty if the device has failed.
  std::vector<uint8_t> are_marked(std::span<const kernels::Vertex> objects) {
    return marking_.are_marked(objects);
  }

  kernels::MarkedHeap marked() const { return marking_.marked(); }
  gpu::Span<const uint32_t> regions() const { return regions_on_device_; }  // those in use
  std::span<const RegionIndex> regions_on_host() const { return regions_; }
  const gpu::Progress& progress() const { return marking_.progress(); }

 private:
  kernels::ChainLinks learn_links(std::span<const kernels::Vertex> frontier, LookAhead look);
  size_t add_splitters(LookAhead look);

  const Options& options_;
  const Reservation& reservation_;
  Replica& replica_;
  gpu::Context& device_;
  jd_work& work_;
  kernels::HeapView heap_;
  std::vector<RegionIndex> regions_;
  gpu::Buffer<uint32_t> regions_on_device_;
  kernels::Marking marking_;
  size_t first_turns_, turns_ = 0;  // of a launch
  bool stuck_ = false;
};

}  // namespace jackdaw
