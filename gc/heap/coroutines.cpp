#include "gc/heap/coroutines.hpp"

#include <algorithm>

#include "gc/base/error.hpp"
#include "gc/heap/allocation.hpp"

namespace jackdaw {

void put_coroutines_to_sleep(jd_heap& heap, Coroutines::Which which) {
  const Reservation& reservation = heap.space.reservation;
  heap.roots.coroutines.put_to_sleep(which, [&](const Coroutine& coroutine, jd_value* global) {
    Word* saved = allocate_in_pause(heap, heap.types.own(Types::suspended_roots), coroutine.slot_count());
    if (!saved) return false;
    jd_value* next = saved + 1;
    coroutine.for_each_range([&](Slots range) { next = std::ranges::copy(range, next).out; });
    if (coroutine.stack) heap.roots.stacks.remove(coroutine.stack);

    if (global) {
      *global = reservation.reference_to(saved);
    } else {
      Word* owner = reservation.object_of(coroutine.owner);
      jd_value& slot = all_slots_of(owner)[coroutine.slot];
      if (heap.store_audit) heap.store_audit->note({&slot, 1});
      heap.barrier.store_young(owner, slot, reservation.reference_to(saved));
    }
    return true;
  });
}

void wake_coroutine(MutatorState& mutator, const Coroutine& coroutine, const char* call) {
  jd_heap& heap = mutator.heap;
  auto [was_waiting, reference] = heap.roots.coroutines.take(coroutine.key());
  if (was_waiting) return;
  if (Word* owner = heap.space.reservation.object_of(coroutine.owner); owner && !reference) {
    reference = jd_load(as_object(owner), coroutine.slot);
    jd_store(&mutator, as_object(owner), coroutine.slot, 0);
  }
  Word* saved = heap.space.reservation.object_of(reference);
  if (!saved || jd_type_of(as_object(saved)) != heap.types.own(Types::suspended_roots))
    fatal("%s: it was not suspended, or not with this owner and slot", call);
  if (all_slots_of(saved).size() != coroutine.slot_count())
    fatal("%s: it has changed while it was suspended", call);

  const jd_value* next = saved + 1;
  coroutine.for_each_range([&](Slots range) {
    std::copy_n(next, range.size(), range.begin());
    next += range.size();
  });
  if (coroutine.stack && coroutine.stack->clean) coroutine.stack->clean = coroutine.stack->base;
}

}  // namespace jackdaw
