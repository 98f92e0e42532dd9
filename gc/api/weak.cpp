// The C API for ephemerons, weak arrays, finalization and outside memory.
#include "gc/api/entry.hpp"

using namespace jackdaw;

namespace {

Ephemeron& ephemeron_in(const jd_object* object, const char* call) {
  if (jd_type_of(object) != JD_EPHEMERON_TYPE) fatal("%s: the object is not an ephemeron, or is stale", call);
  return Ephemeron::of(words_of(object));
}

WeakArray& weak_array_in(jd_mutator* mutator, const jd_object* object, const char* call) {
  if (!enter(mutator, object, call).types.is(Types::weak_array, words_of(object)))
    fatal("%s: the object is not a weak array, or is stale", call);
  return WeakArray::of(words_of(object));
}

jd_value& entry_of(WeakArray& array, size_t index, const char* call) {
  if (index >= array.length)
    fatal("%s: index %zu is out of range for a length of %zu", call, index, array.length);
  return array.entries()[index];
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
  ephemeron.set_heap(&heap);
  MutatorState& state = MutatorState::of(mutator);
  return or_zero([&] {
    make_room(state, state.ephemerons);
    state.ephemerons.add(words_of(object));
    return object;
  });
}

bool jd_ephemeron_get(const jd_object* object, jd_value* key, jd_value* value) noexcept {
  const Ephemeron& ephemeron = ephemeron_in(object, "jd_ephemeron_get");
  const jd_heap& heap = *ephemeron.heap();
  const CyclePhase phase = heap.cycle.phase();
  if (ephemeron.is_cleared()) return false;
  const std::array found{ephemeron.key, load_acquire(ephemeron.value)};
  if (phase == CyclePhase::clearing && heap.space.snapshot.is_white(heap.space.reservation.word_of(found[0])))
    return false;
  // The snapshot did not hold these, and the caller may store them where marking has been.
  if (phase == CyclePhase::marking) heap.barrier.shade(std::array{key ? found[0] : 0, value ? found[1] : 0});
  if (key) *key = found[0];
  if (value) *value = found[1];
  return true;
}

void jd_ephemeron_set_value(jd_mutator* mutator, jd_object* object, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, object, "jd_ephemeron_set_value");
  if (heap.options.verifies()) verify_value(heap, value, "jd_ephemeron_set_value");
  Ephemeron& ephemeron = ephemeron_in(object, "jd_ephemeron_set_value");
  if (ephemeron.is_cleared()) return;
  const Word* target = heap.space.reservation.object_of(value);
  if (!load_relaxed(ephemeron.recent) && target && heap.space.reservation.is_young(target)) {
    const HeapLock lock(heap);
    heap.weak.ephemerons.note_change(words_of(object));
    heap.charge_entries(MutatorState::of(mutator), 1);
  }
  heap.space.candidates.veto(value);
  store_release(ephemeron.value, value);
}

jd_object* jd_weak_array(jd_mutator* mutator, size_t length, jd_value cleared) noexcept {
  jd_heap& heap = enter(mutator, __func__).heap;
  if (heap.space.reservation.object_of(cleared)) fatal("jd_weak_array: `cleared` must be an immediate");
  return or_zero([&] {
    const size_t bytes = sizeof(WeakArray) + std::min(length, largest_max_heap) * word_bytes;
    jd_object* array = jd_allocate(mutator, or_too_many(heap.types.own(Types::weak_array)), 0, bytes);
    if (!array) return array;
    WeakArray::of(words_of(array)) = {cleared, length};
    const HeapLock lock(heap);
    heap.weak.arrays.add(words_of(array));
    heap.charge_entries(MutatorState::of(mutator), 1);
    return array;
  });
}

size_t jd_weak_length(jd_mutator* mutator, const jd_object* array) noexcept {
  return weak_array_in(mutator, array, __func__).length;
}

jd_value jd_weak_get(jd_mutator* mutator, const jd_object* object, size_t index) noexcept {
  WeakArray& array = weak_array_in(mutator, object, __func__);
  const jd_heap& heap = MutatorState::of(mutator).heap;
  const jd_value value = load_acquire(entry_of(array, index, __func__));
  const CyclePhase phase = heap.cycle.phase();
  if ((phase != CyclePhase::marking && phase != CyclePhase::clearing) ||
      !heap.space.snapshot.is_white(heap.space.reservation.word_of(value)))
    return value;
  if (phase == CyclePhase::clearing) return array.cleared;
  heap.barrier.shade({&value, 1});
  return value;
}

// Whoever stored a young value there has noted the entry.
void jd_weak_set(jd_mutator* mutator, jd_object* object, size_t index, jd_value value) noexcept {
  jd_value& entry = entry_of(weak_array_in(mutator, object, __func__), index, __func__);
  MutatorState& state = MutatorState::of(mutator);
  Space& space = state.heap.space;
  if (state.heap.options.verifies()) verify_value(state.heap, value, __func__);
  if (space.reservation.refers_to_young(value) && !space.reservation.refers_to_young(load_acquire(entry))) {
    make_room(state, state.weak_slots);
    state.weak_slots.add({words_of(object), index});
  }
  space.candidates.veto(value);
  store_release(entry, value);
}

void jd_finalize_later(jd_mutator* mutator, jd_object* object) noexcept {
  jd_heap& heap = enter(mutator, object, "jd_finalize_later");
  const HeapLock lock(heap);
  heap.weak.finalizers.add(words_of(object));
  heap.charge_entries(MutatorState::of(mutator), 1);
}

jd_object* jd_next_finalizable(jd_mutator* mutator) noexcept {
  jd_heap& heap = enter(mutator, "jd_next_finalizable").heap;
  const HeapLock lock(heap);
  return as_object(heap.weak.finalizers.next());
}

void jd_adjust_external(jd_mutator* mutator, int64_t bytes) noexcept {
  jd_heap& heap = enter(mutator, "jd_adjust_external").heap;
  const HeapLock lock(heap);
  heap.policy.external.adjust(bytes);
  if (!heap.policy.external_calls_for_pause()) return;
  heap.request_pause(MutatorState::of(mutator), Cause::external);
  if (heap.cycle.is_running() && heap.policy.external_steps() >= tuning::external_steps_to_stall)
    heap.must_finish_cycle = true;
}
