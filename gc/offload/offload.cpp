#include "gc/offload/offload.hpp"

#include <pthread.h>

#include <atomic>
#include <cmath>
#include <jackdaw/heap.hpp>

#include "gc/offload/device_collection.hpp"

namespace jackdaw {
namespace {

// Leaves out the phases that take the CPU as long whoever has marked, since they vary most between pauses.
double marking_and_planning_ms(const PauseRecord& pause, double start_ms) {
  double ms = 0;
  for (const auto& [phase, from_ms, to_ms] : pause.intervals)
    if (to_ms > start_ms && phase != PausePhase::weak && phase != PausePhase::walk &&
        phase != PausePhase::compact)
      ms += to_ms - from_ms;
  return ms;
}

gpu::Duration duration_of(double ms) {
  return std::chrono::duration_cast<gpu::Duration>(std::chrono::duration<double, std::milli>(ms));
}

// Since the first call. posix_spawn, and so system and popen, do not count.
uint64_t count_forks() {
  static constinit std::atomic<uint64_t> forks{0};
  [[maybe_unused]] static const int registered = pthread_atfork([] { ++forks; }, nullptr, nullptr);
  return forks;
}

}  // namespace

Offload::Offload(Context& context, const Safepoints& safepoints)
    : context_(context), safepoints_(safepoints), arbiter_(context.options.gpu_threshold) {
  if (context.options.gpu == GpuUse::off)
    unusable_ = "gpu=off";
  else if (!is_demanded())
    forks_before_ = count_forks();
  if (!is_demanded()) return;
  replica_ = std::make_unique<Replica>(context.options, context.space);
  replica_->open();
  if (!replica_->is_open()) throw Error("heap option 'gpu': " + replica_->status().message);
  device_ = Device::open;
  replica_->start_mirroring();
  publish_written();
}

Offload::~Offload() = default;

bool Offload::is_demanded() const { return demands_device(context_.options); }

const char* Offload::reason_for_no_mirror() const {
  if (!unusable_.empty()) return unusable_.c_str();
  return is_demanded() ? nullptr : arbiter_.reason_for_no_mirror(context_.space.old_bytes(), written_);
}

void Offload::publish_written() {
  StaleMemory* stale = replica_ ? replica_->stale() : nullptr;
  written_ = stale ? &stale->written() : nullptr;
  context_.space.listener = stale;
}

void Offload::take_stores(MutatorState& mutator, std::span<const jd_value* const> slots) {
  if (replica_->stale()->log().add(slots, *written_)) replica_->background().wake();
  mutator.watched_stores += slots.size();
}

void Offload::forget_mirror() {
  if (written_) drop_mirror();
}

Arbiter::Verdict Offload::decide() {
  if (written_ && !is_demanded())
    replica_->limit_total_wait(
        duration_of(tuning::device_wait_factor * arbiter_.cpu_ms(context_.space.used_bytes()) +
                    tuning::device_wait_slack_ms));
  if (written_) replica_->background().halt();
  if (!unreported_failure_.empty()) return {RunsOn::cpu, std::exchange(unreported_failure_, {})};
  if (const char* reason = reason_for_no_mirror()) return {RunsOn::cpu, reason};
  if (!written_)
    return {RunsOn::cpu, device_ == Device::open ? "there is no mirror yet" : "the device is not open yet"};
  if (is_demanded()) return {RunsOn::device, context_.options.emulates_gpu() ? "gpu=emulated" : "gpu=on"};
  // A failed device has no backlog: the collection must try it, to find and report the failure.
  return arbiter_.decide(context_.space.used_bytes(),
                         replica_->device().ok() ? replica_->backlog_bytes() : 0);
}

Accelerator* Offload::before_full() {
  PauseRecord& pause = context_.pause;
  start_ms_ = pause.elapsed_ms();
  verdict_ = decide();
  if (written_) report_traffic(pause.work.gpu_refreshed_bytes);
  if (verdict_.runs_on == RunsOn::cpu) return nullptr;

  const Options& options = context_.options;
  const bool checked = verdict_.runs_on == RunsOn::both || options.verifies();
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
  pause.gpu_memory_bytes = peak_memory_ = std::max(peak_memory_, device.peak_memory());
  if (!collection_) return;
  pause.work.gpu_received_bytes += now.bytes_downloaded - before.received_bytes;
  pause.work.gpu_launches += now.launches - before.launches;
}

// Says whether the mirror has followed the collection.
bool Offload::judge_device(const Arbiter::Timing& timing) {
  PauseRecord& pause = context_.pause;
  report_traffic(pause.work.gpu_sent_bytes);
  if (collection_->marked() && verdict_.runs_on == RunsOn::device)
    pause.marker = context_.options.emulates_gpu() ? "emulated" : "gpu";

  const gpu::Status& status = replica_->device().status();
  if (!status.ok()) {
    verdict_.reason = (collection_->marked() ? "the CPU finished, as the device failed after marking: "
                                             : "the device failed: ") +
                      status.message;
    if (collection_->disagreed()) unusable_ = "the device once disagreed with the CPU";
    arbiter_.failed();
  } else if (verdict_.runs_on == RunsOn::both) {
    arbiter_.passed_trial(collection_->moved());
  } else {
    arbiter_.ran_on_device(timing, collection_->moved());
  }
  return status.ok();
}

void Offload::after_full(size_t live_bytes) {
  PauseRecord& pause = context_.pause;
  Arbiter::Timing timing{marking_and_planning_ms(pause, start_ms_), live_bytes};
  if (assumed_) timing.ms = collection_ ? assumed_->device_ms : assumed_->cpu_ms;
  if (!collection_) arbiter_.ran_on_cpu(timing);
  const bool followed = collection_ && judge_device(timing);
  collection_.reset();
  pause.marker_reason = verdict_.reason.c_str();

  if (!written_) return;
  if (followed)
    replica_->stale()->after_full();
  else
    drop_mirror();
  replica_->limit_total_wait(gpu::forever);
}

void Offload::drop_mirror() {
  replica_->background().halt();
  replica_->stop_mirroring();
  background_has_work_ = true;
  publish_written();
}

void Offload::report_stores() {
  uint64_t most = 0;
  for (const auto& mutator : safepoints_.mutators())
    most = std::max(most, std::exchange(mutator->watched_stores, 0));
  const double ms = assumed_ ? assumed_->between_pauses_ms : context_.pause.start_ms - last_pause_ms_;
  arbiter_.mutators_ran(ms, most, context_.space.old_bytes());
}

bool Offload::device_is_wanted() const {
  return unusable_.empty() &&
         (is_demanded() || !arbiter_.reason_for_no_mirror(context_.space.old_bytes(), true));
}

// Finds what went wrong between pauses, so that `auto` does not hold a failed device until a full collection.
void Offload::notice_failure() {
  const gpu::Status& status = replica_->status();
  if (status.ok() || is_demanded()) return;
  if (status.error == gpu::Error::no_device || status.error == gpu::Error::forked) {
    unusable_ = status.message;
  } else if (device_is_wanted()) {
    unreported_failure_ = "the device failed: " + status.message;
    arbiter_.failed();
  }
}

// The background is idle, or has a mirror to keep.
void Offload::start_closing() {
  if (written_) {
    replica_->limit_total_wait({});
    drop_mirror();
    replica_->limit_total_wait(gpu::forever);
  }
  replica_->start_closing();
  device_ = Device::closing;
  background_has_work_ = true;
}

void Offload::prepare_refresh() {
  try {
    if (!written_ && !reason_for_no_mirror()) replica_->start_mirroring();
  } catch (const std::bad_alloc&) {
    unusable_ = "the system refused memory for a mirror's tables";
  }
  if (StaleMemory* stale = replica_->stale()) {
    stale->seal();
    background_has_work_ = true;
    publish_written();
  }
}

void Offload::end_pause() {
  if (device_ == Device::closed || device_ == Device::closing) return;
  if (written_) report_stores();
  last_pause_ms_ = context_.pause.start_ms;
  const bool idle = replica_->background().idle();
  if (idle) {
    device_ = Device::open;
    notice_failure();
  }
  if (!device_is_wanted()) {
    if (idle || written_) start_closing();
  } else if (idle) {
    prepare_refresh();
  }
  if (written_) replica_->stale()->expect_remembered_slots_to_change();
}

// Once a process has used CUDA, the children that it forks cannot. One that has forked is likely to again.
void Offload::start_opening() {
  if (forks_before_ && forks_before_ != count_forks()) {
    unusable_ = "this process forks, and its children would lose CUDA";
    return;
  }
  try {
    replica_ = std::make_unique<Replica>(context_.options, context_.space);
  } catch (const std::bad_alloc&) {
    return;  // The next pause tries again.
  }
  forks_before_.reset();
  reported_ = {};
  device_ = Device::opening;
  replica_->background().wake();
}

void Offload::after_pause() {
  if (std::exchange(background_has_work_, false)) {
    replica_->background().wake();
  } else if (device_ == Device::closing && replica_->background().idle()) {
    replica_.reset();
    device_ = Device::closed;
  }
  if (device_ == Device::closed && !reason_for_no_mirror()) start_opening();
}

// The replica's thread is gone, perhaps in the middle of a change, so it is dropped without a look inside.
void Offload::abandon_device() {
  std::ignore = replica_.release();
  device_ = Device::closed;
  unreported_failure_.clear();
  if (context_.options.gpu != GpuUse::off) unusable_ = "this process is a forked child";
  publish_written();
}

void Offload::settle() {
  if (replica_) replica_->background().finish();
}

}  // namespace jackdaw
