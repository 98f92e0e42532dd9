// The embedder's value stacks. The caller holds the heap's lock.
//
//   running --suspend--> suspended --a pause finds it all clean--> asleep --resume--> running
//
// Each pause looks at those of the first two kinds, since a running one changes unseen. It passes over those
// that are asleep. No step of a cycle reads a stack: the pauses before the snapshot copy the clean parts.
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

  // Each is false if the stack is not there.
  bool suspend(jd_stack* stack);
  bool remove(jd_stack* stack);

  void remove_all_of(MutatorState& owner);

  // The owner may pop below `clean` without lowering it.
  static Slots clean_part(const jd_stack& stack) {
    return {stack.base, std::clamp(stack.clean, stack.base, stack.top)};
  }

  // ---- In a pause, in this order ----
  // Returns how many it looked at.
  size_t find_written();

  // For a minor collection it leaves out the clean parts.
  void add_to(jd_collection kind, Vector<Slots>& roots) const;

  // Raises each stack's `clean` mark past the slots that now hold nothing young.
  enum class Left { some_young, all_old };
  void after_collection(Left left);

  // For a snapshot, when nothing is young. copy_some says whether all have been copied.
  void begin_copying();
  bool copy_some(RootCopy& copy);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Awake& entry : awake_) visit(*entry.stack, false);
    for (const jd_stack* stack : asleep_) visit(*stack, true);
  }

 private:
  struct Awake {
    jd_stack* stack;
    MutatorState* owner;  // null while it is suspended
    size_t copied;        // the slots that the snapshot has
  };

  // A place in `awake_` is not negative, and one in `asleep_` is inverted.
  void take_out(int64_t place);
  jd_value* first_to_rescan(const Awake& entry, Left left);
  void move_asleep(size_t from, size_t to);

  const Reservation& reservation_;
  Candidates& candidates_;
  AddressMap places_;
  Vector<Awake> awake_;
  Deque<jd_stack*> asleep_;
  Vector<uint32_t> written_;  // places in `awake_`; it has room for all
  size_t copied_asleep_ = 0, copied_of_next_ = 0;
};

}  // namespace jackdaw
