// With `stacks=conservative`: the words of native stacks that may point into objects. They cannot be updated,
// so what they hit must stay where it is. The caller holds the heap's lock.
//
// A minor collection finds the objects only for those that hit young memory. The others matter at a snapshot
// and in a full collection, when no sweep is under way, so they never hit an object that is half freed.
#pragma once

#include "gc/mutator/safepoints.hpp"
#include "gc/roots/root_copy.hpp"
#include "gc/space/space.hpp"

namespace jackdaw {

class AmbiguousRoots {
 public:
  AmbiguousRoots(const Options& options, Space& space, const Safepoints& safepoints)
      : space_(space), safepoints_(safepoints), address_bits_(options.address_bits() | (word_bytes - 1)) {}

  // Stacks that are no thread's own. The first throws std::bad_alloc.
  NativeStack& stack_in(const void* memory, size_t bytes);
  void forget(const void* memory) { others_.erase(memory); }

  // ---- In a pause ----
  // Before the rest. Returns what it cost, in roots. Throws std::bad_alloc.
  size_t scan();

  size_t young_count() const { return young_count_; }

  // The references, in address order.
  enum class Hits {
    none,
    young,
    alive,  // all that a running cycle will not free
    all
  };
  void resolve(Hits hits, Vector<jd_value>& references) const;

  // Takes the long walks that resolving all would, within the budget. Says whether none is left.
  bool prepare(RootCopy& copy) const;

  void veto_candidates() const;

 private:
  bool is_in_young_memory(const Word* address) const {
    return space_.reservation.generation(space_.reservation.region_of(address)) != Generation::old;
  }

  Space& space_;
  const Safepoints& safepoints_;
  uint64_t address_bits_;
  std::map<const void*, NativeStack> others_;
  Vector<const Word*> addresses_;
  size_t young_count_ = 0;
};

}  // namespace jackdaw
