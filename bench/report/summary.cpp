#include "bench/report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

// A column holds its heading, a cell for each case, and one for the geometric mean.
using Column = std::vector<std::string>;

// Adds the column unless it is empty. A mean over other cases than the whole table's says so.
template <class EstimateOf, class Absent, class Format>
void add_column(std::vector<Column>& columns, const std::string& heading, const Grid& grid,
                EstimateOf estimate_of, Absent absent, Format format) {
  Column column{heading};
  std::vector<Estimate> present;
  for (const std::string& name : grid.cases) {
    const std::optional<Estimate> estimate = estimate_of(name);
    column.push_back(estimate ? format(*estimate) : absent(name));
    if (estimate) present.push_back(*estimate);
  }
  if (std::ranges::count(column, "") == std::ssize(grid.cases)) return;
  column.push_back(present.empty() ? "" : format(Estimate::geometric_mean(present)));
  if (!present.empty() && present.size() < grid.cases.size())
    column.back() += fmt::format(" of {}", present.size());
  columns.push_back(column);
}

void add_medians(std::vector<Column>& columns, const Grid& grid, const std::string& figure) {
  for (const Series& series : grid.series) {
    const auto absent = [&](const std::string& name) {
      const auto& runs = grid.runs(name, series);
      if (runs.empty() || runs.back()->error.empty()) return "";
      return runs.back()->error == kOutOfMemory ? "no room" : "failed";
    };
    add_column(
        columns, series.name, grid,
        [&](const std::string& name) { return grid.median(name, series, figure); }, absent,
        [](const Estimate& median) { return format_number(median.value()); });
  }
}

void add_ratios(std::vector<Column>& columns, const Grid& grid, const std::string& figure) {
  std::vector<std::string> families;
  for (const Series& series : grid.series)
    if (series.is_peer()) add_once(families, series.family);
  for (const Series& own : grid.series) {
    if (own.is_peer()) continue;
    for (const std::string& family : families) {
      const bool several = std::ranges::count(grid.series, family, &Series::family) > 1;
      add_column(
          columns, fmt::format("{}{} / {}", several ? "best " : "", family, own.name), grid,
          [&](const std::string& name) { return grid.ratio(name, family, own, figure); },
          [](const std::string&) { return ""; }, format_with_interval);
    }
  }
}

}  // namespace

Table tabulate(const Grid& grid, const std::string& figure) {
  std::vector<Column> columns{grid.cases};
  columns[0].insert(columns[0].begin(), "case");
  columns[0].emplace_back("geometric mean");
  add_medians(columns, grid, figure);
  if (is_cost(figure)) add_ratios(columns, grid, figure);

  Table table{fmt::format("{}: {}", grid.group, figure), {}};
  table.rows.resize(grid.cases.size() > 1 ? grid.cases.size() + 2 : 2);
  for (size_t row = 0; row < table.rows.size(); ++row)
    for (const Column& column : columns) table.rows[row].push_back(column[row]);
  return table;
}

std::string format_with_interval(const Estimate& estimate) {
  const std::string value = format_number(estimate.value());
  if (!estimate.has_interval()) return value;
  return fmt::format("{} ({}-{})", value, format_number(estimate.low()), format_number(estimate.high()));
}

std::vector<std::string> list_failures(const Result& result) {
  std::vector<std::string> failures;
  for (const Run& run : result.runs)
    if (!run.error.empty() && run.error != kOutOfMemory)
      failures.push_back(fmt::format("{} failed on {}: {}", run.series, run.name, run.error));
  return failures;
}

}  // namespace jackdaw::bench
