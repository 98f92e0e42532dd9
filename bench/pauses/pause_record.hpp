// What a result keeps of a pause that Jackdaw's callback reports.
#pragma once

#include <jackdaw/jackdaw.h>

#include <span>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

inline Pause to_pause(const jd_pause& reported) {
  Pause pause;
  pause.start_ms = reported.start_ms;
  pause.pause_ms = reported.pause_ms;
  pause.safepoint_ms = reported.safepoint_ms;
  pause.cpu_ms = reported.cpu_ms;
  pause.assist_ms = reported.assist_ms;
  pause.stall_ms = reported.stall_ms;
  pause.live_bytes = static_cast<double>(reported.live_bytes);
  pause.committed_bytes = static_cast<double>(reported.committed_bytes);
  pause.kind = reported.kind == JD_FULL ? "full" : "minor";
  pause.cause = reported.cause;
  pause.undone = reported.undone;
  for (const jd_phase& phase : std::span(reported.phases, reported.phase_count))
    pause.phases[phase.name] = phase.ms;
  return pause;
}

}  // namespace jackdaw::bench
