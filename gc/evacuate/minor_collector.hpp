// The minor collection: copies what the roots and the remembered slots reach among the young objects.
//
// It starts only when the free regions can hold every young object, so it cannot run out of room. Afterwards
// every old slot that holds a young reference is remembered. One that passes its deadline, or is refused
// memory for a worklist, is undone instead.
#pragma once

#include <deque>

#include "gc/evacuate/copier.hpp"
#include "gc/evacuate/held_objects.hpp"
#include "gc/weak/weak.hpp"

namespace jackdaw {

class MinorCollector {
 public:
  struct Plan {
    Promotion promotion = Promotion::by_age;
    double budget_ms = INFINITY;  // from when the roots have been gathered
    size_t turns = SIZE_MAX;      // of any worker, under `stress`
  };

  MinorCollector(Context& context, WeakObjects& weak);

  // The most workers whose copy reserve fits in the free regions. Zero if a minor collection cannot run.
  static unsigned affordable_workers(Space& space, unsigned wanted);

  // How many more regions could be young, and leave the reserve for one worker.
  static size_t affordable_extra_regions(Space& space);

  // The free regions that collecting this many needs: a region may lose a sixteenth to an object that does
  // not fit, and each worker leaves two partly filled.
  static size_t reserve_regions(size_t young_regions, unsigned workers) {
    return divide_up(young_regions * parts, parts - 1) + 2 * size_t{workers};
  }

  // The most regions that can be filled, of `free`, and leave the reserve for them and the `young` ones.
  static size_t affordable_eden(size_t free, size_t young, unsigned workers) {
    return saturating_minus(free, reserve_regions(young, workers) + 1) * (parts - 1) / (2 * parts - 1);
  }

  // False if it was undone. Every object and slot is then as it was, and the caller must tenure the nursery.
  bool collect(const RootSet& roots, const Plan& plan);

  // Makes the workers give up the holes and regions that they promote into.
  void drop_old_spans();
  bool has_old_spans() const;
  void release_logs();

 private:
  static constexpr size_t parts = region_bytes / JD_LARGE_OBJECT_BYTES;

  void choose_workers();
  bool can_use_lanes() const;
  bool reserve_worklists(const RootSet& roots);
  void take_from_space(Promotion promotion);
  void take_cards(double budget_ms);
  template <Undoable undoable>
  void trace(const RootSet& roots, Promotion promotion, bool skips_chains);
  void finish();
  void undo();
  void conclude();

  Context& context_;
  Space& space_;
  WeakObjects& weak_;
  Claims claims_;
  DeferredCopies deferred_;
  LongSurvivors long_survivors_;
  HeldObjects held_;
  CopyLimit limit_;
  std::deque<CopyWorker> workers_;
  Vector<RegionIndex> from_space_;
  Vector<Span> from_spans_;
  Vector<RememberedSet::Card> cards_;
  size_t last_effort_bytes_ = 0;  // copying so many would have taken as long as the last collection
};

}  // namespace jackdaw
