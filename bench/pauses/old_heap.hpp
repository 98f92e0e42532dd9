// A heap of old pairs in one of the standard shapes, too large for a blueprint, that is collected again and
// again.
#pragma once

#include <jackdaw/heap.hpp>

#include <array>
#include <string_view>

namespace jackdaw::bench {

struct OldShape {
  enum Links { tree, list, graph, array };
  std::string_view name;
  Links links;
  bool shuffled;
};

inline constexpr std::array<OldShape, 6> kOldShapes{{{"tree", OldShape::tree, false},
                                                     {"tree-shuffled", OldShape::tree, true},
                                                     {"list", OldShape::list, false},
                                                     {"list-shuffled", OldShape::list, true},
                                                     {"graph", OldShape::graph, false},
                                                     {"array", OldShape::array, false}}};

class OldHeap {
 public:
  // The heap that building so much live data takes.
  static size_t heap_mib(size_t live_mib) { return 2 * live_mib + 64; }

  OldHeap(const std::string& options, const OldShape& shape, size_t live_mib);

  // Collects, stores into a scattered `percent` of the slots, and returns the next full pause, whose pointers
  // hold until the next call. Throws if the live data has changed.
  jd_pause write_and_collect(int percent);

  const char* options() const { return jd_heap_options(heap_.get()); }

 private:
  void build(const OldShape& shape, size_t live_mib);

  Heap heap_;
  Mutator mutator_{heap_};
  Root root_{mutator_};
  jd_pause last_pause_{};
  std::optional<uint64_t> references_;
};

}  // namespace jackdaw::bench
