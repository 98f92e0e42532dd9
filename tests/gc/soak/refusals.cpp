#include "tests/gc/soak/refusals.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>

#include "gc/object/object.hpp"

namespace {

std::atomic<unsigned> current_odds{0};
std::atomic<uint64_t> calls{0};
std::atomic<int64_t> mapped{0};

bool refuses() {
  const unsigned odds = current_odds.load(std::memory_order_relaxed);
  if (odds == 0 || jackdaw::mix(calls.fetch_add(1, std::memory_order_relaxed)) % odds != 0) return false;
  errno = ENOMEM;
  return true;
}

void count(size_t more, size_t less) {
  mapped.fetch_add(static_cast<int64_t>(more - less), std::memory_order_relaxed);
}

}  // namespace

void jackdaw::soak::refuse_one_in(unsigned odds, uint64_t seed) {
  calls = mix(seed);
  current_odds = odds;
}

int64_t jackdaw::soak::mapped_bytes() { return mapped; }

extern "C" {

decltype(mmap) __real_mmap;
decltype(mremap) __real_mremap;
decltype(munmap) __real_munmap;
decltype(madvise) __real_madvise;
decltype(pthread_create) __real_pthread_create;

void* __wrap_mmap(void* address, size_t bytes, int protection, int flags, int file, off_t offset) {
  void* start = refuses() ? MAP_FAILED : __real_mmap(address, bytes, protection, flags, file, offset);
  if (start != MAP_FAILED) count(bytes, 0);
  return start;
}

void* __wrap_mremap(void* address, size_t old_bytes, size_t bytes, int flags) {
  void* start = refuses() ? MAP_FAILED : __real_mremap(address, old_bytes, bytes, flags);
  if (start != MAP_FAILED) count(bytes, old_bytes);
  return start;
}

int __wrap_munmap(void* address, size_t bytes) {
  count(0, bytes);
  return __real_munmap(address, bytes);
}

int __wrap_madvise(void* address, size_t bytes, int advice) {
  return refuses() ? -1 : __real_madvise(address, bytes, advice);
}

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                          void* argument) {
  return refuses() ? EAGAIN : __real_pthread_create(thread, attributes, start, argument);
}
}
