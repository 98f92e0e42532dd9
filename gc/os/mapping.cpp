#include "gc/os/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <new>

#include "gc/base/arithmetic.hpp"

namespace jackdaw {
namespace {

// Older headers lack these.
constexpr int dont_need_locked = 24;  // MADV_DONTNEED_LOCKED of Linux 5.18
constexpr int collapse = 25;          // MADV_COLLAPSE of Linux 6.1

// Whole units of memory.
struct Range {
  uintptr_t first, end;

  static Range within(const void* start, size_t bytes, size_t unit) {
    const auto address = reinterpret_cast<uintptr_t>(start);
    return {round_up(address, unit), std::max(round_up(address, unit), round_down(address + bytes, unit))};
  }
  static Range around(const void* start, size_t bytes, size_t unit) {
    const auto address = reinterpret_cast<uintptr_t>(start);
    return {round_down(address, unit), round_up(address + bytes, unit)};
  }

  void* start() const { return reinterpret_cast<void*>(first); }
  size_t bytes() const { return end - first; }
  bool advise(int advice) const { return first == end || madvise(start(), bytes(), advice) == 0; }
};

void* map_closed(size_t bytes) {
  return mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

bool is_locked(void* page) { return madvise(page, page_bytes(), MADV_DONTNEED) != 0 && errno == EINVAL; }

// Under mlockall a mapping is faulted in whole as it is opened, and counts against the limit on locked
// memory. So there it starts as one page, grows while it is unlocked, and is then locked page by page as it
// is touched.
char* reserve(size_t bytes) {
  if (void* whole = map_closed(bytes); whole != MAP_FAILED) {
    if (!is_locked(whole)) return static_cast<char*>(whole);
    munmap(whole, bytes);
  }
  void* page = map_closed(page_bytes());
  if (page == MAP_FAILED) throw std::bad_alloc();
  const bool locked = is_locked(page);
  if (locked) munlock(page, page_bytes());
  void* start = mremap(page, page_bytes(), bytes, MREMAP_MAYMOVE);
  if (start == MAP_FAILED) {
    munmap(page, page_bytes());
    throw std::bad_alloc();
  }
  if (locked) mlock2(start, bytes, MLOCK_ONFAULT);
  return static_cast<char*>(start);
}

}  // namespace

size_t page_bytes() { return getpagesize(); }

Mapping::Mapping(size_t bytes, Pages pages, Access access)
    : bytes_(round_up(std::max<size_t>(bytes, 1), page_bytes())), pages_(pages) {
  const size_t slack = pages == Pages::huge ? huge_page_bytes : 0;
  start_ = reserve(bytes_ + slack);
  if (slack) {
    const size_t before = -reinterpret_cast<uintptr_t>(start_) % huge_page_bytes;
    if (before) munmap(start_, before);
    start_ += before;
    munmap(start_ + bytes_, slack - before);
  }
  madvise(start_, bytes_, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  if (access == Access::closed) {
    madvise(start_, bytes_, MADV_DONTDUMP);
  } else if (mprotect(start_, bytes_, PROT_READ | PROT_WRITE) != 0) {
    munmap(start_, bytes_);
    throw std::bad_alloc();
  }
}

Mapping::~Mapping() { munmap(start_, bytes_); }

bool Mapping::open(size_t offset, size_t bytes) {
  Range range = Range::around(start_ + offset, bytes, pages_ == Pages::huge ? huge_page_bytes : page_bytes());
  range.end = std::min(range.end, reinterpret_cast<uintptr_t>(start_ + bytes_));
  if (mprotect(range.start(), range.bytes(), PROT_READ | PROT_WRITE) != 0) return false;
  range.advise(MADV_DODUMP);
  return true;
}

bool Mapping::resize(size_t bytes) {
  bytes = round_up(bytes, page_bytes());
  void* moved = mremap(start_, bytes_, bytes, MREMAP_MAYMOVE);
  if (moved == MAP_FAILED) return false;
  start_ = static_cast<char*>(moved);
  bytes_ = bytes;
  return true;
}

void commit_pages(void* start, size_t bytes) {
  Range::around(start, bytes, page_bytes()).advise(MADV_POPULATE_WRITE);
}

// Callers count on zeros, whatever the kernel refuses.
void release_pages(void* start, size_t bytes) {
  const Range pages = Range::within(start, bytes, page_bytes());
  if (pages.advise(MADV_DONTNEED) || pages.advise(dont_need_locked)) return;
  munlock(pages.start(), pages.bytes());
  if (!pages.advise(MADV_DONTNEED)) std::memset(pages.start(), 0, pages.bytes());
}

void release_huge_pages(void* start, size_t bytes) {
  const Range pages = Range::within(start, bytes, page_bytes());
  if (pages.bytes() == 0) return;
  for (const uintptr_t edge : {pages.first, pages.end})
    Range::around(reinterpret_cast<void*>(edge), 0, huge_page_bytes).advise(MADV_NOHUGEPAGE);
  release_pages(start, bytes);
}

void allow_huge_pages(void* start, size_t bytes) {
  Range::around(start, bytes, huge_page_bytes).advise(MADV_HUGEPAGE);
}

void make_huge_pages(void* start, size_t bytes) {
  allow_huge_pages(start, bytes);
  Range::around(start, bytes, huge_page_bytes).advise(collapse);
}

void forbid_huge_pages(void* start, size_t bytes) {
  Range::within(start, bytes, page_bytes()).advise(MADV_NOHUGEPAGE);
}

}  // namespace jackdaw
