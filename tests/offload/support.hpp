// A heap that notes its full pauses, and the fixture that runs a test on the emulator and on the device.
#pragma once

#include <jackdaw/gpu/simt/emulated_card.hpp>

#include "gc/offload/offload.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {

struct FullPause {
  std::string marker, reason;
  jd_work work;
  size_t live_bytes, gpu_memory_bytes;
};

// Adds each full pause of `heap` to `pauses`.
void note_full_pauses(jd_heap* heap, std::vector<FullPause>& pauses);

struct NotingHeap : TestHeap {
  explicit NotingHeap(const std::string& options) : TestHeap(options) { note_full_pauses(heap, pauses); }

  FullPause collect_full() {
    jd_collect(m, JD_FULL);
    return pauses.back();
  }

  // Waits for the device to open and for the refresh to end.
  void settle() const;

  // A minor collection, and the work that follows it.
  void step();

  // Fills a root with a balanced tree of pairs, with so many dead pairs after each node.
  void make_tree(size_t root, size_t nodes, size_t garbage = 0);

  // Drops every other element of the array in a root, so that the next full collection moves the rest.
  void thin_out(size_t root);

  std::vector<FullPause> pauses;
};

// Under `gpu=auto-emulated`, with the CPU timed and the mirror whole. Root 0 is an array of pairs, over 1 MiB
// in all. The heap judges by the times given, so the emulator's own speed decides nothing.
struct AutoHeap : NotingHeap {
  static constexpr Offload::Times fast{.cpu_ms = 2, .device_ms = 1, .between_pauses_ms = 1000};
  static constexpr Offload::Times slow{.cpu_ms = 2, .device_ms = 3, .between_pauses_ms = 1000};
  static constexpr size_t pairs = 40'000;

  explicit AutoHeap(const std::string& more = "", const Offload::Times& times = fast);

  // A full collection that must keep all that is alive, and the work that follows it.
  FullPause next();
};

struct EndedCycle {
  std::string marker;
  jd_work work;  // of its last pause, which reports the marking
  size_t live_bytes;
};

// A heap whose device works only in settle(), so a test decides what happens before it has marked.
struct CyclingHeap : SteppedHeap {
  explicit CyclingHeap(const std::string& options);

  void settle() const;

  // Starts a cycle, and leaves the device's job pending.
  void take_snapshot();

  // Lets the device work before each step.
  void advance_to(CyclePhase wanted);
  EndedCycle finish();

  // A whole cycle, which must keep all that is alive.
  EndedCycle next();

  std::vector<EndedCycle> cycles;
};

enum class Device { emulated, cuda };

// Skips the CUDA case if there is no device, unless JACKDAW_REQUIRE_GPU is set.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;

  // Options that demand the device, followed by `more`.
  std::string on(const std::string& more = "") const;
  std::string marker() const { return GetParam() == Device::cuda ? "gpu" : "emulated"; }

  // There must have been some.
  void expect_all_on_device(const std::vector<FullPause>& pauses) const;
};

// GoogleTest finds this by name.
void PrintTo(Device device, std::ostream* out);

#define JACKDAW_ON_EACH_DEVICE(Suite)                                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Device::emulated, Device::cuda), \
                           testing::PrintToStringParamName())

}  // namespace jackdaw::test
