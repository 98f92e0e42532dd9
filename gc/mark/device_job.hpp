// The marking of one snapshot, as a cycle hands it to a device: all that the two share.
//
//   pending --> arrived   the device's thread has finished the result, and never writes it again
//           --> failed    by either side; nothing of the result is used
//
// The device's thread writes nothing in the heap or its tables. It reads them only in `while_pending`, and
// whoever withdraws the job waits for that, though never for the device.
#pragma once

#include <memory>
#include <vector>

#include "gc/mark/region_summary.hpp"
#include "gc/space/space.hpp"

namespace jackdaw {

// All that the snapshot's roots reached, exactly, and the sweep that would follow if nothing else were
// marked.
struct DeviceResult {
  using Bits = std::array<uint64_t, region_words / 64>;  // one for each word of a region

  struct Candidate {
    RegionIndex region;
    bool is_vetoed;
    std::span<const uint64_t> slots;  // as heap words
  };

  explicit DeviceResult(size_t regions) : starts(regions, Pages::huge), holes(regions, Pages::huge) {}

  // By region. A region with no live object has neither kind of bits.
  std::vector<RegionSummary> summaries;
  Table<Bits> starts, holes;

  std::vector<RegionIndex> emptiest_first;  // those of the snapshot
  std::vector<size_t> large;                // the heap words of the live large objects
  std::vector<Candidate> candidates;
  std::vector<uint64_t> slots;  // of them all
  size_t live_words = 0;
  jd_work work{};
};

class DeviceJob {
 public:
  enum class State { pending, arrived, failed };

  // In a trial the CPU marks and sweeps too, and its results stand.
  enum class Use { trusted, trial };

  DeviceJob(Use given_use, double given_deadline_ms) : use(given_use), deadline_ms(given_deadline_ms) {}

  const Use use;
  const double deadline_ms;  // by now_ms()

  State state() const { return state_; }
  const DeviceResult& result() const { return *result_; }

  // ---- For the device's thread ----
  // False, with no call, once the job is over.
  bool while_pending(FunctionRef<void()> read) {
    const std::lock_guard guard(reading_);
    if (state() != State::pending) return false;
    read();
    return true;
  }

  void deliver(std::unique_ptr<DeviceResult> result) {
    result_ = std::move(result);
    end(State::arrived);
  }

  // Also for a forked child, which must not wait for a thread that it lacks.
  void fail() { end(State::failed); }

  // ---- For the heap ----
  // Does nothing if the result has arrived.
  void withdraw() {
    if (end(State::failed)) const std::lock_guard guard(reading_);
  }

 private:
  bool end(State how) {
    State pending = State::pending;
    return state_.compare_exchange_strong(pending, how);
  }

  std::atomic<State> state_{State::pending};
  std::mutex reading_;
  std::unique_ptr<DeviceResult> result_;
};

// What became of a cycle's job.
enum class DeviceOutcome {
  none,  // there was no job
  used,
  failed,
  matched,
  differed,
  unclear  // the CPU marked more, which weak references may explain
};

// What a cycle asks of a device, in pauses.
class SnapshotDevice {
 public:
  // Whether the device could take a later snapshot, but not this one, which has been put off so many times.
  virtual bool puts_off_snapshot(size_t times) = 0;

  // At a snapshot with nothing young. Null if the CPU is to mark. The roots must last until the job is over.
  virtual std::shared_ptr<DeviceJob> start_job(const WordList& roots) = 0;

  // Adds the device's part to the record of a cycle that has run to its end.
  virtual void end_cycle(DeviceOutcome outcome, jd_cycle& record) = 0;

 protected:
  ~SnapshotDevice() = default;
};

}  // namespace jackdaw
