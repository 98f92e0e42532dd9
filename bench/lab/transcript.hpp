// Reads what a measured program prints about itself. Each fact is a line, and other lines are skipped:
//
//   @window START_NS END_NS      the timed part, on the clock of the pauses
//   @pause START_NS LENGTH_NS SAFEPOINT_NS LIVE_BYTES KIND
//   @phase NS NAME               a part of the pause before it
//   @detail CPU_NS ASSIST_NS STALL_NS COMMITTED_BYTES CAUSE   more of that pause
//   @cycle NS LIVE_BYTES         that pause ended a cycle, which began this long before it
//   @latency UPPER_BOUND_NS COUNT
//   @figure NAME VALUE
//   @flags TEXT
//   @got NAME TEXT               what the process really had
//   @memory LINE                 a line of its /proc/self/smaps_rollup
//   @exhausted                   the heap was too small
#pragma once

#include <stdexcept>
#include <string>

#include "bench/lab/process.hpp"
#include "bench/logs/log.hpp"

namespace jackdaw::bench {

struct HeapTooSmall : std::runtime_error {
  HeapTooSmall() : std::runtime_error(kOutOfMemory) {}
};

// Keeps the pauses that start within the window, and gives the window's length as the figure "total_ms".
// Throws if there is no window, or the heap was too small.
// The log's pauses and cycles, on the same clock, are added.
Run parse_transcript(const std::string& transcript, Log log = {});

// The same, with the process's peak RSS.
Run read_transcript(const Finished& finished, Log log = {});

}  // namespace jackdaw::bench
