// A table of small trees that are replaced at random, in a heap that sizes itself. Its full collections are
// those of a running program: half the old objects have died, the nursery is full, and most survivors move.
#pragma once

#include "bench/pauses/old_heap.hpp"

namespace jackdaw::bench {

class Forest final : public TimedHeap {
 public:
  Forest(const std::string& options, size_t live_mib);

  // Replaces trees until the heap has made a full collection.
  jd_pause next_pause(const Change& change) override;

 private:
  Root grow(int depth);

  jd_type pair_ = heap_.define_type("pair");
  size_t trees_;
};

}  // namespace jackdaw::bench
