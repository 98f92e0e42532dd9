// `jackdaw-bench pauses --offload`: full collections of an old heap on the CPU and on the GPU, by the size of
// the heap and what has changed since the last collection.
#pragma once

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

inline constexpr size_t kMinLiveMib = 8;
inline constexpr size_t kMaxLiveMib = size_t{1} << 20;

// With no sizes given, 16 MiB to 8 GiB; on the emulator, which gives work and no time, the least.
void measure_offload(const Settings& settings, std::vector<size_t> live_mib, Result& result);

// For each shape and change, the size from which the GPU wins. The sizes are in rising order.
std::vector<std::string> describe_crossovers(const Result& result, const std::vector<size_t>& live_mib);

}  // namespace jackdaw::bench
