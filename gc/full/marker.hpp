// The first step of a full collection, which the CPU or a device may take.
#pragma once

#include <span>

#include "gc/object.hpp"

namespace jackdaw {

class Marker {
 public:
  virtual ~Marker() = default;

  // Sets, in the space's Marks, the mark of every object that `roots` lead to. The marks start clear.
  // A marker that fails or declines returns false and leaves them clear, and the CPU marks instead.
  virtual bool mark(std::span<const Slots> roots) = 0;
};

}  // namespace jackdaw
