// The heap shapes that `pauses` times. The same name and size always give the same blueprint.
#pragma once

#include <span>
#include <string_view>

#include "bench/pauses/blueprint.hpp"

namespace jackdaw::bench {

inline constexpr NodeId kMinNodes = 1 << 10;  // the graph's roots
inline constexpr NodeId kMaxNodes = 1 << 27;  // a blueprint's indices and lengths fit 32 bits

struct Shape {
  std::string_view name;
  // A shape of other objects than pairs takes about as many bytes as `nodes` pairs would.
  Blueprint (*draw)(NodeId nodes);
};

std::span<const Shape> standard_shapes();
std::span<const Shape> other_shapes();

}  // namespace jackdaw::bench
