// The objects that wait to be finalized, and the queue of those that have died. The caller holds the heap's
// lock.
//
// A minor collection looks only at the entries made or queued since their objects were last old.
#pragma once

#include <functional>
#include <vector>

#include "gc/scheduler/worker_pool.hpp"
#include "gc/space/reservation.hpp"
#include "gc/trace/trace.hpp"

namespace jackdaw {

class Finalizers {
 public:
  Finalizers(const Reservation& reservation, WorkerPool& pool) : reservation_(reservation), pool_(pool) {}

  void add(const Word* object) { recent_.push_back({reservation_.reference_to(object), next_number_++}); }

  // Whether no object waits to die.
  bool empty() const { return recent_.empty() && old_.empty(); }

  // Null if the queue is empty.
  Word* next();

  // The queue's entries are roots.
  Slots queued(jd_collection kind);

  // Queues the objects that `trace` has not reached, and makes them its roots. Returns their entries.
  Slots revive(jd_collection kind, Trace& trace, jd_work& work);
  void end_minor();
  void end_full(const std::function<jd_value(jd_value)>& relocate);

 private:
  struct Entry {
    jd_value object;
    uint64_t number;  // in the order of the calls
  };

  void add_to_old(const std::vector<Entry>& entries);

  const Reservation& reservation_;
  WorkerPool& pool_;
  std::vector<Entry> recent_, old_;  // each by number
  uint64_t next_number_ = 0;
  std::vector<jd_value> queue_;
  size_t head_ = 0;   // entries before it have been taken
  size_t clean_ = 0;  // entries before it are old
};

}  // namespace jackdaw
