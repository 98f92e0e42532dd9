// Mapping stacks, and keeping a few for the next threads.
#include "vm/runtime/stack_memory.hpp"

#include <sys/mman.h>

#include <atomic>

#include "vm/runtime/error.hpp"
#include "vm/runtime/limits.hpp"

namespace jackdaw::vm {
namespace {

// Past the limit there is room for one frame of any size, so calls need not know the size of theirs.
constexpr size_t kWords = kMaxStackWords + 2 * kMaxRegisters;
// A shallow stack stays on small pages, so that many threads are cheap.
constexpr size_t kShallowWords = size_t{256} << 10;

// Mapping and unmapping would be much of what a brief thread costs.
std::atomic<Value*> spares[8];

void advise(Value* base, size_t start, size_t end, int advice) {
  madvise(base + start, sizeof(Value) * (end - start), advice);
}

Value* take_stack() {
  for (std::atomic<Value*>& spare : spares) {
    if (Value* base = spare.exchange(nullptr)) return base;
  }
  void* memory = mmap(nullptr, sizeof(Value) * kWords, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) fail(ErrorKind::Resource, "cannot reserve the address space of a stack");
  auto* base = static_cast<Value*>(memory);
  advise(base, 0, kShallowWords, MADV_NOHUGEPAGE);
  advise(base, kShallowWords, kWords, MADV_HUGEPAGE);
  return base;
}

}  // namespace

StackMemory::StackMemory() : base_(take_stack()) {}

StackMemory::~StackMemory() {
  advise(base_, kShallowWords, kWords, MADV_DONTNEED);
  for (std::atomic<Value*>& spare : spares) {
    if (Value* none = nullptr; spare.compare_exchange_strong(none, base_)) return;
  }
  munmap(base_, sizeof(Value) * kWords);
}

void StackMemory::trim(const Value* top) {
  if (top >= base_ + kKeptWords) return;
  advise(base_, kKeptWords, kWords, MADV_DONTNEED);
  trim_at_.reset();
}

}  // namespace jackdaw::vm
