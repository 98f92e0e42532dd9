// What marks the heap in a full collection: the CPU, or a device.
#pragma once

#include <span>

#include "gc/object/object.hpp"

namespace jackdaw {

class Marker {
 public:
  virtual ~Marker() = default;

  // Sets, in the space's Marks, the mark of every object that `roots` lead to. The marks start clear.
  virtual bool mark(std::span<const Slots> roots) = 0;
};

}  // namespace jackdaw
