// Brings a device's marks into a cycle, in steps.
//
//   waiting --> merging --------------------------> over   the marker goes on from the grey objects
//           --> awaiting the CPU --> comparing ---> over   a trial
//           --------------------------------------> over   a failure: the marker starts from the roots
//
// The barrier saves overwritten values all along, so the CPU can take over at any time. No mark is written
// before the whole result has arrived, since a black object whose children never came would hide them.
//
// A mark is merged with a store of one byte, as a marker's is. Holes that are being tiled meanwhile share no
// byte with a live object. A grey mark that overwrites a merged one only has its object scanned again.
#pragma once

#include "gc/mark/device_job.hpp"
#include "gc/mark/snapshot_marker.hpp"

namespace jackdaw {

class DeviceMarks {
 public:
  DeviceMarks(Space& space, SnapshotMarker& marker) : space_(space), marker_(marker) {}
  DeviceMarks(const DeviceMarks&) = delete;
  DeviceMarks& operator=(const DeviceMarks&) = delete;
  ~DeviceMarks() { drop(); }

  // ---- In a pause ----
  // At the snapshot. The job may be null. Throws std::bad_alloc.
  enum class WeakObjects { none, some };
  void start(std::shared_ptr<DeviceJob> job, WeakObjects weak);

  // With every seat held, once the strong trace is over. False unless a trial was waiting for that.
  bool begin_comparing();

  // With every seat held, once marking is over. The result is null unless its marks are among the space's.
  DeviceOutcome outcome() const { return outcome_; }
  const DeviceResult* result() const;

  // With every seat held, at any stage.
  void drop();

  // ---- From any thread ----
  // Whether the marker must stand still, and whether the weak objects must wait for a comparison.
  bool holds_marker() const { return stage_ != Stage::over && stage_ != Stage::awaiting_cpu; }
  bool awaits_cpu() const { return stage_ == Stage::awaiting_cpu; }

  // ---- From a seat ----
  // False if there was nothing to do.
  bool advance();

 private:
  // Changing it hands over the other members. One seat at a time is `looking` at a job that has ended.
  enum class Stage { waiting, looking, merging, awaiting_cpu, comparing, over };

  bool look_at_job();
  void begin_pass(Stage stage);
  void merge_region(RegionIndex region) const;
  void merge_slots(const DeviceResult::Candidate& candidate) const;
  void compare_region(RegionIndex region);
  void work_on(size_t item, Stage stage);

  Space& space_;
  SnapshotMarker& marker_;
  std::shared_ptr<DeviceJob> job_;
  std::atomic<Stage> stage_{Stage::over};
  std::atomic<DeviceOutcome> outcome_{DeviceOutcome::none};
  WeakObjects weak_ = WeakObjects::none;
  std::vector<bool> had_holes_;  // by region, at a trial's snapshot

  // A pass takes each region, then each group of large objects, and then each candidate.
  size_t items_ = 0;
  std::atomic<size_t> next_item_{0}, items_left_{0};
};

}  // namespace jackdaw
