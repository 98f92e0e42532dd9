// What the host's copy of a kernel calls in place of the hardware, and the macros that choose between them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// Marks a function that kernels call. nvcc compiles it twice: for the device, and for the emulator.
#ifdef __CUDACC__
#define JACKDAW_DEVICE __host__ __device__ __forceinline__
#else
#define JACKDAW_DEVICE inline
#endif

// JACKDAW_EITHER(device, emulator) is the expression for the pass being compiled.
#ifdef __CUDA_ARCH__
#define JACKDAW_EITHER(device, emulator) (device)
#define JACKDAW_UNROLL _Pragma("unroll")
#else
#define JACKDAW_EITHER(device, emulator) (emulator)
#define JACKDAW_UNROLL
#endif

namespace jackdaw::gpu::emulator {

struct Place {
  uint32_t thread, block, threads, blocks;
};
const Place& place();
uint64_t work_done();

// Ends the launch with Error::overrun unless index < size, and counts the words moved.
void check_access(size_t index, size_t size, size_t bytes);

enum class Access : uint8_t { load, store, atomic };
std::byte* shared_memory(size_t offset, size_t bytes);
// Ends the launch with Error::race if no barrier parts this access from a conflicting one.
void check_shared_access(const void* base, size_t index, size_t size, size_t bytes, Access);

// Other threads may run before an atomic operation. One that changes memory lets paused threads poll again.
void before_atomic(Access);
void memory_changed();
void pause();

// Waits for the whole warp, and returns what each lane gave. Valid until the caller's next exchange.
const std::array<uint64_t, 32>& exchange(uint64_t value);
void sync_warp();
void sync_block();
void sync_grid();

}  // namespace jackdaw::gpu::emulator
