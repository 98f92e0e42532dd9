// The minor collection: copies what the roots and the remembered slots reach among the young objects.
//
// It starts only when the free regions can hold every young object, so it cannot fail halfway. Afterwards
// every old slot that holds a young reference is remembered.
#pragma once

#include <deque>

#include "gc/evacuate/copier.hpp"
#include "gc/roots/roots.hpp"
#include "gc/weak/weak.hpp"

namespace jackdaw {

enum class Promotion { by_age, all };

class MinorCollector {
 public:
  MinorCollector(Context& context, WeakObjects& weak);

  // The most workers whose copy reserve fits in the free regions. Zero if a minor collection cannot run.
  static unsigned affordable_workers(const Space& space, unsigned wanted);

  // The free regions that collecting this many needs: a region may lose a sixteenth to an object that does
  // not fit, and each worker leaves two partly filled.
  static size_t reserve_regions(size_t young_regions, unsigned workers) {
    return divide_up(young_regions * parts, parts - 1) + 2 * size_t{workers};
  }

  // The most regions that can be filled, of `free`, and leave the reserve for them and the `young` ones.
  static size_t affordable_eden(size_t free, size_t young, unsigned workers) {
    return saturating_minus(free, reserve_regions(young, workers) + 1) * (parts - 1) / (2 * parts - 1);
  }

  void collect(const RootSet& roots, Promotion promotion);

 private:
  static constexpr size_t parts = region_bytes / JD_LARGE_OBJECT_BYTES;

  void take_from_space(Promotion promotion);
  std::vector<Word*> hold_pinned(const RootSet& roots);
  void retire_pinned_regions(std::vector<Word*>& held);

  Context& context_;
  Space& space_;
  WeakObjects& weak_;
  Claims claims_;
  DeferredCopies deferred_;
  LongSurvivors long_survivors_;
  std::deque<CopyWorker> workers_;
  std::vector<RegionIndex> from_space_;
  size_t last_effort_bytes_ = 0;  // copying so many would have taken as long as the last collection
};

}  // namespace jackdaw
