// What a report says of a log. The .jsonl files in data/logs are of small programs with planted faults.
#include "bench/report/explanation.hpp"

#include "tests/bench/command.hpp"

namespace jackdaw::bench {
namespace {

using testing::_;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string sentences_on(const std::string& log) {
  const Result result = parse_result_or_log(log, "f");
  return join(explain(arrange(result).at(0), "whole run").at(0).sentences, "\n");
}

TEST_F(BenchCommand, EachPlantedCauseAloneIsNamedInAReportsFirstLines) {
  const std::map<std::string, std::vector<std::string>> planted{
      {"late", {"the thread reader", "jd_park"}},
      {"roots", {"1000001 roots", "jd_stack"}},
      {"small", {"The heap is too small", "Raise max-heap"}},
      {"explicit", {"explicit full collection", "jd_collect"}},
      {"roomy", {}}};
  for (const auto& log : planted) {
    std::vector<std::string> lines = split(run("report " + copy_of("logs/" + log.first + ".jsonl")), '\n');
    lines.resize(3);
    for (const auto& [name, phrases] : planted)
      for (const std::string& phrase : phrases)
        EXPECT_EQ(contains(join(lines, "\n"), phrase), name == log.first) << log.first << ": " << phrase;
  }
}

TEST(Explanation, RootsAreBlamedForALongScanOnlyIfTheyAreMany) {
  EXPECT_THAT(
      sentences_on(
          R"({"start_ms":1,"pause_ms":8,"root_slots":4e5,"traced_objects":9e6,"phases":{"roots":7}})"),
      HasSubstr("400000 roots"));
  EXPECT_THAT(sentences_on(R"({"start_ms":1,"pause_ms":8,"cpu_ms":1,"root_slots":400,"phases":{"roots":7}})"),
              AllOf(HasSubstr("ran for only 1.00 ms"), Not(HasSubstr("roots"))));
}

TEST(Explanation, AStallThatOutlastsEveryPauseComesFirst) {
  const std::string log =
      R"({"start_ms":100,"pause_ms":0.4,"kind":"minor","undone":true,"assist_ms":3,"stall_ms":0,"committed_bytes":100})"
      "\n"
      R"({"start_ms":200,"pause_ms":0.2,"assist_ms":4,"stall_ms":30,"committed_bytes":100,"cycle":{"start_ms":90,"live_bytes":20}})";
  EXPECT_THAT(split(sentences_on(log), '\n'),
              ElementsAre(AllOf(HasSubstr("stalled for 30.0 ms"), HasSubstr("7.00 ms in assists"),
                                HasSubstr("min-heap")),
                          HasSubstr("the copy was undone"), HasSubstr("and 1 cycle ran")));
}

TEST(Explanation, AdviceFitsTheCollectorThatWroteTheLog) {
  EXPECT_THAT(sentences_on("[1.000s] GC(0) Pause Full (System.gc()) 9M->1M(64M) 40.0ms\n"),
              HasSubstr("ExplicitGCInvokesConcurrent"));
}

TEST(Explanation, ListsTheTenWorstAndSplitsByKind) {
  std::string log;
  for (int i = 1; i <= 12; ++i)
    log +=
        R"({"start_ms":)" + std::to_string(100 * i) + R"(,"pause_ms":)" + std::to_string(i) +
        (i == 12
             ? R"(,"kind":"full","cause":"walk","last_thread":"io","phases":{"mark":8,"plan":0.1,"compact":3}})"
             : R"(,"kind":"minor"})") +
        '\n';
  const Result result = parse_result_or_log(log, "f");
  const Explanation explanation = explain(arrange(result).at(0), "whole run").at(0);
  ASSERT_EQ(explanation.worst.rows.size(), 11);
  EXPECT_THAT(explanation.worst.rows[1],
              ElementsAre("12.0", "1.200", "full", "walk", "mark 8.00, compact 3.00", "io"));
  EXPECT_EQ(explanation.worst.rows[10][0], "3.00");
  EXPECT_THAT(explanation.kinds.rows,
              ElementsAre(_, ElementsAre("full", "1", "12.0", "12.0", "12.0", "12.0"),
                          ElementsAre("minor", "11", "66.0", "6.00", "11.0", "11.0")));
}

}  // namespace
}  // namespace jackdaw::bench
