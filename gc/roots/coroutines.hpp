// Suspended stacks and chains of frames. The caller holds the heap's lock.
//
//   running --suspend--> waiting --the next pause--> asleep --resume--> running
//
// One that waits is still a root, so a switch costs the same at any depth. A pause puts it to sleep by saving
// its values in an object, which its owner or else a global holds, and resuming copies them back. So no
// tracer knows of coroutines, one dies with its owner like any object, and the heap keeps no pointer to the
// memory of one that has died. A long one waits through a pause first, as it may be the one that runs most.
// A pause saves only a few long ones; while it leaves some, each new one brings the next pause nearer.
#pragma once

#include "gc/roots/address_map.hpp"
#include "gc/roots/handles.hpp"

namespace jackdaw {

// One of the first two is set.
struct Coroutine {
  jd_stack* stack = nullptr;
  jd_frame* frames = nullptr;
  jd_value owner = 0;
  size_t slot = 0;

  const void* key() const { return stack ? static_cast<const void*>(stack) : frames; }

  template <class Visit>
  void for_each_range(Visit visit) const {
    if (stack) visit(Slots(stack->base, stack->top));
    for (const jd_frame* frame = frames; frame; frame = frame->older)
      visit(Slots(frame->first, frame->count));
  }
  size_t slot_count() const {
    size_t count = 0;
    for_each_range([&](Slots range) { count += range.size(); });
    return count;
  }
};

class Coroutines {
 public:
  Coroutines(Globals& globals, ListAccount& account) : globals_(globals), places_(account) {}

  // Returns how much more the next pause has to do than it had at any time before: see
  // Policy::charge_entries.
  size_t suspend(const Coroutine& coroutine);

  // Forgets it. If it was waiting, its values are where they were. If it was asleep with no owner, this gives
  // the reference to them.
  struct Taken {
    bool was_waiting = false;
    jd_value saved = 0;
  };
  Taken take(const void* key);

  // ---- In a pause ----
  // `save(coroutine, global)` has the owner hold its values, or the global if there is one. It is false if
  // there is no room for them.
  enum class Which { short_or_idle, all };
  void put_to_sleep(Which which, FunctionRef<bool(const Coroutine&, jd_value*)> save);

  // The owners and the frames of those that wait.
  void add_to(Vector<Slots>& roots);

 private:
  struct Waiting {
    Coroutine coroutine;
    size_t entries;
    bool may_sleep;
  };

  void stop_waiting(size_t place);

  Globals& globals_;
  AddressMap places_;  // in `waiting_`; or, inverted, the address of the global
  Vector<Waiting> waiting_;
  size_t entries_ = 0, most_entries_ = 0;
  bool is_behind_ = false;  // the last pause left long ones that could have slept
};

}  // namespace jackdaw
