// Finds Go, compiles the servers of peers/go/, and runs them.
#pragma once

#include <optional>

#include "bench/lab/experiment.hpp"
#include "bench/lab/process.hpp"

namespace jackdaw::bench {

class Go {
 public:
  // Looks in GOROOT, then where `scripts/setup --peers` installs, then on PATH. If Go is missing, that
  // becomes a note in `result`, and there is no series.
  Go(const Settings& settings, Result& result);

  const std::optional<Series>& series() const { return series_; }

  // One process, which collects only to stay within the heap's size.
  Run run(size_t heap_mib, const Command& arguments) const;

 private:
  const Settings& settings_;
  ScratchFolder scratch_;
  std::optional<Series> series_;
};

}  // namespace jackdaw::bench
