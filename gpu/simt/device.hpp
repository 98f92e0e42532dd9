// What a back end does for a Context. Counting, limits, injected failures and sticky errors are the
// context's.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

namespace jackdaw::gpu::internal {

class Device {
 public:
  virtual ~Device() = default;

  virtual Status allocate(void*& memory, size_t bytes) = 0;
  virtual void release(void* memory, size_t bytes) = 0;
  virtual Status trim() = 0;
  virtual Status free_memory(size_t& bytes) = 0;  // what no one holds, in any process
  // Host memory that kernels can reach too, at the same address.
  virtual Status allocate_pinned(void*& memory, size_t bytes) = 0;
  virtual void release_pinned(void* memory) = 0;

  virtual Status copy(void* to, const void* from, size_t bytes) = 0;
  virtual Status fill(void* to, size_t bytes, uint8_t byte) = 0;

  virtual Status load(const void* device_entry) = 0;
  virtual Status resident_blocks(const Launch&, uint32_t& blocks) = 0;
  virtual Status launch(const Launch&, uint32_t blocks, Residency) = 0;
  virtual Status launch_foreign(int (*start)(void* stream, void* closure), void* closure) = 0;

  virtual Status wait() = 0;
  // Marks the end of the work so far. Makes `event` if it is null.
  virtual Status record_event(void*& event) = 0;
  virtual Status wait_for_event(void* event) = 0;
  virtual void release_event(void* event) = 0;
  // Whether waiting for `event`, or for all work if it is null, would block.
  virtual bool busy(void* event) = 0;
};

// Each sets `device` and `info`, or says why not.
Status open_cuda_device(const ContextOptions&, std::unique_ptr<Device>& device, DeviceInfo& info);
Status open_emulated_device(const ContextOptions&, Counters&, std::unique_ptr<Device>& device,
                            DeviceInfo& info);

}  // namespace jackdaw::gpu::internal
