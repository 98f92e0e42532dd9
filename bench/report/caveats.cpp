#include "bench/report/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "bench/lab/text.hpp"
#include "bench/latency/latency.hpp"
#include "bench/report/grid.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kLeastSamples = 3;
constexpr double kSustainedShare = 0.95;  // of the offered requests
constexpr double kLeastHugeShare = 0.5;   // of the heap

bool is_below(const Run& run, const char* figure, double share, const char* of) {
  return run.figures.contains(figure) && run.figures.contains(of) &&
         run.figures.at(figure) < share * run.figures.at(of);
}

// ZGC does all its work on its concurrent threads.
bool lacks_workers(const Run& run) {
  const auto count = [&](const char* name) {
    return run.got.contains(name) ? std::atoi(run.got.at(name).c_str()) : 0;
  };
  const int threads = count(contains(run.flags, "UseZGC") ? "ConcGCThreads" : "ParallelGCThreads");
  return !run.figures.contains("requests_per_s") && !contains(run.flags, "UseSerialGC") && threads > 0 &&
         threads < count("workers offered");
}

}  // namespace

std::vector<std::string> list_caveats(const Result& result) {
  std::vector<std::string> caveats = result.notes;
  for (const Grid& grid : arrange(result)) {
    if (contains(grid.group, " at 1/")) add_once(caveats, std::string(kShrunken));
    const auto is_thin = [](const auto& cell) {
      return cell.second.size() < kLeastSamples && cell.second.back()->error.empty();
    };
    if (!grid.peer_families().empty() && std::ranges::any_of(grid.cells, is_thin))
      add_once(caveats,
               std::string("Some figures rest on fewer than three samples, and should not be quoted."));
  }

  const auto name_series = [&](const char* what, const std::function<bool(const Run&)>& applies) {
    std::vector<std::string> names;
    for (const Run& run : result.runs)
      if (applies(run)) add_once(names, run.series);
    if (!names.empty()) caveats.push_back(fmt::format("{}: {}.", what, join(names, ", ")));
  };
  name_series("Had less than half of the heap on huge pages, which slows a collector",
              [](const Run& run) { return is_below(run, "huge_pages_mib", kLeastHugeShare, "heap_mib"); });
  name_series("Took fewer threads than the workers on offer", lacks_workers);
  for (const char* name : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"})
    name_series(fmt::format("Also took flags from {}", name).c_str(),
                [&](const Run& run) { return run.got.contains(name); });
  name_series("Fell behind a load, so that latency grows with the length of the run", [](const Run& run) {
    return is_below(run, "requests_per_s", kSustainedShare, "offered_per_s");
  });
  name_series("Had runs with fewer than three old collections, which may miss the worst delays",
              [](const Run& run) {
                return run.figures.contains("old_collections") &&
                       run.figures.at("old_collections") < kWantedOldCollections;
              });
  return caveats;
}

}  // namespace jackdaw::bench
