// A stack that can be left and resumed, on Boost.Context, with the annotations that AddressSanitizer needs.
#pragma once

#include <cstddef>
#include <memory>

namespace jackdaw::gpu::emulator {

class Fiber {
 public:
  // Stands for the stack of whichever OS thread switches away from it.
  Fiber() = default;
  // A fiber that will call `body`, which never returns. Null if there is no memory for its stack.
  // `number` staggers the stacks, whose tops would otherwise all fall in the same few cache sets.
  static std::unique_ptr<Fiber> create(void (*body)(), size_t number);
  // Drops the stack without unwinding it.
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Called on the running fiber. Returns when another switches back to it.
  void switch_to(Fiber& next);

 private:
  void arrive(void* from_context, Fiber& from);

  void* context_ = nullptr;
  void (*body_)() = nullptr;
  void* mapping_ = nullptr;
  const void* stack_ = nullptr;
  size_t stack_bytes_ = 0;
  [[maybe_unused]] void* sanitizer_frames_ = nullptr;
  Fiber* next_ = nullptr;
  bool started_ = false;
  bool dying_ = false;
};

}  // namespace jackdaw::gpu::emulator
