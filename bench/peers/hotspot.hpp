// Finds a JDK, compiles one of our Java programs, and runs it under each of HotSpot's collectors.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/experiment.hpp"
#include "bench/lab/process.hpp"

namespace jackdaw::bench {

class HotSpot {
 public:
  enum class Collectors { stop_the_world, parallel_and_concurrent, for_servers };

  struct Collector {
    Series series;
    Command flags;
  };

  // Looks in JAVA_HOME, then where `scripts/setup --peers` installs, then on PATH. What is missing becomes a
  // note in `result`, and is left out of collectors().
  HotSpot(const Settings& settings, Collectors which, std::string program, Result& result);

  const std::vector<Collector>& collectors() const { return collectors_; }

  // One JVM, with a fixed heap that is touched beforehand, on huge pages.
  Run run(const Collector& collector, size_t heap_mib, const Command& flags, const Command& arguments) const;

 private:
  std::string program_;
  const Settings& settings_;
  Path java_;
  ScratchFolder scratch_{ScratchFolder::Place::memory};
  std::vector<Collector> collectors_;
};

// The collector's safepoints in a log of `-Xlog:gc,safepoint::timenanos`, as lines of a transcript. A pause
// is a safepoint's total, which like Jackdaw's runs from the stop request until the mutators are released.
std::string transcribe_hotspot_log(const std::string& log);

}  // namespace jackdaw::bench
