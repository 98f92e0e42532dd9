#include "bench/lab/figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace jackdaw::bench {
namespace {

void add_percentiles(Run& run, const std::string& subject, const Histogram& histogram) {
  if (histogram.empty()) return;
  run.figures[subject + "_p50_ms"] = percentile(histogram, 0.5);
  run.figures[subject + "_p99_ms"] = percentile(histogram, 0.99);
  run.figures[subject + "_p99.9_ms"] = percentile(histogram, 0.999);
  run.figures[subject + "_max_ms"] = percentile(histogram, 1);
}

// The time spent in pauses up to each of a rising series of times.
class PausedTime {
 public:
  explicit PausedTime(std::span<const Pause> pauses) : rest_(pauses) {}

  double until(double time) {
    for (; rest_.size() > 1 && rest_[1].start_ms <= time; rest_ = rest_.subspan(1))
      passed_ += rest_[0].pause_ms;
    return passed_ + std::max(0.0, std::min(rest_[0].pause_ms, time - rest_[0].start_ms));
  }

 private:
  std::span<const Pause> rest_;  // from the last that has begun
  double passed_ = 0;
};

}  // namespace

double percentile(const Histogram& histogram, double fraction) {
  uint64_t total = 0;
  for (const auto& [bound, count] : histogram) total += count;
  const double rank = fraction * total * (1 - 1e-12);  // 0.99 * 100 must not round up to the 100th
  uint64_t seen = 0;
  for (const auto& [bound, count] : histogram) {
    seen += count;
    if (seen >= rank) return bound;
  }
  return NAN;
}

Histogram pause_histogram(const std::vector<Pause>& pauses) {
  Histogram histogram;
  for (const Pause& pause : pauses) ++histogram[pause.pause_ms];
  return histogram;
}

// Some worst window starts where a pause does, or ends with the run.
double minimum_utilisation(const std::vector<Pause>& pauses, double total_ms, double window_ms) {
  window_ms = std::min(window_ms, total_ms);
  if (window_ms <= 0) return 1;
  PausedTime before_start(pauses), before_end(pauses);
  double worst = 0;
  for (const Pause& pause : pauses) {
    const double start = std::min(pause.start_ms, total_ms - window_ms);
    worst = std::max(worst, before_end.until(start + window_ms) - before_start.until(start));
  }
  const double share = 1 - worst / window_ms;
  return share < 1e-9 ? 0 : share;  // rounding must not leave a trace of utilisation
}

void add_figures(Run& run) {
  add_percentiles(run, "latency", run.latency);
  run.figures["pause_max_ms"] = 0;
  add_percentiles(run, "pause", pause_histogram(run.pauses));
  run.figures["pauses"] = run.pauses.size();
  double& paused = run.figures["paused_ms"] = 0;
  for (const Pause& pause : run.pauses) paused += pause.pause_ms;
  if (!run.pauses.empty())
    run.figures["safepoint_max_ms"] =
        std::ranges::max_element(run.pauses, {}, &Pause::safepoint_ms)->safepoint_ms;
  for (const int window : {10, 100})
    run.figures["mmu_" + std::to_string(window) + "ms"] =
        minimum_utilisation(run.pauses, run.figures.at("total_ms"), window);
}

Better better_way(const std::string& figure) {
  constexpr std::array kDescriptive{"heap_mib",      "pauses",          "workers",
                                    "offered_per_s", "old_collections", "huge_pages_mib"};
  if (std::ranges::count(kDescriptive, figure) > 0) return Better::neither;
  const bool is_gain =
      figure.starts_with("mmu_") || figure.starts_with("speedup") || figure.ends_with("_per_s");
  return is_gain ? Better::higher : Better::lower;
}

}  // namespace jackdaw::bench
