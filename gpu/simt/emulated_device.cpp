// The emulator as a back end: host memory that starts out poisoned, and a Scheduler to run kernels.
//
// Copies wait in a list until later work needs them, as they would in a stream, so that a host that touches
// a staging buffer too early gets a wrong result here too.
#include <jackdaw/gpu/simt/emulated_card.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include "gpu/simt/device.hpp"
#include "gpu/simt/scheduler.hpp"

namespace jackdaw::gpu::internal {
namespace {

constexpr std::align_val_t alignment{256};    // what cudaMalloc gives
constexpr uint32_t shared_bytes = 99 * 1024;  // the least that a device gives
// Each thread's stack takes two of the process's 65,530 mappings.
constexpr uint32_t most_resident_blocks = 16;

size_t host_memory_bytes() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

bool card_hangs() { return emulated_card.copies_until_hang == 0; }

class EmulatedDevice final : public Device {
 public:
  EmulatedDevice(const ContextOptions& options, Counters& counters)
      : resident_blocks_(options.emulated_blocks),
        scheduler_(options.emulated_blocks, options.seed, counters) {
    ++emulated_card.contexts;
  }
  ~EmulatedDevice() override {
    for (void* memory : pinned_) ::operator delete(memory, alignment);
    emulated_card.used_bytes -= pooled_bytes_;
    --emulated_card.contexts;
  }

  Status allocate(void*& memory, size_t bytes) override {
    if (bytes > pooled_bytes_ + free_bytes())
      return {Error::out_of_memory, "the emulated card is out of memory"};
    Status status = allocate_poisoned(memory, bytes);
    if (!status.ok()) return status;
    const size_t reused = std::min(bytes, pooled_bytes_);
    pooled_bytes_ -= reused;
    emulated_card.used_bytes += bytes - reused;
    return status;
  }
  void release(void* memory, size_t bytes) override {
    released_.push_back({memory, bytes});
    catch_up();
  }
  Status trim() override {
    emulated_card.used_bytes -= std::exchange(pooled_bytes_, 0);
    return {};
  }
  Status free_memory(size_t& bytes) override {
    bytes = free_bytes();
    return {};
  }
  Status allocate_pinned(void*& memory, size_t bytes) override {
    Status status = allocate_poisoned(memory, bytes);
    if (status.ok()) pinned_.push_back(memory);
    return status;
  }
  void release_pinned(void* memory) override {
    catch_up();
    std::erase(pinned_, memory);
    ::operator delete(memory, alignment);
  }

  Status copy(void* to, const void* from, size_t bytes) override {
    uint64_t left = emulated_card.copies_until_hang;
    while (left != 0 && !emulated_card.copies_until_hang.compare_exchange_weak(left, left - 1)) {
    }
    copies_.push_back({to, from, bytes});
    return {};
  }
  Status fill(void* to, size_t bytes, uint8_t byte) override {
    if (catch_up()) std::memset(to, byte, bytes);
    return {};
  }

  Status load(const void*) override { return {}; }
  Status resident_blocks(const Launch&, uint32_t& blocks) override {
    blocks = resident_blocks_;
    return {};
  }
  Status launch(const Launch& launch, uint32_t blocks, Residency residency) override {
    return catch_up() ? scheduler_.run(launch, blocks, residency) : Status{};
  }
  Status launch_foreign(int (*)(void*, void*), void*) override {
    return {Error::no_device, "CUB does not run on the emulator"};
  }

  Status wait() override {
    for (const Copy& copy : copies_) std::memcpy(copy.to, copy.from, copy.bytes);
    copies_.clear();
    for (const Block& block : released_) {
      ::operator delete(block.memory, alignment);
      pooled_bytes_ += block.bytes;
    }
    released_.clear();
    return {};
  }
  Status record_event(void*& event) override {
    event = this;
    return {};
  }
  Status wait_for_event(void*) override { return wait(); }
  void release_event(void*) override {}
  bool busy(void*) override { return card_hangs(); }

 private:
  struct Copy {
    void* to;
    const void* from;
    size_t bytes;
  };

  struct Block {
    void* memory;
    size_t bytes;
  };

  static Status allocate_poisoned(void*& memory, size_t bytes) {
    memory = ::operator new(bytes, alignment, std::nothrow);
    if (memory == nullptr) return {Error::out_of_memory, "the emulator is out of host memory"};
    std::memset(memory, emulator::poison, bytes);
    return {};
  }

  static size_t free_bytes() {
    const size_t available = std::min(emulated_card.available_bytes.load(), host_memory_bytes());
    return available - std::min(available, emulated_card.used_bytes.load());
  }

  // Does the work that waits, unless the card hangs.
  bool catch_up() { return !card_hangs() && wait().ok(); }

  uint32_t resident_blocks_;
  emulator::Scheduler scheduler_;
  std::vector<Copy> copies_;
  std::vector<Block> released_;  // after the copies
  size_t pooled_bytes_ = 0;      // freed, but not yet given back to the card
  std::vector<void*> pinned_;    // freed with the device at the latest, as in a CUDA context
};

}  // namespace

Status open_emulated_device(const ContextOptions& options, Counters& counters,
                            std::unique_ptr<Device>& device, DeviceInfo& info) {
  if (options.emulated_blocks < 1 || options.emulated_blocks > most_resident_blocks) {
    return {Error::bad_argument, "emulated_blocks must be from 1 to " + std::to_string(most_resident_blocks)};
  }
  info = {"emulator", options.emulated_blocks, shared_bytes, host_memory_bytes()};
  device = std::make_unique<EmulatedDevice>(options, counters);
  return {};
}

}  // namespace jackdaw::gpu::internal
