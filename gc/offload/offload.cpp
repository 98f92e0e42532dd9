#include "gc/offload/offload.hpp"

#include <cmath>
#include <jackdaw/heap.hpp>

#include "gc/offload/device_collection.hpp"

namespace jackdaw {
namespace {

// Leaves out the phases that take the CPU as long whoever has marked, since they vary most between pauses.
double marking_and_planning_ms(const PauseRecord& pause, double start_ms) {
  double ms = 0;
  for (const PauseRecord::Interval& phase : pause.intervals) {
    const std::string_view name = phase.name;
    if (phase.end_ms > start_ms && name != "weak" && name != "walk" && name != "compact")
      ms += phase.end_ms - phase.start_ms;
  }
  return ms;
}

}  // namespace

Offload::Offload(Context& context, const Safepoints& safepoints)
    : context_(context), safepoints_(safepoints), arbiter_(context.options.gpu_threshold) {
  if (context.options.gpu == GpuUse::off) unusable_ = "gpu=off";
  if (!is_demanded()) return;
  replica_ = std::make_unique<Replica>(context.options, context.space);
  replica_->open();
  if (!replica_->why_unusable().empty()) throw Error("heap option 'gpu': " + replica_->why_unusable());
  is_open_ = true;
  replica_->start_mirroring();
  publish_written();
}

Offload::~Offload() = default;

bool Offload::is_demanded() const {
  return context_.options.gpu == GpuUse::on || context_.options.gpu == GpuUse::emulated;
}

const char* Offload::reason_for_no_mirror() const {
  if (!unusable_.empty()) return unusable_.c_str();
  return is_demanded() ? nullptr : arbiter_.reason_for_no_mirror(context_.space.old_bytes(), written_);
}

void Offload::publish_written() {
  StaleMemory* stale = replica_ ? replica_->stale() : nullptr;
  written_ = stale ? &stale->written() : nullptr;
  for (const auto& mutator : safepoints_.mutators()) mutator->watch_stores = watches_stores();
}

void Offload::take_stores(MutatorState& mutator) {
  const std::span slots = mutator.written.items();
  if (written_ && !slots.empty() && replica_->stale()->log().add(slots, *written_))
    replica_->background().wake();
  mutator.watched_stores += slots.size();
  mutator.written.clear();
}

void Offload::before_minor() {
  if (written_) replica_->stale()->before_minor();
}

void Offload::after_minor() {
  if (written_) replica_->stale()->after_minor();
}

Arbiter::Verdict Offload::decide() {
  if (written_) replica_->background().halt();
  if (const char* reason = reason_for_no_mirror()) return {Venue::cpu, reason};
  if (!written_) return {Venue::cpu, is_open_ ? "there is no mirror yet" : "the device is not open yet"};
  if (is_demanded()) return {Venue::device, context_.options.emulates_gpu() ? "gpu=emulated" : "gpu=on"};
  // A failed device has no backlog: the collection must try it, to find and report the failure.
  return arbiter_.decide(context_.space.used_bytes(),
                         replica_->device().ok() ? replica_->backlog_bytes() : 0);
}

Accelerator* Offload::before_full() {
  PauseRecord& pause = context_.pause;
  start_ms_ = pause.elapsed_ms();
  verdict_ = decide();
  if (written_) report_traffic(pause.work.gpu_refreshed_bytes);
  if (verdict_.venue == Venue::cpu) return nullptr;

  const Options& options = context_.options;
  const bool checked = verdict_.venue == Venue::trial || options.verifies();
  const bool hurried = options.gpu == GpuUse::automatic;
  collection_ = std::make_unique<DeviceCollection>(
      context_, *replica_, checked ? DeviceCollection::Checks::on : DeviceCollection::Checks::off,
      hurried ? start_ms_ + arbiter_.cpu_ms(context_.space.used_bytes()) : INFINITY);
  return collection_.get();
}

// Adds what the device has done since the last call to the pause's work.
void Offload::report_traffic(uint64_t& sent_bytes) {
  const gpu::Context& device = replica_->device();
  const gpu::Counters& now = device.counters();
  const Totals before = std::exchange(reported_, {now.bytes_uploaded, now.bytes_downloaded, now.launches});
  PauseRecord& pause = context_.pause;
  sent_bytes += now.bytes_uploaded - before.sent_bytes;
  pause.gpu_memory_bytes = device.peak_memory();
  if (!collection_) return;
  pause.work.gpu_received_bytes += now.bytes_downloaded - before.received_bytes;
  pause.work.gpu_launches += now.launches - before.launches;
}

// Says whether the mirror has followed the collection.
bool Offload::judge_device(const Arbiter::Timing& timing) {
  PauseRecord& pause = context_.pause;
  report_traffic(pause.work.gpu_sent_bytes);
  if (collection_->marked() && verdict_.venue == Venue::device)
    pause.marker = context_.options.emulates_gpu() ? "emulated" : "gpu";

  const gpu::Status& status = replica_->device().status();
  if (!status.ok()) {
    verdict_.reason = (collection_->marked() ? "the CPU finished, as the device failed after marking: "
                                             : "the device failed: ") +
                      status.message;
    if (collection_->disagreed()) unusable_ = "the device once disagreed with the CPU";
    arbiter_.failed();
  } else if (verdict_.venue == Venue::trial) {
    arbiter_.passed_trial(collection_->moved());
  } else {
    arbiter_.ran_on_device(timing, collection_->moved());
  }
  return status.ok();
}

void Offload::after_full(size_t live_bytes) {
  PauseRecord& pause = context_.pause;
  const Arbiter::Timing timing{marking_and_planning_ms(pause, start_ms_), live_bytes};
  if (!collection_) arbiter_.ran_on_cpu(timing);
  const bool followed = collection_ && judge_device(timing);
  collection_.reset();
  pause.marker_reason = verdict_.reason.c_str();

  if (followed)
    replica_->stale()->after_full();
  else if (written_)
    drop_mirror();
}

void Offload::drop_mirror() {
  replica_->background().halt();
  replica_->stop_mirroring();
  refresh_is_due_ = true;
  publish_written();
}

void Offload::report_stores() {
  uint64_t most = 0;
  for (const auto& mutator : safepoints_.mutators())
    most = std::max(most, std::exchange(mutator->watched_stores, 0));
  arbiter_.mutators_ran(context_.pause.start_ms - last_pause_ms_, most, context_.space.old_bytes());
}

void Offload::end_pause() {
  if (!replica_) return;
  if (written_) report_stores();
  last_pause_ms_ = context_.pause.start_ms;
  if (written_ && reason_for_no_mirror()) drop_mirror();
  if (replica_->background().idle()) {
    if (!is_open_) {
      is_open_ = replica_->why_unusable().empty();
      unusable_ = replica_->why_unusable();
    }
    try {
      if (!written_ && !reason_for_no_mirror()) replica_->start_mirroring();
    } catch (const std::bad_alloc&) {
      unusable_ = "the system refused memory for a mirror's tables";
    }
    if (StaleMemory* stale = replica_->stale()) {
      stale->seal();
      refresh_is_due_ = true;
      publish_written();
    }
  }
  if (written_) replica_->stale()->expect_remembered_slots_to_change();
}

void Offload::after_pause() {
  if (!unusable_.empty()) {
    replica_.reset();
  } else if (std::exchange(refresh_is_due_, false)) {
    replica_->background().wake();
  } else if (!replica_ && !reason_for_no_mirror()) {
    replica_ = std::make_unique<Replica>(context_.options, context_.space);
    replica_->background().wake();
  }
}

// The replica's thread is gone, perhaps in the middle of a change, so it is dropped without a look inside.
void Offload::abandon_device() {
  std::ignore = replica_.release();
  if (context_.options.gpu != GpuUse::off) unusable_ = "this process is a forked child";
  publish_written();
}

void Offload::settle() {
  if (replica_) replica_->background().finish();
}

}  // namespace jackdaw
