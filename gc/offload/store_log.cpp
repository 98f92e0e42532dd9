#include "gc/offload/store_log.hpp"

#include <algorithm>

namespace jackdaw {

bool StoreLog::add(std::span<const jd_value* const> slots, RememberedSet& others) {
  uint64_t place = tail_.load(std::memory_order_relaxed);
  do {
    if (place >= head_.load(std::memory_order_acquire) + batches) {
      others.add_all(slots);
      return false;
    }
  } while (!tail_.compare_exchange_weak(place, place + 1, std::memory_order_acq_rel));

  Batch& batch = ring_[place % batches];
  std::array<const jd_value*, tuning::buffered_slots> young;
  size_t count = 0, young_count = 0;
  for (const jd_value* slot : slots) {
    const jd_value value = load_acquire(*slot);
    if (reservation_.may_be_young(value))
      young[young_count++] = slot;
    else
      batch.stores[count++] = {reservation_.index_of(slot), value};
  }
  batch.count = count;
  store_release(batch.whole_as, place + 1);
  others.add_all({young.data(), young_count});
  return (place + 1) % (batches / tuning::sends_per_log) == 0;
}

size_t StoreLog::take(std::span<kernels::Store> out, uint64_t end) {
  const uint64_t first = head_.load(std::memory_order_relaxed);
  size_t count = 0;
  for (uint64_t place = first; place < std::min(first + batches, end); ++place) {
    const Batch& batch = ring_[place % batches];
    if (load_acquire(batch.whole_as) != place + 1) break;
    std::copy_n(batch.stores, batch.count, out.data() + count);
    count += batch.count;
    head_.store(place + 1, std::memory_order_release);
  }
  return count;
}

}  // namespace jackdaw
