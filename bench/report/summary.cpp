#include "bench/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "bench/lab/figures.hpp"

namespace jackdaw::bench {
namespace {

constexpr double kWidestMargin = 10;  // an interval wider than this factor says nothing

// A column holds its heading, a cell for each case, and one for the geometric mean.
using Column = std::vector<std::string>;

// Adds the column unless it is empty. A mean over other cases than the whole table's says so.
template <class EstimateOf, class Absent, class Format>
void add_column(std::vector<Column>& columns, const std::string& heading, EstimateOf estimate_of,
                Absent absent, Format format) {
  Column column{heading};
  std::vector<Estimate> present;
  const std::span cases = std::span(columns[0]).subspan(1, columns[0].size() - 2);
  for (const std::string& name : cases) {
    const std::optional<Estimate> estimate = estimate_of(name);
    column.push_back(estimate ? format(*estimate) : absent(name));
    if (estimate) present.push_back(*estimate);
  }
  if (std::ranges::count(column, "") == std::ssize(cases)) return;
  column.push_back(present.empty() ? "" : format(Estimate::geometric_mean(present)));
  if (!present.empty() && present.size() < cases.size())
    column.back() += fmt::format(" of {}", present.size());
  columns.push_back(column);
}

void add_medians(std::vector<Column>& columns, const Grid& grid, const std::string& figure) {
  for (const Series& series : grid.series) {
    const auto absent = [&](const std::string& name) {
      const std::string error = grid.error(name, series);
      return error.empty() ? "" : error == kOutOfMemory ? "no room" : "failed";
    };
    add_column(
        columns, series.name, [&](const std::string& name) { return grid.median(name, series, figure); },
        absent, [](const Estimate& median) { return format_number(median.value()); });
  }
}

void add_ratios(std::vector<Column>& columns, const Grid& grid, const std::string& figure) {
  for (const Series& own : grid.own_series()) {
    for (const std::string& family : grid.peer_families()) {
      add_column(
          columns,
          better_way(figure) == Better::higher ? own.name + " / " + grid.label(family)
                                               : grid.label(family) + " / " + own.name,
          [&](const std::string& name) { return grid.ratio(name, family, own, figure); },
          [](const std::string&) { return ""; }, format_with_interval);
    }
  }
}

}  // namespace

std::vector<std::string> headline_figures(const Grid& grid) {
  if (grid.has("offered_per_s")) return {"latency_p99.9_ms", "latency_max_ms"};
  if (grid.has("requests_per_s")) return {"requests_per_s"};
  std::vector<std::string> figures{"pause_ms",  "simulated_ms", "speedup",        "pause_max_ms",
                                   "paused_ms", "total_ms",     "latency_max_ms", "least_heap_over_live"};
  std::erase_if(figures, [&](const std::string& figure) { return !grid.has(figure); });
  return figures.empty() ? grid.figures : figures;
}

Table tabulate(const Grid& grid, const std::string& figure) {
  std::vector<Column> columns{grid.cases};
  std::erase_if(columns[0], [&](const std::string& name) {
    return std::ranges::none_of(grid.series, [&](const Series& series) {
      return grid.median(name, series, figure) || !grid.error(name, series).empty();
    });
  });
  const size_t cases = columns[0].size();
  columns[0].insert(columns[0].begin(), "case");
  columns[0].emplace_back("geometric mean");
  add_medians(columns, grid, figure);
  if (better_way(figure) != Better::neither) add_ratios(columns, grid, figure);

  Table table{fmt::format("{}: {}", grid.group, figure), {}};
  table.rows.resize(cases > 1 ? cases + 2 : cases + 1);
  for (size_t row = 0; row < table.rows.size(); ++row)
    for (const Column& column : columns) table.rows[row].push_back(column[row]);
  return table;
}

Table tabulate_servers(const Grid& grid) {
  const std::vector<std::string> figures{"requests_per_s",   "latency_p50_ms", "latency_p99_ms",
                                         "latency_p99.9_ms", "latency_max_ms", "pause_max_ms",
                                         "old_collections",  "peak_rss_mib"};
  Table table{grid.group,
              {{"case", "series", "requests/s", "p50 ms", "p99 ms", "p99.9 ms", "worst ms", "worst pause ms",
                "old collections", "RSS MiB"}}};
  for (const std::string& name : grid.cases) {
    for (const Series& series : grid.series) {
      if (!grid.median(name, series, figures[0])) continue;
      auto& row = table.rows.emplace_back(std::vector{name, series.name});
      for (const std::string& figure : figures) {
        const auto median = grid.median(name, series, figure);
        row.push_back(median ? format_number(median->value()) : "");
      }
    }
  }
  return table;
}

std::string format_with_interval(const Estimate& estimate) {
  std::string value = format_number(estimate.value());
  if (!estimate.has_interval()) return value;
  if (estimate.high() > kWidestMargin * estimate.value()) return value + " (too noisy)";
  return fmt::format("{} ({}-{})", value, format_number(estimate.low()), format_number(estimate.high()));
}

std::string describe_hiccups(const Result& result) {
  if (result.idle_hiccups.empty()) return "";
  return fmt::format("a thread that only reads the clock was delayed by {} ms at p99.999, and {} ms at worst",
                     format_number(percentile(result.idle_hiccups, 0.99999)),
                     format_number(percentile(result.idle_hiccups, 1)));
}

std::vector<std::string> list_failures(const Result& result) {
  std::vector<std::string> failures;
  for (const Run& run : result.runs)
    if (!run.error.empty() && run.error != kOutOfMemory)
      failures.push_back(fmt::format("{} failed on {}: {}", run.series, run.name, run.error));
  return failures;
}

}  // namespace jackdaw::bench
