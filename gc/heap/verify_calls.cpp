// The verifier's checks of what the embedder passes to the API.
#include <algorithm>
#include <cinttypes>

#include "gc/base/error.hpp"
#include "gc/heap/verify.hpp"

namespace jackdaw {

const char* fault_of(const jd_heap& heap, const Word* object) {
  constexpr const char* stale =
      "a stale reference: its object has moved or died. Keep references in roots across calls that collect";
  constexpr const char* no_object = "a reference to no object: it is stale, or points inside one";
  const Space& space = heap.space;
  if (!space.reservation.is_open(object)) return no_object;
  const bool may_be_stale = heap.barrier.stale_words != 0;  // before the header is read
  const Word header = header_of(object);
  if (header & JD_HEADER_FORWARDED) return stale;
  const size_t region = space.reservation.region_of(object);
  const bool large = region >= space.reservation.region_count();
  if (!large && space.regions.kind(region) == RegionKind::free) return stale;
  if (large && header == 0) return stale;

  if (large != jd_header_is_large(header)) return no_object;
  if (large) return nullptr;
  if (object + small_object_words(header) > space.reservation.region(region).end) return no_object;
  const RegionKind kind = space.regions.kind(region);
  if (kind == RegionKind::pinned || (kind == RegionKind::old && may_be_stale)) return nullptr;
  return (kind != RegionKind::old) == ((header & JD_HEADER_YOUNG) != 0) ? nullptr : no_object;
}

void verify_thread(const MutatorState& mutator, const char* call) {
  if (!pthread_equal(mutator.thread, pthread_self()))
    fatal(
        "%s: this thread is not attached, or passed another thread's mutator. Call jd_attach on each thread",
        call);
  if (mutator.is_parked()) fatal("%s: this thread is parked. Call jd_unpark first", call);
}

void verify_value(jd_heap& heap, jd_value value, const char* call) {
  const Word* object = heap.space.reservation.object_of(value);
  if (const char* fault = object ? fault_of(heap, object) : nullptr)
    fatal("%s: the value %#" PRIx64 " is %s", call, value, fault);
}

void verify_object(jd_heap& heap, const jd_object* object, const char* call, size_t first, size_t count) {
  const Reservation& reservation = heap.space.reservation;
  const bool inside =
      reservation.index_of(object) < reservation.words() && reinterpret_cast<uintptr_t>(object) % 8 == 0;
  if (const char* fault = inside ? fault_of(heap, words_of(object)) : "not an object of this heap")
    fatal("%s: the object %p is %s", call, static_cast<const void*>(object), fault);
  const size_t slots = jd_slot_count(object);
  if (first > slots || count > slots - first)
    fatal("%s: slot %zu is out of range for a %s with %zu slots", call, std::max(first, slots),
          heap.types.name_or_default(jd_type_of(object)), slots);
}

void verify_write(jd_heap& heap, const jd_object* object, const char* call, size_t first, size_t count) {
  verify_object(heap, object, call, first, count);
  const Slots slots = all_slots_of(words_of(object)).subspan(first, count);
  if (count != 0 && slots.data() < heap.space.reservation.traced_slots(words_of(object)).data())
    fatal("%s: slot %zu of a %s is raw. Write it through jd_slots", call, first,
          heap.types.name_or_default(jd_type_of(object)));
  heap.store_audit->note(slots);
}

}  // namespace jackdaw
