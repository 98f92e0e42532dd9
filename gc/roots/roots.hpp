// Finds the roots of a pause.
#pragma once

#include <vector>

#include "gc/mutator/safepoints.hpp"
#include "gc/roots/handles.hpp"
#include "gc/roots/pins.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

// What one collection starts from. The finalization queue is not among them, since it changes during the
// collection.
struct RootSet {
  std::vector<Slots> slots;  // no slot twice, however the embedder's frames overlap
  std::vector<Word*> pinned;
  std::vector<jd_value> pinned_references;  // one of the ranges in `slots`
  size_t looked_at = 0;                     // ranges and slots, with those that this collection can pass over
};

class Roots {
 public:
  Roots(const Reservation& reservation, const Safepoints& safepoints)
      : reservation_(reservation), safepoints_(safepoints) {}

  Handles handles;
  Pins pins;

  // Valid until the next call. For a minor collection it leaves out the clean parts of stacks, and each C++
  // Root that holds nothing young.
  const RootSet& gather(jd_collection kind);

  // Raises each stack's `clean` mark past the slots that now hold nothing young.
  void after_collection(jd_collection kind);

  static Slots clean_part(const jd_stack& stack);

 private:
  const Reservation& reservation_;
  const Safepoints& safepoints_;
  RootSet gathered_;
};

}  // namespace jackdaw
