// A figure fails if it is worse by more than the limit, and worse at all beyond noise. Noise gets one chance
// in fifty to fail the whole comparison, shared equally among its figures (Bonferroni's rule). That leaves
// little for each of many cases, so their geometric mean is judged too: it shows a broad loss that no single
// case can.

#include "bench/report/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/comparison.hpp"
#include "bench/report/summary.hpp"

namespace jackdaw::bench {
namespace {

constexpr double kFalseAlarmChance = 0.02;

struct Change {
  std::string name, series, figure;
  double was, is;
  Estimate loss;  // above 1 is worse, whichever way the figure is better
};

class Gate {
 public:
  Gate(const Result& base, const Result& changed, const std::vector<std::string>& figures) {
    verdict_.warnings = list_differences(base, changed);
    const std::vector<Grid> later = arrange(changed);
    for (const Grid& before : arrange(base)) {
      const auto found = std::ranges::find(later, before.group, &Grid::group);
      const Grid& after = found == later.end() ? none_ : *found;
      for (const Series& series : before.own_series())
        compare(before, series, after, counterpart(before, series, after), chosen_figures(before, figures));
    }
    for (const Run& run : changed.runs) {
      const bool is_own = !std::ranges::find(changed.series, run.series, &Series::name)->is_peer();
      if (is_own && !run.error.empty() && run.error != kOutOfMemory)
        fail_run(run.name, run.series, run.error);
    }
  }

  Verdict decide(double percent) {
    if (changes_.empty() && verdict_.faults.empty())
      verdict_.faults.emplace_back("BASE has no figure to compare.");
    verdict_.figures = {fmt::format("NEW against BASE, with a limit of {}%", percent),
                        {{"case", "series", "figure", "BASE", "NEW", "times worse", "verdict"}}};
    for (const Change& change : changes_) {
      const std::string word = word_for(change.loss, 1 + percent / 100);
      verdict_.figures.rows.push_back({change.name, change.series, change.figure, format_number(change.was),
                                       format_number(change.is), format_with_interval(change.loss), word});
      if (word == "worse" || word == "better")
        verdict_.figures.marks[{verdict_.figures.rows.size() - 1, 6}] =
            word == "worse" ? Mark::loss : Mark::win;
      if (word == "worse")
        verdict_.faults.push_back(fmt::format("{} on {}: {} is worse, from {} to {}.", change.name,
                                              change.series, change.figure, format_number(change.was),
                                              format_number(change.is)));
      if (!change.loss.has_interval())
        add_once(verdict_.warnings, std::string("Figures with one sample, or a zero, have no measure of "
                                                "noise, and are judged as they stand."));
    }
    return std::move(verdict_);
  }

 private:
  // A lone series on each side is the same one, whatever its options or its log's name.
  static Series counterpart(const Grid& before, const Series& series, const Grid& after) {
    const std::vector<Series> candidates = after.own_series();
    return before.own_series().size() == 1 && candidates.size() == 1 ? candidates[0] : series;
  }

  void fail_run(const std::string& name, const std::string& series, const std::string& error) {
    add_once(verdict_.faults, fmt::format("{} on {} failed in NEW: {}", name, series, error));
  }

  void compare(const Grid& before, const Series& old_series, const Grid& after, const Series& series,
               const std::vector<std::string>& figures) {
    for (const std::string& figure : figures) {
      if (better_way(figure) == Better::neither) continue;
      std::vector<Estimate> were, are;
      for (const std::string& name : before.cases) {
        const auto was = before.median(name, old_series, figure), is = after.median(name, series, figure);
        if (!was) continue;
        if (const std::string error = after.error(name, series); !error.empty()) {
          fail_run(name, series.name, error);
        } else if (!is) {
          const bool lacks_case = std::ranges::all_of(after.runs(name, series),
                                                      [](const Run* run) { return run->figures.empty(); });
          add_once(verdict_.faults, fmt::format("NEW lacks {}{} on {}.", lacks_case ? "" : figure + " of ",
                                                name, series.name));
        } else {
          add(name, series, figure, *was, *is);
          if (was->value() <= 0 || is->value() <= 0) continue;
          were.push_back(*was);
          are.push_back(*is);
        }
      }
      if (were.size() > 1)
        add("geometric mean of " + before.group, series, figure, Estimate::geometric_mean(were),
            Estimate::geometric_mean(are));
    }
  }

  void add(const std::string& name, const Series& series, const std::string& figure, const Estimate& was,
           const Estimate& is) {
    const Estimate one = Estimate::median({1});
    const Estimate loss = better_way(figure) == Better::lower ? is / was : was / is;
    changes_.push_back({name, series.name, figure, was.value(), is.value(),
                        was.value() == 0 && is.value() == 0 ? one : loss});
  }

  std::string word_for(const Estimate& loss, double limit) const {
    const bool is_loss = loss.value() > 1;
    const Estimate size = is_loss ? loss : loss.inverse();
    if (size.value() <= limit) return "within the limit";
    if (size.has_interval() && !size.exceeds_one(kFalseAlarmChance / changes_.size())) return "within noise";
    return is_loss ? "worse" : "better";
  }

  const Grid none_;
  std::vector<Change> changes_;
  Verdict verdict_;
};

}  // namespace

Verdict judge(const Result& base, const Result& changed, double percent,
              const std::vector<std::string>& figures) {
  return Gate(base, changed, figures).decide(percent);
}

}  // namespace jackdaw::bench
