#include "gc/space/grey_objects.hpp"

#include <bit>

namespace jackdaw {

GreyObjects::GreyObjects(const Reservation& reservation, const Marks& marks, size_t capacity)
    : reservation_(reservation),
      marks_(marks),
      capacity_(std::bit_floor(capacity)),
      ring_(capacity_),
      flags_(reservation.words() / region_words) {}

void GreyObjects::add(std::span<const size_t> words) {
  if (words.empty()) return;
  uint64_t place = tail_.load(std::memory_order_relaxed);
  do {
    if (place + words.size() > head_.load(std::memory_order_acquire) + capacity_) {
      for (const size_t word : words) add_unlisted(word);
      return;
    }
  } while (!tail_.compare_exchange_weak(place, place + words.size(), std::memory_order_relaxed));
  for (const size_t word : words) {
    store_relaxed(marks_.data()[word / 2], grey_mark(word));
    store_release(ring_[place++ & (capacity_ - 1)], word + 1);
  }
}

void GreyObjects::add_unlisted(size_t word) {
  store_relaxed(marks_.data()[word / 2], grey_mark(word));
  search_again(word / region_words);
}

// It counts first, so that a forked child never finds a flag that is not counted.
void GreyObjects::search_again(RegionIndex region) {
  ++flagged_;
  if (std::atomic_ref(flags_[region]).exchange(1, std::memory_order_acq_rel)) --flagged_;
}

size_t GreyObjects::take_listed(std::span<uint64_t> into) {
  if (head_.load(std::memory_order_relaxed) == tail_.load(std::memory_order_relaxed) ||
      being_taken_.exchange(true, std::memory_order_acquire))
    return 0;
  const uint64_t head = head_.load(std::memory_order_relaxed);
  size_t count = 0;
  for (; count < into.size(); ++count) {
    uint64_t& entry = ring_[(head + count) & (capacity_ - 1)];
    const uint64_t listed = load_acquire(entry);
    if (listed == 0) break;
    into[count] = listed - 1;
    store_relaxed(entry, 0);
  }
  head_.store(head + count, std::memory_order_release);
  being_taken_.store(false, std::memory_order_release);
  return count;
}

// Goes round the regions that are open, since the reservation may be far larger than the heap.
size_t GreyObjects::next_open(size_t region) const {
  const auto is_open = [&](size_t index) { return reservation_.is_open(reservation_.region(index).top); };
  if (is_open(region + 1)) return region + 1;
  const size_t first_large = reservation_.region_of(reservation_.large_part().top);
  return region < first_large && is_open(first_large) ? first_large : 0;
}

size_t GreyObjects::take_unlisted(std::span<uint64_t> into) {
  const size_t last = next_region_.load(std::memory_order_relaxed);
  size_t count = 0, region = last;
  for (bool is_last = false; !is_last && count == 0 && flagged_ > 0; is_last = region == last) {
    region = next_open(region);
    if (!load_relaxed(flags_[region]) ||
        !std::atomic_ref(flags_[region]).exchange(0, std::memory_order_acq_rel))
      continue;
    --flagged_;
    const Mark* marks = marks_.of_region(region);
    for (size_t index = 0; index < Marks::per_region; ++index)
      if (const Mark mark = load_relaxed(marks[index]); mark && !is_black(mark))
        into[count++] = region * region_words + 2 * index + mark_half(mark);
  }
  next_region_.store(region, std::memory_order_relaxed);
  return count;
}

void GreyObjects::forget_all() {
  for (uint64_t place = head_; place != tail_; ++place) ring_[place & (capacity_ - 1)] = 0;
  head_ = tail_.load();
  if (flagged_ != 0)
    for (const Span memory : reservation_.opened())
      std::fill_n(flags_.data() + reservation_.region_of(memory.top), divide_up(memory.words(), region_words),
                  0);
  flagged_ = 0;
}

}  // namespace jackdaw
