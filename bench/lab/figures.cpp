#include "bench/lab/figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

void add_percentiles(Run& run, const std::string& subject, const Histogram& histogram) {
  if (histogram.empty()) return;
  run.figures[subject + "_p50_ms"] = percentile(histogram, 0.5);
  run.figures[subject + "_p99_ms"] = percentile(histogram, 0.99);
  run.figures[subject + "_p99.9_ms"] = percentile(histogram, 0.999);
  run.figures[subject + "_max_ms"] = percentile(histogram, 1);
}

struct Stretch {
  double start_ms, length_ms;
};

// The paused times, with each pause cut down to what no earlier one covers.
std::vector<Stretch> without_overlaps(const std::vector<Pause>& pauses) {
  std::vector<Stretch> apart;
  apart.reserve(pauses.size());
  double covered = -INFINITY;
  for (const Pause& pause : pauses) {
    const double shared = std::max(0.0, covered - pause.start_ms);
    if (shared <= pause.pause_ms) apart.push_back({pause.start_ms + shared, pause.pause_ms - shared});
    covered = std::max(covered, pause.end_ms());
  }
  return apart;
}

// The time spent in pauses up to each of a rising series of times.
class PausedTime {
 public:
  explicit PausedTime(std::span<const Stretch> pauses) : rest_(pauses) {}

  double until(double time) {
    for (; rest_.size() > 1 && rest_[1].start_ms <= time; rest_ = rest_.subspan(1))
      passed_ += rest_[0].length_ms;
    return passed_ + std::max(0.0, std::min(rest_[0].length_ms, time - rest_[0].start_ms));
  }

 private:
  std::span<const Stretch> rest_;  // from the last that has begun
  double passed_ = 0;
};

}  // namespace

double percentile(const Histogram& histogram, double fraction) {
  const double rank =
      fraction * count_of(histogram) * (1 - 1e-12);  // 0.99 * 100 must not round up to the 100th
  uint64_t seen = 0;
  for (const auto& [bound, count] : histogram) {
    seen += count;
    if (seen >= rank) return bound;
  }
  return NAN;
}

uint64_t count_of(const Histogram& histogram) {
  uint64_t total = 0;
  for (const auto& [bound, count] : histogram) total += count;
  return total;
}

Histogram pool_pauses(const std::vector<const Run*>& runs) {
  Histogram pooled;
  for (const Run* run : runs)
    for (const Pause& pause : run->pauses) ++pooled[pause.pause_ms];
  return pooled;
}

Histogram pool_latencies(const std::vector<const Run*>& runs) {
  Histogram pooled;
  for (const Run* run : runs)
    for (const auto& [bound, count] : run->latency) pooled[bound] += count;
  return pooled;
}

double paused_ms(const std::vector<Pause>& pauses) {
  double sum = 0;
  for (const Stretch& stretch : without_overlaps(pauses)) sum += stretch.length_ms;
  return sum;
}

// Some worst window starts where a pause does, or ends with the run.
double minimum_utilisation(const std::vector<Pause>& pauses, double total_ms, double window_ms) {
  window_ms = std::min(window_ms, total_ms);
  if (window_ms <= 0) return 1;
  const std::vector<Stretch> apart = without_overlaps(pauses);
  PausedTime before_start(apart), before_end(apart);
  double worst = 0;
  for (const Stretch& pause : apart) {
    const double start = std::min(pause.start_ms, total_ms - window_ms);
    worst = std::max(worst, before_end.until(start + window_ms) - before_start.until(start));
  }
  const double share = 1 - worst / window_ms;
  return share < 1e-9 ? 0 : share;  // rounding must not leave a trace of utilisation
}

void count_from(double origin_ms, Run& run) {
  for (Pause& pause : run.pauses) pause.start_ms -= origin_ms;
  for (Cycle& cycle : run.cycles) {
    cycle.start_ms = std::max(0.0, cycle.start_ms - origin_ms);
    cycle.end_ms -= origin_ms;
  }
}

