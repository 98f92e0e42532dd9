// What a mutator has yet to tell its heap: a few items, kept without a lock or an atomic operation.
//
// A pause takes them all first. So does a forked child, which sees another thread's buffers as they were at
// some instant: an item is written before the count that covers it.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "gc/os/atomic.hpp"

namespace jackdaw {

template <class Item, size_t capacity>
class LocalBuffer {
 public:
  bool full() const { return count_ == capacity; }

  std::span<const Item> items() const { return {items_.data(), count_}; }
  void clear() { store_release(count_, 0); }

  // There must be room.
  void add(Item item) {
    items_[count_] = item;
    store_release(count_, count_ + 1);
  }

  // Removes the latest such item. False if there is none.
  bool remove(Item item) {
    for (size_t i = count_; i-- > 0;) {
      if (items_[i] != item) continue;
      items_[i] = items_[count_ - 1];
      store_release(count_, count_ - 1);
      return true;
    }
    return false;
  }

  // Calls `take` with each, oldest first. If it throws, the rest remain.
  template <class Take>
  void flush(Take take) {
    size_t taken = 0;
    try {
      for (; taken < count_; ++taken) take(items_[taken]);
    } catch (...) {
      count_ = std::shift_left(items_.begin(), items_.begin() + count_, taken) - items_.begin();
      throw;
    }
    clear();
  }

 private:
  std::array<Item, capacity> items_;
  size_t count_ = 0;
};

}  // namespace jackdaw
