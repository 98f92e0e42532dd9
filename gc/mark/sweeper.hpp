// A cycle's sweep. Steps turn each region's marks into holes, and clear them. They read only the headers of
// long objects.
//
// A step may not take the heap's lock, so it pushes the region on a stack. Whoever has the lock adopts it: an
// empty region goes back to the pool, and one with enough room is listed, unless it is to be evacuated. Large
// objects are swept under the lock too, a few at a time.
#pragma once

#include "gc/space/space.hpp"

namespace jackdaw {

class Sweeper {
 public:
  Sweeper(const Options& options, Space& space)
      : poisons_(options.poisons()), space_(space), swept_(space.reservation.region_count()) {}

  // In a pause, with every seat held. No worker or mutator may have a hole left.
  void start();

  // From a seat: sweeps one region. False if none is left.
  bool advance();

  // Under the heap's lock: adopts at most so many regions. Says whether the sweep is over.
  bool adopt(size_t regions);

 private:
  static constexpr RegionIndex none = UINT32_MAX;

  struct Swept {
    RegionIndex next;
    bool empty;
  };

  void sweep(RegionIndex region);
  SizeClass class_of_most_words(RegionIndex region) const;
  void adopt_pinned(RegionIndex region);

  bool poisons_;
  Space& space_;
  Table<Swept> swept_;
  std::atomic<RegionIndex> next_{0}, last_swept_{none};
  RegionIndex adopting_ = none;  // a chain taken from that stack
  size_t unadopted_ = 0;
};

}  // namespace jackdaw
