// Address space that reads as zero and costs memory only where it is written, even under mlockall.
#pragma once

#include <cstddef>

#include "gc/base/tuning.hpp"

namespace jackdaw {

inline constexpr size_t huge_page_bytes = 2 * MiB;

enum class Pages { small, huge };

// Closed memory may not be touched until it is opened. Until then it counts toward no commit limit, and a
// core dump leaves it out.
enum class Access { open, closed };

class Mapping {
 public:
  // Throws std::bad_alloc. With huge pages the start is aligned to one.
  Mapping(size_t bytes, Pages pages, Access access = Access::open);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  char* start() const { return start_; }
  size_t bytes() const { return bytes_; }

  // Opens the pages that hold these bytes. False if the system refuses.
  bool open(size_t offset, size_t bytes);

  // Keeps the contents, but may move them. False if the system refuses.
  bool resize(size_t bytes);

 private:
  char* start_ = nullptr;
  size_t bytes_;
  Pages pages_;
};

size_t page_bytes();

// Faults the pages in without changing them, so it is safe beside other threads' writes.
void commit_pages(void* start, size_t bytes);

// Returns the whole pages within the range to the system. They then read as zero.
void release_pages(void* start, size_t bytes);

// The same within a mapping of huge pages. One that is returned only in part stops being huge, or the kernel
// would fill it again while the program sleeps.
void release_huge_pages(void* start, size_t bytes);

// The first two are for all huge pages that hold any of these bytes. The second also joins the small pages
// that are there, which an older kernel does only by and by.
void allow_huge_pages(void* start, size_t bytes);
void make_huge_pages(void* start, size_t bytes);
void forbid_huge_pages(void* start, size_t bytes);

// An array of zero-initialised entries, of which only those in use cost memory.
template <class T>
class Table {
 public:
  explicit Table(size_t size, Pages pages = Pages::small) : memory_(size * sizeof(T), pages) {}

  T* data() const { return reinterpret_cast<T*>(memory_.start()); }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  Mapping memory_;
};

}  // namespace jackdaw
