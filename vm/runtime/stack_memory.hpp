// The memory of a thread's frames: a mapping that grows, perhaps to another address, and shrinks in place.
#pragma once

#include "vm/runtime/value.hpp"

namespace jackdaw::vm {

class StackMemory {
 public:
  // A stack of up to this size is never made smaller.
  static constexpr size_t kKeptWords = size_t{256} << 10;

  StackMemory();  // throws std::bad_alloc
  StackMemory(const StackMemory&) = delete;
  ~StackMemory();

  Value* base() const { return base_; }
  size_t words() const { return words_; }

  // To at least that size. False if the memory is refused.
  bool grow(size_t least_words);
  void shrink(size_t least_words);

 private:
  bool remap(size_t words);
  void set_words(size_t words);

  Value* base_ = nullptr;
  size_t words_;         // that may be used
  size_t mapped_words_;  // at least as many
};

// The size of a thread's native stack, on which the compiler recurses.
size_t native_stack_bytes();

// The first is called as a thread starts. Each function that recurses on source calls the second, which
// throws near the stack's end. The third gives back the memory that they have used.
void begin_native_stack();
void check_native_room();
void trim_native_stack();

}  // namespace jackdaw::vm
