// Memory outside the heap: stacks, buffers, arenas and GMP's numbers.
//
// The system would kill a process that passed its container's limit, so whatever grows with a program's data
// asks here first. A refusal is std::bad_alloc, which the interpreter raises as an error.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <string>
#include <vector>

namespace jackdaw::vm {

// The least of the RAM, the cgroups' limits and `ulimit -m`. Tests give another `root` for /proc and /sys.
size_t read_memory_limit(const std::string& root);
size_t memory_limit();

// What the process may map, or SIZE_MAX if address space that is never touched costs nothing.
size_t address_space_limit();

// Throws if the process would come near its limit with that much more.
void check_room(size_t bytes);

// The bytes of all large blocks. While they are many, the heap's growth has to be checked too.
inline std::atomic<size_t> large_block_bytes;
inline constexpr size_t kLargeBlock = size_t{1} << 20;

// Set once a second Scheme thread has started. From then on a large block is freed on a thread of its own,
// because unmapping it would keep pauses waiting.
inline std::atomic<bool> frees_aside;

void* resize_block(void* block, size_t old_bytes, size_t new_bytes);  // the block may be null
void free_block(void* block, size_t bytes) noexcept;

// Likewise, for a block that must grow in a short time: once it is large, it is never copied.
void* grow_briefly(void* block, size_t old_bytes, size_t new_bytes);
void free_grown(void* block, size_t bytes) noexcept;

template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class Other>
  BlockAllocator(const BlockAllocator<Other>&) {}
  bool operator==(const BlockAllocator&) const = default;

  T* allocate(size_t count) { return static_cast<T*>(resize_block(nullptr, 0, count * sizeof(T))); }
  void deallocate(T* block, size_t count) { free_block(block, count * sizeof(T)); }
};

using Buffer = std::basic_string<char, std::char_traits<char>, BlockAllocator<char>>;
template <class T>
using BlockVector = std::vector<T, BlockAllocator<T>>;

std::pmr::memory_resource* block_resource();

}  // namespace jackdaw::vm
