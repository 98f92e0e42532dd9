// Finds the roots of a pause, and copies them for a cycle's snapshot.
#pragma once

#include "gc/mutator/safepoints.hpp"
#include "gc/roots/ambiguous.hpp"
#include "gc/roots/coroutines.hpp"
#include "gc/roots/handles.hpp"
#include "gc/roots/pins.hpp"
#include "gc/roots/stacks.hpp"

// What the mutators' callbacks have listed in this pause.
struct jd_root_list {
  jackdaw::Vector<jackdaw::Slots> ranges;
  bool is_whole = true;  // unless the system refused memory
};

namespace jackdaw {

// What one collection starts from. The finalization queue is not among them, since it changes during the
// collection.
struct RootSet {
  Vector<Slots> slots;  // no slot twice, however the embedder's frames overlap

  // Each is one of the ranges in `slots`, and its objects may not move.
  Vector<jd_value> pinned, ambiguous;

  // How many every pause must look at, however little the program has done.
  size_t fixed_cost = 0;

  size_t slot_count() const {
    size_t count = 0;
    for (const Slots range : slots) count += range.size();
    return count;
  }
};

class Roots {
 public:
  Roots(const Options& options, Space& space, const Safepoints& safepoints)
      : handles(space.list_bytes),
        globals(space.reservation, space.list_bytes),
        pins(space),
        stacks(space),
        coroutines(globals, space.list_bytes),
        ambiguous(options, space, safepoints),
        reservation_(space.reservation),
        safepoints_(safepoints) {}

  Handles handles;
  Globals globals;
  Pins pins;
  Stacks stacks;

  Coroutines coroutines;
  AmbiguousRoots ambiguous;

  // Once in each pause, before the rest.
  void find_in_mutators();

  // About how many a minor collection passes over.
  size_t skipped_count() const { return stacks.clean_count() + globals.capacity(); }

  // Valid until the next call. For a minor collection it leaves out the clean parts of stacks, and each C++
  // Root that holds nothing young. Null if the system refuses the memory.
  const RootSet* gather(jd_collection kind, AmbiguousRoots::Hits hits);
  const RootSet* gather(jd_collection kind) {
    return gather(kind, kind == JD_FULL ? AmbiguousRoots::Hits::all : AmbiguousRoots::Hits::young);
  }

  // Returns the memory of a large RootSet.
  void shrink();

  // For a snapshot. copy_some goes on where it left off, and says whether it has got
  // to the end. The roots that have no barrier must then be copied in the same pause. Both throw
  // std::bad_alloc.
  void begin_copying();
  bool copy_some(RootCopy& copy);
  void copy_the_rest(RootCopy& copy);
  void end_copying() {
    pins.end_copying();
    globals.end_copying();
  }

  // The last thing in a collection: after copy_some, if a snapshot is being prepared.
  void after_collection() {
    pins.after_collection();
    globals.after_collection();
  }

 private:
  void add_unwatched(Vector<Slots>& slots);

  template <class Visit>
  void for_each_link(Visit visit) const {
    for (const auto& mutator : safepoints_.mutators())
      for (jd_root_link* link = mutator->roots.next; link != &mutator->roots; link = link->next)
        visit(link->value);
  }

  const Reservation& reservation_;
  const Safepoints& safepoints_;
  RootSet gathered_;
  jd_root_list listed_;
  size_t stack_cost_ = 0;
};

}  // namespace jackdaw
