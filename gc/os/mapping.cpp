#include "gc/os/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <new>

#include "gc/base/arithmetic.hpp"

namespace jackdaw {

size_t page_bytes() { return getpagesize(); }

Mapping::Mapping(size_t bytes, Pages pages) : bytes_(round_up(bytes, page_bytes())) {
  const size_t slack = pages == Pages::huge ? huge_page_bytes : 0;
  void* mapped = mmap(nullptr, bytes_ + slack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  start_ = static_cast<char*>(mapped);
  if (slack) {
    const size_t before = -reinterpret_cast<uintptr_t>(mapped) % huge_page_bytes;
    if (before) munmap(mapped, before);
    start_ += before;
    munmap(start_ + bytes_, slack - before);
  }
  madvise(start_, bytes_, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Mapping::~Mapping() { munmap(start_, bytes_); }

void Mapping::resize(size_t bytes) {
  bytes = round_up(bytes, page_bytes());
  void* moved = mremap(start_, bytes_, bytes, MREMAP_MAYMOVE);
  if (moved == MAP_FAILED) throw std::bad_alloc();
  start_ = static_cast<char*>(moved);
  bytes_ = bytes;
}

void commit_pages(void* start, size_t bytes) { madvise(start, bytes, MADV_POPULATE_WRITE); }

void release_pages(void* start, size_t bytes) {
  const auto address = reinterpret_cast<uintptr_t>(start);
  const uintptr_t first = round_up(address, page_bytes()),
                  last = (address + bytes) / page_bytes() * page_bytes();
  if (first >= last) return;
  // The kernel refuses if the process has locked its memory, and callers count on zeros.
  auto* pages = reinterpret_cast<void*>(first);
  if (madvise(pages, last - first, MADV_DONTNEED) != 0) std::memset(pages, 0, last - first);
}

}  // namespace jackdaw
