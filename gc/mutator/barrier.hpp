// The write barrier's slow path. For a store into an old object it does up to four things:
//
//   always                       remembers the slot, if the new value may be young
//   while a cycle marks          saves the value that is overwritten, so that the snapshot stays whole
//   while there are candidates   lists the slot, if the new value lies in one
//   while there is a listener    tells it of the slot
//
// A young holder needs none of them, because the snapshot copies the slots of whatever is young. The modes
// change only in a pause, which then publishes them to each mutator's inline code.
//
// Two threads that race for a slot may both save the same value, and so lose the other's. That one was stored
// after the snapshot, and needs no saving.
#pragma once

#include "gc/mutator/mutator_state.hpp"
#include "gc/space/space.hpp"

namespace jackdaw {

// Any mutator may call it.
class StoreListener {
 public:
  // For slots that have been written.
  virtual void take_stores(MutatorState& mutator, std::span<const jd_value* const> slots) = 0;

  // For slots that are about to be, as in RememberedSet::add_among_64.
  virtual void expect_stores(const jd_value* first, uint64_t slots) = 0;

 protected:
  ~StoreListener() = default;
};

class Barrier {
 public:
  Barrier(const Options& options, Space& space) : options_(options), space_(space) {}

  // ---- For the heap, in a pause ----
  bool saves_overwritten = false;
  StoreListener* listener = nullptr;

  // The words of tenured objects whose headers may still say young. While there are any, no holder may skip
  // the barrier. Lowering it releases the new headers.
  std::atomic<size_t> stale_words{0};

  // Also for a mutator that has just attached.
  void publish(MutatorState& mutator) const;

  // Empties the mutator's buffers.
  void flush(MutatorState& mutator);

  // For a new object, into a slot that holds no reference.
  void store_young(Word* holder, jd_value& slot, jd_value value);

  // For an old slot whose value the minor collection will change.
  void remember_in_pause(const jd_value* slot) const;

  // ---- For a running mutator ----
  void before_store(MutatorState& mutator, const Word* holder, const jd_value* slot, jd_value value) {
    if (!space_.reservation.is_young(holder)) {
      if (space_.reservation.may_be_young(value))
        add(mutator, mutator.remembered_slots, slot, &Barrier::flush_remembered);
      if (saves_overwritten)
        add(mutator, mutator.overwritten, load_acquire(*slot), &Barrier::flush_overwritten);
      if (space_.candidates.holds(value)) list_slot(slot, value);
      if (listener) add(mutator, mutator.written, slot, &Barrier::flush_written);
    } else {
      let_young_holders_skip(mutator);
    }
  }

  // Like a store of each value, within or between objects.
  void copy(MutatorState& mutator, const Word* holder, Slots to, const jd_value* from);

  void let_young_holders_skip(MutatorState& mutator) const {
    if (stale_words.load(std::memory_order_acquire) == 0 && !options_.verifies())
      mutator.skip_barrier = JD_HEADER_YOUNG;
  }

  // Keeps a value alive through this cycle. Only while it marks.
  void shade(std::span<const jd_value> values) const;

 private:
  // An atomic operation waits for all earlier stores, and a test of the value for its miss. So each store
  // only adds to a buffer, and the misses of scattered stores overlap.
  template <class Buffer, class Item>
  void add(MutatorState& mutator, Buffer& buffer, Item item, void (Barrier::*flush_one)(MutatorState&)) {
    if (buffer.full()) [[unlikely]]
      (this->*flush_one)(mutator);
    buffer.add(item);
  }

  void list_slot(const jd_value* slot, jd_value value) {
    space_.candidates.list_slot(slot, space_.reservation.word_of(value));
  }
  void flush_remembered(MutatorState& mutator);
  void flush_overwritten(MutatorState& mutator);
  void flush_written(MutatorState& mutator);

  const Options& options_;
  Space& space_;
};

}  // namespace jackdaw
