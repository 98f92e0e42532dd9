#include "bench/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

constexpr double kWidestMargin = 10;        // an interval wider than this factor says nothing
constexpr double kLeastMarkedFactor = 1.1;  // for a ratio without an interval to be a win or a loss

std::optional<Mark> mark_for(const Estimate& ratio) {
  const double slack = ratio.has_interval() ? 1 : kLeastMarkedFactor;
  if (ratio.low() > slack) return Mark::win;
  return ratio.high() < 1 / slack ? std::optional(Mark::loss) : std::nullopt;
}

// One estimate for each case that has it.
struct Column {
  std::string heading;
  const Series* series;  // none in a column of ratios
  std::map<std::string, Estimate> estimates = {};

  Estimate mean() const {
    std::vector<Estimate> all;
    all.reserve(estimates.size());
    for (const auto& [name, estimate] : estimates) all.push_back(estimate);
    return Estimate::geometric_mean(all);
  }

  // Adds a cell to the table's last row.
  void show(const Estimate& estimate, Table& table) const {
    if (const auto mark = mark_for(estimate); mark && !series)
      table.marks[{table.rows.size() - 1, table.rows.back().size()}] = *mark;
    table.rows.back().push_back(series ? format_number(estimate.value()) : format_with_interval(estimate));
  }
};

std::vector<Column> median_columns(const Grid& grid, const std::string& figure) {
  std::vector<Column> columns;
  for (const Series& series : grid.series) {
    Column column{series.name, &series};
    for (const std::string& name : grid.cases)
      if (const auto median = grid.median(name, series, figure)) column.estimates[name] = *median;
    const auto failed = [&](const std::string& name) { return !grid.error(name, series).empty(); };
    if (!column.estimates.empty() || std::ranges::any_of(grid.cases, failed)) columns.push_back(column);
  }
  return columns;
}

std::vector<Column> ratio_columns(const Grid& grid, const std::string& figure) {
  std::vector<Column> columns;
  if (better_way(figure) == Better::neither) return columns;
  for (const Series& own : grid.own_series()) {
    for (const std::string& rival : grid.rivals(own)) {
      Column column{better_way(figure) == Better::higher ? own.name + " / " + grid.label(rival)
                                                         : grid.label(rival) + " / " + own.name,
                    nullptr};
      for (const std::string& name : grid.cases)
        if (const auto ratio = grid.ratio(name, rival, own, figure)) column.estimates[name] = *ratio;
      if (!column.estimates.empty()) columns.push_back(column);
    }
  }
  return columns;
}

std::vector<std::string> usual_figures(const Grid& grid) {
  if (grid.has("offered_per_s")) return {"latency_p99.9_ms", "latency_max_ms"};
  if (grid.has("own_pause_max_ms"))
    return {"own_pause_max_ms", "pause_max_ms", "full_collections", "stall_ms", "total_ms"};
  if (grid.has("requests_per_s")) return {"requests_per_s"};
  return {"pause_ms", "walk_ms",        "simulated_ms",        "speedup", "pause_max_ms", "paused_ms",
          "total_ms", "latency_max_ms", "least_heap_over_live"};
}

}  // namespace

std::vector<std::string> chosen_figures(const Grid& grid, const std::vector<std::string>& wanted) {
  if (std::ranges::count(wanted, "all") > 0) return grid.figures;
  std::vector<std::string> figures = wanted.empty() ? usual_figures(grid) : wanted;
  std::erase_if(figures, [&](const std::string& figure) { return !grid.has(figure); });
  return figures.empty() && wanted.empty() ? grid.figures : figures;
}

Table tabulate(const Grid& grid, const std::string& figure) {
  std::vector<Column> columns = median_columns(grid, figure);
  append(columns, ratio_columns(grid, figure));
  Table table{fmt::format("{}: {}", grid.group, figure), {{"case"}}};
  for (const Column& column : columns) table.rows[0].push_back(column.heading);
  for (const std::string& name : grid.cases) {
    table.rows.push_back({name});
    for (const Column& column : columns) {
      const std::string error = column.series ? grid.error(name, *column.series) : "";
      if (column.estimates.contains(name))
        column.show(column.estimates.at(name), table);
      else
        table.rows.back().emplace_back(error.empty() ? "" : error == kOutOfMemory ? "no room" : "failed");
    }
    if (std::ranges::count(table.rows.back(), "") == std::ssize(columns)) table.rows.pop_back();
  }

  const size_t cases = table.rows.size() - 1;
  if (cases < 2) return table;
  table.rows.push_back({"geometric mean"});
  for (const Column& column : columns) {
    if (column.estimates.empty()) {
      table.rows.back().emplace_back();
      continue;
    }
    column.show(column.mean(), table);
    if (column.estimates.size() < cases)
      table.rows.back().back() += fmt::format(" of {}", column.estimates.size());
  }
  return table;
}

Table tabulate_ratios(const Grid& grid, const std::vector<std::string>& wanted) {
  Table table{grid.group + ": mean ratios", {{"figure", "ratio", "of", "cases"}}};
  for (const std::string& figure : chosen_figures(grid, wanted)) {
    for (const Column& column : ratio_columns(grid, figure)) {
      const auto marked = [&](Mark mark) {
        return std::ranges::count_if(column.estimates,
                                     [&](const auto& one) { return mark_for(one.second) == mark; });
      };
      table.rows.push_back({figure_title(figure)});
      column.show(column.mean(), table);
      append(table.rows.back(), {column.heading, fmt::format("{} won, {} lost of {}", marked(Mark::win),
                                                             marked(Mark::loss), column.estimates.size())});
    }
  }
  return table;
}

Table tabulate_means(const Grid& grid) {
  Table table{grid.group + ": means over the cases", {{"figure", "mean", "series"}}};
  for (const std::string& figure : chosen_figures(grid, {}))
    for (const Column& column : median_columns(grid, figure))
      if (!column.estimates.empty())
        table.rows.push_back({figure_title(figure), format_with_interval(column.mean()), column.heading});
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
