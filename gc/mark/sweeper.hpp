// A cycle's sweep. Steps turn each region's marks into holes, and clear them. They read only the headers of
// long objects.
//
// A step may not take the heap's lock, so it pushes the region on a stack. Whoever has the lock adopts it: an
// empty region goes back to the pool, and one with enough room is listed, unless it is to be evacuated. Large
// objects are swept under the lock too, a few at a time.
//
// A device that has marked has swept too. Its marks are all among ours, so its holes stand in each region
// that has no more marks than it made.
#pragma once

#include "gc/mark/device_job.hpp"

namespace jackdaw {

class Sweeper {
 public:
  Sweeper(const Options& options, Space& space)
      : poisons_(options.poisons()),
        verifies_(options.verifies()),
        space_(space),
        swept_(space.reservation.region_count()) {}

  // In a pause, with every seat held. No worker or mutator may have a hole left. The result may be null.
  void start(const DeviceResult* device, DeviceJob::Use use);

  // Whether a device on trial has swept a region differently.
  bool has_found_fault() const { return found_fault_; }

  // From a seat: sweeps one region. False if none is left.
  bool advance();

  // Under the heap's lock: adopts at most so many regions. Says whether the sweep is over.
  bool adopt(size_t regions);

 private:
  static constexpr RegionIndex none = UINT32_MAX;

  struct Swept {
    RegionIndex next;
    bool empty;
  };

  using ByClass = std::array<uint32_t, size_classes>;

  void sweep(RegionIndex region);
  const RegionSummary* device_summary(RegionIndex region) const;
  void free_gap(Span gap) const;
  ByClass find_holes(RegionIndex region) const;
  ByClass copy_holes(RegionIndex region, const RegionSummary& summary) const;
  ByClass live_words(RegionIndex region) const;
  void check_device(RegionIndex region, const RegionSummary& summary, const ByClass& usable);
  void adopt_pinned(RegionIndex region);

  bool poisons_, verifies_;
  Space& space_;
  Table<Swept> swept_;
  std::atomic<RegionIndex> next_{0}, last_swept_{none};
  RegionIndex adopting_ = none;  // a chain taken from that stack
  size_t unadopted_ = 0;
  const DeviceResult* device_ = nullptr;
  bool trusts_device_ = false;
  std::atomic<bool> found_fault_{false};
};

}  // namespace jackdaw
