// Reads the logs that collectors write. docs/benchmarking.md describes the formats.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

struct CycleCost {
  double cpu_ms = 0;
  bool on_device = false;
};

struct Log {
  std::vector<Pause> pauses;  // in order of their starts, on the log's own clock
  std::vector<Cycle> cycles;
  std::vector<std::string> notes;
  std::optional<double> origin_ms = 0;  // when the program began, on that clock; none if the log has no times
  std::string_view writer = kOwnFamily;
  std::vector<CycleCost> cycle_costs = {};  // one for each cycle, in Jackdaw's log
};

inline constexpr std::string_view kHotSpot = "HotSpot", kGo = "Go";

// Each of these throws an error that names the path and, if one is to blame, the line.

// Jackdaw's. If its last line is cut off, it is read up to there, with a note.
Log parse_pause_log(std::string_view text, const std::string& path);

// Of -Xlog:gc, -Xlog:safepoint or both. None if the text is no such log. Other lines are skipped.
std::optional<Log> parse_hotspot_log(std::string_view text, const std::string& path);

// Of GODEBUG=gctrace=1, likewise.
std::optional<Log> parse_go_log(std::string_view text, const std::string& path);

// The kind of a safepoint that is not a collector's.
inline constexpr std::string_view kOtherSafepoint = "not GC";

}  // namespace jackdaw::bench
