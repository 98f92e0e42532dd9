// Finding the process's limits, and keeping within them.
#include "vm/runtime/memory.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace jackdaw::vm {
namespace {

// Under strict overcommit the whole system shares one limit. A process counts on this much of it.
constexpr size_t kStrictShare = size_t{1} << 30;
constexpr size_t kFreeingStackBytes = size_t{256} << 10, kFreedAtOnce = size_t{256} << 10;

size_t soft_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : SIZE_MAX;
}

// The first or second number in a file, or 0. It allocates nothing.
size_t number_in(const char* path, int which = 0) {
  char text[64] = {};
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const ssize_t count = read(descriptor, text, sizeof text - 1);
  close(descriptor);
  size_t numbers[2] = {};
  if (count > 0) std::sscanf(text, "%zu %zu", numbers, numbers + 1);
  return numbers[which];
}

size_t counted(size_t bytes) { return bytes >= kLargeBlock ? bytes : 0; }

// From this size on, grow_briefly gives a mapping of its own. The C library would copy up to 32 MiB.
constexpr size_t kLeastMapping = size_t{128} << 10;

// A dead block starts with this.
struct Dead {
  size_t bytes;
  bool is_mapping;
};

void free_now(void* block, Dead dead) {
  if (dead.is_mapping)
    munmap(block, dead.bytes);
  else
    std::free(block);
}

// Unmapping all the pages at once would hold the kernel's lock on the address space, which any thread may
// need.
void* free_gradually(void* block) {
  const Dead dead = *static_cast<Dead*>(block);
  const uintptr_t page = getpagesize(), start = reinterpret_cast<uintptr_t>(block);
  const uintptr_t end = (start + dead.bytes) / page * page;
  for (uintptr_t at = start / page * page + page; at < end; at += kFreedAtOnce)
    madvise(reinterpret_cast<void*>(at), std::min(kFreedAtOnce, end - at), MADV_DONTNEED);
  free_now(block, dead);
  return nullptr;
}

bool free_aside(void* block, Dead dead) {
  *static_cast<Dead*>(block) = dead;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kFreeingStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread;
  const int failure = pthread_create(&thread, &attributes, free_gradually, block);
  pthread_attr_destroy(&attributes);
  return failure == 0;
}

void release(void* block, Dead dead) {
  if (dead.bytes >= kLargeBlock) {
    large_block_bytes -= dead.bytes;
    if (frees_aside && free_aside(block, dead)) return;
  }
  free_now(block, dead);
}

struct BlockResource : std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t) override { return resize_block(nullptr, 0, bytes); }
  void do_deallocate(void* block, size_t bytes, size_t) override { free_block(block, bytes); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

// A line names a version 2 group as "0::/path", and a version 1 group as "4:memory:/path". A group is bound
// by the limits of those above it.
size_t read_memory_limit(const std::string& root) {
  size_t least = std::min<size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize(), soft_limit(RLIMIT_RSS));
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find("memory") > line.find('/')) continue;
    const std::string mount = root + (is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    for (size_t start = line.find('/'), end = line.size(); start != line.npos;
         end = line.rfind('/', end - 1)) {
      std::string file = mount + line.substr(start, end - start);
      file += is_unified ? "/memory.max" : "/memory.limit_in_bytes";
      if (const size_t limit = number_in(file.c_str())) least = std::min(least, limit);
      if (end == start) break;
    }
  }
  return least;
}

size_t memory_limit() {
  static const size_t limit = read_memory_limit("");
  return limit;
}

size_t address_space_limit() {
  static const size_t limit = std::min(
      soft_limit(RLIMIT_AS), number_in("/proc/sys/vm/overcommit_memory") == 2 ? kStrictShare : SIZE_MAX);
  return limit;
}

// A tenth is left for the kernel's own memory, and for what is too small to ask for.
void check_room(size_t bytes) {
  thread_local size_t unchecked = 0;
  unchecked += bytes;
  if (unchecked < kLargeBlock) return;
  unchecked = 0;
  const size_t resident = number_in("/proc/self/statm", 1) * getpagesize();
  if (resident + bytes > memory_limit() / 10 * 9) throw std::bad_alloc();
}

void* resize_block(void* block, size_t old_bytes, size_t new_bytes) {
  if (new_bytes > old_bytes) check_room(new_bytes - old_bytes);
  void* resized = std::realloc(block, std::max<size_t>(new_bytes, 1));
  if (!resized) throw std::bad_alloc();
  if (counted(old_bytes) != counted(new_bytes)) large_block_bytes += counted(new_bytes) - counted(old_bytes);
  return resized;
}

void free_block(void* block, size_t bytes) noexcept { release(block, {bytes, false}); }

void* grow_briefly(void* block, size_t old_bytes, size_t new_bytes) {
  if (new_bytes < kLeastMapping) return resize_block(block, old_bytes, new_bytes);
  check_room(new_bytes - old_bytes);
  const bool is_mapping = old_bytes >= kLeastMapping;
  void* grown = is_mapping
                    ? mremap(block, old_bytes, new_bytes, MREMAP_MAYMOVE)
                    : mmap(nullptr, new_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  if (!is_mapping && block) std::memcpy(grown, block, old_bytes), std::free(block);
  large_block_bytes += counted(new_bytes) - counted(old_bytes);
  return grown;
}

void free_grown(void* block, size_t bytes) noexcept { release(block, {bytes, bytes >= kLeastMapping}); }

std::pmr::memory_resource* block_resource() {
  static auto* resource = new BlockResource;  // threads may outlive main
  return resource;
}

}  // namespace jackdaw::vm
