// A unit of tracing work, in one word, and the private stack that a worker keeps tasks on.
//
//   an edge    bits 48 to 63 are zero; the rest is the visitor's: a slot's address, or an object's index
//   a range    bits 48 to 63 count the slots from the address below
//   a card     a range of which only the remembered slots count
//
// An address has `in_old_object` set if a young reference left there would have to be remembered.
#pragma once

#include <algorithm>

#include "gc/object/object.hpp"
#include "gc/os/mapping.hpp"

namespace jackdaw {

using Task = uint64_t;

namespace task {

inline constexpr Task in_old_object = 1, card = 2;
inline constexpr unsigned count_shift = 48;

inline Task at(const jd_value* slot, Task flags = 0) { return reinterpret_cast<Task>(slot) | flags; }
inline Task range(Task first, size_t count) { return first | count << count_shift; }
inline size_t count(Task task) { return task >> count_shift; }
inline Task first(Task range) { return range << (64 - count_shift) >> (64 - count_shift); }
inline bool is_card(Task task) { return count(task) != 0 && (task & card); }
inline jd_value* slot(Task edge) { return reinterpret_cast<jd_value*>(edge & ~Task{7}); }

}  // namespace task

// An edge's task, with the index of the heap word that it leads to.
struct Edge {
  Task task;
  size_t word;
};

// Grows without bound. The drain loop keeps `top` in a register, after reserving room for a whole turn.
class TaskStack {
 public:
  Task* bottom = nullptr;  // rises as the oldest tasks are given away
  Task* top = nullptr;

  TaskStack() : memory_(first_bytes, Pages::small) { bottom = top = start(); }

  size_t size() const { return top - bottom; }
  size_t bytes() const { return memory_.bytes(); }

  void reserve(size_t tasks) {
    if (top + tasks > start() + bytes() / sizeof(Task)) [[unlikely]]
      grow(tasks);
  }

  void push(Task task) {
    reserve(1);
    *top++ = task;
  }

  // Pushes ranges for `count` slots, the first slots on top.
  void push_slots(Task first, size_t count) {
    for (size_t start = round_up(count, tuning::range_slots); start > 0;) {
      start -= tuning::range_slots;
      push(task::range(first + start * word_bytes, std::min(count - start, tuning::range_slots)));
    }
  }

  // The stack must be empty.
  void rewind() { bottom = top = start(); }
  void release() {
    memory_.resize(first_bytes);
    rewind();
  }

 private:
  static constexpr size_t first_bytes = 256 * KiB;

  Task* start() const { return reinterpret_cast<Task*>(memory_.start()); }
  void grow(size_t tasks);

  Mapping memory_;
};

}  // namespace jackdaw
