// The C API for objects: the slow paths behind allocation and stores, and identity hashes.
#include <algorithm>
#include <cstring>

#include "gc/api/entry.hpp"
#include "gc/heap/allocation.hpp"

using namespace jackdaw;

namespace {

jd_object* allocate_for(const char* call, jd_mutator* mutator, jd_type type, size_t slots, size_t raw_bytes,
                        AllocationKind kind) {
  MutatorState& state = enter(mutator, call);
  if (type > JD_MAX_TYPE) fatal("%s: %u is not a type from jd_define_type", call, type);
  return as_object(allocate(state, type, slots, raw_bytes, kind));
}

bool may_be_young(const jd_mutator* mutator, jd_value value) {
  const size_t word = jd_decode(&mutator->decoder, value);
  return word < mutator->decoder.words && load_relaxed(mutator->may_be_young[word / region_words]);
}

// An atomic operation waits for all earlier stores, so one for each store would take the misses of scattered
// stores one at a time.
void note_slot(StoreBuffer& notes, const jd_value* slot, RememberedSet& set) {
  if (notes.full()) {
    set.add_all(notes.items());
    notes.clear();
  }
  notes.add(slot);
}

// Serial numbers make the first 2^24 - 1 hashes of a heap distinct. Threads take them in blocks.
Word next_hash_bits(MutatorState& mutator) {
  constexpr uint64_t block = 64, values = (uint64_t{1} << (64 - JD_HEADER_HASH_SHIFT)) - 1;
  if (mutator.next_hash == mutator.hashes_end) {
    mutator.next_hash = mutator.heap.hashes_issued.fetch_add(block, std::memory_order_relaxed);
    mutator.hashes_end = mutator.next_hash + block;
  }
  return (1 + mutator.next_hash++ % values) << JD_HEADER_HASH_SHIFT;
}

}  // namespace

jd_object* jd_allocate_slow(jd_mutator* mutator, jd_type type, size_t slots, size_t raw_bytes) noexcept {
  return allocate_for("jd_allocate", mutator, type, slots, raw_bytes, AllocationKind::plain);
}

jd_object* jd_allocate_pinned(jd_mutator* mutator, jd_type type, size_t slots, size_t raw_bytes) noexcept {
  return allocate_for("jd_allocate_pinned", mutator, type, slots, raw_bytes, AllocationKind::pinned);
}

jd_object* jd_allocate_unfilled(jd_mutator* mutator, jd_type type, size_t slots, size_t raw_bytes) noexcept {
  jd_object* object = mutator ? jd_try_allocate(mutator, type, slots, raw_bytes) : nullptr;
  return object ? object
                : allocate_for("jd_allocate_unfilled", mutator, type, slots, raw_bytes,
                               AllocationKind::unfilled);
}

void jd_store_slow(jd_mutator* mutator, jd_object* object, size_t slot, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, "jd_store").heap;
  if (heap.options.verifies()) {
    verify_object(heap, object, "jd_store", slot, 1);
    verify_value(heap, value, "jd_store");
  }
  if (is_young(words_of(object))) return;
  const jd_value* address = jd_slots(object) + slot;
  MutatorState& state = MutatorState::of(mutator);
  if (may_be_young(mutator, value)) note_slot(state.stored, address, heap.space.remembered);
  heap.offload.note_store(state, address);
}

void jd_bad_slot(const jd_object* object, size_t slot) noexcept {
  if (jd_header_of(object) & JD_HEADER_FORWARDED)
    fatal("jd_load: the object %p is a stale reference: it has moved or died",
          static_cast<const void*>(object));
  fatal("jd_load: slot %zu is out of range for an object with %zu slots", slot, jd_slot_count(object));
}

void jd_copy_slots(jd_mutator* mutator, jd_object* to, size_t at, const jd_object* from, size_t start,
                   size_t count) noexcept {
  jd_heap& heap = enter(mutator, "jd_copy_slots").heap;
  if (heap.options.verifies()) {
    verify_object(heap, to, "jd_copy_slots", at, count);
    verify_object(heap, from, "jd_copy_slots", start, count);
  }
  jd_value* target = jd_slots(to) + at;
  const jd_value* source = jd_slots(from) + start;
  const bool old = !is_young(words_of(to)), backward = target > source;
  RememberedSet* written = old ? heap.offload.written() : nullptr;

  // A word at a time, reading each once: another thread's store may then lose a race, but cannot tear a
  // reference or escape the barrier. Each piece lies within one word of the remembered set.
  for (size_t left = count; left > 0;) {
    const size_t edge = backward ? left : count - left;
    const size_t bit = heap.space.reservation.index_of(target + edge) % 64;
    const size_t size = std::min(left, backward ? (bit + 63) % 64 + 1 : 64 - bit);
    const size_t first = backward ? edge - size : edge;
    left -= size;

    jd_value values[64];
    for (size_t i = 0; i < size; ++i) values[i] = load_acquire(source[first + i]);
    uint64_t young = 0;
    if (old)
      for (size_t i = 0; i < size; ++i) young |= uint64_t{may_be_young(mutator, values[i])} << i;
    const size_t first_bit = heap.space.reservation.index_of(target + first) % 64;
    if (young) heap.space.remembered.add_among_64(target + first - first_bit, young << first_bit);
    if (written) written->add_among_64(target + first - first_bit, ~uint64_t{0} >> (64 - size) << first_bit);
    for (size_t i = 0; i < size; ++i) store_release(target[first + i], values[i]);
  }
}

uint64_t jd_identity_hash(jd_mutator* mutator, jd_object* object) noexcept {
  const jd_heap& heap = enter(mutator, object, "jd_identity_hash");
  Word header = jd_header_of(object);
  if (header >> JD_HEADER_HASH_SHIFT == 0) {
    // Only another thread's hash can make this fail, and then that one stands.
    const Word hashed = header | next_hash_bits(MutatorState::of(mutator));
    if (std::atomic_ref(*words_of(object)).compare_exchange_strong(header, hashed, std::memory_order_relaxed))
      header = hashed;
  }
  return mix((header >> JD_HEADER_HASH_SHIFT) + (heap.options.seed << (64 - JD_HEADER_HASH_SHIFT)));
}
