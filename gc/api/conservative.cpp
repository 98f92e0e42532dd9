// The C API for `stacks=conservative`.
#include "gc/api/entry.hpp"

using namespace jackdaw;

namespace {

// What mutators are filling is not in the map yet. The caller holds the heap's lock.
Word* find_in_buffers(jd_heap& heap, const Word* address) {
  Word* found = nullptr;
  heap.safepoints.for_each([&](const MutatorState& mutator) {
    const Span buffer{reinterpret_cast<Word*>(mutator.buffer_start),
                      reinterpret_cast<Word*>(mutator.buffer_end)};
    for (const Span memory :
         {buffer, Span{mutator.pinned_run.start, load_acquire(mutator.pinned_run.rest.top)}})
      if (address >= memory.top && address < memory.end)
        found = heap.space.objects.find_from(memory.top, address);
  });
  return found;
}

}  // namespace

jd_object* jd_object_at(jd_mutator* mutator, const void* address) noexcept {
  jd_heap& heap = enter(mutator, __func__).heap;
  if (!heap.options.is_conservative()) fatal("jd_object_at: the heap needs the option stacks=conservative");
  const Reservation& reservation = heap.space.reservation;
  if (reservation.index_of(address) >= reservation.words()) return nullptr;
  const Word* word = reservation.base() + reservation.index_of(address);

  const HeapLock lock(heap);
  std::optional<Seats::All> seats;
  if (heap.cycle.phase() == CyclePhase::sweeping) seats.emplace(heap.cycle.seats, INFINITY);
  Word* object = heap.space.object_around(word).object;
  return as_object(object ? object : find_in_buffers(heap, word));
}

bool jd_switch_native_stack(jd_mutator* mutator, void* memory, size_t bytes) noexcept {
  MutatorState& state = enter(mutator, __func__);
  if (!state.own_stack) return true;
  NativeStack* own = &*state.own_stack;
  return or_zero([&] {
    // A thread that has attached on a fiber is there already.
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    if (here - reinterpret_cast<uintptr_t>(memory) >= bytes) state.capture_native_stack();
    const HeapLock lock(state.heap);
    state.native_stack = memory ? &state.heap.roots.ambiguous.stack_in(memory, bytes) : own;
    return true;
  });
}

void jd_forget_native_stack(jd_mutator* mutator, void* memory) noexcept {
  MutatorState& state = enter(mutator, __func__);
  if (state.native_stack && state.native_stack->starts_at(memory))
    fatal("jd_forget_native_stack: this thread is running on it");
  const HeapLock lock(state.heap);
  state.heap.roots.ambiguous.forget(memory);
}
