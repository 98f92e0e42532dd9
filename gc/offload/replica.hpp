// One device, and the upkeep of its mirror.
//
// The thread that collects calls all of this. Between pauses the background thread has the device, the mirror
// and the sealed backlog; a full pause takes them over by halting it. A failure there stays with the device,
// for a later pause to find. A replica is opened once and closed once: a device that rests has none.
#pragma once

#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include "gc/offload/captured_backlog.hpp"
#include "gc/offload/mirror.hpp"
#include "gc/scheduler/background.hpp"

namespace jackdaw {

class DeviceCycle;

inline bool demands_device(const Options& options) {
  return options.gpu == GpuUse::on || options.gpu == GpuUse::emulated;
}

class Replica {
 public:
  Replica(const Options& options, const Space& space);
  ~Replica();

  // Once woken, it opens the device; or marks a snapshot, and sends the log and the sealed backlog; or, with
  // no mirror, returns the device's memory; or, after start_closing(), closes the device.
  Background& background() { return background_; }

  // Creates the context and loads the kernels, which may take a second.
  void open();

  // Null unless a mirror is kept.
  StaleMemory* stale() { return stale_ ? &*stale_ : nullptr; }

  // Once open. It also cuts short a wait of the background's.
  void limit_total_wait(gpu::Duration total) { device_->limit_total_wait(total); }

  // The background's CPU time since the last call.
  double take_cpu_ms() { return cpu_ms_.exchange(0); }

  // ---- While the background is idle ----
  bool is_open() const { return device_.has_value(); }
  // The device's, or why it could not be opened.
  const gpu::Status& status() const { return device_ ? device_->status() : why_closed_; }
  gpu::Context& device() { return *device_; }
  Mirror& mirror() { return *mirror_; }
  Transfers transfers(WorkerPool* helpers) { return {link(), helpers}; }
  const gpu::DecisionTree& tree() const { return *tree_; }

  CapturedBacklog& captured() { return *captured_; }

  // Slow the first time, as it pins memory.
  kernels::Link& link();
  void send_log(uint64_t end = UINT64_MAX);

  // Whether the mirror lacks only the log and the open backlog.
  bool is_caught_up() const { return pieces_.empty() && !stale_->has_sealed(); }

  // The background runs it before it sends anything else.
  void start_cycle(std::unique_ptr<DeviceCycle> cycle);

  // In a pause, or before any mutator runs.
  void start_mirroring() { stale_.emplace(space_); }

  // Drops the mirror, and forgets any failure.
  void stop_mirroring();

  // Leaves closing to the background, as it is slow, and must wait for a device that hangs.
  void start_closing() { task_ = Task::close; }

  size_t backlog_bytes() const;

  // In a full pause: makes the mirror equal to the heap.
  void send_all(WorkerPool& helpers);

 private:
  enum class Task { open, refresh, close };

  gpu::Status try_to_open();
  void close();
  bool take_step();
  bool do_task();
  bool refresh();
  void send_some(size_t most, WorkerPool* helpers);

  const Options& options_;
  const Space& space_;
  gpu::Status why_closed_{gpu::Error::no_device, "the system refused a thread for the device"};
  Task task_ = Task::open;
  std::optional<gpu::Context> device_;
  std::optional<gpu::DecisionTree> tree_;
  std::optional<kernels::Link> link_;
  bool link_is_whole_ = false;
  std::optional<Mirror> mirror_;
  std::optional<StaleMemory> stale_;
  std::vector<Piece> pieces_;  // taken from a backlog, and not yet sent
  std::optional<CapturedBacklog> captured_;
  std::unique_ptr<DeviceCycle> cycle_;  // kept until the heap has done with it, so that no pause frees it
  std::atomic<double> cpu_ms_{0};
  Background background_{
      {"jackdaw-gpu", options_.limits.affinity, Priority::normal, tuning::driver_stack_bytes},
      [this] { return take_step(); }};  // last, so that it ends first
};

}  // namespace jackdaw
