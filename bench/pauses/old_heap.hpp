// Heaps of old pairs, too large for a blueprint, that are changed and collected again and again.
#pragma once

#include <jackdaw/heap.hpp>

#include <array>
#include <functional>
#include <random>
#include <span>
#include <string_view>

namespace jackdaw::bench {

inline constexpr size_t kPairBytes = 24;

// What a program does between two full collections.
struct Change {
  std::string_view name;
  int percent = 0;  // of the slots, scattered, that it writes
  enum { store, copy_slots } call = store;
};

inline constexpr std::array<Change, 4> kWritten{
    {{"0%", 0}, {"1%", 1}, {"10%", 10}, {"10%-copied", 10, Change::copy_slots}}};
inline constexpr std::array<Change, 1> kReplaced{{{"replaced"}}};

struct OldShape {
  // A maze is a list whose cells have too many types for chain skipping.
  enum Links { tree, list, graph, array, maze, forest };
  std::string_view name;
  Links links;
  bool shuffled = false;
  std::span<const Change> changes = kWritten;
  size_t most_mib = SIZE_MAX;
};

inline constexpr std::array<OldShape, 8> kOldShapes{
    {{"tree", OldShape::tree},
     {"tree-shuffled", OldShape::tree, true},
     {"list", OldShape::list},
     {"list-shuffled", OldShape::list, true},
     {"graph", OldShape::graph, true},
     {"array", OldShape::array},
     {"maze", OldShape::maze, true, std::span(kWritten).first(1), 16},
     {"forest", OldShape::forest, false, kReplaced}}};

class TimedHeap {
 public:
  // The memory that so much live data may take.
  static size_t memory_mib(size_t live_mib) { return 4 * live_mib + 64; }

  virtual ~TimedHeap() = default;

  // Makes the change and returns the next full pause, whose pointers hold until the next call. Throws if the
  // live data has changed.
  virtual jd_pause next_pause(const Change& change) = 0;

  const char* options() const { return jd_heap_options(heap_.get()); }

 protected:
  TimedHeap(const std::string& options, size_t live_mib);

  Heap heap_;
  Mutator mutator_{heap_};
  Root root_{mutator_};
  jd_pause last_pause_{};
  std::mt19937 random_{1};
};

// Any shape but the forest. Every object is alive, so none ever moves.
class OldHeap final : public TimedHeap {
 public:
  OldHeap(const std::string& options, const OldShape& shape, size_t live_mib);

  jd_pause next_pause(const Change& change) override;

 private:
  void in_parallel(const std::function<void(jd_mutator*, size_t first_node, size_t end)>& body);
  void allocate(const OldShape& shape);
  void link(const OldShape& shape);
  void collect();

  size_t count_, live_bytes_ = 0;
  std::unique_ptr<jd_object*[], void (*)(void*)> nodes_;  // as roots, they would change the heap's shape
};

}  // namespace jackdaw::bench
