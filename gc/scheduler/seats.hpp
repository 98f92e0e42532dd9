// The right to do a step of a cycle's work. The state of marking belongs to seats and not to threads, so any
// thread can go on where another has left off.
//
// Steps do not stop for minor pauses, and never take the heap's lock. So a thread that the system puts aside
// in the middle of one delays only the cycle, a full collection or a fork. Whoever holds every seat knows
// that no step is running, and sees all that earlier ones wrote: taking a seat acquires, and leaving it
// releases. Only a thread that has the heap's lock may take them all.
#pragma once

#include <optional>
#include <vector>

#include "gc/os/atomic.hpp"

namespace jackdaw {

class Seats {
 public:
  explicit Seats(unsigned count) : seats_(count) {}

  unsigned count() const { return seats_.size(); }

  // A hint for take(). It is exact while all seats are held.
  bool has_tasks(unsigned seat) const { return seats_[seat].has_tasks.load(std::memory_order_relaxed); }
  void set_has_tasks(unsigned seat, bool has) {
    seats_[seat].has_tasks.store(has, std::memory_order_relaxed);
  }
  bool any_has_tasks() const {
    for (unsigned seat = 0; seat < count(); ++seat)
      if (has_tasks(seat)) return true;
    return false;
  }

  // One with tasks if that is free, and otherwise the first that is.
  std::optional<unsigned> take() {
    for (const bool any : {false, true})
      for (unsigned seat = 0; seat < count() && !all_wanted_.load(std::memory_order_relaxed); ++seat)
        if ((any || has_tasks(seat)) && try_take(seat)) return seat;
    return std::nullopt;
  }
  void leave(unsigned seat) { seats_[seat].taken.store(false, std::memory_order_release); }

  // Holds every seat while it lasts, unless one is not left within `timeout_ms`. These may nest.
  class All {
   public:
    All(Seats& seats, double timeout_ms) : seats_(seats), held_(seats.take_all(timeout_ms)) {}
    All(const All&) = delete;
    All& operator=(const All&) = delete;
    ~All() {
      if (held_) seats_.leave_all();
    }
    explicit operator bool() const { return held_; }

   private:
    Seats& seats_;
    bool held_;
  };

  bool take_all(double timeout_ms) {
    if (holds_++ != 0) return true;
    all_wanted_.store(true, std::memory_order_relaxed);
    const auto has_all = [&] {
      while (taken_ < count() && try_take(taken_)) ++taken_;
      return taken_ == count();
    };
    if (spin_for(timeout_ms, has_all)) return true;
    leave_all();
    return false;
  }

  void leave_all() {
    if (--holds_ != 0) return;
    while (taken_ != 0) leave(--taken_);
    all_wanted_.store(false, std::memory_order_relaxed);
  }

  // A step ends early if they are.
  bool are_all_wanted() const { return all_wanted_.load(std::memory_order_relaxed); }
  bool are_all_held() const { return holds_ != 0; }

 private:
  struct alignas(cache_line) Seat {
    std::atomic<bool> taken{false}, has_tasks{false};
  };

  bool try_take(unsigned seat) {
    std::atomic<bool>& taken = seats_[seat].taken;
    return !taken.load(std::memory_order_relaxed) && !taken.exchange(true, std::memory_order_acquire);
  }

  std::vector<Seat> seats_;
  std::atomic<bool> all_wanted_{false};
  unsigned holds_ = 0, taken_ = 0;  // under the heap's lock
};

}  // namespace jackdaw
