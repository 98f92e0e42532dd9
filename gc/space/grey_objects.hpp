// Objects that must be marked, and are on no worker's stack: those that the barrier has saved, and those for
// which a stack had no room. Adding takes no lock and no memory, and cannot fail.
//
// Each has a grey mark, so it is no longer white and is seldom added twice. A grey mark may overwrite one
// that a marker has just set; the object is then scanned again. Most are also listed in a ring. The others
// have only a flag for their region, which has to be searched.
//
// A producer reserves entries by raising `tail_`, and then fills them. The one consumer stops at the first
// that is still zero, zeroes what it takes, and releases that by raising `head_`.
#pragma once

#include "gc/space/marks.hpp"

namespace jackdaw {

class GreyObjects {
 public:
  // Both kinds of taking need room for this many.
  static constexpr size_t most_taken = Marks::per_region;

  GreyObjects(const Reservation& reservation, const Marks& marks, size_t capacity);

  // Objects are given by the index of their first word. From any thread.
  void add(std::span<const size_t> words);
  void add_unlisted(size_t word);

  // Exact only while no other thread adds or takes.
  bool empty() const { return head_.load(std::memory_order_relaxed) == tail_.load() && flagged_ <= 0; }

  // Each returns how many it wrote. Zero may also mean that another thread is taking them.
  size_t take_listed(std::span<uint64_t> into);
  size_t take_unlisted(std::span<uint64_t> into);

  // No other thread may be adding or taking. The marks stay grey.
  void forget_all();
  void search_again(RegionIndex region);

 private:
  size_t next_open(size_t region) const;

  const Reservation& reservation_;
  const Marks& marks_;
  size_t capacity_;
  Table<uint64_t> ring_;  // each entry is one more than its word
  Table<uint8_t> flags_;
  alignas(cache_line) std::atomic<uint64_t> tail_{0};
  alignas(cache_line) std::atomic<uint64_t> head_{0};
  std::atomic<bool> being_taken_{false};
  std::atomic<ptrdiff_t> flagged_{0};
  std::atomic<size_t> next_region_{0};
};

}  // namespace jackdaw
