// The order in which a collection settles ephemerons and finalizers, once the strong trace is over.
#pragma once

#include "gc/weak/ephemerons.hpp"
#include "gc/weak/finalizers.hpp"

namespace jackdaw {

struct WeakObjects {
  WeakObjects(const Reservation& reservation, WorkerPool& pool)
      : ephemerons(reservation, pool), finalizers(reservation, pool) {}

  Ephemerons ephemerons;
  Finalizers finalizers;

  bool empty() const { return ephemerons.empty() && finalizers.empty(); }

  // Keys are cleared before anything is revived, so a weak reference never hands out an object that is being
  // finalized.
  void settle(jd_collection kind, Trace& trace, jd_work& work) {
    ephemerons.begin(kind);
    ephemerons.trace_values(trace, work);
    ephemerons.clear_dead_keys(trace);
    if (!finalizers.revive(kind, trace, work).empty()) {
      trace.run();
      ephemerons.trace_values(trace, work);
    }
    ephemerons.drop_dead(trace);
  }
};

}  // namespace jackdaw
