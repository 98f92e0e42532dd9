// Address space that reads as zero and costs memory only where it is written.
#pragma once

#include <algorithm>
#include <cstddef>

#include "gc/base/tuning.hpp"

namespace jackdaw {

inline constexpr size_t huge_page_bytes = 2 * MiB;

enum class Pages { small, huge };

class Mapping {
 public:
  // Throws std::bad_alloc. With huge pages the start is aligned to one.
  Mapping(size_t bytes, Pages pages);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  char* start() const { return start_; }
  size_t bytes() const { return bytes_; }

  // Keeps the contents, but may move them. Throws std::bad_alloc.
  void resize(size_t bytes);

 private:
  char* start_;
  size_t bytes_;
};

size_t page_bytes();

// Faults the pages in without changing them, so it is safe beside other threads' writes.
void commit_pages(void* start, size_t bytes);

// Returns the whole pages within the range to the system. They then read as zero.
void release_pages(void* start, size_t bytes);

// An array of zero-initialised entries, of which only those in use cost memory.
template <class T>
class Table {
 public:
  explicit Table(size_t size, Pages pages = Pages::small) : memory_(size * sizeof(T), pages) {}

  T* data() const { return reinterpret_cast<T*>(memory_.start()); }
  T& operator[](size_t index) const { return data()[index]; }
  // Returns the memory of the entries from `first` on, splitting no huge page.
  void release(size_t first = 0) {
    const size_t kept = std::min(
        memory_.bytes(), (first * sizeof(T) + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes);
    release_pages(memory_.start() + kept, memory_.bytes() - kept);
  }

 private:
  Mapping memory_;
};

}  // namespace jackdaw
