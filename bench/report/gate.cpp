// A figure fails if it is worse by more than the limit, and that is beyond three kinds of noise.
//
// A slow spell of the machine only ever makes samples worse, so the best samples must differ as well.
//
// A virtual machine's CPUs may be further apart for a while, which lengthens parallel pauses. Where the
// samples show that, the limit leaves room for it, in the paused share of the figure alone.
//
// Scatter gets one chance in fifty to fail the whole comparison, shared equally among its figures
// (Bonferroni's rule). That leaves little for each of many cases, so their geometric mean is judged too: it
// shows a broad loss that no single case can.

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
constexpr double kFarHopFactor = 2;    // for CPUs to count as further apart
constexpr double kFarPauseFactor = 2;  // the most that this is taken to lengthen a pause

struct Change {
  std::string name, series, figure;
  Estimate was, is;
  double room;  // a factor on the limit

  // Above 1 if `a` is worse than `b`, whichever way the figure is better.
  Estimate times_worse(const Estimate& a, const Estimate& b) const {
    if (a.value() == 0 && b.value() == 0) return Estimate::median({1});
    return better_way(figure) == Better::lower ? a / b : b / a;
  }
  Estimate loss() const { return times_worse(is, was); }
};

double paused_share(const Grid& grid, const std::string& name, const Series& series,
                    const std::string& figure) {
  if (figure.starts_with("pause") || figure.starts_with("latency")) return 1;
  const auto paused = grid.median(name, series, "paused_ms"), total = grid.median(name, series, "total_ms");
  const bool is_speed = figure == "total_ms" || figure == "requests_per_s";
  return is_speed && paused && total && total->value() > 0 ? paused->value() / total->value() : 0;
}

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
      const std::string word = word_for(change, 1 + percent / 100);
      verdict_.figures.rows.push_back({change.name, change.series, change.figure,
                                       format_number(change.was.value()), format_number(change.is.value()),
                                       format_with_interval(change.loss()), word});
      if (word == "worse" || word == "better")
        verdict_.figures.marks[{verdict_.figures.rows.size() - 1, 6}] =
            word == "worse" ? Mark::loss : Mark::win;
      if (word == "worse")
        verdict_.faults.push_back(fmt::format("{} on {}: {} is worse, from {} to {}.", change.name,
                                              change.series, change.figure, format_number(change.was.value()),
                                              format_number(change.is.value())));
      if (!change.loss().has_interval())
        add_once(verdict_.warnings, std::string("Figures with one sample, or a zero, have no measure of "
                                                "noise, and are judged as they stand."));
    }
    if (!far_cases_.empty())
      verdict_.warnings.push_back(
          "Warning: the CPUs were further apart in NEW, so a loss in the pauses can hide in the noise of: " +
          join(far_cases_, ", ") + ". Measure again to be sure.");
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
      std::vector<Estimate> were, are, rooms;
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
          const auto hop = before.median(name, old_series, "core_hop_ns"),
                     later_hop = after.median(name, series, "core_hop_ns");
          const bool is_far = hop && later_hop && later_hop->of_greatest() > kFarHopFactor * hop->of_least();
          const double room =
              is_far ? 1 + (kFarPauseFactor - 1) * paused_share(before, name, old_series, figure) : 1;
          if (is_far) add_once(far_cases_, name);
          changes_.push_back({name, series.name, figure, *was, *is, room});

          if (was->value() <= 0 || is->value() <= 0) continue;
          were.push_back(*was);
          are.push_back(*is);
          rooms.push_back(Estimate::median({room}));
        }
      }
      if (were.size() > 1)
        changes_.push_back({"geometric mean of " + before.group, series.name, figure,
                            Estimate::geometric_mean(were), Estimate::geometric_mean(are),
                            Estimate::geometric_mean(rooms).value()});
    }
  }

  std::string word_for(const Change& change, double limit) const {
    const bool is_loss = change.loss().value() > 1;
    const Estimate size = is_loss ? change.loss() : change.times_worse(change.was, change.is);
    if (size.value() <= limit) return "within the limit";
    const double at_best = better_way(change.figure) == Better::lower ? size.of_least() : size.of_greatest();
    if (!(at_best > limit * (is_loss ? change.room : 1)) ||
        (size.has_interval() && !size.exceeds_one(kFalseAlarmChance / changes_.size())))
      return "within noise";
    return is_loss ? "worse" : "better";
  }

  const Grid none_;
  std::vector<Change> changes_;
  std::vector<std::string> far_cases_;
  Verdict verdict_;
};

}  // namespace

Verdict judge(const Result& base, const Result& changed, double percent,
              const std::vector<std::string>& figures) {
  return Gate(base, changed, figures).decide(percent);
}

}  // namespace jackdaw::bench
