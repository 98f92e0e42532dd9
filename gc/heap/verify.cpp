#include "gc/heap/verify.hpp"

#include <algorithm>
#include <cinttypes>
#include <vector>

#include "gc/base/error.hpp"
#include "gc/space/index_set.hpp"

namespace jackdaw {
namespace {

constexpr const char* stale =
    "a stale reference: its object has moved or died. Keep references in roots across calls that collect";

// What is wrong with a reference to this address in the heap, or null. Safe beside running mutators.
const char* fault_of(const Space& space, const Word* object) {
  const Word header = jd_header_of(reinterpret_cast<const jd_object*>(object));
  if (header & JD_HEADER_FORWARDED) return stale;
  const size_t region = space.reservation.region_of(object);
  const bool large = region >= space.reservation.region_count();
  if (!large && space.regions.kind(region) == RegionKind::free) return stale;
  if (large && header == 0) return stale;

  constexpr const char* no_object = "a reference to no object: it is stale, or points inside one";
  if (large != jd_header_is_large(header)) return no_object;
  if (large) return nullptr;
  if (object + small_object_words(header) > space.reservation.region(region).end) return no_object;
  const RegionKind kind = space.regions.kind(region);
  const bool young_region = kind == RegionKind::eden || kind == RegionKind::survivor;
  return kind == RegionKind::pinned || young_region == ((header & JD_HEADER_YOUNG) != 0) ? nullptr
                                                                                         : no_object;
}

class HeapWalk {
 public:
  HeapWalk(jd_heap& heap, const char* when) : heap_(heap), space_(heap.space), when_(when) {}

  void run() {
    for (const auto& mutator : heap_.safepoints.mutators())
      for (const jd_stack* stack : mutator->stacks) check_stack(*stack);
    for (const Slots range : heap_.roots.gather(JD_FULL).slots)
      for (const jd_value& root : range) reach(root, nullptr, 0);
    for (const jd_value& root : heap_.weak.finalizers.queued(JD_FULL)) reach(root, nullptr, 0);
    while (!unscanned_.empty()) {
      Word* object = unscanned_.back();
      unscanned_.pop_back();
      scan(object);
    }
  }

 private:
  [[noreturn]] void fail(const Word* holder, size_t slot, jd_value value, const char* fault) const {
    if (!holder) fatal("verify, %s: a root holds %#" PRIx64 ", %s", when_, value, fault);
    fatal("verify, %s: slot %zu of the %s at %p holds %#" PRIx64 ", %s", when_, slot,
          heap_.types.name_or_default(jd_header_type(*holder)), static_cast<const void*>(holder), value,
          fault);
  }

  // Returns whether the value is a young object.
  bool reach(jd_value value, const Word* holder, size_t slot) {
    Word* object = space_.reservation.object_of(value);
    if (!object) return false;
    if (const char* fault = fault_of(space_, object)) fail(holder, slot, value, fault);
    if (is_young(object) && !space_.reservation.may_be_young(value))
      fail(holder, slot, value, "a young object in a region that the write barrier takes for old");
    if (space_.marks.of(object)) fail(holder, slot, value, "an object whose mark was not cleared");

    const size_t index = space_.reservation.index_of(object),
                 large_start = space_.reservation.region_count() * region_words;
    IndexSet& seen = index < large_start ? seen_small_ : seen_large_;
    const size_t key =
        index < large_start ? index : (index - large_start) * word_bytes / tuning::large_granule_bytes;
    if (!seen.contains(key)) {
      seen.insert(key);
      unscanned_.push_back(object);
    }
    return is_young(object);
  }

  void scan(Word* object) {
    const Slots slots = slots_of(object);
    for (size_t slot = 0; slot < slots.size(); ++slot)
      if (reach(slots[slot], object, slot) && !is_young(object) && !space_.remembered.contains(&slots[slot]))
        fail(object, slot, slots[slot],
             "a young object that was stored without the write barrier. Use jd_store");

    if (jd_header_type(*object) != JD_EPHEMERON_TYPE || jd_header_raw_field(*object) != sizeof(Ephemeron))
      return;
    const Ephemeron& ephemeron = Ephemeron::of(object);
    for (const jd_value value : {ephemeron.key, ephemeron.value})
      if (reach(value, object, 0) && !ephemeron.recent)
        fail(object, 0, value, "a young object, but minor collections pass this ephemeron over");
  }

  void check_stack(const jd_stack& stack) {
    if (stack.base > stack.top) fatal("verify, %s: a stack's top is below its base", when_);
    for (const jd_value value : Roots::clean_part(stack))
      if (reach(value, nullptr, 0))
        fail(nullptr, 0, value,
             "a young object below its stack's clean mark. Lower `clean` before writing below it");
  }

  jd_heap& heap_;
  const Space& space_;
  const char* when_;
  IndexSet seen_small_, seen_large_;
  std::vector<Word*> unscanned_;
};

}  // namespace

void verify_heap(jd_heap& heap, const char* when) { HeapWalk(heap, when).run(); }

void verify_thread(const MutatorState& mutator, const char* call) {
  if (!pthread_equal(mutator.thread, pthread_self()))
    fatal(
        "%s: this thread is not attached, or passed another thread's mutator. Call jd_attach on each thread",
        call);
  if (mutator.is_parked()) fatal("%s: this thread is parked. Call jd_unpark first", call);
}

void verify_value(jd_heap& heap, jd_value value, const char* call) {
  const Word* object = heap.space.reservation.object_of(value);
  if (const char* fault = object ? fault_of(heap.space, object) : nullptr)
    fatal("%s: the value %#" PRIx64 " is %s", call, value, fault);
}

void verify_object(jd_heap& heap, const jd_object* object, const char* call, size_t first, size_t count) {
  const Reservation& reservation = heap.space.reservation;
  const bool inside =
      reservation.index_of(object) < reservation.words() && reinterpret_cast<uintptr_t>(object) % 8 == 0;
  if (const char* fault = inside ? fault_of(heap.space, words_of(object)) : "not an object of this heap")
    fatal("%s: the object %p is %s", call, static_cast<const void*>(object), fault);
  const size_t slots = jd_slot_count(object);
  if (first > slots || count > slots - first)
    fatal("%s: slot %zu is out of range for a %s with %zu slots", call, std::max(first, slots),
          heap.types.name_or_default(jd_type_of(object)), slots);
}

}  // namespace jackdaw