void add_figures(Run& run) {
  add_percentiles(run, "latency", run.latency);
  run.figures["pause_max_ms"] = 0;
  add_percentiles(run, "pause", pool_pauses({&run}));
  run.figures["pauses"] = run.pauses.size();
  run.figures["paused_ms"] = paused_ms(run.pauses);
  for (const Pause& pause : run.pauses) {
    if (pause.assist_ms > 0) run.figures["assist_ms"] += pause.assist_ms;
    if (pause.stall_ms > 0) run.figures["stall_ms"] += pause.stall_ms;
  }
  if (!run.pauses.empty())
    run.figures["safepoint_max_ms"] =
        std::ranges::max_element(run.pauses, {}, &Pause::safepoint_ms)->safepoint_ms;
  if (!run.figures.contains("total_ms")) return;
  for (const int window : {10, 100})
    run.figures["mmu_" + std::to_string(window) + "ms"] =
        minimum_utilisation(run.pauses, run.figures.at("total_ms"), window);
}

void add_walks(Run& run, double before_ms, double after_ms) {
  run.figures["walk_before_ms"] = before_ms;
  run.figures["walk_ms"] = after_ms;
  run.figures["walk_slowdown"] = after_ms / before_ms;
}

std::string figure_title(const std::string& figure) {
  static const std::map<std::string, std::string> titles{
      {"pause_max_ms", "Worst pause, ms"},
      {"own_pause_max_ms", "Worst pause, of the collector's own time, ms"},
      {"paused_ms", "Time in pauses, ms"},
      {"pauses", "Number of pauses"},
      {"total_ms", "Total time, ms"},
      {"cpu_ms", "CPU time, ms"},
      {"pause_cpu_ms", "CPU time of the pause, ms"},
      {"assist_ms", "Mutators' time in assists, ms"},
      {"stall_ms", "Mutators' time in stalls, ms"},
      {"safepoint_max_ms", "Longest wait for mutators to stop, ms"},
      {"latency_max_ms", "Worst latency, ms"},
      {"requests_per_s", "Requests served a second"},
      {"offered_per_s", "Requests offered a second"},
      {"peak_rss_mib", "Peak resident memory, MiB"},
      {"huge_pages_mib", "Memory on huge pages, MiB"},
      {"mmu_10ms", "Least share of any 10 ms left to the program"},
      {"mmu_100ms", "Least share of any 100 ms left to the program"},
      {"walk_ms", "A walk after the collection, ms"},
      {"walk_before_ms", "A walk before the collection, ms"},
      {"walk_slowdown", "A walk after the collection, over one before"},
      {"core_hop_ns", "A cache line's time between two CPUs, ns"},
      {"simulated_ms", "Simulated pause, ms"},
      {"least_heap_over_live", "Least heap, as a multiple of the live data"}};
  if (titles.contains(figure)) return titles.at(figure);
  std::vector<std::string> words = split(figure, '_');
  if (words.empty()) return figure;
  words[0][0] = static_cast<char>(std::toupper(static_cast<unsigned char>(words[0][0])));
  if (words.size() == 3 && words[1].starts_with('p') && std::isdigit(static_cast<unsigned char>(words[1][1])))
    words[1] = "at the " + words[1].substr(1) + "th percentile";
  if (words.size() > 1 && (words.back() == "ms" || words.back() == "mib")) {
    words.end()[-2] += ',';
    if (words.back() == "mib") words.back() = "MiB";
  }
  return join(words, " ");
}

Better better_way(const std::string& figure) {
  constexpr std::array kDescriptive{"heap_mib",        "pauses",         "workers",    "offered_per_s",
                                    "old_collections", "huge_pages_mib", "core_hop_ns"};
  if (std::ranges::count(kDescriptive, figure) > 0) return Better::neither;
  const bool is_gain =
      figure.starts_with("mmu_") || figure.starts_with("speedup") || figure.ends_with("_per_s");
  return is_gain ? Better::higher : Better::lower;
}

}  // namespace jackdaw::bench
