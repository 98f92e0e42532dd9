// The memory of a thread's frames. It is reserved whole, and the system supplies each page when it is
// touched.
#pragma once

#include <chrono>
#include <optional>

#include "vm/runtime/value.hpp"

namespace jackdaw::vm {

class StackMemory {
 public:
  StackMemory();  // throws if the address space is used up
  StackMemory(const StackMemory&) = delete;
  ~StackMemory();

  Value* base() const { return base_; }

  // Told how far the stack reaches now and then, it gives back the memory of one that has stayed shallow for
  // a while. So a program that recurses deep again and again does not pay for page faults each time.
  void note_top(const Value* top) {
    if (top >= base_ + kKeptWords)
      trim_at_ = Clock::now() + kTrimDelay;
    else if (trim_at_ && Clock::now() > *trim_at_)
      trim(top);
  }

  // Gives it back at once, if the stack is shallow.
  void trim(const Value* top);

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kKeptWords = size_t{2} << 20;
  static constexpr std::chrono::seconds kTrimDelay{1};

  Value* base_;
  std::optional<Clock::time_point> trim_at_;
};

}  // namespace jackdaw::vm
