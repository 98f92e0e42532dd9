// A block's shared memory, and the block-wide scan that is built on it.
//
// Accesses are named calls so that the emulator can tell loads from stores, and report two that lack a
// barrier between them whatever the schedule.
#pragma once

#include <jackdaw/gpu/simt/atomic.hpp>
#include <jackdaw/gpu/simt/warp.hpp>

namespace jackdaw::gpu {

template <class T>
class Shared {
  static_assert(sizeof(T) % 2 == 0 && std::is_trivially_copyable_v<T>);
  using Access = emulator::Access;

 public:
  JACKDAW_DEVICE Shared(T* data, uint32_t size) : data_(data), size_(size) {}

  JACKDAW_DEVICE uint32_t size() const { return size_; }
  JACKDAW_DEVICE Shared first(uint32_t count) const { return {data_, count < size_ ? count : size_}; }
  // The same bytes, which must be aligned for U.
  template <class U>
  JACKDAW_DEVICE Shared<U> as() const {
    return {reinterpret_cast<U*>(data_), static_cast<uint32_t>(size_ * sizeof(T) / sizeof(U))};
  }

  JACKDAW_DEVICE T load(uint32_t index) const { return at(index, Access::load); }
  JACKDAW_DEVICE void store(uint32_t index, T value) const { at(index, Access::store) = value; }

  JACKDAW_DEVICE T atomic_load(uint32_t index) const { return gpu::atomic_load(at(index, Access::atomic)); }
  JACKDAW_DEVICE T atomic_add(uint32_t index, T value) const {
    return gpu::atomic_add(at(index, Access::atomic), value);
  }
  JACKDAW_DEVICE T atomic_or(uint32_t index, T bits) const {
    return gpu::atomic_or(at(index, Access::atomic), bits);
  }
  JACKDAW_DEVICE T compare_and_swap(uint32_t index, T expected, T value) const {
    return gpu::compare_and_swap(at(index, Access::atomic), expected, value);
  }

  // The whole block calls this, and then needs a barrier.
  JACKDAW_DEVICE void fill(T value) const {
    for (uint32_t i = thread_index(); i < size_; i += block_threads()) store(i, value);
  }

 private:
  JACKDAW_DEVICE T& at(uint32_t index, [[maybe_unused]] Access access) const {
    JACKDAW_EITHER(void(), emulator::check_shared_access(data_, index, size_, sizeof(T), access));
    return data_[index];
  }

  T* data_;
  uint32_t size_;
};

// Cuts a kernel's `shared_bytes` into arrays, which start with no defined value. A kernel makes one of these,
// and all its threads take the same arrays in the same order.
class SharedMemory {
 public:
  template <class T>
  JACKDAW_DEVICE Shared<T> take(uint32_t count) {
    return {reserve<T>(count), count};
  }

  // Takes `count` for each warp, and returns those of the caller's.
  template <class T>
  JACKDAW_DEVICE Shared<T> take_per_warp(uint32_t count) {
    return {reserve<T>(count * block_warps()) + count * warp_index(), count};
  }

 private:
  template <class T>
  JACKDAW_DEVICE T* reserve(uint32_t count) {
    const uint32_t offset = (used_ + alignof(T) - 1) / alignof(T) * alignof(T);
    used_ = offset + count * sizeof(T);
#ifdef __CUDA_ARCH__
    extern __shared__ uint4 block_memory[];
    return reinterpret_cast<T*>(reinterpret_cast<char*>(block_memory) + offset);
#else
    return reinterpret_cast<T*>(emulator::shared_memory(offset, count * sizeof(T)));
#endif
  }

  uint32_t used_ = 0;
};

// Scans one value per warp, which all its lanes give. `scratch` holds a T per warp, and is free again on
// return.
template <class T>
JACKDAW_DEVICE Prefix<T> scan_warps(T value, Shared<T> scratch) {
  if (lane_index() == 0) scratch.store(warp_index(), value);
  sync_block();
  const Prefix<T> of_warps = warp_scan(lane_index() < block_warps() ? scratch.load(lane_index()) : T{0});
  sync_block();
  return {shuffle(of_warps.before, warp_index()), of_warps.total};
}

// The same for one value per thread.
template <class T>
JACKDAW_DEVICE Prefix<T> block_scan(T value, Shared<T> scratch) {
  const Prefix<T> in_warp = warp_scan(value), of_warps = scan_warps(in_warp.total, scratch);
  return {of_warps.before + in_warp.before, of_warps.total};
}

}  // namespace jackdaw::gpu
