// `jackdaw-bench latency` on small heaps. The peers that are installed take part.
#include "tests/bench/command.hpp"

namespace jackdaw::bench {
namespace {

using testing::Contains;
using testing::HasSubstr;

class LatencyCommand : public BenchCommand {
 protected:
  Result serve(const std::string& arguments) const {
    return measure("latency --repeat 1 --seconds 0.05 " + arguments);
  }
};

TEST_F(LatencyCommand, EveryServerGivesTheSameAnswersInEveryLanguage) {
  const Result result = serve("--live 4 --heap 16 --rate max --mutators 2 --peer G1$ --peer Go");
  const Grid grid = arrange(result).at(0);
  EXPECT_THAT(grid.cases, testing::ElementsAre("cache/max", "tree/max", "queue/max", "buffers/max"));
  for (const bench::Run& one : result.runs) {
    EXPECT_EQ(one.got.at("answers"), grid.runs(one.name, result.series[0]).at(0)->got.at("answers"));
    EXPECT_NE(one.got.at("answers"), "0");
  }
}

// No collector serves this rate, so most requests are still waiting at the end.
TEST_F(LatencyCommand, EveryRequestThatArrivedHasALatency) {
  for (const bench::Run& one :
       serve("--live 4 --heap 16 --filter tree --rate 20000000 --mutators 2 --peer G1$ --peer Go").runs) {
    uint64_t counted = 0;
    for (const auto& [bound, count] : one.latency) counted += count;
    EXPECT_NEAR(counted, 20'000 * one.figures.at("total_ms"), 3) << one.series;
    EXPECT_GT(one.figures.at("latency_max_ms"), one.figures.at("total_ms") / 2) << one.series;
  }
}

TEST_F(LatencyCommand, AServerNeedsMoreThanItsLiveDataAndLessThanTwiceThat) {
  for (const bench::Run& one : serve("--no-peers --live 24 --rate max --heap 0.9").runs)
    EXPECT_EQ(one.error, kOutOfMemory) << one.name;
  for (const bench::Run& one : serve("--no-peers --live 24 --rate max --heap 1.7").runs)
    EXPECT_EQ(one.error, "") << one.name;
}

TEST_F(LatencyCommand, TheLoadsFollowFromTheCapacity) {
  const Result result = serve("--no-peers --live 4 --filter queue --wait sleep --cpus 1");
  const double capacity = result.runs.at(0).figures.at("requests_per_s");
  EXPECT_NEAR(result.runs.at(1).figures.at("offered_per_s"), capacity / 10, capacity / 200 + 1);
  EXPECT_NEAR(result.runs.at(2).figures.at("offered_per_s"), capacity / 2, capacity / 40 + 1);
  EXPECT_THAT(result.notes, Contains(HasSubstr("ZGC does not take part")));
  EXPECT_EQ(result.machine.at("cores"), "1");
}

TEST_F(LatencyCommand, ItsChartHasTheLatenciesOfTheFirstCase) {
  serve("--no-peers --live 4 --filter tree --rate 1000,max --svg " + path("chart"));
  EXPECT_THAT(read_file(path("chart")),
              testing::AllOf(HasSubstr("Latency by percentile"), HasSubstr("tree/1000")));
}

TEST_F(LatencyCommand, ARunWaitsForItsOldCollections) {
  for (const bench::Run& one :
       serve("--live 16 --filter queue --rate 100000 --collections 3 --peer G1$ --peer Go").runs) {
    EXPECT_GE(one.figures.at("old_collections"), 3) << one.series;
    EXPECT_GE(one.figures.at("pauses"), 3) << one.series;
  }
}

TEST_F(LatencyCommand, WithoutGoItSaysSo) {
  environment_.push_back("GOROOT=" + path("none"));
  EXPECT_THAT(serve("--live 4 --filter queue/max --peer Go").notes, Contains(HasSubstr("Go is left out")));
}

TEST_F(LatencyCommand, ABaselineWithoutServersLendsItsLibrary) {
  create_directories(Path(path("old/bin")));
  EXPECT_THAT(run("latency --baseline " + path("old")), fails("2", "no install of Jackdaw"));
  const Path library = (Path(path("old/bin")) / JACKDAW_BENCH_LIBRARY).lexically_normal();
  create_directories(library.parent_path());
  copy_file(Path(JACKDAW_LIBRARY_FILE), library);
  EXPECT_THAT(run("latency --no-peers --live 4 --filter queue/max --baseline " + path("old")),
              fails("1", "cannot run on it"));
  copy_file(library, Path(library).replace_filename(JACKDAW_BENCH_SONAME));
  const Result result = serve("--no-peers --live 4 --filter queue/max --baseline " + path("old"));
  EXPECT_TRUE(arrange(result).at(0).ratio("queue/max", "baseline", result.series[0], "total_ms"));
}

}  // namespace
}  // namespace jackdaw::bench
