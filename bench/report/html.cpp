#include "bench/report/html.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/caveats.hpp"
#include "bench/report/chart.hpp"
#include "bench/report/comparison.hpp"
#include "bench/report/explanation.hpp"
#include "bench/report/summary.hpp"
#include "bench/report/views.hpp"

namespace jackdaw::bench {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Jackdaw report</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 1520px; margin: 1.5em auto; padding: 0 0.8em; }
h1, h2, h3, p, li, summary, figcaption { overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid #ccc; margin-top: 1.8em; }
p, ul { max-width: 60em; }
ul { padding-left: 1.2em; }
svg { width: 500px; max-width: 100%; vertical-align: top; margin: 0.5em 0; }
figure { margin: 1em 0; }
figure > div { overflow-x: auto; }
figcaption, summary { font-weight: bold; }
summary { cursor: pointer; padding: 0.4em 0; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 8px; border-bottom: 1px solid #e4e4e4; text-align: right; }
th { vertical-align: bottom; }
td { white-space: nowrap; }
tr > :first-child, .words tr > *, .lines tr > * { text-align: left; }
.numbers tr > :first-child { position: sticky; left: 0; background: #fff; max-width: 45vw; overflow: hidden; text-overflow: ellipsis; }
.words td { white-space: normal; overflow-wrap: break-word; max-width: 70vw; }
.win { background: #e2f4ea; white-space: nowrap !important; }
.loss { background: #fde5dc; white-space: nowrap !important; }
.win::before { content: "\25b2\a0"; color: #007a52; }
.loss::before { content: "\25bc\a0"; color: #b8400a; }
.note { background: #fff6dd; padding: 0.4em 0.8em; margin: 0.4em 0; }
.key { color: #555; font-size: 13px; }
</style>
<h1>Jackdaw report</h1>
)";

constexpr const char* kKey =
    "<p class=\"key\">Figures are medians of the repeats. Brackets and whiskers are 95% confidence "
    "intervals. A ratio "
    "above 1 favours Jackdaw's first series: &#9650; marks a win and &#9660; a loss, unless the interval "
    "holds 1.</p>\n";

std::string element(const char* tag, const std::string& text, const std::string& style = "") {
  return fmt::format("<{0}{2}>{1}</{0}>", tag, escape_markup(text),
                     style.empty() ? "" : " class=\"" + style + '"');
}

std::string table_of(const Table& table, const char* style = "numbers") {
  if (table.rows.size() < 2) return "";
  std::string html =
      fmt::format("<figure class=\"{}\">{}<div><table>\n", style, element("figcaption", table.title));
  for (size_t row = 0; row < table.rows.size(); ++row) {
    html += "<tr>";
    for (size_t column = 0; column < table.rows[row].size(); ++column) {
      const auto mark = table.marks.find({row, column});
      html += element(row == 0 ? "th" : "td", table.rows[row][column],
                      mark == table.marks.end()   ? ""
                      : mark->second == Mark::win ? "win"
                                                  : "loss");
    }
    html += "</tr>\n";
  }
  return html + "</table></div></figure>\n";
}

std::string figure_table(const Grid& grid, const std::string& figure) {
  Table table = tabulate(grid, figure);
  table.title = figure_title(figure);
  return table_of(table);
}

std::string list_of(const std::vector<std::string>& sentences) {
  std::string html;
  for (const std::string& sentence : sentences) html += element("li", sentence) + '\n';
  return html.empty() ? "" : "<ul>\n" + html + "</ul>\n";
}

std::string notes_of(const std::vector<std::string>& remarks) {
  std::string html;
  for (const std::string& remark : remarks) html += element("p", remark, "note") + '\n';
  return html;
}

std::string fold(const std::string& title, const std::string& html, bool open = false) {
  if (html.empty()) return "";
  return fmt::format("<details{}>{}\n{}</details>\n", open ? " open" : "", element("summary", title), html);
}

Table describe_conditions(const Result& result) {
  std::vector<std::vector<std::string>> rows{{"what", "value"},
                                             {"command", result.command_line},
                                             {"version", result.version},
                                             {"date", result.date}};
  for (const auto& [what, value] : result.machine) rows.push_back({what, value});
  rows.push_back({"idle hiccups", describe_hiccups(result)});
  std::erase_if(rows, [](const auto& row) { return row[1].empty(); });
  return {"Conditions", rows};
}

Table list_flags(const Grid& grid) {
  Table table{"As each collector ran", {{"case", "series", "version", "given", "got"}}};
  for (const std::string& name : grid.cases) {
    for (const Series& series : grid.series) {
      const auto& runs = grid.runs(name, series);
      if (runs.empty() || runs.front()->flags.empty()) continue;
      std::vector<std::string> got;
      for (const auto& [what, value] : runs.front()->got) got.push_back(fmt::format("{}: {}", what, value));
      if (const auto huge = grid.median(name, series, "huge_pages_mib"))
        got.push_back(format_number(huge->value()) + " MiB on huge pages");
      table.rows.push_back({name, series.name, series.version, runs.front()->flags, join(got, "; ")});
    }
  }
  return table;
}

std::string explanation_section(const Grid& grid, const Explanation& explanation) {
  return element("h3", explanation.title) + list_of(explanation.sentences) +
         table_of(explanation.worst, "lines") + draw_timeline(grid, *explanation.run) +
         table_of(explanation.kinds);
}

std::string summary_section(const Result& result, const std::vector<Grid>& grids) {
  std::vector<std::string> remarks = list_failures(result);
  append(remarks, list_caveats(result));
  std::string html = notes_of(remarks);
  for (const Grid& grid : grids)
    for (const std::string& name : is_explained_first(grid) ? grid.cases : std::vector<std::string>())
      for (const Explanation& explanation : explain(grid, name))
        html += explanation_section(grid, explanation);
  for (const Grid& grid : grids) {
    const Table ratios = tabulate_ratios(grid, {});
    if (ratios.rows.size() > 1 || !is_explained_first(grid))
      html += table_of(ratios.rows.size() > 1 ? ratios : tabulate_means(grid), "words");
  }
  return element("h2", "Summary") + html + (result.runs.size() > 1 ? kKey : "");
}

std::string group_section(const Grid& grid, const Histogram& idle_hiccups) {
  std::string html = element("h2", grid.group);
  const std::vector<std::string> headlines = chosen_figures(grid, {});
  std::string charts;
  for (const std::string& figure : headlines) {
    const std::string sweeps = draw_sweeps(grid, figure);
    if (grid.cells.size() > 1) charts += sweeps.empty() ? draw_medians(grid, figure) : sweeps;
  }
  html += charts;
  for (const std::string& figure : headlines) html += figure_table(grid, figure);
  if (grid.has("requests_per_s")) html += fold("All that a request sees", table_of(tabulate_servers(grid)));
  std::string others;
  for (const std::string& figure : grid.figures)
    if (std::ranges::count(headlines, figure) == 0) others += figure_table(grid, figure);
  html += fold("Other figures", others) + fold("Flags", table_of(list_flags(grid), "words")) +
          fold("Phases", draw_phases(grid), grid.cases.size() == 1);
  for (const std::string& name : grid.cases) {
    std::string details = draw_case(grid, name, idle_hiccups);
    if (!is_explained_first(grid) && grid.has("total_ms"))
      for (const Explanation& explanation : explain(grid, name))
        details += explanation_section(grid, explanation);
    html += fold(name, details, grid.cases.size() == 1);
  }
  return html;
}

}  // namespace

std::string to_html(const std::vector<Result>& results, const Verdict* verdict) {
  std::string html = kHead;
  if (verdict)
    html += element("h2", headline(*verdict)) + list_of(verdict->faults) + notes_of(verdict->warnings) +
            table_of(verdict->figures);
  for (size_t index = 1; !verdict && index < results.size(); ++index) {
    const Table changes = compare(results[0], results[index]);
    html += element("h2", fmt::format("Result {} against result 1", index + 1)) +
            notes_of(list_differences(results[0], results[index])) +
            (changes.rows.size() > 1 ? table_of(changes) : element("p", changes.title));
  }
  for (size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    const std::vector<Grid> grids = arrange(result);
    if (results.size() > 1)
      html += element("h1", verdict ? (index == 0 ? "BASE" : "NEW") : fmt::format("Result {}", index + 1));
    html += summary_section(result, grids);
    for (const Grid& grid : grids) html += group_section(grid, result.idle_hiccups);
    html += table_of(describe_conditions(result), "words");
  }
  return html + "</html>\n";
}

}  // namespace jackdaw::bench
