// The full collection: mark, plan, compact. Afterwards every object is old, and no slot is remembered.
#pragma once

#include <functional>

#include "gc/compact/accelerator.hpp"
#include "gc/compact/plan.hpp"
#include "gc/roots/roots.hpp"
#include "gc/weak/weak.hpp"

namespace jackdaw {

class FullCollector {
 public:
  // Called between marking and moving, with the roots. for_each_live_object works during the call.
  using Inspector = std::function<void(std::span<const Slots> roots)>;

  FullCollector(Context& context, WeakObjects& weak)
      : context_(context), space_(context.space), weak_(weak), plan_(context) {}

  // Compacts harder the less of `usable_bytes` the live data leaves. Returns the bytes that are alive.
  // `device` may be null.
  size_t collect(const RootSet& roots, size_t usable_bytes, const Inspector& inspect, Accelerator* device);

  // For an Inspector: counts the live objects and their bytes, in the rows of their types.
  void take_census(std::span<jd_census_row> rows);

  // Faults in the marks and the plan's table for these regions, unless the heap is small. From any thread.
  void commit_tables(RegionIndex first, RegionIndex end) const;

  // Returns their memory beyond what a heap of the size now committed needs.
  void release_tables();

 private:
  void mark(std::span<const Slots> roots);
  size_t count_live_bytes();
  void make_plan(const RootSet& roots, size_t allowed_waste_bytes);

  Context& context_;
  Space& space_;
  WeakObjects& weak_;
  Plan plan_;

  Accelerator* device_ = nullptr;  // during a collection
};

// In address order within each region.
void for_each_live_object(const Space& space, const std::function<void(Word*)>& visit);

}  // namespace jackdaw
