// A hash table from addresses to words, for as many as a heap has objects.
//
// It is many small tables, so that growing or shrinking one holds the heap's lock only briefly, and so that a
// cycle can read it a part at a time. Its memory counts toward `max-heap`.
#pragma once

#include <array>

#include "gc/base/arithmetic.hpp"
#include "gc/space/word_list.hpp"

namespace jackdaw {

class AddressMap {
 public:
  static constexpr size_t parts = 256;

  struct Entry {
    const void* key = nullptr;  // null if the entry is empty
    int64_t value = 0;
  };

  explicit AddressMap(ListAccount& account) : account_(account) {}

  size_t size() const { return size_; }

  // These pointers last until the next change. A new value is zero. Adding may throw std::bad_alloc.
  int64_t* find(const void* key);
  int64_t& find_or_add(const void* key);

  // It must be there.
  void erase(const void* key) noexcept;

  // With the empty ones.
  std::span<const Entry> entries(size_t part) const { return parts_[part].entries; }

 private:
  struct Part {
    Vector<Entry> entries;  // a power of two of them, probed in turn
    size_t size = 0;

    size_t home(const void* key) const { return hash(key) / parts & (entries.size() - 1); }
    size_t place_for(const void* key) const;
  };

  static uint64_t hash(const void* key) { return mix(reinterpret_cast<uintptr_t>(key)); }
  void resize(Part& part, size_t capacity);

  ListAccount& account_;
  std::array<Part, parts> parts_;
  size_t size_ = 0;
};

}  // namespace jackdaw
