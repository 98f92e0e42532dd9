// The C API for ephemerons, finalization and outside memory.
#include "gc/api/entry.hpp"

using namespace jackdaw;

namespace {

Ephemeron& ephemeron_in(const jd_object* object, const char* call) {
  if (jd_type_of(object) != JD_EPHEMERON_TYPE) fatal("%s: the object is not an ephemeron, or is stale", call);
  return Ephemeron::of(words_of(object));
}

}  // namespace

jd_object* jd_ephemeron(jd_mutator* mutator, jd_value key, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, "jd_ephemeron").heap;
  jd_value held[] = {key, value};
  if (heap.options.verifies())
    for (const jd_value argument : held) verify_value(heap, argument, "jd_ephemeron");
  jd_frame frame;
  jd_push_frame(mutator, &frame, held, std::size(held));
  jd_object* object = jd_allocate(mutator, JD_EPHEMERON_TYPE, 0, sizeof(Ephemeron));
  jd_pop_frame(mutator, &frame);
  if (!object) return nullptr;

  Ephemeron& ephemeron = Ephemeron::of(words_of(object));
  ephemeron.key = held[0];
  ephemeron.value = held[1];
  MutatorState& state = MutatorState::of(mutator);
  return or_zero([&] {
    make_room(state, state.ephemerons);
    state.ephemerons.add(words_of(object));
    return object;
  });
}

bool jd_ephemeron_get(const jd_object* object, jd_value* key, jd_value* value) noexcept {
  const Ephemeron& ephemeron = ephemeron_in(object, "jd_ephemeron_get");
  if (ephemeron.cleared) return false;
  if (key) *key = ephemeron.key;
  if (value) *value = load_acquire(ephemeron.value);
  return true;
}

void jd_ephemeron_set_value(jd_mutator* mutator, jd_object* object, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, object, "jd_ephemeron_set_value");
  if (heap.options.verifies()) verify_value(heap, value, "jd_ephemeron_set_value");
  Ephemeron& ephemeron = ephemeron_in(object, "jd_ephemeron_set_value");
  if (ephemeron.cleared) return;
  const Word* target = heap.space.reservation.object_of(value);
  if (!load_relaxed(ephemeron.recent) && target && is_young(target)) {
    const std::lock_guard guard(heap.lock);
    heap.weak.ephemerons.note_change(words_of(object));
  }
  store_release(ephemeron.value, value);
}

void jd_finalize_later(jd_mutator* mutator, jd_object* object) noexcept {
  jd_heap& heap = enter(mutator, object, "jd_finalize_later");
  const std::lock_guard guard(heap.lock);
  heap.weak.finalizers.add(words_of(object));
}

jd_object* jd_next_finalizable(jd_mutator* mutator) noexcept {
  jd_heap& heap = enter(mutator, "jd_next_finalizable").heap;
  const std::lock_guard guard(heap.lock);
  return as_object(heap.weak.finalizers.next());
}

void jd_adjust_external(jd_mutator* mutator, int64_t bytes) noexcept {
  jd_heap& heap = enter(mutator, "jd_adjust_external").heap;
  const std::lock_guard guard(heap.lock);
  heap.policy.adjust_external(bytes);
  if (!heap.policy.external_pressure()) return;
  heap.due_cause.store("external", std::memory_order_relaxed);
  store_relaxed(mutator->limit, nullptr);
}
