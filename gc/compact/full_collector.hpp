// The full collection: mark, plan, compact. Afterwards every object is old, and no slot is remembered.
#pragma once

#include "gc/compact/accelerator.hpp"
#include "gc/compact/plan.hpp"
#include "gc/roots/roots.hpp"
#include "gc/weak/weak.hpp"

namespace jackdaw {

class FullCollector {
 public:
  // Called between marking and moving, with the roots. for_each_live_object works during the call.
  using Inspector = FunctionRef<void(std::span<const Slots> roots)>;

  FullCollector(Context& context, WeakObjects& weak)
      : context_(context), space_(context.space), weak_(weak), plan_(context) {}

  // Large objects move only when one that has room finds no hole, and then without a device.
  enum class LargeObjects { stay, slide };

  struct Request {
    const RootSet& roots;
    size_t usable_bytes;  // it compacts harder the less of them the live data leaves
    Inspector inspect;    // may be empty
    Accelerator* device;  // may be null
    LargeObjects large;
    FunctionRef<bool(const Word*)> is_pinned;
  };
  struct Result {
    size_t live_bytes;
    size_t revived_bytes;  // about so many of them are alive only for finalization
  };

  // No mark may be set, no hole listed and no header stale.
  Result collect(const Request& request);

  // For an Inspector: counts the live objects and their bytes, in the rows of their types.
  void take_census(std::span<jd_census_row> rows);

  void release_lists() { plan_.to_update = {}; }

 private:
  size_t mark(std::span<const Slots> roots);
  void slide_large_objects(const Request& request);
  size_t count_live_bytes();
  void make_plan(const RootSet& roots, size_t allowed_waste_bytes);
  void update_object_map();

  Context& context_;
  Space& space_;
  WeakObjects& weak_;
  Plan plan_;

  Accelerator* device_ = nullptr;  // during a collection
};

// In address order within each region.
void for_each_live_object(const Space& space, FunctionRef<void(Word*)> visit);

}  // namespace jackdaw
