// The values that the mirror lacks at a snapshot, copied in its pause.
//
// The refresh cannot make the mirror equal to a snapshot, since it reads the heap while mutators write. The
// backlog is left as it is, and is sent again afterwards like any other.
#pragma once

#include "gc/offload/transfers.hpp"

namespace jackdaw {

class CapturedBacklog {
 public:
  // Touches its memory, so that a pause takes no page fault. Throws std::bad_alloc.
  CapturedBacklog();

  // Whether the open backlog takes no longer to copy than so many bytes in a row.
  static bool fits(const Space& space, const StaleMemory& stale, size_t bytes);

  // In a pause, for one that fits `most_captured_bytes`. Throws std::bad_alloc.
  void take(const Space& space, const StaleMemory& stale);

  // The log must have been sent up to that pause, and no further.
  void send(kernels::Link& link, const Reservation& reservation, const kernels::HeapView& mirror) const;

 private:
  std::vector<Span> spans_;
  std::vector<Word> words_;  // of those, end to end
  std::vector<kernels::Store> stores_;
};

}  // namespace jackdaw
