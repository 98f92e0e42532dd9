// The order in which a pause settles ephemerons and finalizers, once the strong trace is over.
#pragma once

#include "gc/weak/ephemerons.hpp"
#include "gc/weak/finalizers.hpp"

namespace jackdaw {

struct WeakObjects {
  WeakObjects(Space& space, WorkerPool& pool) : ephemerons(space, pool), finalizers(space, pool) {}

  Ephemerons ephemerons;
  Finalizers finalizers;

  bool empty() const { return ephemerons.empty() && finalizers.empty(); }
  size_t recent_count() const { return ephemerons.recent_count() + finalizers.recent_count(); }

  // Keys are cleared before anything is revived, so a weak reference never hands out an object that is being
  // finalized. If the trace is abandoned, restore() must follow.
  void settle(jd_collection kind, PauseTrace& trace, jd_work& work,
              FunctionRef<void()> before_reviving = {}) {
    ephemerons.begin(kind);
    ephemerons.trace_values(trace, work);
    if (trace.abandoned()) return;
    ephemerons.clear_dead_keys(trace);
    if (before_reviving) before_reviving();
    if (finalizers.revive(kind, trace, work)) {
      trace.run();
      ephemerons.trace_values(trace, work);
    }
    if (trace.abandoned()) return;
    finalizers.queue_revived(kind);
    ephemerons.drop_dead(trace);
  }

  void end_minor() {
    ephemerons.end_minor();
    finalizers.end_minor();
  }
  void relocate(Relocate moved) {
    ephemerons.relocate(moved);
    finalizers.relocate(moved);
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
