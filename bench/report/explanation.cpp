#include "bench/report/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "bench/lab/figures.hpp"
#include "bench/lab/result_file.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/diagnosis.hpp"
#include "bench/workloads/embedder.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kWorstShown = 10;
constexpr size_t kMostExplained = 3;   // pauses, each with a reason that the longer ones lack
constexpr double kNotableShare = 0.2;  // of the worst pause, for another to be explained
constexpr double kShownPhaseShare = 0.05;

std::vector<const Pause*> worst_of(const Run& run) {
  std::vector<const Pause*> all;
  all.reserve(run.pauses.size());
  for (const Pause& pause : run.pauses) all.push_back(&pause);
  const size_t count = std::min(all.size(), kWorstShown);
  std::ranges::partial_sort(all, all.begin() + count, [](const Pause* a, const Pause* b) {
    return std::pair(-a->pause_ms, a) < std::pair(-b->pause_ms, b);
  });
  all.resize(count);
  return all;
}

std::string seconds_into(const Run& run, const Pause& pause) {
  return run.figures.contains("total_ms") ? fmt::format("{:.3f}", pause.start_ms / 1e3) : "";
}

std::string text_of(const Finding& finding) {
  return finding.remedy.empty() ? finding.fact : finding.fact + ' ' + finding.remedy;
}

std::string describe_totals(const Run& run) {
  const double paused = paused_ms(run.pauses);
  std::string text = fmt::format("In all, {} pause{} took {:.3f} ms", run.pauses.size(),
                                 run.pauses.size() == 1 ? "" : "s", paused);
  if (const auto total = run.figures.find("total_ms"); total != run.figures.end() && total->second > 0)
    text += fmt::format(", {}% of {} s", format_number(100 * paused / total->second),
                        format_number(total->second / 1e3));
  if (!run.cycles.empty())
    text += fmt::format(", and {} cycle{} ran beside the program", run.cycles.size(),
                        run.cycles.size() == 1 ? "" : "s");
  return text + '.';
}

std::vector<std::string> sentences_for(const Run& run, std::vector<const Pause*> worst) {
  const auto full_ms = [](const Pause& pause) { return pause.kind == "full" ? pause.pause_ms : 0; };
  worst.push_back(&*std::ranges::max_element(run.pauses, {}, full_ms));  // however many others are longer
  std::vector<std::string> sentences;
  std::set<std::string> topics;
  const std::optional<Finding> heap = diagnose_heap_size(run);
  for (const Pause* pause : worst) {
    if (sentences.size() == kMostExplained || pause->pause_ms < kNotableShare * worst[0]->pause_ms) break;
    std::string reasons;
    for (const Finding& finding : diagnose(*pause, run))
      if (topics.insert(finding.topic).second && (pause == worst[0] || !finding.remedy.empty()))
        reasons +=
            ' ' + (heap && (finding.topic == "full" || finding.topic == "fragmentation") ? finding.fact
                                                                                         : text_of(finding));
    if (reasons.empty()) continue;
    const std::string time = seconds_into(run, *pause);
    sentences.push_back(fmt::format("{} pause{} took {} ms{}.{}", sentences.empty() ? "The worst" : "Another",
                                    pause->kind.empty() ? "" : " (" + pause->kind + ')',
                                    format_number(pause->pause_ms), time.empty() ? "" : ", at " + time + " s",
                                    reasons));
  }
  if (heap) sentences.insert(sentences.begin() + 1, text_of(*heap));
  if (const auto stalls = diagnose_stalls(run)) {
    const bool is_worst =
        std::ranges::max_element(run.pauses, {}, &Pause::stall_ms)->stall_ms > worst[0]->pause_ms;
    sentences.insert(is_worst ? sentences.begin() : sentences.end(), text_of(*stalls));
  }
  sentences.push_back(describe_totals(run));
  return sentences;
}

std::string list_phases(const Pause& pause) {
  std::vector<std::pair<std::string, double>> phases(pause.phases.begin(), pause.phases.end());
  if (phases.empty()) phases.emplace_back("safepoint", pause.safepoint_ms);
  std::ranges::sort(phases, std::greater(), [](const auto& phase) { return phase.second; });
  std::vector<std::string> parts;
  for (const auto& [name, ms] : phases)
    if (ms > kShownPhaseShare * pause.pause_ms) parts.push_back(name + ' ' + format_number(ms));
  return join(parts, ", ");
}

Table tabulate_worst(const Run& run, const std::vector<const Pause*>& worst) {
  Table table{"The worst pauses",
              {{"ms", "at s", "kind", "cause", "longest phases, ms", "last thread to stop"}}};
  for (const Pause* pause : worst)
    table.rows.push_back({format_number(pause->pause_ms), seconds_into(run, *pause), pause->kind,
                          pause->cause, list_phases(*pause), pause->late_thread});
  for (size_t column = table.rows[0].size(); column-- > 0;) {
    if (std::ranges::count(table.rows, "", [&](const auto& row) { return row[column]; }) < std::ssize(worst))
      continue;
    for (auto& row : table.rows) row.erase(row.begin() + column);
  }
  return table;
}

Table tabulate_kinds(const Run& run) {
  std::map<std::string, Histogram> kinds;
  for (const Pause& pause : run.pauses) ++kinds[pause.kind][pause.pause_ms];
  Table table{"Pauses by kind", {{"kind", "pauses", "sum, ms", "median, ms", "p99, ms", "worst, ms"}}};
  for (const auto& [kind, lengths] : kinds) {
    uint64_t pauses = 0;
    double sum = 0;
    for (const auto& [ms, count] : lengths) {
      pauses += count;
      sum += ms * count;
    }
    table.rows.push_back({kind.empty() ? "not stated" : kind, std::to_string(pauses), format_number(sum),
                          format_number(percentile(lengths, 0.5)), format_number(percentile(lengths, 0.99)),
                          format_number(percentile(lengths, 1))});
  }
  return table;
}

}  // namespace

std::vector<Explanation> explain(const Grid& grid, const std::string& name) {
  std::vector<Explanation> all;
  for (const Series& series : grid.own_series()) {
    std::vector<const Run*> runs = grid.runs(name, series);
    std::erase_if(runs, [](const Run* run) { return run->pauses.empty(); });
    if (runs.empty()) continue;
    const Run& run = *std::ranges::max(runs, {}, [](const Run* one) { return worst_of(*one)[0]->pause_ms; });
    std::string title = grid.group == kLogGroup ? series.name : name + " on " + series.name;
    if (runs.size() > 1) title += fmt::format(", in the worst of {} repeats", runs.size());
    const std::vector<const Pause*> worst = worst_of(run);
    all.push_back({&run, title, sentences_for(run, worst), tabulate_worst(run, worst), tabulate_kinds(run)});
  }
  return all;
}

bool is_explained_first(const Grid& grid) { return grid.group == kLogGroup || grid.group == kEmbedderGroup; }

}  // namespace jackdaw::bench
