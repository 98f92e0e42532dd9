// A phase of a pause that lasts as long as this object. The log has its time, and NVIDIA's profilers show it
// as an NVTX range.
#pragma once

#include "gc/telemetry/pause_record.hpp"

namespace jackdaw {

class Phase {
 public:
  Phase(PauseRecord& pause, PausePhase phase);
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase();

 private:
  PauseRecord& pause_;
  PausePhase phase_;
};

}  // namespace jackdaw
