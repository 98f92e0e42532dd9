// The objects of from-space that a minor collection may not move. The drain loop needs no test for them,
// since each looks as if it had been reached already.
//
// A pinned one is made old, and so is its region, whose gaps promotion fills. One that only a native stack
// holds is forwarded to itself and stays young, since it will seldom be held for long. Its region becomes
// eden again, and mutators fill the gaps.
#pragma once

#include "gc/evacuate/claims.hpp"
#include "gc/roots/roots.hpp"
#include "gc/trace/context.hpp"

namespace jackdaw {

class HeldObjects {
 public:
  HeldObjects(Context& context, Claims& claims) : context_(context), space_(context.space), claims_(claims) {}

  // Once from-space has its claims. Calls `trace(first, count)` for the slots of each.
  void hold(const RootSet& roots, Promotion promotion, FunctionRef<void(Task, size_t)> trace);

  // After the trace. Gives each of their regions its new kind, and takes it out of `from_space`.
  void finish(Vector<RegionIndex>& from_space);
  void undo();

 private:
  struct Held {
    Word* object;
    Word header;
    bool stays_young;
  };

  void keep_region(std::span<const Held> objects);

  Context& context_;
  Space& space_;
  Claims& claims_;
  Vector<Held> held_;  // in address order
};

}  // namespace jackdaw
