// Memory that a heap sets aside for the moments at which it cannot take no for an answer: pauses, and calls
// that have no way to report failure.
//
// Containers that grow then use FallbackAllocator. It asks malloc first. If malloc refuses, it draws on the
// spare memory whose Scope the thread is in, and outside any scope it throws std::bad_alloc.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "gc/os/atomic.hpp"
#include "gc/os/mapping.hpp"

namespace jackdaw {

class SpareMemory {
 public:
  class Scope {
   public:
    explicit Scope(SpareMemory* spare);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    SpareMemory* outer_;
  };

  // It must outlive every container that may have drawn on it.
  explicit SpareMemory(size_t bytes) : memory_(bytes, Pages::small), unused_(memory_.start()) {}

  // Whether malloc has refused anything since the last call, and so much is in use that the program should be
  // told.
  bool is_running_low() {
    return refused_.load(std::memory_order_relaxed) && refused_.exchange(false) &&
           used_ > memory_.bytes() / 4;
  }

  // Aligned to 8 bytes.
  static void* allocate(size_t bytes);
  static void free(void* block, size_t bytes) noexcept;

 private:
  void* take(size_t bytes);
  void give_back(void* block, size_t bytes);

  Mutex lock_;
  Mapping memory_;
  char* unused_;
  std::array<void*, 64> free_blocks_{};  // a list for each power of two
  std::atomic<size_t> used_{0};
  std::atomic<bool> refused_{false};
};

template <class T>
struct FallbackAllocator {
  using value_type = T;

  FallbackAllocator() = default;
  template <class Other>
  FallbackAllocator(FallbackAllocator<Other>) {}
  bool operator==(const FallbackAllocator&) const = default;

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer
  T* allocate(size_t count) {
    static_assert(alignof(T) <= 8);
    return static_cast<T*>(SpareMemory::allocate(count * sizeof(T)));
  }
  void deallocate(T* block, size_t count) noexcept {
    SpareMemory::free(static_cast<void*>(block), count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)
};

template <class T>
using Vector = std::vector<T, FallbackAllocator<T>>;
template <class T>
using Deque = std::deque<T, FallbackAllocator<T>>;
template <class T>
using Set = std::set<T, std::less<T>, FallbackAllocator<T>>;
template <class Key, class Value>
using Map = std::map<Key, Value, std::less<Key>, FallbackAllocator<std::pair<const Key, Value>>>;

}  // namespace jackdaw
