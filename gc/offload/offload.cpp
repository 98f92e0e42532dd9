#include "gc/offload/offload.hpp"

#include <pthread.h>

#include <atomic>
#include <cmath>
#include <jackdaw/heap.hpp>

#include "gc/base/error.hpp"
#include "gc/offload/device_collection.hpp"
#include "gc/offload/device_cycle.hpp"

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
  if (written_) halt();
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
  if (collection_->marked() && verdict_.runs_on == RunsOn::device) pause.marker = marker_name();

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
  watched_stores_ = 0;
  replica_->take_cpu_ms();
  if (followed)
    replica_->stale()->after_full();
  else
    drop_mirror();
  replica_->limit_total_wait(gpu::forever);
}

// A cycle's job ends with the launch that is under way.
void Offload::halt() {
  if (const auto job = std::exchange(job_, nullptr)) job->withdraw();
  replica_->background().halt();
}

void Offload::drop_mirror() {
  halt();
  replica_->stop_mirroring();
  background_has_work_ = true;
  publish_written();
}

bool Offload::can_capture(size_t bytes) const {
  return replica_->background().idle() && replica_->is_caught_up() &&
         CapturedBacklog::fits(context_.space, *replica_->stale(), bytes);
}

bool Offload::puts_off_snapshot(size_t times) {
  if (!written_ || times >= tuning::most_snapshot_delays) return false;
  if (replica_->background().idle() && !replica_->device().ok()) return false;
  return !can_capture(std::min(tuning::least_captured_bytes * (4 + times) / 4, tuning::most_captured_bytes));
}

// The emulator's time means nothing.
double Offload::cycle_timeout_ms() const {
  if (assumed_) return assumed_->cycle_timeout_ms;
  if (context_.options.emulates_gpu()) return INFINITY;
  const double ms = arbiter_.cycle_cpu_ms(context_.space.old_bytes()) + tuning::device_wait_slack_ms;
  return is_demanded() ? ms + std::chrono::duration<double, std::milli>(tuning::longest_device_wait).count()
                       : ms;
}

std::shared_ptr<DeviceJob> Offload::start_job(const WordList& roots) try {
  had_mirror_at_snapshot_ = written_;
  if (!written_ || !can_capture(tuning::most_captured_bytes) || !replica_->device().ok()) return nullptr;
  const bool is_trial = !is_demanded() && arbiter_.decide_cycle() == RunsOn::both;
  auto job = std::make_shared<DeviceJob>(is_trial ? DeviceJob::Use::trial : DeviceJob::Use::trusted,
                                         now_ms() + cycle_timeout_ms());
  replica_->start_cycle(
      std::make_unique<DeviceCycle>(context_.options, context_.space, *replica_, job, roots));
  background_has_work_ = true;
  return job_ = job;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void Offload::judge_cycle(DeviceOutcome outcome, Arbiter::Timing timing, double thread_ms) {
  using enum Arbiter::Cycle;
  if (outcome == DeviceOutcome::differed) unusable_ = "the device once disagreed with the CPU";
  if (assumed_) timing.ms = outcome == DeviceOutcome::used ? assumed_->device_ms : assumed_->cpu_ms;
  if (outcome == DeviceOutcome::used) {
    timing.ms += (assumed_ ? 0 : thread_ms) + static_cast<double>(watched_stores_) * tuning::watched_store_ms;
    arbiter_.cycle_ended(on_device, timing);
  } else if (outcome == DeviceOutcome::matched) {
    arbiter_.cycle_ended(passed_trial, timing);
  } else {
    arbiter_.cycle_ended(had_mirror_at_snapshot_ && written_ ? missed : without_mirror, timing);
  }
  if (outcome == DeviceOutcome::failed && device_is_wanted()) arbiter_.failed();
}

void Offload::end_cycle(DeviceOutcome outcome, jd_cycle& record) {
  const double thread_ms = replica_ ? replica_->take_cpu_ms() : 0;
  if (!is_demanded() && unusable_.empty())
    judge_cycle(outcome, {record.cpu_ms, record.live_bytes}, thread_ms);
  if (outcome == DeviceOutcome::used) record.marker = marker_name();
  record.cpu_ms += thread_ms;
  job_.reset();
  watched_stores_ = 0;
  cycle_has_ended_ = true;
}

void Offload::drop_mirror_without_waiting() {
  replica_->limit_total_wait({});
  drop_mirror();
  replica_->limit_total_wait(gpu::forever);
}

// A device that is demanded gets a fresh mirror for the next cycle, as it would after a full collection.
void Offload::replace_failed_mirror() {
  if (!std::exchange(cycle_has_ended_, false) || !is_demanded() || !written_ || replica_->status().ok())
    return;
  if (!std::exchange(has_warned_, true))
    warn("the CPU marks a cycle when the device fails, as it has: %s", replica_->status().message.c_str());
  drop_mirror_without_waiting();
}

void Offload::report_stores() {
  uint64_t most = 0;
  for (const auto& mutator : safepoints_.mutators()) {
    watched_stores_ += mutator->watched_stores;
    most = std::max(most, std::exchange(mutator->watched_stores, 0));
  }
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
  if (written_) drop_mirror_without_waiting();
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
    replace_failed_mirror();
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

void Offload::wake() {
  background_has_work_ = false;
  if (!replica_->background().wake() && job_) job_->fail();
}

void Offload::after_pause() {
  if (background_has_work_) {
    if (!is_held_) wake();
  } else if (device_ == Device::closing && replica_->background().idle()) {
    replica_.reset();
    device_ = Device::closed;
  }
  if (device_ == Device::closed && !reason_for_no_mirror()) start_opening();
}

// The replica's thread is gone, perhaps in the middle of a change, so it is dropped without a look inside.
void Offload::abandon_device() {
  std::ignore = replica_.release();
  if (const auto job = std::exchange(job_, nullptr)) job->fail();
  background_has_work_ = false;
  device_ = Device::closed;
  unreported_failure_.clear();
  if (context_.options.gpu != GpuUse::off) unusable_ = "this process is a forked child";
  publish_written();
}

void Offload::settle() {
  if (background_has_work_) wake();
  if (replica_) replica_->background().finish();
}

}  // namespace jackdaw
