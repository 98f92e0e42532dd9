// The emulator as a back end: host memory that starts out poisoned, and a Scheduler to run kernels.
//
// Copies wait in a list until later work needs them, as they would in a stream, so that a host that touches
// a staging buffer too early gets a wrong result here too.
#include <unistd.h>

#include <cstring>
#include <new>
#include <vector>

#include "gpu/simt/device.hpp"
#include "gpu/simt/scheduler.hpp"

namespace jackdaw::gpu::internal {
namespace {

constexpr std::align_val_t alignment{256};    // what cudaMalloc gives
constexpr uint32_t shared_bytes = 99 * 1024;  // the least that a device gives
// Each thread's stack takes two of the process's 65,530 mappings.
constexpr uint32_t most_resident_blocks = 16;

class EmulatedDevice final : public Device {
 public:
  EmulatedDevice(const ContextOptions& options, Counters& counters)
      : resident_blocks_(options.emulated_blocks),
        scheduler_(options.emulated_blocks, options.seed, counters) {}

  Status allocate(void*& memory, size_t bytes) override {
    memory = ::operator new(bytes, alignment, std::nothrow);
    if (memory == nullptr) return {Error::out_of_memory, "the emulator is out of host memory"};
    std::memset(memory, emulator::poison, bytes);
    return {};
  }
  void release(void* memory) override {
    wait();
    ::operator delete(memory, alignment);
  }
  Status trim() override { return {}; }
  Status allocate_pinned(void*& memory, size_t bytes) override { return allocate(memory, bytes); }
  void release_pinned(void* memory) override { release(memory); }

  Status copy(void* to, const void* from, size_t bytes) override {
    copies_.push_back({to, from, bytes});
    return {};
  }
  Status fill(void* to, size_t bytes, uint8_t byte) override {
    wait();
    std::memset(to, byte, bytes);
    return {};
  }

  Status load(const void*) override { return {}; }
  Status resident_blocks(const Launch&, uint32_t& blocks) override {
    blocks = resident_blocks_;
    return {};
  }
  Status launch(const Launch& launch, uint32_t blocks, Residency residency) override {
    wait();
    return scheduler_.run(launch, blocks, residency);
  }
  Status launch_foreign(int (*)(void*, void*), void*) override {
    return {Error::no_device, "CUB does not run on the emulator"};
  }

  Status wait() override {
    for (const Copy& copy : copies_) std::memcpy(copy.to, copy.from, copy.bytes);
    copies_.clear();
    return {};
  }
  Status record_event(void*& event) override {
    event = this;
    return {};
  }
  Status wait_for_event(void*) override { return wait(); }
  void release_event(void*) override {}

 private:
  struct Copy {
    void* to;
    const void* from;
    size_t bytes;
  };

  uint32_t resident_blocks_;
  emulator::Scheduler scheduler_;
  std::vector<Copy> copies_;
};

}  // namespace

Status open_emulated_device(const ContextOptions& options, Counters& counters,
                            std::unique_ptr<Device>& device, DeviceInfo& info) {
  if (options.emulated_blocks < 1 || options.emulated_blocks > most_resident_blocks) {
    return {Error::bad_argument, "emulated_blocks must be from 1 to " + std::to_string(most_resident_blocks)};
  }
  info = {"emulator", options.emulated_blocks, shared_bytes,
          static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
  device = std::make_unique<EmulatedDevice>(options, counters);
  return {};
}

}  // namespace jackdaw::gpu::internal
