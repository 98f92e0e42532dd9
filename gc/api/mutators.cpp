// The C API for threads and their roots.
#include <cerrno>

#include "gc/api/entry.hpp"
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
  state.heap.safepoints.poll(state);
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
  run_pause(enter(mutator, "jd_collect"), {.cause = "explicit", .kind = kind});
}

void jd_add_stack(jd_mutator* mutator, jd_stack* stack) noexcept {
  enter(mutator, "jd_add_stack").stacks.insert(stack);
}

void jd_remove_stack(jd_mutator* mutator, jd_stack* stack) noexcept {
  enter(mutator, "jd_remove_stack").stacks.erase(stack);
}

jd_value* jd_handle_new(jd_mutator* mutator, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, "jd_handle_new").heap;
  if (heap.options.verifies()) verify_value(heap, value, "jd_handle_new");
  const std::lock_guard guard(heap.lock);
  return or_zero([&] { return heap.roots.handles.create(value); });
}

void jd_handle_free(jd_heap* heap, jd_value* handle) noexcept {
  if (!handle) return;
  const std::lock_guard guard(heap->lock);
  heap->roots.handles.destroy(handle);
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
  const std::lock_guard guard(heap.lock);
  // Another mutator may have the pin in its notes. Then the next pause checks.
  if (heap.roots.pins.add(words_of(object), -1) < 0 && heap.safepoints.count() == 1)
    Pins::report_unpinned(words_of(object));
}
