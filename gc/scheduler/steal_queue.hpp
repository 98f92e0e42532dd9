// The part of a worker's tasks that others may take: a bounded ring with one producer and many consumers.
//
// With the worker's private stack above it, it forms a split deque. Only the owner writes `tail_` and the
// slots. Everyone, the owner too, takes a batch from the head: it reads the slots first and then claims them
// with one compare-and-swap. If that succeeds the head never moved, so the owner cannot have reused those
// slots; if it fails, what was read is dropped. Slots are atomic only because such a doomed read may overlap
// a write.
//
// Storing `tail_` releases the slots and the objects that they lead to. Advancing `head_` releases the reads
// of the slots to the owner, who acquires it before overwriting them. The 64-bit counters never wrap.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <span>

#include "gc/os/atomic.hpp"

namespace jackdaw {

class StealQueue {
 public:
  explicit StealQueue(size_t capacity)
      : mask_(std::bit_floor(capacity) - 1), slots_(std::make_unique<std::atomic<uint64_t>[]>(mask_ + 1)) {}

  size_t capacity() const { return mask_ + 1; }

  // An estimate, but when it tells the owner zero, the queue is empty.
  size_t size() const {
    const uint64_t head = head_.load(std::memory_order_acquire);
    return tail_.load(std::memory_order_relaxed) - head;
  }

  // For the owner. Returns how many fitted.
  size_t push(std::span<const uint64_t> tasks) {
    const uint64_t tail = tail_.load(std::memory_order_relaxed);
    const size_t count = std::min(tasks.size(), capacity() - (tail - head_.load(std::memory_order_acquire)));
    for (size_t i = 0; i < count; ++i) slots_[(tail + i) & mask_].store(tasks[i], std::memory_order_relaxed);
    tail_.store(tail + count, std::memory_order_release);
    return count;
  }

  // Takes the older half, rounded up, or what fits in `into`. Returns how many: zero if empty or beaten to
  // them.
  size_t take(std::span<uint64_t> into) {
    uint64_t head = head_.load(std::memory_order_acquire);
    const uint64_t available = tail_.load(std::memory_order_acquire) - head;
    const size_t count = std::min<size_t>(into.size(), (available + 1) / 2);
    for (size_t i = 0; i < count; ++i) into[i] = slots_[(head + i) & mask_].load(std::memory_order_relaxed);
    return count && head_.compare_exchange_strong(head, head + count, std::memory_order_acq_rel) ? count : 0;
  }

  // While nobody pushes or takes.
  template <class Test>
  bool any_of(Test test) const {
    for (uint64_t place = head_.load(); place != tail_.load(); ++place)
      if (test(slots_[place & mask_].load())) return true;
    return false;
  }

 private:
  alignas(cache_line) std::atomic<uint64_t> head_{0};
  std::atomic<uint64_t> tail_{0};
  size_t mask_;
  std::unique_ptr<std::atomic<uint64_t>[]> slots_;
};

}  // namespace jackdaw
