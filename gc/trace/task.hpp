// A unit of tracing work, in one word, and the private stack that a worker keeps tasks on.
//
//   an edge    bits 48 to 63 are zero; the rest is the visitor's: a slot's address, or an object's index
//   a range    bits 48 to 63 count the slots from the address below
//   a card     bits 48 to 55 are the lines of a RememberedSet::Card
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

// Takes the tasks of a stack that the system will not let grow, and needs no memory to do so.
class Overflow {
 public:
  virtual void take(std::span<const Task> tasks) = 0;

 protected:
  ~Overflow() = default;
};

// The drain loop keeps `top` in a register, after reserving room for a whole turn.
class TaskStack {
 public:
  Task* bottom = nullptr;  // rises as the oldest tasks are given away
  Task* top = nullptr;
  Overflow* overflow = nullptr;

  // The most that may be reserved at once.
  static constexpr size_t least_capacity = 32 * KiB;

  TaskStack() : memory_(first_bytes, Pages::small) { bottom = top = start(); }

  size_t size() const { return top - bottom; }
  size_t bytes() const { return bytes_; }

  // Gets the address space for so many now, so that growing cannot fail. The stack must be empty.
  bool set_aside(size_t tasks) {
    const size_t needed = tasks * sizeof(Task);
    const bool done = needed <= memory_.bytes() || memory_.resize(std::bit_ceil(needed));
    rewind();
    return done;
  }

  bool has_room(size_t tasks) const { return top + tasks <= start() + bytes() / sizeof(Task); }
  bool try_reserve(size_t tasks) { return has_room(tasks) || try_grow(tasks); }
  void reserve(size_t tasks) {
    if (!has_room(tasks)) [[unlikely]]
      grow(tasks);
  }

  void push(Task task) {
    reserve(1);
    *top++ = task;
  }

  // Has `take(room)` write at most so many tasks, and say how many. False if none.
  template <class Take>
  bool push_batch(size_t most, Take take) {
    reserve(most);
    const size_t count = take(std::span(top, most));
    top += count;
    return count != 0;
  }

  // Pushes ranges for `count` slots, the first slots on top.
  void push_slots(Task first, size_t count) {
    for (size_t start = round_up(count, tuning::range_slots); start > 0;) {
      start -= tuning::range_slots;
      push(task::range(first + start * word_bytes, std::min(count - start, tuning::range_slots)));
    }
  }

  // Both drop all tasks.
  void rewind() { bottom = top = start(); }
  void release() {
    if (bytes_ > first_bytes && memory_.resize(first_bytes)) bytes_ = first_bytes;
    rewind();
  }

 private:
  static constexpr size_t first_bytes = least_capacity * sizeof(Task);

  Task* start() const { return reinterpret_cast<Task*>(memory_.start()); }
  bool try_grow(size_t tasks);
  void grow(size_t tasks);

  Mapping memory_;
  size_t bytes_ = first_bytes;  // of the mapping, what it has grown into
};

}  // namespace jackdaw
