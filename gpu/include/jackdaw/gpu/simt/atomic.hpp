// Atomics on device memory, at device scope, and relaxed unless the name says otherwise.
//
// Loads and stores take any integer. The read-modify-writes take 32 or 64 bits, and return the old value.
// The emulator is sequentially consistent, so it cannot show that an order is too weak.
#pragma once

#include <jackdaw/gpu/simt/internal/emulator.hpp>

#include <type_traits>

namespace jackdaw::gpu {

template <class T>
using Same = std::type_identity_t<T>;

namespace emulator {
template <class T, class Change>
T update(T& word, Change change, Access access = Access::atomic) {
  before_atomic(access);
  const T old = word;
  word = change(old);
  if (word != old) memory_changed();
  return old;
}
}  // namespace emulator

namespace internal {
// CUDA's 64-bit atomics take unsigned long long, which uint64_t is not.
template <class T>
JACKDAW_DEVICE auto* native(T& word) {
  static_assert(sizeof(T) == 4 || std::is_same_v<T, uint64_t>);
  return reinterpret_cast<std::conditional_t<sizeof(T) == 8, unsigned long long, T>*>(&word);
}
}  // namespace internal

// PTX gives a volatile access the meaning of a relaxed one.
template <class T>
JACKDAW_DEVICE T atomic_load(const T& word) {
  JACKDAW_EITHER(void(), emulator::before_atomic(emulator::Access::load));
  return *static_cast<const volatile T*>(&word);
}

template <class T>
JACKDAW_DEVICE void atomic_store(T& word, Same<T> value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(&word) = value;
#else
  emulator::update(word, [=](T) { return value; }, emulator::Access::store);
#endif
}

JACKDAW_DEVICE uint32_t load_acquire(const uint32_t& word) {
#ifdef __CUDA_ARCH__
  uint32_t value;
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(&word) : "memory");
  return value;
#else
  return atomic_load(word);
#endif
}

JACKDAW_DEVICE void store_release(uint32_t& word, uint32_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(&word), "r"(value) : "memory");
#else
  atomic_store(word, value);
#endif
}

template <class T>
JACKDAW_DEVICE T atomic_add(T& word, Same<T> value) {
  return JACKDAW_EITHER(atomicAdd(internal::native(word), value),
                        emulator::update(word, [=](T old) { return old + value; }));
}

template <class T>
JACKDAW_DEVICE T atomic_or(T& word, Same<T> bits) {
  return JACKDAW_EITHER(atomicOr(internal::native(word), bits),
                        emulator::update(word, [=](T old) { return old | bits; }));
}

template <class T>
JACKDAW_DEVICE T atomic_min(T& word, Same<T> value) {
  return JACKDAW_EITHER(atomicMin(internal::native(word), value),
                        emulator::update(word, [=](T old) { return value < old ? value : old; }));
}

template <class T>
JACKDAW_DEVICE T atomic_max(T& word, Same<T> value) {
  return JACKDAW_EITHER(atomicMax(internal::native(word), value),
                        emulator::update(word, [=](T old) { return value > old ? value : old; }));
}

template <class T>
JACKDAW_DEVICE T atomic_exchange(T& word, Same<T> value) {
  return JACKDAW_EITHER(atomicExch(internal::native(word), value),
                        emulator::update(word, [=](T) { return value; }));
}

template <class T>
JACKDAW_DEVICE T compare_and_swap(T& word, Same<T> expected, Same<T> value) {
  return JACKDAW_EITHER(atomicCAS(internal::native(word), expected, value),
                        emulator::update(word, [=](T old) { return old == expected ? value : old; }));
}

}  // namespace jackdaw::gpu
