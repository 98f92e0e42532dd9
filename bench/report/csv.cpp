#include "bench/report/csv.hpp"

#include <fmt/format.h>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/grid.hpp"

namespace jackdaw::bench {
namespace {

// A spreadsheet runs text that starts like a formula, even in quotes, unless an apostrophe comes first.
std::string quote(const std::string& text) {
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : as_utf8(text)) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string numbers(const Estimate& estimate) {
  if (!estimate.has_interval()) return fmt::format("{:.9g},,", estimate.value());
  return fmt::format("{:.9g},{:.9g},{:.9g}", estimate.value(), estimate.low(), estimate.high());
}

std::string rows_of(const std::string& prefix, const Grid& grid, const std::string& name,
                    const Series& series) {
  if (const std::string error = grid.error(name, series); !error.empty())
    return fmt::format("{},,,,,,{}\r\n", prefix, quote(error));
  std::string rows;
  for (const std::string& figure : grid.figures) {
    if (const auto median = grid.median(name, series, figure))
      rows += fmt::format("{},{},,{},\r\n", prefix, quote(figure), numbers(*median));
    if (series.is_peer() || better_way(figure) == Better::neither) continue;
    for (const std::string& family : grid.rivals(series))
      if (const auto ratio = grid.ratio(name, family, series, figure))
        rows += fmt::format("{},{},{},{},\r\n", prefix, quote(figure), quote(family), numbers(*ratio));
  }
  return rows;
}

}  // namespace

std::string to_csv(const std::vector<Result>& results) {
  std::string csv = "result,group,case,series,figure,ratio_of,value,low,high,error\r\n";
  for (size_t index = 0; index < results.size(); ++index)
    for (const Grid& grid : arrange(results[index]))
      for (const std::string& name : grid.cases)
        for (const Series& series : grid.series)
          csv += rows_of(
              fmt::format("{},{},{},{}", index + 1, quote(grid.group), quote(name), quote(series.name)), grid,
              name, series);
  return csv;
}

}  // namespace jackdaw::bench
