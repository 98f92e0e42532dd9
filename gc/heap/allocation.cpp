#include "gc/heap/allocation.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "gc/base/error.hpp"
#include "gc/heap/assist.hpp"
#include "gc/heap/pause.hpp"

namespace jackdaw {
namespace {

// The allocation that a pause was made for goes ahead whatever is left of the nursery.
enum class Budget { applies, waived };

size_t room_now(jd_heap& heap) {
  const HeapLock lock(heap);
  return heap.policy.room();
}

// Calls `attempt(budget)` under the heap's lock until it succeeds, collecting in between. False when out of
// memory.
template <class Attempt>
bool satisfy(MutatorState& mutator, size_t large_bytes, Attempt attempt) {
  jd_heap& heap = mutator.heap;
  const auto in_pause = [&] { return attempt(Budget::waived); };
  PauseRequest request{.cause = Cause::allocation, .allocate = in_pause, .large_bytes = large_bytes};
  for (uint64_t first_cycle = UINT64_MAX;;) {
    {
      const HeapLock lock(heap);
      heap.cycle.catch_up(tuning::regions_per_adoption);
      if (attempt(Budget::applies)) return true;
      if (!heap.may_collect()) return attempt(Budget::waived);
      first_cycle = std::min(first_cycle, heap.totals.cycles);
      request.cycles_have_failed = heap.totals.cycles - first_cycle >= tuning::cycles_per_stall;
    }
    const PauseResult result = try_pause(mutator, request);
    if (result == PauseResult::done || result == PauseResult::out_of_memory)
      return result == PauseResult::done;
    if (result == PauseResult::wait_for_cycle)
      wait_for_cycle(mutator, room_now(heap) + large_bytes + tuning::least_young_room_bytes);
  }
}

bool may_take_region(jd_heap& heap, size_t room) {
  return room >= region_bytes && heap.space.regions.can_take(1);
}

size_t nursery_left(const jd_heap& heap) {
  return heap.may_collect() ? heap.policy.nursery_left() : SIZE_MAX;
}

bool may_take(const jd_heap& heap, size_t bytes, Budget budget) {
  return budget == Budget::waived || bytes <= nursery_left(heap);
}

bool make_room_in_eden(jd_heap& heap, size_t bytes, size_t room) {
  Space& space = heap.space;
  while (space.eden.words() * word_bytes < bytes) {
    if (space.eden_gaps.empty() && !may_take_region(heap, room)) return false;
    heap.policy.charge(space.eden.words() * word_bytes);
    if (space.eden_gaps.empty()) {
      space.eden = space.reservation.region(space.take_region(RegionKind::eden));
    } else {
      space.eden = space.eden_gaps.back();
      space.eden_gaps.pop_back();
    }
  }
  return true;
}

// If every object has an even number of words, every object is aligned.
size_t padded_raw_bytes(const Options& options, size_t slots, size_t raw_bytes) {
  const bool pads = options.pads_objects() && jd_words_for(slots, raw_bytes) % 2 != 0;
  return pads ? round_up(raw_bytes, word_bytes) + word_bytes : raw_bytes;
}

// Cuts a buffer of at least `bytes` from eden.
bool take_buffer(MutatorState& mutator, size_t bytes, Budget budget) {
  jd_heap& heap = mutator.heap;
  Span& eden = heap.space.eden;
  if (!may_take(heap, bytes, budget) || !make_room_in_eden(heap, bytes, heap.policy.room())) return false;
  const size_t share = heap.policy.nursery_bytes() / tuning::buffers_per_mutator / heap.safepoints.count();
  const size_t wanted = std::min(std::bit_floor(std::max(share, tuning::min_buffer_bytes)),
                                 round_down(nursery_left(heap), JD_MIN_OBJECT_BYTES));
  const size_t words = std::min(std::max(wanted, bytes) / word_bytes, eden.words());

  heap.retire_buffer(mutator);
  mutator.buffer_start = mutator.top = mutator.zeroed_end = reinterpret_cast<char*>(eden.top);
  eden.top += words;
  mutator.buffer_end = reinterpret_cast<char*>(eden.top);
  heap.charge(words * word_bytes);
  return true;
}

// Small objects get a little at a time, fetched well ahead, so that the misses overlap with the program's
// work.
void zero_more(MutatorState& mutator, size_t object_bytes) {
  static_assert(tuning::long_zeroing_bytes >= JD_LARGE_OBJECT_BYTES);
  const bool small = object_bytes <= tuning::briefly_zeroed_bytes;
  const size_t more = std::min<size_t>(small ? tuning::zeroing_bytes : tuning::long_zeroing_bytes,
                                       mutator.buffer_end - mutator.zeroed_end);
  std::memset(mutator.zeroed_end, 0, more);
  if (small)
    for (size_t offset = 0; offset < tuning::zeroing_bytes; offset += line_words * word_bytes)
      __builtin_prefetch(mutator.zeroed_end + tuning::zeroing_ahead_bytes + offset, 0, 2);
  mutator.zeroed_end += more;
}

// With no fence this may, rarely, undo a stop request's clearing of the limit. Safepoints then clears it
// again.
void publish_limit(MutatorState& mutator) {
  if (mutator.heap.options.poisons()) return;  // then every allocation is looked at
  if (jd_should_poll(&mutator) || mutator.heap.due_cause.load(std::memory_order_relaxed) != Cause::none)
    return;
  store_relaxed(mutator.limit, mutator.zeroed_end);
  if (!mutator.heap.options.pads_objects()) store_relaxed(mutator.odd_limit, mutator.zeroed_end);
}

Word* allocate_small(MutatorState& mutator, Word header) {
  const auto bytes = static_cast<ptrdiff_t>(small_object_words(header) * word_bytes);
  while (mutator.buffer_end - mutator.top < bytes) {  // a pause takes the buffer of a parked mutator
    Committer& committer = mutator.heap.committer;
    Committer::Jobs jobs;
    const auto refill = [&](Budget budget) {
      if (!take_buffer(mutator, bytes, budget)) return false;
      jobs = committer.queue_ahead();
      return true;
    };
    if (!satisfy(mutator, 0, refill)) return nullptr;
    if (jobs.commit || jobs.wake_thread) {
      Safepoints& safepoints = mutator.heap.safepoints;
      const bool parks = jobs.commit && safepoints.count() > 1;  // a huge page can take milliseconds
      if (parks) safepoints.park(mutator);
      {
        const Stopwatch stopwatch(mutator.heap.assist_ms);
        committer.carry_out(jobs);
      }
      if (parks) safepoints.unpark(mutator);
    }
  }
  if (mutator.zeroed_end - mutator.top < bytes) zero_more(mutator, bytes);
  auto* object = reinterpret_cast<Word*>(std::exchange(mutator.top, mutator.top + bytes));
  *object = header;
  mutator.heap.space.objects.note_start(object);
  publish_limit(mutator);
  return object;
}

// Cuts a run of at least `words` from the holes that there are.
bool take_pinned_run(MutatorState& mutator, size_t words) {
  jd_heap& heap = mutator.heap;
  heap.refund(mutator.pinned_run.rest.words() * word_bytes);
  if (!heap.space.pinned.renew(mutator.pinned_run, words)) return false;
  heap.charge(mutator.pinned_run.rest.words() * word_bytes);
  heap.charge_entries(mutator, tuning::entries_per_pinned_run + mutator.pinned_run.rest.words() / words /
                                                                    tuning::pinned_objects_per_entry);
  return true;
}

Word* allocate_pinned(MutatorState& mutator, Word header, size_t alignment) {
  jd_heap& heap = mutator.heap;
  const size_t words = small_object_words(header) + PinnedRun::most_padding(alignment);
  const auto refill = [&](Budget budget) {
    if (!may_take(heap, words * word_bytes, budget)) return false;
    while (!take_pinned_run(mutator, words)) {
      if (!may_take_region(heap, heap.policy.room())) return false;
      heap.space.pinned.add_region(heap.space.take_region(RegionKind::pinned));
    }
    return true;
  };
  if (mutator.pinned_run.rest.words() < words && !satisfy(mutator, 0, refill)) return nullptr;
  return mutator.pinned_run.allocate(header, alignment);
}

// A heap whose regions are all pinned may still be mostly holes. When a full collection has left no other
// room, and they are worth another round, objects of both kinds go there until the next collection.
Word* allocate_small_or_pinned(MutatorState& mutator, const AllocationRequest& request) {
  const Word header = jd_header_make(request.type, request.slots, request.raw_bytes);
  const size_t alignment = request.alignment;
  jd_heap& heap = mutator.heap;
  PinnedSpace& pinned = heap.space.pinned;
  const size_t words = small_object_words(header) + PinnedRun::most_padding(alignment);
  const auto from_holes = [&]() -> Word* {
    if (mutator.pinned_run.rest.words() < words && !take_pinned_run(mutator, words)) return nullptr;
    return mutator.pinned_run.allocate(header, alignment);
  };

  if (load_relaxed(pinned.takes_all)) {
    const HeapLock lock(heap);
    if (Word* object = from_holes()) return object;
  }
  if (Word* object = request.kind == AllocationKind::pinned ? allocate_pinned(mutator, header, alignment)
                                                            : allocate_small(mutator, header))
    return object;

  const HeapLock lock(heap);
  if (pinned.room_for(words) < heap.options.max_heap / tuning::headroom_divisor) return nullptr;
  heap.policy.set_reserve(Policy::Reserve::held_back);  // the caller sees no failure yet
  store_relaxed(pinned.takes_all, true);
  return from_holes();
}

Word* allocate_large(MutatorState& mutator, const AllocationRequest& wanted) {
  jd_heap& heap = mutator.heap;
  const auto [type, slots, raw_bytes, kind, alignment] = wanted;
  const size_t words = LargeSpace::block_words(jd_words_for(slots, raw_bytes) + alignment / word_bytes - 1);
  const size_t bytes = words * word_bytes;
  size_t to_zero = kind == AllocationKind::unfilled ? LargeSpace::block_words(1 + slots) : words;
  const LargeSpace::Request request{type, slots, raw_bytes, kind == AllocationKind::pinned};
  const auto must_release_memory = [&] {
    const HeapLock lock(heap);
    return heap.policy.room() >= bytes && heap.committer.plan_room_for_large(bytes);
  };
  if (bytes >= tuning::release_bytes && must_release_memory()) release_memory(mutator);

  LargeSpace::Block block;
  Word* object = nullptr;
  const auto reserve = [&](Budget budget) {
    if (!may_take(heap, heap.policy.charge_for_large(bytes), budget) || heap.policy.room() < bytes)
      return false;
    block = heap.space.reserve_large(words);
    if (!block.start) return false;
    heap.space.large.align(block, request, wanted.alignment);
    to_zero = std::min(to_zero, block.words);
    heap.totals.allocated_bytes += bytes;
    heap.charge_entries(mutator, tuning::entries_per_large_object);
    heap.policy.charge_large(bytes);
    if (block.zeroed || to_zero * word_bytes <= tuning::parked_zeroing_bytes)
      object = heap.space.large.adopt(block, request);
    if (!object)
      mutator.unadopted = {block.start, block.start + block.words};
    else if (!block.zeroed)
      mutator.unzeroed = {object + 1, block.start + to_zero};
    return true;
  };
  if (!satisfy(mutator, bytes, reserve)) return nullptr;

  if (object) {
    if (!block.zeroed) std::fill(object + 1, block.start + to_zero, 0);
    store_release(mutator.unzeroed.top, nullptr);
    return object;
  }
  // Until it is adopted, a collection does not know of it.
  heap.safepoints.park(mutator);
  std::fill_n(block.start, to_zero, 0);
  heap.safepoints.unpark(mutator);
  const HeapLock lock(heap);
  mutator.unadopted = {};
  return heap.space.large.adopt(block, request);
}

void do_due_work(MutatorState& mutator, size_t bytes) {
  jd_heap& heap = mutator.heap;
  if (jd_should_poll(&mutator)) heap.safepoints.poll(mutator);
  if (const Cause cause = heap.due_cause.load(std::memory_order_relaxed); cause != Cause::none)
    try_pause(mutator, {.cause = cause});
  if (heap.must_finish_cycle.load(std::memory_order_relaxed) && heap.must_finish_cycle.exchange(false))
    wait_for_cycle(mutator, SIZE_MAX);
  if (heap.options.stress && ++mutator.allocations % heap.options.stress == 0)
    run_pause(mutator, {.cause = Cause::stress});

  // Reading the clock for each kilobyte would show.
  if (bytes <= tuning::briefly_zeroed_bytes && ++mutator.visits % tuning::visits_per_assist != 0) return;
  if (heap.cycle.has_work() || heap.committer.has_memory_to_release()) assist(mutator);
}

}  // namespace

Word* allocate_in_pause(jd_heap& heap, jd_type type, size_t slots) {
  Space& space = heap.space;
  const size_t raw_bytes = padded_raw_bytes(heap.options, slots, 0);
  const size_t words = jd_words_for(slots, raw_bytes), bytes = words * word_bytes;
  Word* object = nullptr;
  if (bytes < JD_LARGE_OBJECT_BYTES) {
    if (!make_room_in_eden(heap, bytes, space.free_bytes())) return nullptr;
    object = std::exchange(space.eden.top, space.eden.top + words);
    *object = jd_header_make(type, slots, raw_bytes);
    space.add_young_span({object, space.eden.top});
  } else {
    const size_t block_words = LargeSpace::block_words(words);
    if (space.free_bytes() < block_words * word_bytes) return nullptr;
    const LargeSpace::Block block = space.reserve_large(block_words);
    if (!block.start) return nullptr;
    object = space.large.adopt(block, {type, slots, raw_bytes, false});
  }
  heap.charge(bytes);
  return object;
}

Word* allocate(MutatorState& mutator, AllocationRequest request) noexcept {
  const size_t max_heap = mutator.heap.options.max_heap, slots = request.slots, raw_bytes = request.raw_bytes;
  Word* object = nullptr;
  // An object that can never fit is refused without a collection. This also rules out overflow.
  if (slots <= max_heap / word_bytes && raw_bytes <= max_heap - slots * word_bytes) {
    request.raw_bytes = padded_raw_bytes(mutator.heap.options, slots, raw_bytes);
    const size_t bytes = jd_words_for(slots, request.raw_bytes) * word_bytes;
    do_due_work(mutator, bytes);
    try {
      if (mutator.heap.spare.is_running_low()) throw std::bad_alloc();
      object = (bytes >= JD_LARGE_OBJECT_BYTES ? allocate_large : allocate_small_or_pinned)(mutator, request);
    } catch (const std::bad_alloc&) {
      set_last_error(tables_refused);
      return nullptr;
    }
  }
  if (!object) {
    char message[160];
    std::snprintf(message, sizeof message,
                  "out of memory: no room for %zu slots and %zu raw bytes within max-heap=%zum", slots,
                  raw_bytes, max_heap / MiB);
    set_last_error(message);
  }
  return object;
}

}  // namespace jackdaw
