// The C API for objects: the slow paths behind allocation and stores, and identity hashes.
#include "gc/api/entry.hpp"
#include "gc/heap/allocation.hpp"

using namespace jackdaw;

namespace {

constexpr size_t most_alignment = 4096;

jd_object* allocate_for(const char* call, jd_mutator* mutator, const AllocationRequest& request) {
  MutatorState& state = enter(mutator, call);
  if (request.type > JD_MAX_TYPE) fatal("%s: %u is not a type from jd_define_type", call, request.type);
  return as_object(allocate(state, request));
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
  return allocate_for("jd_allocate", mutator, {type, slots, raw_bytes});
}

jd_object* jd_allocate_pinned(jd_mutator* mutator, jd_type type, size_t slots, size_t raw_bytes) noexcept {
  return allocate_for("jd_allocate_pinned", mutator, {type, slots, raw_bytes, AllocationKind::pinned});
}

jd_object* jd_allocate_aligned(jd_mutator* mutator, jd_type type, size_t slots, size_t raw_bytes,
                               size_t alignment) noexcept {
  if (!std::has_single_bit(alignment) || alignment > most_alignment)
    fatal("jd_allocate_aligned: %zu is not a power of two up to %zu", alignment, most_alignment);
  if (enter(mutator, __func__).heap.options.pads_objects() && alignment > word_bytes && slots % 2 == 0)
    fatal(
        "jd_allocate_aligned: with align=16, the raw bytes can be aligned only after an odd number of slots");
  return allocate_for(__func__, mutator,
                      {type, slots, raw_bytes, AllocationKind::pinned, std::max(alignment, word_bytes)});
}

jd_object* jd_allocate_unfilled(jd_mutator* mutator, jd_type type, size_t slots, size_t raw_bytes) noexcept {
  jd_object* object = mutator ? jd_try_allocate(mutator, type, slots, raw_bytes) : nullptr;
  return object ? object
                : allocate_for("jd_allocate_unfilled", mutator,
                               {type, slots, raw_bytes, AllocationKind::unfilled});
}

void jd_store_slow(jd_mutator* mutator, jd_object* object, size_t slot, jd_value value) noexcept {
  jd_heap& heap = enter(mutator, "jd_store").heap;
  if (heap.options.verifies()) {
    verify_write(heap, object, "jd_store", slot, 1);
    verify_value(heap, value, "jd_store");
  }
  MutatorState& state = MutatorState::of(mutator);
  heap.barrier.before_store(state, words_of(object), jd_slots(object) + slot, value);
  // A program that stores but does not allocate would otherwise pay for marking's barrier for ever.
  if (state.overwritten.full()) [[unlikely]]
    Safepoints::request_poll(state);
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
    verify_write(heap, to, "jd_copy_slots", at, count);
    verify_object(heap, from, "jd_copy_slots", start, count);
  }
  heap.barrier.copy(MutatorState::of(mutator), words_of(to), {jd_slots(to) + at, count},
                    jd_slots(from) + start);
}

uint64_t jd_identity_hash(jd_mutator* mutator, jd_object* object) noexcept {
  const jd_heap& heap = enter(mutator, object, "jd_identity_hash");
  Word header = jd_header_of(object);
  // Another thread's hash may make this fail, and then stands. So may relabelling.
  for (Word bits = 0; header >> JD_HEADER_HASH_SHIFT == 0;) {
    if (!bits) bits = next_hash_bits(MutatorState::of(mutator));
    if (std::atomic_ref(*words_of(object))
            .compare_exchange_weak(header, header | bits, std::memory_order_relaxed))
      header |= bits;
  }
  return mix((header >> JD_HEADER_HASH_SHIFT) + (heap.options.seed << (64 - JD_HEADER_HASH_SHIFT)));
}
