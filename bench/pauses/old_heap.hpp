// A heap of old pairs in one of the standard shapes, too large for a blueprint, that is collected again and
// again.
#pragma once

#include <jackdaw/heap.hpp>

#include <array>
#include <functional>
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
                                                     {"graph", OldShape::graph, true},
                                                     {"array", OldShape::array, false}}};

class OldHeap {
 public:
  // The memory that building so much live data takes.
  static size_t memory_mib(size_t live_mib) { return 3 * live_mib + 64; }

  // Every object is alive, so none ever moves. `options` may not set the heap's sizes.
  OldHeap(const std::string& options, const OldShape& shape, size_t live_mib);

  // Stores into a scattered `percent` of the slots, and returns the next full pause, whose pointers hold
  // until the next call. Throws if the live data has changed.
  jd_pause write_and_collect(int percent);

  const char* options() const { return jd_heap_options(heap_.get()); }

 private:
  using Share = std::function<void(jd_mutator*, size_t first, size_t end)>;

  void in_parallel(size_t count, const Share& body);
  void allocate(const OldShape& shape);
  void link(const OldShape& shape);
  void collect();

  Heap heap_;
  Mutator mutator_{heap_};
  Root root_{mutator_};
  size_t count_, threads_, live_bytes_ = 0;
  std::unique_ptr<jd_object*[], void (*)(void*)> nodes_;  // as roots, they would change the heap's shape
  jd_pause last_pause_{};
  uint64_t rounds_ = 0;
};

}  // namespace jackdaw::bench
