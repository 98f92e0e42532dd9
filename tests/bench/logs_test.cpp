// Logs of HotSpot and Go. Those in data/logs are real, and their counts and sums were taken with awk.
#include <regex>

#include "tests/bench/command.hpp"

namespace jackdaw::bench {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Result parse(const std::string& text) { return parse_result_or_log(text, "f"); }
std::string log_text(const std::string& name) { return read_file(data_file("logs/" + name)); }

TEST(ForeignLogs, GiveTheCountAndSumOfTheirLines) {
  for (const auto& [name, pauses, paused_ms] : {std::tuple{"g1-25-gc.log", 17, 167.771},
                                                {"serial-17-safepoint.log", 10, 401.717},
                                                {"shenandoah-25-safepoint.log", 42, 5.510},
                                                {"zgc-17-both.log", 20, 1.523},
                                                {"go-1.26.log", 24, 1.305}}) {
    const bench::Run run = parse(log_text(name)).runs.at(0);
    EXPECT_EQ(run.figures.at("pauses"), pauses) << name;
    EXPECT_NEAR(run.figures.at("paused_ms"), paused_ms, 0.001) << name;
    EXPECT_LT(run.figures.at("total_ms"), 2000) << name;
  }
}

TEST(ForeignLogs, GiveTheirStallsAssistsAndCycles) {
  EXPECT_NEAR(parse(log_text("zgc-17-both.log")).runs.at(0).figures.at("stall_ms"), 364.921, 0.001);
  const bench::Run go = parse(log_text("go-1.26.log")).runs.at(0);
  EXPECT_NEAR(go.figures.at("assist_ms"), 99.3, 0.001);
  EXPECT_EQ(go.cycles.size(), 12);
  EXPECT_EQ(go.pauses.at(2).cause, "explicit");
  EXPECT_EQ(parse(log_text("g1-25-gc.log")).runs.at(0).cycles.size(), 2);
}

TEST(ForeignLogs, ReadTheSameHoweverTheyWereSaved) {
  for (const char* name : {"g1-25-gc.log", "serial-17-safepoint.log", "go-1.26.log"}) {
    const std::string text = log_text(name);
    const std::vector<Pause> clean = parse(text).runs.at(0).pauses;
    const auto with = [&](const char* pattern, const char* replacement) {
      return parse("\xef\xbb\xbf" + std::regex_replace(text, std::regex(pattern), replacement))
          .runs.at(0)
          .pauses;
    };
    EXPECT_EQ(with("\n", "\r\n"), clean) << name;
    EXPECT_EQ(with("(.*)\n", "\x1b[32m$1\x1b[0m\n"), clean) << name;
    EXPECT_EQ(with("(.*)\n", "{\"message\":\"the program's own\"}\napp-1  | $1\n"), clean) << name;
    EXPECT_EQ(with("(\\d)\\.(\\d)", "$1,$2"), clean) << name;  // as the JVM writes in some locales
  }
}

TEST(ForeignLogs, ThatAreCutOffAreReadUpToThere) {
  for (const auto& [name, pauses] : {std::pair{"serial-17-safepoint.log", 9}, {"go-1.26.log", 22}}) {
    const std::string text = log_text(name);
    const Result result = parse(text.substr(0, text.size() - 60));
    EXPECT_EQ(result.runs.at(0).pauses.size(), pauses);
    EXPECT_THAT(result.notes, ElementsAre(HasSubstr("cut off")));
  }
}

TEST(ForeignLogs, ThatCannotBeReadSayWhy) {
  const auto refused = [](const char* phrase) {
    return ThrowsMessage<std::runtime_error>(HasSubstr(phrase));
  };
  EXPECT_THAT([] { parse(log_text("zgc-17-gc.log")); }, refused("-Xlog:gc* or -Xlog:safepoint"));
  EXPECT_THAT([] { parse("[9.000s] GC(0) Pause Full 1.0ms\n[1.000s] GC(0) Pause Full 1.0ms\n"); },
              refused("f, line 2: the time goes back"));
  EXPECT_THAT([] { parse("a shopping list\n"); }, refused("Nor is it a log of HotSpot"));
}

class LiveLogs : public BenchCommand {};

TEST_F(LiveLogs, EveryDecoratorOfTheJvmGivesTheSamePauses) {
  const std::optional<Path> java = find_toolchain("JAVA_HOME", "jdk", "java");
  if (!java || !exists(weakly_canonical(*java).parent_path() / "javac"))
    GTEST_SKIP() << "no JDK is installed";
  // Pauses that came closer than a decorator's millisecond might seem to overlap.
  write_file(path("Two.java"),
             "class Two { public static void main(String[] a) throws Exception {"
             "  for (int i = 0; i < 2; ++i) { Thread.sleep(10); System.gc(); } } }");
  const std::vector<const char*> decorators{"uptime",
                                            "time,pid,tid",
                                            "utctime,level,tags",
                                            "timemillis",
                                            "uptimemillis,hostname",
                                            "timenanos",
                                            "time,uptime,timemillis,uptimenanos",
                                            "none"};
  Command command{*java, "-XX:+UseG1GC"};
  for (const char* some : decorators) command.push_back("-Xlog:gc*:file=" + path(some) + ':' + some);
  command.push_back(path("Two.java"));
  execute(command);

  const bench::Run first = parse(read_file(path("uptime"))).runs.at(0);
  EXPECT_EQ(std::ranges::count(first.pauses, "explicit", &Pause::cause), 2);
  for (const char* some : decorators) {
    const bench::Run run = parse(read_file(path(some))).runs.at(0);
    EXPECT_EQ(run.pauses.size(), first.pauses.size()) << some;
    EXPECT_NEAR(run.figures.at("paused_ms"), first.figures.at("paused_ms"), 0.01) << some;
    if (some == std::string_view("none"))
      EXPECT_FALSE(run.figures.contains("total_ms"));
    else
      EXPECT_LE(run.figures.at("total_ms"), first.figures.at("total_ms") + 2) << some;
  }
}

TEST_F(LiveLogs, APeersFlagsAndWhatItGotAreRecorded) {
  environment_.emplace_back("JAVA_TOOL_OPTIONS=-Xss2m");
  const std::string small = "workloads --shrink 6 --heap 3 --repeat 1 --filter splay --workers 2 --peer g1$ ";
  const Result result = measure(small + "--peer-flags G1:-XX:ParallelGCThreads=1 --html " + path("page"));
  if (result.series.size() == 1) GTEST_SKIP() << result.notes.at(0);
  EXPECT_THAT(result.runs.at(1).got, testing::IsSupersetOf(std::map<std::string, std::string>{
                                         {"ParallelGCThreads", "1"}, {"JAVA_TOOL_OPTIONS", "-Xss2m"}}));
  EXPECT_THAT(result.runs.at(1).figures, Contains(testing::Key("huge_pages_mib")));
  for (const char* caveat : {"fewer threads than the workers on offer: G1", "JAVA_TOOL_OPTIONS: G1",
                             "no basis for ratios", "fewer than three samples"})
    EXPECT_THAT(read_file(path("page")), HasSubstr(caveat));
  EXPECT_THAT(run(small + "--peer-flags G1:-Xlog:disable"), fails("1", "yields no pauses"));
}

}  // namespace
}  // namespace jackdaw::bench
