// The C API for threads and their roots.
#include <cerrno>

#include "gc/api/entry.hpp"
#include "gc/heap/assist.hpp"
#include "gc/heap/pause.hpp"

using namespace jackdaw;

jd_mutator* jd_attach(jd_heap* heap) noexcept {
  return or_zero([&]() -> jd_mutator* { return &heap->attach(); });
}

void jd_detach(jd_mutator* mutator) noexcept {
  if (mutator) MutatorState::of(mutator).heap.detach(MutatorState::of(mutator));
}

void jd_poll_slow(jd_mutator* mutator) noexcept {
  MutatorState& state = enter(mutator, "jd_poll");
  jd_heap& heap = state.heap;
  if (heap.safepoints.poll(state)) return;
  if (const Cause due = heap.due_cause.load(std::memory_order_relaxed);
      due == Cause::shrink || due == Cause::cycle)
    try_pause(state, {.cause = due});
  else if (heap.cycle.has_work())
    assist(state);
}

void jd_park(jd_mutator* mutator) noexcept {
  MutatorState& state = enter(mutator, "jd_park");
  if (state.is_parked()) fatal("jd_park: this thread is already parked");
  state.heap.safepoints.park(state);
}

void jd_unpark(jd_mutator* mutator) noexcept {
  const int saved = errno;
  MutatorState& state = MutatorState::of(mutator);
  if (!state.is_parked()) fatal("jd_unpark: this thread is not parked");
  state.heap.safepoints.unpark(state);
  errno = saved;
}

void jd_collect(jd_mutator* mutator, jd_collection kind) noexcept {
  run_pause(enter(mutator, "jd_collect"), {.cause = Cause::requested, .kind = kind});
}

void jd_add_stack(jd_mutator* mutator, jd_stack* stack) noexcept {
  MutatorState& state = enter(mutator, "jd_add_stack");
  const HeapLock lock(state.heap);
  state.heap.roots.stacks.run(stack, state);
}

void jd_suspend_stack(jd_mutator* mutator, jd_stack* stack) noexcept {
  MutatorState& state = enter(mutator, "jd_suspend_stack");
  const HeapLock lock(state.heap);
  if (!state.heap.roots.stacks.suspend(stack)) fatal("jd_suspend_stack: the stack has not been added");
  state.heap.charge_entries(state, tuning::entries_per_stack);
}

void jd_resume_stack(jd_mutator* mutator, jd_stack* stack) noexcept { jd_add_stack(mutator, stack); }

void jd_remove_stack(jd_mutator* mutator, jd_stack* stack) noexcept {
  jd_heap& heap = enter(mutator, "jd_remove_stack").heap;
  const HeapLock lock(heap);
  heap.roots.stacks.remove(stack);
}

jd_value* jd_handle_new(jd_mutator* mutator, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, "jd_handle_new").heap;
  if (heap.options.verifies()) verify_value(heap, value, "jd_handle_new");
  const HeapLock lock(heap);
  return or_zero([&] { return heap.roots.handles.create(value); });
}

void jd_handle_free(jd_heap* heap, jd_value* handle) noexcept {
  if (!handle) return;
  const HeapLock lock(*heap);
  heap->roots.handles.destroy(handle, "jd_handle_free");
}

jd_global* jd_global_new(jd_mutator* mutator, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, "jd_global_new").heap;
  auto* global = or_zero([&] {
    const HeapLock lock(heap);
    return reinterpret_cast<jd_global*>(heap.roots.globals.create(0));
  });
  if (global) jd_global_set(mutator, global, value);
  return global;
}

void jd_global_set(jd_mutator* mutator, jd_global* global, jd_value value) noexcept {
  MutatorState& state = enter(mutator, "jd_global_set");
  jd_heap& heap = state.heap;
  if (heap.options.verifies()) verify_value(heap, value, "jd_global_set");
  auto* slot = reinterpret_cast<jd_value*>(global);
  if (heap.roots.globals.must_note(slot, value)) {
    const HeapLock lock(heap);
    heap.roots.globals.note_write(slot);
    heap.charge_entries(state, tuning::entries_per_dirty_chunk);
  }
  heap.space.candidates.veto(value);
  store_release(*slot, value);
}

void jd_global_free(jd_heap* heap, jd_global* global) noexcept {
  if (!global) return;
  const HeapLock lock(*heap);
  heap->roots.globals.destroy(reinterpret_cast<jd_value*>(global), "jd_global_free");
}

void jd_pin(jd_mutator* mutator, jd_object* object) noexcept {
  enter(mutator, object, "jd_pin");
  MutatorState& state = MutatorState::of(mutator);
  make_room(state, state.pins);
  state.pins.add(words_of(object));
}

void jd_unpin(jd_mutator* mutator, jd_object* object) noexcept {
  jd_heap& heap = enter(mutator, object, "jd_unpin");
  if (MutatorState::of(mutator).pins.remove(words_of(object))) return;
  const HeapLock lock(heap);
  // Another mutator may have the pin in its notes. Then the next pause checks.
  if (heap.roots.pins.add(words_of(object), -1) < 0 && heap.safepoints.count() == 1)
    Pins::report_unpinned(words_of(object));
}
