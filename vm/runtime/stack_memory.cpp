// Mapping stacks, keeping a few for the next threads, and watching the depth of the native one.
#include "vm/runtime/stack_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "vm/runtime/error.hpp"
#include "vm/runtime/limits.hpp"
#include "vm/runtime/memory.hpp"

namespace jackdaw::vm {
namespace {

// Every size is a multiple of this, and so of the size of a page.
constexpr size_t kFirstWords = size_t{8} << 10;
constexpr size_t kMostWords = kMaxStackWords + 3 * kMaxRegisters;
// Kept free at the end of a native stack, for thread-local variables, the C library and the collector.
constexpr size_t kNativeMargin = size_t{384} << 10;
constexpr size_t kLeastNative = size_t{2} << 20, kMostScarceNative = size_t{16} << 20;

// Mapping and unmapping would be much of what a brief thread costs.
std::atomic<Value*> spares[8];

thread_local uintptr_t native_floor = 0, native_checked = 0;

size_t round_up(size_t words) { return (words + kFirstWords - 1) / kFirstWords * kFirstWords; }
uintptr_t native_position() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

}  // namespace

StackMemory::StackMemory() : words_(kFirstWords), mapped_words_(kFirstWords) {
  for (std::atomic<Value*>& spare : spares) {
    if (!base_) base_ = spare.exchange(nullptr);
  }
  if (!base_) {
    check_room(sizeof(Value) * words_);
    void* memory = mmap(nullptr, sizeof(Value) * words_, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    base_ = static_cast<Value*>(memory);
  }
  large_block_bytes += sizeof(Value) * words_;
}

StackMemory::~StackMemory() {
  large_block_bytes -= sizeof(Value) * words_;
  for (std::atomic<Value*>& spare : spares) {
    if (Value* none = nullptr; words_ == kFirstWords && spare.compare_exchange_strong(none, base_)) return;
  }
  munmap(base_, sizeof(Value) * mapped_words_);
}

// A shallow stack stays on small pages, so that many threads are cheap.
bool StackMemory::remap(size_t words) {
  void* memory = mremap(base_, sizeof(Value) * mapped_words_, sizeof(Value) * words, MREMAP_MAYMOVE);
  if (memory == MAP_FAILED) return false;
  if (words > 2 * kKeptWords) madvise(memory, sizeof(Value) * words, MADV_HUGEPAGE);
  base_ = static_cast<Value*>(memory);
  mapped_words_ = words;
  return true;
}

void StackMemory::set_words(size_t words) {
  large_block_bytes += sizeof(Value) * (words - words_);
  words_ = words;
}

// It doubles, but by no more than a small part of the limit, since the heap may grow before the next check.
// Moving a deep stack would keep pauses waiting, so where address space is free, one takes all it could need.
bool StackMemory::grow(size_t least_words) {
  const size_t most_step =
      words_ < kKeptWords ? words_ : std::min(memory_limit(), address_space_limit()) / 32 / sizeof(Value);
  const size_t words =
      round_up(std::max(least_words, std::min(kMostWords, words_ + std::min(words_, most_step))));
  try {
    check_room(sizeof(Value) * (words - words_));
  } catch (const std::bad_alloc&) {
    return false;
  }
  const bool takes_all = words > 2 * kKeptWords && address_space_limit() == SIZE_MAX;
  if (words > mapped_words_ && !(takes_all && remap(std::max(words, kMostWords))) && !remap(words))
    return false;
  set_words(words);
  return true;
}

void StackMemory::shrink(size_t least_words) {
  if (const size_t words = round_up(std::max(least_words, kKeptWords)); words < words_ && remap(words))
    set_words(words);
}

size_t native_stack_bytes() {
  const size_t limit = address_space_limit();
  return limit == SIZE_MAX ? kNativeStackBytes : std::clamp(limit / 128, kLeastNative, kMostScarceNative);
}

void begin_native_stack() {
  native_floor = native_position() - native_stack_bytes() + kNativeMargin;
  native_checked = native_position() - kLargeBlock;
}

void check_native_room() {
  if (native_position() >= native_checked) return;
  if (native_position() < native_floor)
    fail(ErrorKind::Resource, "code is nested too deeply for the address space that is left");
  check_room(native_checked - native_position());
  native_checked = native_position();
}

void trim_native_stack() {
  constexpr uintptr_t kAlignment = sizeof(Value) * kFirstWords;
  const uintptr_t start = native_floor / kAlignment * kAlignment;
  const uintptr_t end = (native_position() - kLargeBlock) / kAlignment * kAlignment;
  if (native_floor == 0 || native_checked >= end) return;
  madvise(to_address<void>(start), end - start, MADV_DONTNEED);
  native_checked = end;
}

}  // namespace jackdaw::vm
