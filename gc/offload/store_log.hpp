// The mutators' latest stores into old objects, with their values, on their way to the mirror.
//
// A mutator adds a batch of slots that it has written, and that are still in its cache. That is cheaper than
// a bit for each, and saves whoever sends them from fetching them again from all over the heap.
//
// The log is a ring of batches. A mutator takes its place in the ring after its stores and before it reads
// the values, with an operation that acquires and releases. So the last entry for a slot holds a value no
// older than any store that has been logged, whichever threads raced for it.
#pragma once

#include <atomic>
#include <span>

#include "gc/offload/kernels/link.hpp"
#include "gc/offload/tuning.hpp"
#include "gc/space/remembered_set.hpp"

namespace jackdaw {

class StoreLog {
 public:
  explicit StoreLog(const Reservation& reservation) : reservation_(reservation) {}

  // From any mutator, with at most a batch. Adds to `others` the slots that a minor collection may yet
  // change, or all if the log is full. Says whether it is time to send the log.
  bool add(std::span<const jd_value* const> slots, RememberedSet& others);

  // From one thread at a time. Moves the whole batches before `end`, oldest first, to `out`, which has room
  // for a full log. Returns the number of stores.
  size_t take(std::span<kernels::Store> out, uint64_t end);
  uint64_t end() const { return tail_.load(std::memory_order_relaxed); }
  bool empty() const {
    return head_.load(std::memory_order_relaxed) == tail_.load(std::memory_order_relaxed);
  }

 private:
  static constexpr size_t batches = tuning::staging_bytes / sizeof(kernels::Store) / tuning::buffered_slots;

  struct alignas(cache_line) Batch {
    kernels::Store stores[tuning::buffered_slots];
    size_t count;
    uint64_t whole_as;  // one more than its place, once it has been written
  };

  const Reservation& reservation_;
  Table<Batch> ring_{batches, Pages::huge};
  alignas(cache_line) std::atomic<uint64_t> tail_{0};
  alignas(cache_line) std::atomic<uint64_t> head_{0};
};

}  // namespace jackdaw
