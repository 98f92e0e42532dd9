// `report BASE NEW --fail-above`, on results whose noise is seeded.
#include "bench/report/gate.hpp"

#include <cmath>
#include <random>

#include "bench/lab/experiment.hpp"
#include "bench/report/report.hpp"
#include "tests/bench/command.hpp"

namespace jackdaw::bench {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Gating : public BenchCommand {
 protected:
  // Three repeats of each case. Worst pauses vary five times as much as the noise of total times.
  Result measured(int cases, double slowdown, double noise = 0.03) {
    Result result;
    result.machine = {{"cores", "2"}};
    result.series = {own_series("")};
    std::normal_distribution<double> normal(0, noise);
    for (int sample = 0; sample < 3 * cases; ++sample)
      result.runs.push_back({"g",
                             "case" + std::to_string(sample / 3),
                             "Jackdaw",
                             "",
                             "",
                             {{"total_ms", 100 * slowdown * std::exp(normal(random_))},
                              {"pause_max_ms", 2 * std::exp(5 * normal(random_))}},
                             {},
                             {}});
    return result;
  }

  std::string gate(const Result& base, const Result& changed) const {
    write_file(path("base"), to_json_text(base));
    write_file(path("new"), to_json_text(changed));
    return gate_files();
  }
  std::string gate_files() const {
    return run("report " + path("base") + ' ' + path("new") + " --fail-above 10");
  }

  std::mt19937 random_{1};
};

auto passes() { return AllOf(HasSubstr("NEW passes"), Not(HasSubstr("exit status"))); }

TEST_F(Gating, NoiseRarelyFailsAndAThirdMoreTimeRarelyPasses) {
  for (const int cases : {1, 14}) {
    int false_alarms = 0, misses = 0;
    for (int trial = 0; trial < 400; ++trial) {
      const Result base = measured(cases, 1);
      false_alarms += !judge(base, measured(cases, 1), 10, {}).faults.empty();
      misses += judge(base, measured(cases, 1.3), 10, {}).faults.empty();
    }
    EXPECT_LE(false_alarms, 400 / 20) << cases;
    EXPECT_LE(misses, 400 / 20) << cases;
  }
}

TEST_F(Gating, TheStatusAndTheWordsFollowTheChange) {
  const Result base = measured(2, 1, 0.001);
  EXPECT_THAT(gate(base, measured(2, 1.08, 0.001)), passes());
  EXPECT_THAT(gate(base, measured(2, 0.5, 0.001)), AllOf(passes(), HasSubstr("| better")));
  EXPECT_THAT(gate(base, measured(2, 1.12, 0.001)), fails("1", "case1 on Jackdaw: total_ms is worse"));
}

TEST_F(Gating, ASlowSpellThatSparesOneRepeatPasses) {
  const Result base = measured(14, 1, 0.001);
  Result changed = measured(14, 1.3, 0.001);
  for (size_t index = 0; index < base.runs.size(); index += 3) changed.runs[index] = base.runs[index];
  EXPECT_THAT(judge(base, changed, 10, {}).faults, IsEmpty());
}

TEST_F(Gating, CpusThatAreFurtherApartExcuseOnlyThePauses) {
  const auto with = [this](double hop_ns, double paused_ms, double running_ms) {
    Result result = measured(1, 1, 0.001);
    for (bench::Run& one : result.runs)
      one.figures = {{"core_hop_ns", hop_ns}, {"paused_ms", paused_ms}, {"total_ms", paused_ms + running_ms}};
    return result;
  };
  const Verdict far = judge(with(45, 10, 90), with(170, 15, 90), 10, {});
  EXPECT_THAT(far.faults, IsEmpty());
  EXPECT_THAT(far.warnings, ElementsAre(HasSubstr("further apart")));
  EXPECT_THAT(judge(with(45, 10, 90), with(55, 15, 90), 10, {}).faults, ElementsAre(HasSubstr("paused_ms")));
  EXPECT_THAT(judge(with(45, 10, 90), with(170, 13, 117), 10, {}).faults, ElementsAre(HasSubstr("total_ms")));
}

TEST_F(Gating, ABaselineInTheSameRunIsTheBase) {
  Result result = measured(1, 1.3, 0.001);
  result.series.push_back({kBaseline, kBaseline, ""});
  for (bench::Run& one : measured(1, 1, 0.001).runs) {
    one.series = kBaseline;
    result.runs.push_back(one);
  }
  EXPECT_FALSE(gate_against_baseline(result, 10, {}));
  EXPECT_TRUE(gate_against_baseline(result, 40, {}));
  EXPECT_THAT(run("workloads --fail-above 10"), fails("2", "--baseline"));
}

TEST_F(Gating, FewerRequestsASecondAreWorse) {
  const auto serving = [this](double rate) {
    Result result = measured(1, rate, 0.001);
    for (bench::Run& one : result.runs) one.figures = {{"requests_per_s", one.figures.at("total_ms")}};
    return result;
  };
  EXPECT_THAT(judge(serving(1), serving(2), 10, {}).faults, IsEmpty());
  EXPECT_THAT(judge(serving(2), serving(1), 10, {}).faults,
              ElementsAre(HasSubstr("requests_per_s is worse")));
}

TEST_F(Gating, ACaseThatIsMissingOrFailedFails) {
  const Result base = measured(2, 1, 0.001);
  EXPECT_THAT(gate(base, measured(1, 1, 0.001)), fails("1", "NEW lacks case1"));
  for (const char* error : {"Segmentation fault", kOutOfMemory}) {
    Result changed = base;
    changed.runs[4].error = error;
    EXPECT_THAT(gate(base, changed), fails("1", std::string("case1 on Jackdaw failed in NEW: ") + error));
  }
  write_file(path("new"), "");
  EXPECT_THAT(gate_files(), fails("1", "NEW lacks case0"));
  write_file(path("base"), "");
  EXPECT_THAT(gate_files(), fails("1", "BASE has no figure"));
}

TEST_F(Gating, AnotherMachineIsNamed) {
  const Result base = measured(1, 1);
  Result changed = base;
  changed.machine["cores"] = "16";
  EXPECT_THAT(gate(base, changed),
              AllOf(passes(), HasSubstr("another machine"), HasSubstr("cores was 2, and is 16")));
}

TEST_F(Gating, FoldersOfLogsAreRepeats) {
  const auto write_logs = [&](const char* folder, const std::vector<double>& pauses) {
    create_directories(Path(path(folder)));
    for (size_t i = 0; i < pauses.size(); ++i)
      write_file(path(folder) + '/' + std::to_string(i),
                 R"({"start_ms":900,"pause_ms":)" + std::to_string(pauses[i]) + "}\n");
  };
  write_logs("base", {10, 10.1, 9.9});
  write_logs("new", {7, 12, 20});
  EXPECT_THAT(gate_files(), AllOf(passes(), HasSubstr("within noise")));
  write_logs("new", {13, 13.1, 12.9});
  EXPECT_THAT(gate_files(), fails("1", "pause_max_ms is worse"));
  EXPECT_THAT(run("report --pool --figure pause_max_ms " + path("base/0") + ' ' + path("new/0")),
              AllOf(HasSubstr("2 logs"), HasSubstr("11.5")));
  write_file(path("new/1"), "");
  EXPECT_THAT(gate_files(), fails("1", "holds no pauses"));
}

}  // namespace
}  // namespace jackdaw::bench
