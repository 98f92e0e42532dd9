// A trace in progress, as ephemerons and finalizers see it: the same whether it copies or marks.
#pragma once

#include <vector>

#include "gc/object/object.hpp"

namespace jackdaw {

class Trace {
 public:
  // Whether a value is known to survive: it is no object of this collection, or has been reached.
  // If so, and the object has moved, the value is brought up to date. Between runs, any worker may ask.
  virtual bool survives(jd_value& value) const = 0;

  // The slots must stay where they are until the next run has ended, and each may be added only once.
  virtual void add_roots(Slots roots) = 0;

  // Reaches all that the roots added so far lead to, in parallel.
  virtual void run() = 0;

  // The same on one thread. Returns the heap words where the objects that it reached used to start.
  virtual const std::vector<size_t>& run_watched() = 0;

 protected:
  ~Trace() = default;
};

}  // namespace jackdaw
