// Decides how far the queue-driven kernel runs before the decision tree is asked again.
//
// Stopping costs a launch and a wait; running on may carry the kernel into levels that a sweep would do
// faster. So it runs until the frontier, at the rate that it has been growing, could have changed the tree's
// mind. A frontier that stays narrow then costs log(depth) launches.
#pragma once

#include <jackdaw/gpu/traverse/view.hpp>

namespace jackdaw::gpu::internal {

class Pace {
 public:
  // A step of any strategy took the frontier from `before` to `after`.
  void record(uint32_t levels, uint64_t before, uint64_t after);
  uint32_t horizon(const GraphShape& shape, uint64_t frontier) const;

 private:
  uint64_t levels_ = 0;
  double log_growth_ = 0;  // per level, over the last step
};

}  // namespace jackdaw::gpu::internal
