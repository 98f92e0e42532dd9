// The order in which a pause settles ephemerons, weak arrays and finalizers, once the strong trace is over.
#pragma once

#include "gc/weak/ephemerons.hpp"
#include "gc/weak/finalizers.hpp"
#include "gc/weak/weak_arrays.hpp"

namespace jackdaw {

struct WeakObjects {
  WeakObjects(Space& space, WorkerPool& pool)
      : ephemerons(space, pool), arrays(space, pool), finalizers(space, pool) {}

  Ephemerons ephemerons;
  WeakArrays arrays;
  Finalizers finalizers;

  bool empty() const { return ephemerons.empty() && arrays.empty() && finalizers.empty(); }
  size_t recent_count() const { return ephemerons.recent_count() + finalizers.recent_count(); }

  // Keys are cleared before anything is revived, so a weak reference never hands out an object that is being
  // finalized. If the trace is abandoned, restore() must follow.
  void settle(jd_collection kind, PauseTrace& trace, jd_work& work,
              FunctionRef<void()> before_reviving = {}) {
    ephemerons.begin(kind);
    ephemerons.trace_values(trace, work);
    if (trace.abandoned()) return;
    ephemerons.clear_dead_keys(trace);
    arrays.find_dead_entries(kind, trace);
    if (before_reviving) before_reviving();
    if (finalizers.revive(kind, trace, work)) {
      trace.run();
      ephemerons.trace_values(trace, work);
    }
    if (trace.abandoned()) return;
    finalizers.queue_revived(kind);
    ephemerons.drop_dead(trace);
    arrays.finish(kind, trace);
  }

  void end_minor() {
    ephemerons.end_minor();
    arrays.end_minor();
    finalizers.end_minor();
  }
  void relocate(Relocate moved) {
    ephemerons.relocate(moved);
    arrays.relocate(moved);
    finalizers.relocate(moved);
  }
  void copy_recent(RootCopy& copy) const {
    ephemerons.copy_recent(copy);
    arrays.copy_recent(copy);
    finalizers.copy_recent(copy);
  }
  void save() {
    ephemerons.save();
    finalizers.save();
  }
  void restore() {
    ephemerons.restore();
    finalizers.restore();
  }
};

}  // namespace jackdaw
