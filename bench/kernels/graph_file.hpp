// Reads a graph from a SNAP edge list or a Matrix Market file.
#pragma once

#include "bench/kernels/graphs.hpp"

namespace jackdaw::bench {

// Vertices are renumbered from 0 in their own order, and those with no edge are left out. The root is the one
// with the most edges. An error names the file, the line and the cause.
HostGraph parse_graph(const std::string& path, std::string_view text);

}  // namespace jackdaw::bench
