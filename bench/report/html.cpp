#include "bench/report/html.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/lab/text.hpp"
#include "bench/report/chart.hpp"
#include "bench/report/comparison.hpp"
#include "bench/report/summary.hpp"
#include "bench/report/views.hpp"

namespace jackdaw::bench {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Jackdaw pause report</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 1720px; margin: 2em auto; padding: 0 1em; }
h2 { border-bottom: 1px solid #ccc; margin-top: 2em; }
svg { max-width: 100%; vertical-align: top; margin: 0.5em 0; }
figure { margin: 1em 0; overflow-x: auto; }
figcaption, summary { font-weight: bold; }
summary { cursor: pointer; margin: 0.5em 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 2px 10px; border-bottom: 1px solid #e4e4e4; text-align: right; }
td { white-space: nowrap; }
tr > :first-child, .words tr > * { text-align: left; }
.words td { white-space: normal; overflow-wrap: anywhere; min-width: 7em; }
.note { background: #fff6dd; padding: 0.4em 0.8em; }
</style>
<h1>Jackdaw pause report</h1>
<p>Figures are medians of the repeats, and brackets hold 95% confidence intervals. A ratio above 1 favours Jackdaw.</p>
)";

std::string element(const char* tag, const std::string& text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape_markup(text));
}

std::string table_of(const Table& table, const char* style = "numbers") {
  std::string html =
      fmt::format("<figure class=\"{}\">{}<table>\n", style, element("figcaption", table.title));
  for (const auto& row : table.rows) {
    html += "<tr>";
    for (const std::string& cell : row) html += element(&row == table.rows.data() ? "th" : "td", cell);
    html += "</tr>\n";
  }
  return html + "</table></figure>\n";
}

std::string fold(const std::string& title, const std::string& html, const char* state = "") {
  return html.empty() ? ""
                      : fmt::format("<details{}>{}\n{}</details>\n", state, element("summary", title), html);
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
  Table table{"As each collector ran", {{"case", "series", "version", "flags"}}};
  for (const std::string& name : grid.cases)
    for (const Series& series : grid.series)
      if (const auto& runs = grid.runs(name, series); !runs.empty())
        table.rows.push_back({name, series.name, series.version, runs.front()->flags});
  return table;
}

std::string group_section(const Grid& grid, const Histogram& idle_hiccups) {
  std::string html = element("h2", grid.group);
  const std::vector<std::string> headlines = headline_figures(grid);
  for (const std::string& figure : headlines) {
    const std::string sweeps = draw_sweeps(grid, figure);
    html += table_of(tabulate(grid, figure));
    if (grid.cells.size() > 1) html += sweeps.empty() ? draw_medians(grid, figure) : sweeps;
  }
  std::string others;
  for (const std::string& figure : grid.figures)
    if (std::ranges::count(headlines, figure) == 0) others += table_of(tabulate(grid, figure));
  html +=
      fold("Other figures", others) + fold("Flags", table_of(list_flags(grid), "words")) + draw_phases(grid);
  for (const std::string& name : grid.cases) html += fold(name, draw_case(grid, name, idle_hiccups), " open");
  return html;
}

}  // namespace

std::string to_html(const std::vector<Result>& results) {
  std::string html = kHead;
  for (size_t index = 1; index < results.size(); ++index)
    html += element("h2", fmt::format("Result {} against result 1", index + 1)) +
            table_of(compare(results[0], results[index]));
  for (size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (results.size() > 1) html += element("h1", fmt::format("Result {}", index + 1));
    if (const Table conditions = describe_conditions(result); conditions.rows.size() > 1)
      html += table_of(conditions, "words");
    for (const auto& remarks : {result.notes, list_failures(result)})
      for (const std::string& remark : remarks)
        html += "<p class=\"note\">" + escape_markup(remark) + "</p>\n";
    for (const Grid& grid : arrange(result)) html += group_section(grid, result.idle_hiccups);
  }
  return html + "</html>\n";
}

}  // namespace jackdaw::bench
