// A view of device memory. Kernels index it, and the emulator checks each index; the host only passes it on.
#pragma once

#include <jackdaw/gpu/simt/internal/emulator.hpp>

#include <type_traits>

namespace jackdaw::gpu {

template <class T>
class Span {
 public:
  Span() = default;
  JACKDAW_DEVICE Span(T* data, size_t size) : data_(data), size_(size) {}
  template <class U>
    requires std::is_same_v<T, const U>
  JACKDAW_DEVICE Span(Span<U> other) : data_(other.data()), size_(other.size()) {}

  JACKDAW_DEVICE T* data() const { return data_; }
  JACKDAW_DEVICE size_t size() const { return size_; }
  JACKDAW_DEVICE size_t size_bytes() const { return size_ * sizeof(T); }
  JACKDAW_DEVICE bool empty() const { return size_ == 0; }

  JACKDAW_DEVICE T& operator[](size_t index) const {
    JACKDAW_EITHER(void(), emulator::check_access(index, size_, sizeof(T)));
    return data_[index];
  }

  // Cut to what exists, so that slicing the empty buffer of a failed allocation is harmless.
  JACKDAW_DEVICE Span subspan(size_t first, size_t count = SIZE_MAX) const {
    if (first > size_) first = size_;
    return {data_ + first, count < size_ - first ? count : size_ - first};
  }

  // The same bytes, which must be aligned for U.
  template <class U>
  JACKDAW_DEVICE Span<U> as() const {
    return {reinterpret_cast<U*>(data_), size_bytes() / sizeof(U)};
  }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

// The most items that a sort or a ranking takes, and the most vertices or edges of a Graph.
inline constexpr size_t max_items = (size_t{1} << 31) - 2;

template <class T>
JACKDAW_DEVICE constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

}  // namespace jackdaw::gpu
