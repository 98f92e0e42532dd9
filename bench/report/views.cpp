#include "bench/report/views.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "bench/lab/experiment.hpp"
#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/chart.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kLeastSweep = 3;       // points that make a curve
constexpr double kLeastWindowMs = 0.1;  // of a utilisation curve
constexpr double kWindowsPerDecade = 10;

using Runs = std::vector<const Run*>;

// A trace for each series, from the runs in which it completed this case.
template <class PointsOf>
std::vector<Trace> trace_each_series(const Grid& grid, const std::string& name, PointsOf points_of) {
  std::vector<Trace> traces;
  for (size_t index = 0; index < grid.series.size(); ++index) {
    Runs runs = grid.runs(name, grid.series[index]);
    std::erase_if(runs, [](const Run* run) { return !run->figures.contains("total_ms"); });
    if (!runs.empty()) traces.push_back({grid.series[index].name, index, points_of(runs)});
  }
  return traces;
}

std::vector<Point> over_time(const Runs& runs, double Pause::* field, double unit) {
  std::vector<Point> points;
  for (const Pause& pause : runs.front()->pauses)
    if (pause.*field > 0) points.push_back({pause.start_ms, pause.*field / unit});
  return points;
}

std::vector<Point> percentile_curve(const Histogram& histogram) {
  double total = 0;
  for (const auto& [bound, count] : histogram) total += count;
  std::vector<Point> points;
  double remaining = total;
  for (const auto& [bound, count] : histogram) {
    points.push_back({total / remaining, bound});
    remaining -= count;
    points.push_back({total / std::max(remaining, 1.0), bound});
  }
  return points;
}

template <class HistogramOf>
std::vector<Point> pooled_percentiles(const Runs& runs, HistogramOf histogram_of) {
  Histogram pooled;
  for (const Run* run : runs)
    for (const auto& [bound, count] : histogram_of(*run)) pooled[bound] += count;
  return percentile_curve(pooled);
}

std::vector<Point> utilisation_curve(const Runs& runs) {
  const Run& run = *runs.front();
  const double total_ms = run.figures.at("total_ms");
  std::vector<Point> points;
  for (int step = 0; !run.pauses.empty(); ++step) {
    const double window = kLeastWindowMs * std::pow(10, step / kWindowsPerDecade);
    if (window >= total_ms) break;
    points.push_back({window, 100 * minimum_utilisation(run.pauses, total_ms, window)});
  }
  return points;
}

std::string stem_of(const std::string& name) { return name.substr(0, name.rfind('/')); }

}  // namespace

std::string draw_medians(const Grid& grid, const std::string& figure) {
  Bars bars{grid.group, figure + ", median", Bars::Layout::side_by_side, grid.cases, {}};
  const auto add_trace = [&](const std::string& label, auto estimate_of) {
    Trace trace{label, bars.traces.size(), {}};
    for (size_t row = 0; row < grid.cases.size(); ++row)
      if (const auto estimate = estimate_of(grid.cases[row]))
        trace.points.push_back({static_cast<double>(row), estimate->value()});
    bars.traces.push_back(trace);
  };
  for (const Series& series : grid.own_series())
    add_trace(series.name, [&](const std::string& name) { return grid.median(name, series, figure); });
  for (const std::string& family : grid.peer_families())
    add_trace(grid.label(family), [&](const std::string& name) { return grid.best(name, family, figure); });
  return to_svg(bars);
}

std::string draw_sweeps(const Grid& grid, const std::string& figure) {
  std::vector<std::string> stems;
  for (const std::string& name : grid.cases) add_once(stems, stem_of(name));
  std::string charts;
  for (const std::string& stem : stems) {
    std::map<double, std::string> sweep;
    for (const std::string& name : grid.cases)
      if (name != stem && stem_of(name) == stem) sweep[std::atof(&name[stem.size() + 1])] = name;
    sweep.erase(0);
    if (sweep.size() < kLeastSweep && !sweep.contains(1)) continue;
    const bool of_heaps = sweep.begin()->second.ends_with('x');
    const Axis across{of_heaps ? "heap over live data" : "workers",
                      of_heaps ? Scale::linear : Scale::doubling};
    const Axis up{figure, Scale::logarithmic};
    Plot plot{stem, across, up, Plot::Marks::lines, {}};
    for (const Series& series : grid.series) {
      Trace trace{series.name, plot.traces.size(), {}};
      for (const auto& [x, name] : sweep)
        if (const auto median = grid.median(name, series, figure))
          trace.points.push_back({x, median->value()});
      plot.traces.push_back(trace);
    }
    charts += to_svg(plot);
  }
  return charts;
}

std::string draw_phases(const Grid& grid) {
  Bars bars{"Phases", "ms in all pauses of a run, mean", Bars::Layout::stacked, {}, {}};
  std::map<std::string, std::vector<Point>> phases;
  for (const std::string& name : grid.cases) {
    for (const Series& series : grid.own_series()) {
      const Runs& runs = grid.runs(name, series);
      std::map<std::string, double> means;
      for (const Run* run : runs) {
        for (const Pause& pause : run->pauses) {
          double rest = pause.pause_ms;
          for (const auto& [phase, ms] : pause.phases) {
            means[phase] += ms / runs.size();
            rest -= ms;
          }
          if (!pause.phases.empty()) means["the rest"] += std::max(rest, 0.0) / runs.size();
        }
      }
      for (const auto& [phase, ms] : means)
        phases[phase].push_back({static_cast<double>(bars.rows.size()), ms});
      if (!means.empty()) bars.rows.push_back(series.name == kOwnFamily ? name : name + ", " + series.name);
    }
  }
  for (const auto& [phase, points] : phases) bars.traces.push_back({phase, bars.traces.size(), points});
  return to_svg(bars);
}

std::string draw_case(const Grid& grid, const std::string& name, const Histogram& idle_hiccups) {
  const auto traces = [&](auto points_of) { return trace_each_series(grid, name, points_of); };
  const Axis time{"ms into the run", Scale::linear};
  const Axis percentiles{"percentile", Scale::percentile};
  const Axis delay{"ms", Scale::logarithmic};
  const Axis windows{"window, ms", Scale::logarithmic};
  const Axis share{"%", Scale::linear};
  const Axis size{"MiB", Scale::linear};
  using enum Plot::Marks;

  std::vector<Trace> latencies = traces(
      [](const Runs& runs) { return pooled_percentiles(runs, [](const Run& run) { return run.latency; }); });
  if (std::ranges::any_of(latencies, [](const Trace& trace) { return !trace.points.empty(); }))
    latencies.push_back({"idle machine", grid.series.size(), percentile_curve(idle_hiccups)});

  return to_svg(Plot{"Pauses over time, first repeat", time, delay, dots,
                     traces([](const Runs& runs) { return over_time(runs, &Pause::pause_ms, 1); })}) +
         to_svg(Plot{
             "Pauses by percentile, all repeats", percentiles, delay, lines, traces([](const Runs& runs) {
               return pooled_percentiles(runs, [](const Run& run) { return pause_histogram(run.pauses); });
             })}) +
         to_svg(Plot{"Latency by percentile, all repeats", percentiles, delay, lines, latencies}) +
         to_svg(Plot{"Minimum mutator utilisation, first repeat", windows, share, lines,
                     traces(utilisation_curve)}) +
         to_svg(Plot{"Heap in use after each pause, first repeat", time, size, lines,
                     traces([](const Runs& runs) { return over_time(runs, &Pause::live_bytes, kMiB); })});
}

}  // namespace jackdaw::bench
