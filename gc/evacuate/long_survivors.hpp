// Spares a minor collection the copying of long objects, while they fill their regions well.
//
// Such an object is forwarded to itself, so that the trace treats it like any other, and gets its header back
// at the end. Its region then ages or is promoted as a whole, and the space of its dead and its moved
// neighbours waits for a later collection. How much that wastes is known only afterwards, so the last
// collection that met long survivors decides for this one.
#pragma once

#include <array>
#include <deque>

#include "gc/evacuate/claims.hpp"
#include "gc/trace/context.hpp"

namespace jackdaw {

class LongSurvivors {
 public:
  explicit LongSurvivors(Context& context);

  // Whether a region of from-space, with this claim, should keep its long objects.
  bool should_keep(RegionIndex region, Claim claim, size_t young_bytes) const;

  // For each long survivor, kept or copied.
  void count(unsigned worker, const Word* from, size_t words);

  // For one that is forwarded to itself. It gets `header` at the end.
  void keep(unsigned worker, Word* object, Word header) { workers_[worker].kept.push_back({object, header}); }

  // After the trace. Gives each region that has kept objects its new kind, and takes it out of `from_space`.
  void finish(Vector<RegionIndex>& from_space, Claims& claims);

  // Instead of finish.
  void undo(std::span<const RegionIndex> from_space);

 private:
  struct Kept {
    Word* object;
    Word header;
  };
  struct alignas(cache_line) Worker {
    Vector<Kept> kept;
    std::array<size_t, 2> words{};  // by age
  };

  size_t age_of(RegionIndex region) const { return space_.regions.kind(region) == RegionKind::survivor; }
  void restore_headers();
  void measure_density(std::span<const RegionIndex> from_space);

  Context& context_;
  Space& space_;
  std::deque<Worker> workers_;
  Table<uint8_t> has_any_;  // by region

  // By age: the share that long survivors filled of the regions that had any. A first try costs little.
  std::array<double, 2> density_{tuning::density_to_age, 0};
};

}  // namespace jackdaw
