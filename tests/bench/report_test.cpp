// Tables, comparisons, CSV and the page.
#include <gmock/gmock.h>
#include <unistd.h>

#include "bench/lab/experiment.hpp"
#include "bench/lab/figures.hpp"
#include "bench/lab/process.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/comparison.hpp"
#include "bench/report/csv.hpp"
#include "bench/report/hgrm.hpp"
#include "bench/report/html.hpp"
#include "bench/report/summary.hpp"

namespace jackdaw::bench {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

void add(Result& result, const std::string& name, const Series& series, const std::vector<double>& samples,
         const std::string& error = "") {
  add_once(result.series, series);
  for (const double ms : samples)
    result.runs.push_back({"g", name, series.name, "", error, {{"pause_ms", ms}}, {}, {}});
}

Result result_of(const std::string& name, const std::vector<double>& samples) {
  Result result;
  add(result, name, own_series(""), samples);
  return result;
}

// `name` is everywhere that a user's text can be.
Result result_naming(const std::string& name) {
  bench::Run run{name,
                 name,
                 name,
                 name,
                 "",
                 {{"total_ms", 100}, {name, 1}},
                 {{1, 2, 0, 64, name, {{name, 1}}}, {50, 4, 0, 128, name, {}}},
                 {{0.1, 99}, {4, 1}}};
  add_figures(run);
  const bench::Run failed{name, "other", name, "", name, {}, {}, {}};
  return {name,           name,        name,   name,
          {{name, name}}, {{0.01, 5}}, {name}, {{name, std::string(kOwnFamily), name}},
          {run, failed}};
}

TEST(Interleave, SeriesTakeTurnsAndAFailedOneDropsOut) {
  Result result;
  const auto succeed = [] { return bench::Run(); };
  interleave(result, "g", "case",
             {{{"a", "", ""}, succeed},
              {{"b", "", ""}, succeed},
              {{"c", "", ""}, []() -> bench::Run { throw std::runtime_error("wrong"); }}},
             3);
  std::string order;
  for (const bench::Run& run : result.runs) order += run.series;
  EXPECT_EQ(order, "abcbaab");
  EXPECT_THAT(list_failures(result), ElementsAre("c failed on case: wrong"));
}

TEST(Interleave, EachRoundGoesThroughAllTheCases) {
  Result result;
  const std::vector<Contender> one{{{"a", "", ""}, [] { return bench::Run(); }}};
  interleave(result, {{"g", "x", one}, {"g", "y", one}}, 2);
  std::string order;
  for (const bench::Run& run : result.runs) order += run.name;
  EXPECT_EQ(order, "xyxy");
}

TEST(Summary, TheRatioIsToTheBestPeerThatCompletedEachCase) {
  const Series g1{"G1", "HotSpot", ""}, serial{"Serial", "HotSpot", ""};
  Result result = result_of("tree", {10});
  add(result, "tree", g1, {20});
  add(result, "tree", serial, {50});
  add(result, "list", own_series(""), {10});
  add(result, "list", g1, {1});
  add(result, "list", g1, {1}, kOutOfMemory);
  add(result, "list", serial, {80});
  EXPECT_THAT(tabulate(arrange(result).at(0), "pause_ms").rows,
              ElementsAre(ElementsAre("case", "Jackdaw", "G1", "Serial", "best HotSpot / Jackdaw"),
                          ElementsAre("tree", "10.0", "20.0", "50.0", "2.00"),
                          ElementsAre("list", "10.0", "no room", "80.0", "8.00"),
                          ElementsAre("geometric mean", "10.0", "20.0 of 1", "63.2", "4.00")));
  EXPECT_THAT(to_csv({result}), HasSubstr("1,\"g\",\"list\",\"Jackdaw\",\"pause_ms\",\"HotSpot\",8,,,\r\n"));
}

TEST(Comparison, PiecesAreJoinedAndOnlyChangesBeyondNoiseAreShown) {
  const auto results = join_pieces({result_of("steady", {10, 10.1, 9.9}), result_of("noisy", {5, 10, 20}),
                                    result_of("steady", {12, 12.1, 11.9}), result_of("noisy", {8, 15, 25})});
  ASSERT_EQ(results.size(), 2);
  const Table changes = compare(results[0], results[1]);
  EXPECT_THAT(changes.title, HasSubstr("1 among 2"));
  EXPECT_THAT(changes.rows, ElementsAre(_, ElementsAre("steady", "Jackdaw", "pause_ms", "10.0", "12.0",
                                                       StartsWith("1.20 ("), "worse")));
}

TEST(Csv, NamesStayText) {
  const std::string csv = to_csv({result_naming("=1+\"2\",3")});
  EXPECT_THAT(csv, HasSubstr(R"("'=1+""2"",3")"));
  EXPECT_THAT(csv, Not(HasSubstr("\"=")));
}

TEST(Hgrm, HasALineForEachBucket) {
  EXPECT_EQ(to_hgrm({{1, 3}, {5, 1}}),
            "       Value     Percentile TotalCount 1/(1-Percentile)\n\n"
            "    1.000000 0.000000000000          3           1.00\n"
            "    1.000000 0.750000000000          3           4.00\n"
            "    5.000000 1.000000000000          4\n"
            "#[Mean    =     2.000000, StdDeviation   =     1.732051]\n"
            "#[Max     =     5.000000, Total count    =            4]\n");
}

TEST(Html, MarksWinsAndLossesBeyondNoiseAndKeepsSmallCasesInSight) {
  const Series g1{"G1", "HotSpot", "Java 25"};
  Result result = result_of("won", {1, 1.01, 0.99});
  result.machine["processor"] = "Abacus";
  add(result, "won", g1, {3, 3.01, 2.99});
  add(result, "lost", own_series(""), {900, 901, 902});
  add(result, "lost", g1, {450, 451, 452});
  add(result, "unclear", own_series(""), {5, 10, 20});
  add(result, "unclear", g1, {6, 12, 24});
  const std::string html = to_html({result});
  for (const char* part :
       {"1 won, 1 lost of 3", "class=\"win\">3.00 (", "class=\"loss\">0.501 (", "<td>1.20 (",
        "Pause, ms (logarithmic scale)", ">Abacus; Jackdaw ", "; Java 25</text>"})
    EXPECT_THAT(html, HasSubstr(part));
}

TEST(Html, NamesStayText) {
  const Result result = result_naming("\"'><mark>&lt;");
  const std::string html = to_html({result, result});
  EXPECT_THAT(html, HasSubstr("&#34;&#39;&#62;&#60;mark&#62;&#38;lt;"));
  EXPECT_THAT(html, Not(HasSubstr("<mark")));
}

TEST(Html, ALongLogMakesASmallPage) {
  Result result = result_naming("log");
  bench::Run& run = result.runs[0];
  run.pauses.clear();
  for (int i = 0; i < 100'000; ++i) run.pauses.push_back({i * 10.0, 1 + i % 7 / 10.0, 0, 64, "minor", {}});
  run.figures["total_ms"] = 1e6;
  EXPECT_LT(to_html({result}).size(), 200'000);
}

TEST(Html, ChromiumFindsEveryChartAndNoStrayElement) {
  const auto chromium = find_on_path("chromium");
  if (!chromium) GTEST_SKIP() << "Chromium is not installed";
  const ScratchFolder folder;
  const std::string page = folder.path() / "report.html";
  write_file(page, to_html({result_naming("\"></svg><mark>name")}));
  Command command{*chromium,
                  "--headless",
                  "--disable-gpu",
                  "--disable-quic",
                  "--no-first-run",
                  "--disable-background-networking",
                  "--disable-component-update",
                  "--disable-sync",
                  "--enable-logging=stderr",
                  "--user-data-dir=" + folder.path().string(),
                  "--dump-dom",
                  "file://" + page};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");  // it will not start as root otherwise
  const std::string document = execute(command).output;
  for (const char* chart : {"Phases", "Pauses, assists and stalls", "Pauses by percentile", "Latency by",
                            "Least share", "The heap"})
    EXPECT_THAT(document, HasSubstr(std::string("aria-label=\"") + chart));
  EXPECT_THAT(document, HasSubstr("<h2>\"&gt;&lt;/svg&gt;&lt;mark&gt;name</h2>"));
  EXPECT_THAT(document, Not(HasSubstr("</mark>")));
  EXPECT_THAT(document, Not(HasSubstr(":CONSOLE")));  // where it reports a bad path or a refused fetch
}

}  // namespace
}  // namespace jackdaw::bench
