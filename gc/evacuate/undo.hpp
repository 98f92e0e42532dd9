// Lets a minor collection be given up at any turn.
//
// The copier changes nothing in from-space but headers and the slots of objects that stay. So each worker
// logs the slots that it updates, with their old values, and whether it also forwarded the object. Undoing
// takes the headers back from the copies. Finishing the copy in place instead would have to scan the whole
// nursery for references to what had moved.
#pragma once

#include <cmath>

#include "gc/space/reservation.hpp"
#include "gc/trace/task.hpp"

namespace jackdaw {

class UndoLog {
 public:
  enum class Forwarded : Word { by_another, by_this_worker };

  // False if the system refuses the memory.
  bool make_room_for_turn() { return entries_.try_reserve(2 * size_t{tuning::steps_per_turn}); }

  void add(const jd_value* slot, jd_value before, Forwarded forwarded) {
    Task* top = entries_.top;
    top[0] = task::at(slot, static_cast<Task>(forwarded));
    top[1] = before;
    entries_.top = top + 2;
  }

  bool empty() const { return entries_.size() == 0; }
  void clear() { entries_.rewind(); }
  void release() { entries_.release(); }

  // Once no worker copies any more. Workers may replay their logs together.
  void replay(const Reservation& reservation) {
    for (const Task* entry = entries_.bottom; entry != entries_.top; entry += 2) {
      store_release(*task::slot(entry[0]), entry[1]);
      if (!(entry[0] & static_cast<Task>(Forwarded::by_this_worker))) continue;
      Word* object = reservation.object_of(entry[1]);
      *object = *reinterpret_cast<const Word*>(*object - JD_HEADER_FORWARDED) | JD_HEADER_YOUNG;
    }
    clear();
  }

 private:
  TaskStack entries_;
};

// When a copy is given up: at a time, after a worker's turn, or when a worklist cannot grow.
class CopyLimit final : public Overflow {
 public:
  void set(double deadline_ms, size_t turns) {
    deadline_ms_ = deadline_ms;
    turns_ = turns;
    passed_.store(false, std::memory_order_relaxed);
  }

  bool is_passed() const { return passed_.load(std::memory_order_relaxed); }
  void give_up() { passed_.store(true, std::memory_order_relaxed); }

  // For a worker that has done so many turns.
  bool allows_turn(size_t turns) {
    if (turns >= turns_ || (turns % tuning::turns_per_clock == 1 && now_ms() >= deadline_ms_)) give_up();
    return !is_passed();
  }

  void take(std::span<const Task>) override { give_up(); }

 private:
  double deadline_ms_ = INFINITY;
  size_t turns_ = SIZE_MAX;
  std::atomic<bool> passed_{false};
};

}  // namespace jackdaw
