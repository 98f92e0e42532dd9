#include "bench/report/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "bench/lab/figures.hpp"
#include "bench/lab/result_file.hpp"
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

void absorb(Result& whole, Result piece) {
  if (!piece.command_line.empty())
    whole.command_line += (whole.command_line.empty() ? "" : "; ") + piece.command_line;
  if (whole.version.empty()) {  // as of a log
    whole.machine = piece.machine;
    whole.version = piece.version;
  } else if (!piece.version.empty() && (piece.machine != whole.machine || piece.version != whole.version)) {
    add_once(whole.notes,
             std::string("These files do not all name the same machine and version; the first's are shown."));
  }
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
      if (!was || !is || better_way(figure) == Better::neither) continue;
      const Estimate ratio = *is / *was;
      ++(ratio.has_interval() ? compared : without_interval);
      if (!ratio.has_interval() || (ratio.low() <= 1 && 1 <= ratio.high())) continue;
      const bool is_better = (ratio.value() < 1) == (better_way(figure) == Better::lower);
      table.marks[{table.rows.size(), table.rows[0].size() - 1}] = is_better ? Mark::win : Mark::loss;
      table.rows.push_back({name, series.name, figure, format_number(was->value()),
                            format_number(is->value()), format_with_interval(ratio),
                            is_better ? "better" : "worse"});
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
      absorb(*whole, std::move(piece));
  }
  return wholes;
}

Result pool(std::vector<Result> repeats, const std::string& name) {
  for (Result& repeat : repeats) {
    if (repeat.runs.empty() || repeat.runs[0].group != kLogGroup) continue;
    Run& run = repeat.runs[0];
    run.series = repeat.series[0].name = name;
    if (run.pauses.empty() && repeats.size() > 1) run.error = repeat.notes.back();
  }
  for (size_t index = 1; index < repeats.size(); ++index) absorb(repeats[0], std::move(repeats[index]));
  return std::move(repeats[0]);
}

std::vector<std::string> list_differences(const Result& before, const Result& after) {
  std::vector<std::string> warnings, parts;
  for (const auto& [what, was] : before.machine)
    if (const auto is = after.machine.find(what); is != after.machine.end() && is->second != was)
      parts.push_back(fmt::format("{} was {}, and is {}", what, was, is->second));
  if (!parts.empty())
    warnings.push_back("Warning: this is another machine or set-up: " + join(parts, "; ") + '.');

  const auto loads = [](const Result& result) {
    std::map<std::string, double> offered;
    for (const Run& run : result.runs)
      if (run.figures.contains("offered_per_s")) offered[run.name] = run.figures.at("offered_per_s");
    return offered;
  };
  const std::map<std::string, double> later = loads(after);
  for (const auto& [name, was] : loads(before))
    if (later.contains(name) && later.at(name) != was)
      warnings.push_back(
          fmt::format("Warning: the load of {} went from {} to {} requests a second; give --rate a number.",
                      name, was, later.at(name)));
  return warnings;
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
