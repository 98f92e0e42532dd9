// GPU offload as the rest of the heap sees it: a few calls around each collection. docs/offload.md has the
// design.
//
// Until a mirror is wanted this holds no device, thread or table, and each call is a test or two. The thread
// that collects makes all calls but the barrier's, with the heap's lock.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>

#include "gc/compact/accelerator.hpp"
#include "gc/mark/device_job.hpp"
#include "gc/mutator/barrier.hpp"
#include "gc/mutator/safepoints.hpp"
#include "gc/offload/arbiter.hpp"

namespace jackdaw {

class DeviceCollection;
class Replica;

class Offload final : StoreListener, public SnapshotDevice {
 public:
  // Throws Error if the options demand a device and there is none.
  Offload(Context& context, const Safepoints& safepoints);
  ~Offload();

  // For the barrier. Null unless there is a mirror, which changes only in a pause.
  StoreListener* store_listener() { return written_ ? this : nullptr; }

  // Before a full collection that the mirror cannot follow.
  void forget_mirror();

  // Null if the CPU is to do it all.
  Accelerator* before_full();
  void after_full(size_t live_bytes);

  bool puts_off_snapshot(size_t times) override;
  std::shared_ptr<DeviceJob> start_job(const WordList& roots) override;
  void end_cycle(DeviceOutcome outcome, jd_cycle& record) override;

  // The last of a pause's work, and then what wakes the device's thread.
  void end_pause();
  void after_pause();

  // In a forked child, where any use of the parent's device is undefined.
  void abandon_device();

  // ---- For tests ----
  // Waits until the device is open or closed, and the refresh is over.
  void settle();

  // From now on a pause does not wake the device's thread, and settle() does.
  void hold_thread() { is_held_ = true; }

  // Has `auto` judge by these, and not by the clock.
  struct Times {
    double cpu_ms, device_ms;  // to mark and plan, or of a cycle
    double between_pauses_ms;
    double cycle_timeout_ms = INFINITY;
  };
  void assume(const Times& times) { assumed_ = times; }

 private:
  // closed -> opening -> open -> closing -> closed. The replica's thread does the opening and the closing.
  enum class Device { closed, opening, open, closing };

  void take_stores(MutatorState& mutator, std::span<const jd_value* const> slots) override;
  void expect_stores(const jd_value* first, uint64_t slots) override { written_->add_among_64(first, slots); }

  bool is_demanded() const;
  const char* reason_for_no_mirror() const;
  Arbiter::Verdict decide();
  void report_traffic(uint64_t& sent_bytes);
  bool judge_device(const Arbiter::Timing& timing);
  void publish_written();
  void halt();
  void drop_mirror();
  bool can_capture(size_t bytes) const;
  double cycle_timeout_ms() const;
  void judge_cycle(DeviceOutcome outcome, Arbiter::Timing timing, double thread_ms);
  void drop_mirror_without_waiting();
  void replace_failed_mirror();
  const char* marker_name() const { return context_.options.emulates_gpu() ? "emulated" : "gpu"; }
  void wake();
  void report_stores();
  bool device_is_wanted() const;
  void notice_failure();
  void start_opening();
  void start_closing();
  void prepare_refresh();

  Context& context_;
  const Safepoints& safepoints_;
  Arbiter arbiter_;
  std::string unusable_;  // once set, why this heap will never use a device
  std::unique_ptr<Replica> replica_;
  Device device_ = Device::closed;
  bool background_has_work_ = false, is_held_ = false;
  std::string unreported_failure_;        // one between full collections, for the next one's line in the log
  std::optional<uint64_t> forks_before_;  // the process's count at the heap's birth, until a device is opened
  size_t peak_memory_ = 0;                // of every replica so far
  std::optional<Times> assumed_;
  RememberedSet* written_ = nullptr;
  double last_pause_ms_ = 0;

  // Of cycles.
  std::shared_ptr<DeviceJob> job_;
  uint64_t watched_stores_ = 0;  // by all mutators, since the last collection
  bool had_mirror_at_snapshot_ = false, cycle_has_ended_ = false, has_warned_ = false;

  // Of the current full collection.
  Arbiter::Verdict verdict_{};
  double start_ms_ = 0;
  std::unique_ptr<DeviceCollection> collection_;

  // The device's totals, as far as pauses have reported them.
  struct Totals {
    uint64_t sent_bytes = 0, received_bytes = 0, launches = 0;
  } reported_;
};

}  // namespace jackdaw
