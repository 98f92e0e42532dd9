#include "bench/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "bench/lab/experiment.hpp"
#include "bench/lab/result_file.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/caveats.hpp"
#include "bench/report/comparison.hpp"
#include "bench/report/csv.hpp"
#include "bench/report/explanation.hpp"
#include "bench/report/gate.hpp"
#include "bench/report/hgrm.hpp"
#include "bench/report/html.hpp"
#include "bench/report/summary.hpp"
#include "bench/report/views.hpp"

namespace jackdaw::bench {
namespace {

void print(const Table& table) { fmt::print("\n{}", to_markdown(table)); }

void print_remarks(const std::vector<std::string>& remarks) {
  std::fflush(stdout);  // so that they keep their place in a file that takes both streams
  if (!remarks.empty()) std::fputc('\n', stderr);
  for (const std::string& remark : remarks) fmt::print(stderr, "{}\n", printable(remark));
}

void print_explanations(const Grid& grid) {
  for (const std::string& name : grid.cases) {
    for (const Explanation& explanation : explain(grid, name)) {
      fmt::print("\n{}:\n", printable(explanation.title));
      for (const std::string& sentence : explanation.sentences) fmt::print("- {}\n", printable(sentence));
      print(explanation.worst);
      print(explanation.kinds);
    }
  }
}

void print_result(const Result& result, const Outputs& outputs) {
  const std::vector<Grid> grids = arrange(result);
  for (const Grid& grid : grids)
    if (outputs.explain || (is_explained_first(grid) && outputs.figures.empty())) print_explanations(grid);
  for (const Grid& grid : grids) {
    if (outputs.figures.empty() && grid.has("requests_per_s")) print(tabulate_servers(grid));
    for (const std::string& figure : chosen_figures(grid, outputs.figures)) print(tabulate(grid, figure));
  }
  for (const Grid& grid : grids)
    if (const Table ratios = tabulate_ratios(grid, outputs.figures); ratios.rows.size() > 1) print(ratios);
  if (!result.idle_hiccups.empty()) fmt::print("\nIdle hiccups: {}\n", describe_hiccups(result));
  print_remarks(list_caveats(result));
  print_remarks(list_failures(result));
}

void require_figures(const std::vector<Result>& results, const std::vector<std::string>& wanted) {
  std::vector<std::string> known;
  for (const Result& result : results)
    for (const Grid& grid : arrange(result))
      for (const std::string& figure : grid.figures) add_once(known, figure);
  for (const std::string& figure : wanted)
    if (figure != "all" && !known.empty() && std::ranges::count(known, figure) == 0)
      throw UsageError(
          fmt::format("--figure: there is no '{}', only: {}", figure, printable(join(known, ", "))));
}

std::string first_chart(const Result& result, const std::vector<std::string>& wanted) {
  for (const Grid& grid : arrange(result)) {
    if (wanted.empty() && grid.has("requests_per_s"))
      if (std::string chart = draw_latencies(grid, grid.cases[0], result.idle_hiccups); !chart.empty())
        return chart;
    for (const std::string& figure : chosen_figures(grid, wanted))
      if (std::string chart = draw_medians(grid, figure); !chart.empty()) return chart;
  }
  throw std::runtime_error("--svg has nothing to draw");
}

void write_files(const std::vector<Result>& results, const Outputs& outputs, const Verdict* verdict) {
  if (!outputs.html.empty()) write_file(outputs.html, to_html(results, verdict));
  if (!outputs.csv.empty()) write_file(outputs.csv, to_csv(results));
  if (!outputs.svg.empty()) write_file(outputs.svg, first_chart(results[0], outputs.figures));
  if (!outputs.hgrm.empty()) write_hgrm_files(results, outputs.hgrm);
}

// The file itself, or those in the folder.
std::vector<std::string> files_in(const std::string& path) {
  std::error_code not_there;
  if (!std::filesystem::is_directory(path, not_there)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path))
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path());
  if (files.empty()) throw std::runtime_error(fmt::format("the folder {} holds no files", path));
  std::ranges::sort(files);
  return files;
}

Result read_repeats(const std::vector<std::string>& files, const std::string& name) {
  std::vector<Result> repeats;
  repeats.reserve(files.size());
  for (const std::string& file : files) repeats.push_back(parse_result_or_log(read_file(file), file));
  return pool(std::move(repeats), name);
}

Verdict gate(const std::vector<Result>& results, double percent, const Outputs& outputs) {
  require_figures({results.begin(), results.begin() + 1}, outputs.figures);
  const Verdict verdict = judge(results[0], results[1], percent, outputs.figures);
  if (verdict.figures.rows.size() > 1) print(verdict.figures);
  for (const Result& result : results) print_remarks(result.notes);
  print_remarks(verdict.warnings);
  fmt::print("\n{}\n", headline(verdict));
  for (const std::string& fault : verdict.faults) fmt::print("- {}\n", printable(fault));
  return verdict;
}

}  // namespace

void Outputs::check(std::vector<std::string> inputs) const {
  for (const std::string& path : {json, html, csv, svg}) {
    if (path.empty()) continue;
    std::error_code ignored;
    const auto is_same = [&](const std::string& other) {
      using namespace std::filesystem;
      return exists(path, ignored)
                 ? is_regular_file(path, ignored) && equivalent(path, other, ignored)
                 : weakly_canonical(absolute(path), ignored) == weakly_canonical(absolute(other), ignored);
    };
    if (std::ranges::any_of(inputs, is_same))
      throw UsageError(fmt::format("{} is an input or another output, and would be overwritten", path));
    require_writable(path);
    inputs.push_back(path);
  }
}

bool report(const ReportSettings& settings, const Outputs& outputs) {
  if (settings.fail_above && settings.inputs.size() != 2)
    throw UsageError("--fail-above takes two inputs, BASE and NEW. Each may be a folder of repeats");
  std::vector<std::string> files;
  for (const std::string& input : settings.inputs) append(files, files_in(input));
  outputs.check(files);

  std::vector<Result> results;
  if (settings.pool)
    results.push_back(read_repeats(files, fmt::format("{} logs", files.size())));
  else
    for (const std::string& input : settings.inputs) results.push_back(read_repeats(files_in(input), input));
  if (settings.fail_above) {
    const Verdict verdict = gate(results, *settings.fail_above, outputs);
    write_files(results, outputs, &verdict);
    return verdict.faults.empty();
  }
  present(join_pieces(std::move(results)), outputs);
  return true;
}

bool gate_against_baseline(const Result& result, double percent, const Outputs& outputs) {
  const auto only = [&](const std::string& name) {
    Result part;
    part.series = {{name, std::string(kOwnFamily), ""}};
    std::ranges::copy_if(result.runs, std::back_inserter(part.runs),
                         [&](const Run& run) { return run.series == name; });
    return part;
  };
  return gate({only(kBaseline), only(result.series.at(0).name)}, percent, outputs).faults.empty();
}

void present(const std::vector<Result>& results, const Outputs& outputs) {
  for (size_t index = 0; index < results.size(); ++index) {
    if (results.size() > 1) fmt::print("\n# Result {}\n", index + 1);
    print_result(results[index], outputs);
    if (index == 0) continue;
    print(compare(results[0], results[index]));
    print_remarks(list_differences(results[0], results[index]));
  }
  require_figures(results, outputs.figures);
  write_files(results, outputs, nullptr);
}

}  // namespace jackdaw::bench
