// One device, and the upkeep of its mirror.
//
// The thread that collects calls all of this. Between pauses the background thread has the device, the mirror
// and the sealed backlog; a full pause takes them over by halting it. A failure there stays with the device,
// for the next full collection to find and report.
#pragma once

#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include "gc/offload/mirror.hpp"
#include "gc/offload/transfers.hpp"
#include "gc/scheduler/background.hpp"

namespace jackdaw {

class Replica {
 public:
  Replica(const Options& options, const Space& space) : options_(options), space_(space) {}

  // Once woken, it opens the device; or sends the log and the sealed backlog; or, with no mirror, returns the
  // device's memory.
  Background& background() { return background_; }

  // Creates the context and loads the kernels, which may take a second.
  void open();

  // Null unless a mirror is kept.
  StaleMemory* stale() { return stale_ ? &*stale_ : nullptr; }

  // ---- While the background is idle ----
  const std::string& why_unusable() const { return why_unusable_; }
  gpu::Context& device() { return *device_; }
  Mirror& mirror() { return *mirror_; }
  Transfers transfers(WorkerPool* helpers) { return {link(), helpers}; }
  const gpu::DecisionTree& tree() const { return *tree_; }

  // In a pause, or before any mutator runs.
  void start_mirroring() { stale_.emplace(space_); }

  // Drops the mirror, and forgets any failure.
  void stop_mirroring();

  size_t backlog_bytes() const;

  // In a full pause: makes the mirror equal to the heap.
  void send_all(WorkerPool& helpers);

 private:
  // Slow the first time, as it pins memory.
  kernels::Link& link();
  bool take_step();
  bool refresh();
  void send_log();
  void send_some(size_t most, WorkerPool* helpers);

  const Options& options_;
  const Space& space_;
  std::string why_unusable_ = "the system refused a thread for the device";
  bool has_tried_to_open_ = false;
  std::optional<gpu::Context> device_;
  std::optional<gpu::DecisionTree> tree_;
  std::optional<kernels::Link> link_;
  bool link_is_whole_ = false;
  std::optional<Mirror> mirror_;
  std::optional<StaleMemory> stale_;
  std::vector<Piece> pieces_;                              // taken from a backlog, and not yet sent
  Background background_{[this] { return take_step(); }};  // last, so that it ends first
};

}  // namespace jackdaw
