#include "gc/os/spare_memory.hpp"

#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

namespace jackdaw {
namespace {

thread_local SpareMemory* current = nullptr;

// A spare block follows a word that names its owner. That leaves it 8 bytes off the alignment of malloc,
// which is how free() tells them apart.
constexpr size_t owner_bytes = sizeof(void*), malloc_alignment = 16;

size_t size_class(size_t bytes) {
  return std::bit_width(std::max(bytes + owner_bytes, malloc_alignment) - 1);
}
SpareMemory*& owner_of(void* block) { return static_cast<SpareMemory**>(block)[-1]; }
void*& next_of(void* block) { return *static_cast<void**>(block); }

}  // namespace

SpareMemory::Scope::Scope(SpareMemory* spare) : outer_(std::exchange(current, spare)) {}
SpareMemory::Scope::~Scope() { current = outer_; }

void* SpareMemory::allocate(size_t bytes) {
  // Some allocators align a smaller block only to its size.
  if (void* block = std::malloc(std::max(bytes, malloc_alignment))) return block;
  if (void* block = current ? current->take(bytes) : nullptr) return block;
  throw std::bad_alloc();
}

void SpareMemory::free(void* block, size_t bytes) noexcept {
  if (reinterpret_cast<uintptr_t>(block) % malloc_alignment == 0) return std::free(block);
  owner_of(block)->give_back(block, bytes);
}

void* SpareMemory::take(size_t bytes) {
  const std::lock_guard guard(lock_);
  refused_ = true;
  const size_t whole = size_t{1} << size_class(bytes);
  void*& list = free_blocks_[size_class(bytes)];
  if (!list && whole > static_cast<size_t>(memory_.start() + memory_.bytes() - unused_)) return nullptr;
  used_ += whole;
  if (list) return std::exchange(list, next_of(list));
  void* block = std::exchange(unused_, unused_ + whole) + owner_bytes;
  owner_of(block) = this;
  return block;
}

void SpareMemory::give_back(void* block, size_t bytes) {
  const std::lock_guard guard(lock_);
  used_ -= size_t{1} << size_class(bytes);
  next_of(block) = std::exchange(free_blocks_[size_class(bytes)], block);
}

}  // namespace jackdaw
