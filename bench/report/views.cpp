#include "bench/report/views.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/chart.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kLeastSweep = 3;       // points that make a curve
constexpr double kLeastWindowMs = 0.1;  // of a utilisation curve
constexpr double kWindowsPerDecade = 10;
constexpr const char* kTimeLabel = "seconds into the run";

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

std::vector<Point> over_time(const Run& run, double Pause::* field, double unit) {
  std::vector<Point> points;
  for (const Pause& pause : run.pauses)
    if (pause.*field > 0) points.push_back({pause.start_ms / 1e3, pause.*field / unit});
  return points;
}

std::vector<Point> percentile_curve(const Histogram& histogram) {
  const auto total = static_cast<double>(count_of(histogram));
  std::vector<Point> points;
  double remaining = total;
  for (const auto& [bound, count] : histogram) {
    points.push_back({total / remaining, bound});
    remaining -= count;
    points.push_back({total / std::max(remaining, 1.0), bound});
  }
  return points;
}

std::vector<Point> utilisation_curve(const Runs& runs) {
  const Run& run = *runs.front();
  const double total_ms = run.figures.at("total_ms");
  std::vector<Point> points;
  for (int step = 0; !run.pauses.empty(); ++step) {
    const double window = kLeastWindowMs * std::pow(10, step / kWindowsPerDecade);
    if (!(window < total_ms)) break;
    points.push_back({window, 100 * minimum_utilisation(run.pauses, total_ms, window)});
  }
  return points;
}

Point point_for(double x, const Estimate& y) {
  return y.has_interval() ? Point{x, y.value(), y.low(), y.high()} : Point{x, y.value()};
}

std::string stem_of(const std::string& name) { return name.substr(0, name.rfind('/')); }

}  // namespace

std::string draw_medians(const Grid& grid, const std::string& figure) {
  Bars bars{grid.group + ": " + figure_title(figure),
            figure_title(figure),
            Bars::Layout::side_by_side,
            grid.cases,
            {}};
  const auto add_trace = [&](const std::string& label, auto estimate_of) {
    Trace trace{label, bars.traces.size(), {}};
    for (size_t row = 0; row < grid.cases.size(); ++row)
      if (const auto estimate = estimate_of(grid.cases[row]))
        trace.points.push_back(point_for(static_cast<double>(row), *estimate));
    bars.traces.push_back(trace);
  };
  for (const Series& series : grid.own_series())
    add_trace(series.name, [&](const std::string& name) { return grid.median(name, series, figure); });
  for (const std::string& family : grid.peer_families())
    add_trace(grid.label(family), [&](const std::string& name) { return grid.best(name, family, figure); });
  return to_svg(bars, grid.conditions);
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
    const Axis up{figure_title(figure), Scale::logarithmic};
    Plot plot{stem, across, up, Plot::Marks::lines, {}};
    for (const Series& series : grid.series) {
      Trace trace{series.name, plot.traces.size(), {}};
      for (const auto& [x, name] : sweep)
        if (const auto median = grid.median(name, series, figure))
          trace.points.push_back(point_for(x, *median));
      plot.traces.push_back(trace);
    }
    charts += to_svg(plot, grid.conditions);
  }
  return charts;
}

std::string draw_phases(const Grid& grid) {
  Bars bars{"Phases of the pauses", "ms in all pauses of a run, mean", Bars::Layout::stacked, {}, {}};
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
  return to_svg(bars, grid.conditions);
}

std::string draw_timeline(const Grid& grid, const Run& run) {
  if (!run.figures.contains("total_ms")) return "";
  const std::string shaded = run.cycles.empty() ? "" : ", with cycles shaded";
  const Axis size{"MiB", Scale::linear}, delay{"ms", Scale::logarithmic}, time{kTimeLabel, Scale::linear};
  Plot heap{"The heap's size over time" + shaded, time, size, Plot::Marks::lines, {}};
  heap.traces = {{"in use after a pause", 0, over_time(run, &Pause::live_bytes, kMiB)},
                 {"committed", 7, over_time(run, &Pause::committed_bytes, kMiB)}};
  Plot delays{"Pauses, assists and stalls over time" + shaded, time, delay, Plot::Marks::dots, {}};
  delays.traces = {{"full pause", 5, {}},
                   {"pause", 0, {}},
                   {"stalls since the last", 6, over_time(run, &Pause::stall_ms, 1)},
                   {"assists since the last", 2, over_time(run, &Pause::assist_ms, 1)}};
  for (const Pause& pause : run.pauses)
    delays.traces[pause.kind == "full" ? 0 : 1].points.push_back({pause.start_ms / 1e3, pause.pause_ms});
  for (const Cycle& cycle : run.cycles) heap.bands.emplace_back(cycle.start_ms / 1e3, cycle.end_ms / 1e3);
  delays.bands = heap.bands;
  delays.x_end = heap.x_end = run.figures.at("total_ms") / 1e3;
  return to_svg(std::move(heap), grid.conditions) + to_svg(std::move(delays), grid.conditions);
}

std::string draw_latencies(const Grid& grid, const std::string& name, const Histogram& idle_hiccups) {
  const Axis percentiles{"percentile", Scale::percentile}, delay{"ms", Scale::logarithmic};
  Plot plot{"Latency by percentile, all repeats", percentiles, delay, Plot::Marks::lines, {}};
  plot.traces =
      trace_each_series(grid, name, [](const Runs& runs) { return percentile_curve(pool_latencies(runs)); });
  if (std::ranges::any_of(plot.traces, [](const Trace& trace) { return !trace.points.empty(); }))
    plot.traces.push_back({"idle machine", grid.series.size(), percentile_curve(idle_hiccups)});
  return to_svg(std::move(plot), name + ". " + grid.conditions);
}

std::string draw_case(const Grid& grid, const std::string& name, const Histogram& idle_hiccups) {
  const auto traces = [&](auto points_of) { return trace_each_series(grid, name, points_of); };
  const Axis time{kTimeLabel, Scale::linear};
  const Axis percentiles{"percentile", Scale::percentile};
  const Axis delay{"ms", Scale::logarithmic};
  const Axis windows{"length of the window, ms", Scale::logarithmic};
  const Axis share{"%", Scale::linear};
  const Axis size{"MiB", Scale::linear};
  using enum Plot::Marks;
  std::string charts = draw_latencies(grid, name, idle_hiccups);
  const auto draw = [&](const std::string& title, const Axis& x, const Axis& y, Plot::Marks marks,
                        std::vector<Trace> all) {
    charts += to_svg(Plot{title, x, y, marks, std::move(all)}, name + ". " + grid.conditions);
  };

  draw("Pauses by percentile, all repeats", percentiles, delay, lines,
       traces([](const Runs& runs) { return percentile_curve(pool_pauses(runs)); }));
  draw("Least share of any window left to the program, first repeat", windows, share, lines,
       traces(utilisation_curve));
  if (grid.series.size() == 1) return charts;
  draw("Pauses over time, first repeat", time, delay, dots,
       traces([](const Runs& runs) { return over_time(*runs[0], &Pause::pause_ms, 1); }));
  draw("Heap in use after each pause, first repeat", time, size, lines,
       traces([](const Runs& runs) { return over_time(*runs[0], &Pause::live_bytes, kMiB); }));
  return charts;
}

}  // namespace jackdaw::bench
