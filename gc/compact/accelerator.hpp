// The steps of a full collection that a device may take over from the CPU.
//
// A step that fails or declines returns false and leaves no trace, and the CPU takes it instead.
#pragma once

#include <span>

#include "gc/compact/plan.hpp"

namespace jackdaw {

// Serves one collection, which calls these in order.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // Marks all that `roots` lead to. Of the space's marks, which start clear, it sets only those that sweeping
  // and compacting need.
  virtual bool mark(std::span<const Slots> roots) = 0;

  // These ask for more: all, or those of the objects' regions.
  virtual void fetch_all_marks() = 0;
  virtual void fetch_marks_around(std::span<const jd_value> references) = 0;

  // The CPU has also marked all that these lead to, for ephemerons and finalizers.
  virtual void catch_up(std::span<const jd_value> late_roots) = 0;

  // Adds the live objects that are not large to `rows`, which has one for each type.
  virtual bool take_census(std::span<jd_census_row> rows) = 0;

  // For Plan::count_live_words and Plan::sort_regions.
  virtual bool rank_regions(Plan& plan) = 0;
  virtual bool index_sources(Plan& plan) = 0;

  // Fills in Plan::to_update, and drops from Plan::staying the regions whose marks were never set.
  // `large_slots` are those of the live large objects.
  virtual bool list_slots(Plan& plan, std::span<const Slots> large_slots) = 0;
};

}  // namespace jackdaw
