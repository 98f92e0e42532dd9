#include "gc/roots/coroutines.hpp"

namespace jackdaw {

size_t Coroutines::suspend(const Coroutine& coroutine) {
  const size_t slots = coroutine.slot_count();
  const bool is_short = slots <= tuning::long_coroutine_slots;
  const size_t entries =
      tuning::entries_per_stack + (is_short || is_behind_ ? slots / tuning::saved_slots_per_entry : 0);
  places_.find_or_add(coroutine.key()) = std::ssize(waiting_);
  waiting_.push_back({coroutine, entries, is_short});
  entries_ += entries;
  return saturating_minus(entries_, std::exchange(most_entries_, std::max(most_entries_, entries_)));
}

void Coroutines::stop_waiting(size_t place) {
  entries_ -= waiting_[place].entries;
  *places_.find((waiting_[place] = waiting_.back()).coroutine.key()) = static_cast<int64_t>(place);
  waiting_.pop_back();
}

Coroutines::Taken Coroutines::take(const void* key) {
  const int64_t* place = places_.find(key);
  if (!place) return {};
  Taken taken{.was_waiting = *place >= 0};
  if (taken.was_waiting) {
    stop_waiting(*place);
  } else {
    auto* global = reinterpret_cast<jd_value*>(~*place);
    taken.saved = *global;
    globals_.destroy(global, "resuming");
  }
  places_.erase(key);
  return taken;
}

// The last first, since taking one out moves only a later one.
void Coroutines::put_to_sleep(Which which, FunctionRef<bool(const Coroutine&, jd_value*)> save) {
  size_t long_slots = 0;
  is_behind_ = false;
  for (size_t place = waiting_.size(); place-- > 0;) {
    if (!std::exchange(waiting_[place].may_sleep, true) && which != Which::all) continue;
    const Coroutine coroutine = waiting_[place].coroutine;
    if (const size_t slots = coroutine.slot_count();
        slots > tuning::long_coroutine_slots && which != Which::all) {
      is_behind_ = long_slots >= tuning::long_slots_per_pause;
      if (is_behind_) continue;
      long_slots += slots;
    }
    jd_value* global = nullptr;
    try {
      if (!coroutine.owner) global = globals_.create(0);
    } catch (const std::bad_alloc&) {
      continue;
    }
    if (!save(coroutine, global)) {
      if (global) globals_.destroy(global, "suspending");
      continue;
    }
    stop_waiting(place);
    if (global) {
      globals_.note_write(global);
      *places_.find(coroutine.key()) = ~reinterpret_cast<int64_t>(global);
    } else {
      places_.erase(coroutine.key());
    }
  }
  most_entries_ = entries_;
}

void Coroutines::add_to(Vector<Slots>& roots) {
  for (Waiting& waiting : waiting_) {
    roots.emplace_back(&waiting.coroutine.owner, 1);
    if (waiting.coroutine.frames)
      waiting.coroutine.for_each_range([&](Slots range) { roots.push_back(range); });
  }
}

}  // namespace jackdaw
