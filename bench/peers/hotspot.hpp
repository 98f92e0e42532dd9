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

  static std::vector<std::string> names(Collectors which);

  const std::vector<Collector>& collectors() const { return collectors_; }

  // One JVM, with a fixed heap that is touched beforehand, on huge pages. Throws if its log has no pause.
  Run run(const Collector& collector, size_t heap_mib, const Command& flags, const Command& arguments) const;

 private:
  std::string program_;
  const Settings& settings_;
  Path java_;
  ScratchFolder scratch_{ScratchFolder::Place::memory};
  std::vector<Collector> collectors_;
};

}  // namespace jackdaw::bench
