// What every command of jackdaw-bench produces: raw samples, and what is needed to take them again.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace jackdaw::bench {

inline constexpr std::string_view kOwnFamily = "Jackdaw";

// The error of a run whose heap was too small. That is a finding, where any other error is a fault.
inline constexpr const char* kOutOfMemory = "out of memory";

// One collector in one configuration. A ratio compares each series of kOwnFamily with the best series of each
// other family.
struct Series {
  std::string name;
  std::string family;
  std::string version;

  bool is_peer() const { return family != kOwnFamily; }
  bool operator==(const Series&) const = default;
};

struct Pause {
  double start_ms = 0;  // since the timed part of the run began
  double pause_ms = 0;
  double safepoint_ms = 0;
  double live_bytes = 0;  // what the collection left in the heap; 0 where the collector does not say
  std::string kind;
  std::map<std::string, double> phases;

  bool operator==(const Pause&) const = default;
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
