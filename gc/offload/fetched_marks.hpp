// The part of the device's marks that the CPU has. It needs none for an old region that stays where it is, so
// a region's marks come only when something asks for them. They come as bits, and so lack the lengths, which
// only planning on the CPU depends on.
#pragma once

#include "gc/offload/device_marker.hpp"
#include "gc/trace/context.hpp"

namespace jackdaw {

class FetchedMarks {
 public:
  FetchedMarks(Context& context, Replica& replica, DeviceMarker& marker);

  bool has(RegionIndex region) const { return !std::ranges::binary_search(missing_, region); }
  bool has_all() const { return missing_.empty() && has_large_; }

  // Each copies marks to the space's. If the device fails, they count as missing.
  void fetch_large();
  void fetch_if(const std::function<bool(RegionIndex)>& wanted);

  // Makes them what the CPU's would be. All must have come.
  void add_lengths();

  // Drops what has come, and marks on the CPU.
  void replace_with_cpus(std::span<const Slots> roots);

 private:
  Context& context_;
  Replica& replica_;
  DeviceMarker& marker_;
  std::vector<RegionIndex> missing_;  // in address order
  bool has_large_ = false, has_lengths_ = false;
};

}  // namespace jackdaw
