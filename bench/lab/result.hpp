// What every command of jackdaw-bench produces: raw samples, and what is needed to take them again.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace jackdaw::bench {

inline constexpr size_t kMiB = size_t{1} << 20;

inline constexpr std::string_view kOwnFamily = "Jackdaw";

// The error of a run whose heap was too small. That is a finding, where any other error is a fault.
inline constexpr const char* kOutOfMemory = "out of memory";

// The note of a run that is smaller than the published ones.
inline constexpr const char* kShrunken =
    "This run is shrunken, and is no basis for ratios: in small heaps a peer's fixed costs outweigh its "
    "collector.";

// One collector in one configuration. A ratio compares each series of kOwnFamily with the best series of each
// other family.
struct Series {
  std::string name;
  std::string family;
  std::string version;

  bool is_peer() const { return family != kOwnFamily; }
  bool operator==(const Series&) const = default;
};

// A number is 0, and a text empty, where the collector does not say.
struct Pause {
  double start_ms = 0;  // since the timed part of the run began
  double pause_ms = 0;
  double safepoint_ms = 0;
  double live_bytes = 0;  // what the collection left in the heap
  std::string kind = {};
  std::map<std::string, double> phases = {};
  std::string cause = {};
  std::string late_thread = {};
  double cpu_ms = 0;
  double assist_ms = 0, stall_ms = 0;  // of the mutators, since the last pause
  double committed_bytes = 0, copied_bytes = 0;
  double root_slots = 0, traced_objects = 0;
  bool undone = false;

  double end_ms() const { return start_ms + pause_ms; }
  bool operator==(const Pause&) const = default;
};

// A collection of old objects that ran beside the program.
struct Cycle {
  double start_ms = 0, end_ms = 0;
  double live_bytes = 0, committed_bytes = 0;

  bool operator==(const Cycle&) const = default;
};

// How many samples fell in each bucket, keyed by the bucket's upper bound in milliseconds.
using Histogram = std::map<double, uint64_t>;

// One repeat of one case in one series.
struct Run {
  std::string group;  // cases that share a table and a geometric mean
  std::string name;   // the case
  std::string series;
  std::string flags;                      // the resolved options, or the peer's flags
  std::string error;                      // why there are no figures
  std::map<std::string, double> figures;  // a name ends in its unit, as in "pause_ms"
  std::vector<Pause> pauses;
  Histogram latency;
  std::map<std::string, std::string> got = {};  // what the process really had, such as its threads
  std::vector<Cycle> cycles = {};

  bool operator==(const Run&) const = default;
};

struct Result {
  std::string command;
  std::string command_line;
  std::string version;
  std::string date;
  std::map<std::string, std::string> machine;
  Histogram idle_hiccups;  // the delays that a thread which does nothing sees on this machine
  std::vector<std::string> notes;
  std::vector<Series> series;
  std::vector<Run> runs;

  bool operator==(const Result&) const = default;
};

}  // namespace jackdaw::bench
