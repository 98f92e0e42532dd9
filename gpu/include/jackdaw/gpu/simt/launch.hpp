// Starts kernels. A file that includes this goes to CMake's jackdaw_kernel_sources.
//
// A kernel is a trivially copyable struct: its members are its arguments, and its body is
//
//   JACKDAW_DEVICE void operator()() const;
//
// It may also declare, as static constants: `threads`, a multiple of 32; `shared_bytes`, which may instead be
// an argument; and `blocks_per_multiprocessor`, if it needs few and would rather have the registers. The
// context decides at run time whether the device or the emulator runs it.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>
#include <jackdaw/gpu/simt/shared.hpp>

#include <algorithm>

namespace jackdaw::gpu {

// Eight such blocks fill a multiprocessor.
inline constexpr uint32_t default_threads = 256;

template <class Kernel>
inline constexpr uint32_t threads_of = default_threads;
template <class Kernel>
  requires requires { Kernel::threads; }
inline constexpr uint32_t threads_of<Kernel> = Kernel::threads;

namespace internal {

// Zero leaves the number of registers to the compiler's guess.
template <class Kernel>
inline constexpr uint32_t wanted_blocks = 0;
template <class Kernel>
  requires requires { Kernel::blocks_per_multiprocessor; }
inline constexpr uint32_t wanted_blocks<Kernel> = Kernel::blocks_per_multiprocessor;

#ifdef __CUDACC__
template <class Kernel>
__global__ void __launch_bounds__(threads_of<Kernel>, wanted_blocks<Kernel>)
    run(const __grid_constant__ Kernel kernel) {
  kernel();
}

template <class Kernel>
inline const KernelRecord record_of{reinterpret_cast<const void*>(&run<Kernel>)};
#endif

template <class Kernel>
Launch describe(const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>, "a kernel holds Spans, not Buffers");
  static_assert(threads_of<Kernel> % warp_size == 0 && threads_of<Kernel> <= 1024);
  Launch launch{nullptr, [](const void* self) { (*static_cast<const Kernel*>(self))(); }, &kernel,
                threads_of<Kernel>, 0};
  if constexpr (requires { kernel.shared_bytes; }) launch.shared_bytes = kernel.shared_bytes;
#ifdef __CUDACC__
  launch.device_entry = record_of<Kernel>.device_entry;
#endif
  return launch;
}

}  // namespace internal

// How many of this kernel's blocks the device runs at once, but no more than give each of `items` a thread.
// At least 1, even after a failure.
template <class Kernel>
uint32_t resident_blocks(Context& context, const Kernel& kernel, size_t items = SIZE_MAX / 2) {
  const uint32_t fit = internal::Access::resident_blocks(context, internal::describe(kernel));
  return std::clamp<size_t>(divide_up(items, threads_of<Kernel>), 1, fit);
}

// Blocks run in any order, so none may wait for another. Zero blocks do nothing.
template <class Kernel>
void launch(Context& context, size_t blocks, const Kernel& kernel) {
  internal::Access::launch(context, internal::describe(kernel), blocks, internal::Residency::any);
}

// All blocks run at once, so they may wait for each other. More than resident_blocks() is an error.
template <class Kernel>
void launch_resident(Context& context, size_t blocks, const Kernel& kernel) {
  internal::Access::launch(context, internal::describe(kernel), blocks, internal::Residency::whole_grid);
}

namespace internal {
template <class Body>
struct ForEach {
  size_t count;
  Body body;
  JACKDAW_DEVICE void operator()() const { grid_for(count, body); }
};
}  // namespace internal

// Runs `JACKDAW_DEVICE void Body::operator()(size_t i) const` for each i below `count`.
template <class Body>
void for_each(Context& context, size_t count, const Body& body) {
  const internal::ForEach<Body> kernel{count, body};
  if (count > 0) launch(context, resident_blocks(context, kernel, count), kernel);
}

}  // namespace jackdaw::gpu
