// The embedder's value stacks: those that run, and suspended ones until coroutines.hpp takes them over. The
// caller holds the heap's lock.
//
// Each pause looks at them all, since they change unseen. No step of a cycle reads one: the pauses before the
// snapshot copy the clean parts.
#pragma once

#include "gc/mutator/mutator_state.hpp"
#include "gc/roots/address_map.hpp"
#include "gc/roots/root_copy.hpp"
#include "gc/space/space.hpp"

namespace jackdaw {

class Stacks {
 public:
  explicit Stacks(Space& space)
      : reservation_(space.reservation), candidates_(space.candidates), places_(space.list_bytes) {}

  // Adds a stack, or makes one that is there the owner's to run. Throws std::bad_alloc.
  void run(jd_stack* stack, MutatorState& owner);

  // False unless the stack is running.
  bool suspend(jd_stack* stack);

  void remove(jd_stack* stack);

  void remove_all_of(MutatorState& owner);

  // The owner may pop below `clean` without lowering it.
  static Slots clean_part(const jd_stack& stack) {
    return {stack.base, std::clamp(stack.clean, stack.base, stack.top)};
  }

  // ---- In a pause, in this order ----
  // Returns how many it looked at.
  size_t find_written();
  size_t clean_count() const { return clean_count_; }

  // Those with no `clean` mark are like frames: every pause reads them whole, and a snapshot copies them
  // last.
  void add_without_watermark(Vector<Slots>& roots) const;

  // For a minor collection it leaves out those, and the clean parts.
  void add_to(jd_collection kind, Vector<Slots>& roots) const;

  // Raises each stack's `clean` mark past the slots that now hold nothing young.
  enum class Left { some_young, all_old };
  void after_collection(Left left);

  // For a snapshot. copy_some says whether all have been copied.
  void begin_copying();
  bool copy_some(RootCopy& copy);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : entries_) visit(*entry.stack);
  }

 private:
  struct Entry {
    jd_stack* stack;
    MutatorState* owner;  // null while it is suspended
    size_t copied;        // the slots that the snapshot has
  };

  jd_value* first_to_rescan(const jd_stack& stack, Left left);

  const Reservation& reservation_;
  Candidates& candidates_;
  AddressMap places_;
  Vector<Entry> entries_;
  bool some_lack_watermark_ = false;
  size_t clean_count_ = 0;
  Vector<jd_stack*> written_;  // it has room for all
};

}  // namespace jackdaw
