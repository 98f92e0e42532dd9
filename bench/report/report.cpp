#include "bench/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "bench/lab/experiment.hpp"
#include "bench/lab/result_file.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/comparison.hpp"
#include "bench/report/csv.hpp"
#include "bench/report/html.hpp"
#include "bench/report/summary.hpp"
#include "bench/report/views.hpp"

namespace jackdaw::bench {
namespace {

void print_group(const Grid& grid, const std::vector<std::string>& wanted) {
  const bool all = std::ranges::count(wanted, "all") > 0;
  if (wanted.empty() && grid.has("requests_per_s")) fmt::print("\n{}", to_markdown(tabulate_servers(grid)));
  for (const std::string& figure : all ? grid.figures : wanted.empty() ? headline_figures(grid) : wanted) {
    if (grid.has(figure))
      fmt::print("\n{}", to_markdown(tabulate(grid, figure)));
    else
      fmt::print(stderr, "{} has no figure '{}', only: {}\n", grid.group, figure, join(grid.figures, ", "));
  }
}

std::string first_chart(const Result& result, const std::vector<std::string>& wanted) {
  for (const Grid& grid : arrange(result))
    for (const std::string& figure : wanted.empty() ? headline_figures(grid) : wanted)
      if (std::string chart = draw_medians(grid, figure); !chart.empty()) return chart;
  throw std::runtime_error("--svg has nothing to draw");
}

}  // namespace

std::vector<Result> read_results(const std::vector<std::string>& paths) {
  std::vector<Result> pieces;
  pieces.reserve(paths.size());
  for (const std::string& path : paths) pieces.push_back(parse_result_or_log(read_file(path), path));
  std::vector<Result> results = join_pieces(std::move(pieces));
  for (const Result& result : results)
    for (const std::string& note : result.notes) fmt::print(stderr, "{}\n", note);
  return results;
}

void present(const std::vector<Result>& results, const Outputs& outputs) {
  for (size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (results.size() > 1) fmt::print("\n# Result {}\n", index + 1);
    for (const Grid& grid : arrange(result)) print_group(grid, outputs.figures);
    if (!result.idle_hiccups.empty()) fmt::print("\nIdle hiccups: {}\n", describe_hiccups(result));
    if (index > 0) fmt::print("\n{}", to_markdown(compare(results[0], result)));
    std::fflush(stdout);  // so that the failures come last in a file that takes both streams
    for (const std::string& failure : list_failures(result)) fmt::print(stderr, "{}\n", failure);
  }
  if (!outputs.html.empty()) write_file(outputs.html, to_html(results));
  if (!outputs.csv.empty()) write_file(outputs.csv, to_csv(results));
  if (!outputs.svg.empty()) write_file(outputs.svg, first_chart(results[0], outputs.figures));
}

}  // namespace jackdaw::bench
