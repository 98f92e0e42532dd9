// The C API for precise roots.
#include "gc/api/entry.hpp"

using namespace jackdaw;

void jd_add_stack(jd_mutator* mutator, jd_stack* stack) noexcept {
  MutatorState& state = enter(mutator, "jd_add_stack");
  const HeapLock lock(state.heap);
  state.heap.roots.stacks.run(stack, state);
}

void jd_remove_stack(jd_mutator* mutator, jd_stack* stack) noexcept {
  jd_heap& heap = enter(mutator, "jd_remove_stack").heap;
  const HeapLock lock(heap);
  heap.roots.coroutines.take(stack);
  heap.roots.stacks.remove(stack);
}

void jd_on_roots(jd_mutator* mutator, jd_roots_callback callback, void* context) noexcept {
  MutatorState& state = enter(mutator, "jd_on_roots");
  state.roots_callback = callback;
  state.roots_context = context;
}

void jd_list_roots(jd_root_list* list, jd_value* first, size_t count) noexcept {
  try {
    list->ranges.emplace_back(first, count);
  } catch (const std::bad_alloc&) {
    list->is_whole = false;
  }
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
  // Another mutator may have the pin in its buffer. Then the next pause checks.
  if (heap.roots.pins.add(words_of(object), -1) < 0 && heap.safepoints.count() == 1)
    Pins::report_unpinned(words_of(object));
}
