// The two sampling profilers. Each opens its file at once, and throws std::invalid_argument if it cannot.
#pragma once

#include <memory>
#include <string>

#include "vm/runtime/runtime.hpp"

namespace jackdaw::vm {

// In the .cpuprofile format of Chrome's DevTools.
std::unique_ptr<Profiler> make_time_profiler(Runtime&, const std::string& path);

// In its .heapprofile format.
std::unique_ptr<Profiler> make_allocation_profiler(Runtime&, const std::string& path);

}  // namespace jackdaw::vm
