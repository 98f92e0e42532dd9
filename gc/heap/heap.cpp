#include "gc/heap/heap.hpp"

#include <cstdlib>
#include <jackdaw/heap.hpp>

#include "gc/base/error.hpp"

using namespace jackdaw;

std::unique_ptr<jd_heap> jd_heap::create(const char* given) {
  const char* variable = secure_getenv("JACKDAW_GC");
  const Options parsed = Options::parse(variable ? variable : "", given ? given : "");
  // If the address space cannot be had and the size was our choice, a smaller heap will do.
  for (Limits limits = Limits::of_this_process();;) {
    Options options = parsed;
    options.resolve(limits);
    try {
      return std::make_unique<jd_heap>(options);
    } catch (const std::bad_alloc&) {
      const bool smallest =
          parsed.max_heap || options.max_heap <= std::max(options.min_heap, smallest_max_heap);
      if (smallest && limits.address_bytes != Limits::none)
        throw Error("cannot reserve address space for max-heap=" + std::to_string(options.max_heap / MiB) +
                    "m, which needs 2.3 times that: lower it, or raise the address-space limit (ulimit -v)");
      limits.address_bytes = 2 * options.max_heap;
    }
  }
}

jd_heap::jd_heap(const Options& resolved)
    : options(resolved),
      options_text(resolved.to_string()),
      spare(std::min(tuning::least_spare_bytes + options.max_heap / tuning::spare_divisor,
                     tuning::most_spare_bytes)) {
  const auto last = reinterpret_cast<uintptr_t>(space.reservation.base() + space.reservation.words() - 1);
  if (last & ~options.address_bits() & ~low_tag_mask)
    throw Error("heap option 'address-mask' does not cover the heap's addresses");
  if (options.verifies()) {
    store_audit.emplace(space.reservation);
    stale_read_notice.emplace();
  }
  if (options.min_heap >= tuning::helper_heap_bytes) scheduler.pool.start_threads();
  publish_barrier();
}

jd_heap::~jd_heap() {
  idle_timer.stop();
  committer.stop_thread();
  cycle.stop_threads();
  scheduler.pool.stop_threads();
}

void jd_heap::publish_barrier() {
  barrier.listener = offload.store_listener();
  for (const auto& mutator : safepoints.mutators()) barrier.publish(*mutator);
}

MutatorState& jd_heap::attach() {
  auto mutator = std::make_unique<MutatorState>(*this);
  mutator->decoder = space.reservation.decoder();
  mutator->ref_tag = options.ref_tags[0];
  mutator->address_mask = options.address_bits();
  mutator->may_be_young = reinterpret_cast<const uint8_t*>(space.reservation.generations());
  if (options.is_conservative()) mutator->native_stack = &mutator->own_stack.emplace();
  MutatorState& attached = safepoints.attach(std::move(mutator));
  barrier.publish(attached);  // only now can no pause change it
  return attached;
}

void jd_heap::detach(MutatorState& mutator) {
  if (mutator.is_parked()) safepoints.unpark(mutator);
  {
    const HeapLock locked(*this);
    // A thread that attaches for one callback should not use up a buffer each time.
    if (mutator.top && mutator.buffer_end == reinterpret_cast<char*>(space.eden.top)) {
      refund(mutator.buffer_end - mutator.top);
      space.eden.top = reinterpret_cast<Word*>(mutator.buffer_end = mutator.top);
    }
    retire_all(mutator);
    drop_what_is_held(mutator);
  }
  safepoints.detach(mutator);
}

void jd_heap::drop_what_is_held(MutatorState& mutator) {
  roots.stacks.remove_all_of(mutator);
  disablings -= std::exchange(mutator.disablings, 0);
}

void jd_heap::charge(size_t bytes) {
  policy.charge(bytes);
  totals.allocated_bytes += bytes;
}

void jd_heap::refund(size_t bytes) {
  policy.refund(bytes);
  totals.allocated_bytes -= bytes;
}

void jd_heap::charge_entries(MutatorState& mutator, size_t entries) {
  if (policy.charge_entries(entries)) request_pause(mutator, Cause::allocation);
}

void jd_heap::request_pause(MutatorState& mutator, Cause cause) {
  due_cause.store(cause, std::memory_order_relaxed);
  mutator.clear_limits();
  Safepoints::request_poll(mutator);
}

void jd_heap::flush_buffers(MutatorState& mutator) {
  check(lock.is_held(), "a mutator's buffers are emptied under the heap's lock");
  barrier.flush(mutator);
  if (!mutator.ephemerons.items().empty()) charge_entries(mutator, mutator.ephemerons.items().size());
  mutator.ephemerons.flush([&](Word* object) { weak.ephemerons.note_change(object); });
  if (const size_t count = mutator.weak_slots.items().size())
    charge_entries(mutator, count / tuning::weak_slots_per_entry);
  mutator.weak_slots.flush([&](WeakSlot slot) { weak.arrays.note_young(slot); });
  if (const size_t count = mutator.pins.items().size(); count != 0 && cycle.phase() == CyclePhase::preparing)
    charge_entries(mutator, count * tuning::entries_per_pin);
  mutator.pins.flush([&](Word* object) { roots.pins.add(object, 1); });
}

void jd_heap::retire_buffer(MutatorState& mutator) {
  flush_buffers(mutator);
  totals.allocated_bytes -= mutator.buffer_end - mutator.top;
  space.add_young_span({reinterpret_cast<Word*>(mutator.buffer_start), reinterpret_cast<Word*>(mutator.top)});
  mutator.buffer_start = mutator.top = mutator.zeroed_end = mutator.buffer_end = nullptr;
  mutator.clear_limits();
}

void jd_heap::retire_all(MutatorState& mutator) {
  retire_buffer(mutator);
  totals.allocated_bytes -= mutator.pinned_run.rest.words() * word_bytes;
  space.pinned.close(mutator.pinned_run);
}

jd_stats jd_heap::stats() {
  const HeapLock locked(*this);
  jd_stats stats = totals;
  stats.live_bytes = policy.live_bytes();
  stats.committed_bytes = space.committed_bytes();
  stats.max_heap_bytes = options.max_heap;
  stats.nursery_bytes = policy.nursery_bytes();
  stats.external_bytes = policy.external.bytes();
  stats.pinned_bytes = space.pinned.region_count() * region_bytes;
  stats.pin_waste_bytes = space.pin_waste_bytes;
  stats.workers = options.workers;
  const auto in_ns = [](double ms) { return static_cast<uint64_t>(ms * 1e6); };
  stats.step_ns = in_ns(cycle.step_ms());
  stats.assist_ns = in_ns(assist_ms);
  stats.stall_ns = in_ns(stall_ms);
  stats.list_bytes = space.list_bytes;
  return stats;
}
