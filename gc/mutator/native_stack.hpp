// A native stack and the registers that go with it, for `stacks=conservative`.
//
// The thread goes on running after a capture: into the code that waits, or, once parked, back in its own. It
// may then move a pointer between a register and a frame, or return from a frame and reuse it. So a capture
// copies the newest frames, with the registers in them. All frames are also read where they are, since
// another thread or fiber may write to them.
#pragma once

#include <memory>

#include "gc/base/function_ref.hpp"
#include "gc/object/object.hpp"

namespace jackdaw {

class NativeStack {
 public:
  // Both throw. The first is the calling thread's own.
  NativeStack();
  NativeStack(const void* memory, size_t bytes);

  bool starts_at(const void* memory) const;
  bool is_in(const void* memory, size_t bytes) const;

  // By the thread that runs on it.
  void capture();

  // Calls `visit` with the words of the last capture, a piece at a time. Returns how many there are.
  size_t scan(FunctionRef<void(std::span<const Word>)> visit) const;

 private:
  void copy_newest_frames();

  const Word *low_ = nullptr, *high_ = nullptr;
  std::unique_ptr<Word[]> copy_ = std::make_unique_for_overwrite<Word[]>(tuning::copied_stack_words);
  size_t copied_ = 0;
  std::span<const Word> older_;
  void* fake_stack_ = nullptr;
};

}  // namespace jackdaw
