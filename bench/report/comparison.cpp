#include "bench/report/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/summary.hpp"

namespace jackdaw::bench {
namespace {

bool overlap(const Result& a, const Result& b) {
  const auto key = [](const Run& run) { return std::tuple(run.group, run.name, run.series); };
  std::set<decltype(key(Run{}))> measured;
  for (const Run& run : a.runs) measured.insert(key(run));
  return std::ranges::any_of(b.runs, [&](const Run& run) { return measured.contains(key(run)); });
}

void append(Result& whole, Result piece) {
  if (!piece.command_line.empty()) whole.command_line += "; " + piece.command_line;
  if (piece.machine != whole.machine || piece.version != whole.version)
    add_once(whole.notes,
             std::string("These files do not all name the same machine and version; the first's are shown."));
  for (const auto& [bound, count] : piece.idle_hiccups) whole.idle_hiccups[bound] += count;
  for (const std::string& note : piece.notes) add_once(whole.notes, note);
  for (const Series& series : piece.series)
    if (std::ranges::count(whole.series, series.name, &Series::name) == 0) whole.series.push_back(series);
  std::ranges::move(piece.runs, std::back_inserter(whole.runs));
}

struct Changes {
  Table table{"", {{"case", "series", "figure", "before", "after", "after / before", "change"}}};
  int compared = 0;
  int without_interval = 0;

  void add(const Grid& before, const Grid& after, const std::string& name, const Series& series) {
    const std::string old_error = before.error(name, series);
    const std::string new_error = after.error(name, series);
    if (old_error.empty() != new_error.empty() && !after.runs(name, series).empty() &&
        !before.runs(name, series).empty()) {
      const auto outcome = [](const std::string& error) { return error.empty() ? "completed" : "failed"; };
      table.rows.push_back({name, series.name, "", outcome(old_error), outcome(new_error), "",
                            new_error.empty() ? "better" : "worse"});
    }
    for (const std::string& figure : before.figures) {
      const auto was = before.median(name, series, figure);
      const auto is = after.median(name, series, figure);
      if (!was || !is) continue;
      const Estimate ratio = *is / *was;
      ++(ratio.has_interval() ? compared : without_interval);
      if (!ratio.has_interval() || (ratio.low() <= 1 && 1 <= ratio.high())) continue;
      const bool fell = ratio.value() < 1;
      table.rows.push_back({name, series.name, figure, format_number(was->value()),
                            format_number(is->value()), format_with_interval(ratio),
                            better_way(figure) == Better::neither           ? (fell ? "less" : "more")
                            : fell == (better_way(figure) == Better::lower) ? "better"
                                                                            : "worse"});
    }
  }
};

}  // namespace

std::vector<Result> join_pieces(std::vector<Result> pieces) {
  std::vector<Result> wholes;
  for (Result& piece : pieces) {
    const auto whole =
        std::ranges::find_if(wholes, [&](const Result& other) { return !overlap(other, piece); });
    if (whole == wholes.end())
      wholes.push_back(std::move(piece));
    else
      append(*whole, std::move(piece));
  }
  return wholes;
}

Table compare(const Result& before, const Result& after) {
  Changes changes;
  const std::vector<Grid> later = arrange(after);
  for (const Grid& grid : arrange(before)) {
    const auto same = std::ranges::find(later, grid.group, &Grid::group);
    if (same == later.end()) continue;
    for (const std::string& name : grid.cases)
      for (const Series& series : grid.series) changes.add(grid, *same, name, series);
  }
  changes.table.title = fmt::format(
      "Changes beyond noise: {} among {} figures ({} more have one sample, or a zero, and cannot be judged)",
      changes.table.rows.size() - 1, changes.compared, changes.without_interval);
  return changes.table;
}

}  // namespace jackdaw::bench
