// A trace in progress, as ephemerons and finalizers see it: the same whether it copies or marks, in a pause
// or in a cycle.
#pragma once

#include "gc/base/function_ref.hpp"
#include "gc/object/object.hpp"

namespace jackdaw {

class Trace {
 public:
  // Whether a value is known to survive: it is no object of this collection, or has been reached.
  // If so, and the object has moved, the value is brought up to date. Between runs, any worker may ask.
  virtual bool survives(jd_value& value) const = 0;

  // The slots must stay where they are until they have been traced, and each may be added only once.
  virtual void add_roots(Slots roots) = 0;

 protected:
  ~Trace() = default;
};

// Is told the heap word where an object that has been reached used to start. It may add roots.
using Watcher = FunctionRef<void(size_t)>;

class PauseTrace : public Trace {
 public:
  // Reaches all that the roots added so far lead to, in parallel.
  virtual void run() = 0;

  // The same on one thread. `watcher` may be empty.
  virtual void run_alone(Watcher watcher) = 0;

  // Once it is, the runs do nothing, and the collection will be undone.
  virtual bool abandoned() const = 0;

 protected:
  ~PauseTrace() = default;
};

}  // namespace jackdaw
