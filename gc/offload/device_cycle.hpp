// The device's part in one cycle, which its thread does while the program runs.
//
// It first makes the mirror equal to the snapshot, and sends nothing more until it has finished: later stores
// wait in the log and the backlog. So it marks exactly what the roots reached at the snapshot.
#pragma once

#include "gc/mark/device_job.hpp"
#include "gc/offload/cross_check.hpp"
#include "gc/offload/device_marker.hpp"

namespace jackdaw {

class DeviceCycle {
 public:
  // In the snapshot's pause, with the replica caught up. Throws std::bad_alloc.
  DeviceCycle(const Options& options, const Space& space, Replica& replica, std::shared_ptr<DeviceJob> job,
              const WordList& roots);

  // Ends the job, if nobody has. Throws std::bad_alloc.
  void run();

  // Whether the heap has done with the result.
  bool is_forgotten() const { return job_.use_count() == 1; }

 private:
  bool goes_on() const { return device_.ok() && job_->state() == DeviceJob::State::pending; }
  void send_snapshot();
  void mark(DeviceMarker& marker);
  void fetch_regions(const DeviceMarker& marker, DeviceResult& result);
  std::vector<kernels::Area> fetch_large_objects(const DeviceMarker& marker, DeviceResult& result);
  void fetch_slots(const DeviceMarker& marker, std::vector<kernels::Area> areas, DeviceResult& result);
  std::unique_ptr<DeviceResult> make_result();

  const Options& options_;
  const Space& space_;
  Replica& replica_;
  gpu::Context& device_;
  std::shared_ptr<DeviceJob> job_;

  // Of the snapshot.
  WordList::Chunk* roots_;
  Extent extent_;
  uint64_t log_end_;
  std::vector<RegionKind> kinds_;
  std::optional<SnapshotWalk> expected_;  // under `verify=on`
};

}  // namespace jackdaw
