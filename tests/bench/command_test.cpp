// jackdaw-bench as users run it, on small inputs. The peers that are installed take part.
#include "tests/bench/command.hpp"

namespace jackdaw::bench {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(BenchCommand, AnEmptyCollectionIsTimed) {
  const Result result = measure("pauses --shapes empty --nodes 4096 --repeat 1 --gc nursery=64k");
  ASSERT_EQ(result.runs.size(), 5U);
  EXPECT_EQ(result.runs[0].name, "minor/empty");
  for (const auto& run : result.runs) EXPECT_GT(run.figures.at("pause_ms"), 0);
}

TEST_F(BenchCommand, EachProgramThatAsksForLongPausesGetsItsWorst) {
  const Result result = measure("pauses --shapes bounds --nodes 32768 --repeat 1");
  ASSERT_EQ(result.runs.size(), 6U);
  for (const auto& run : result.runs) {
    EXPECT_GT(run.figures.at("own_pause_max_ms"), 0);
    EXPECT_LE(run.figures.at("own_pause_max_ms"), run.figures.at("pause_max_ms"));
  }
}

TEST_F(BenchCommand, TimesUnderTheEmulatorSayThatTheyAreNoGpus) {
  EXPECT_THAT(
      measure("pauses --no-peers --nodes 1024 --filter full/tree$ --repeat 1 --gc gpu=emulated").notes,
      Contains(HasSubstr("nothing of a GPU")));
}

TEST_F(BenchCommand, EachGcIsASeriesWithItsResolvedOptions) {
  const Result result = measure("pauses --no-peers --nodes 5000 --repeat 2 --gc workers=1 --gc nursery=9m");
  EXPECT_EQ(result.runs.size(), 18 * 2 * 2);
  EXPECT_THAT(result.runs.at(0).flags, AllOf(HasSubstr("workers=1"), HasSubstr("nursery=16m")));
  EXPECT_THAT(result.runs.at(1).flags, HasSubstr("nursery=9m"));
  EXPECT_TRUE(arrange(result)
                  .at(0)
                  .ratio("minor/tree", "Jackdaw nursery=9m", result.series[0], "pause_ms")
                  ->has_interval());
  EXPECT_TRUE(result.machine.contains("processor"));
  EXPECT_THAT(run("report " + path("result") + " --html " + path("page")),
              HasSubstr("| full/list-shuffled "));
  EXPECT_THAT(read_file(path("page")), HasSubstr("<td>full/list-shuffled</td>"));
}

TEST_F(BenchCommand, WithoutJavaItSaysSoAndTimesJackdawAlone) {
  environment_.push_back("JAVA_HOME=" + path("none"));
  const Result result = measure("pauses --nodes 5000 --repeat 1 --filter minor/tree$");
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("shrunken"), HasSubstr("HotSpot is left out")));
  EXPECT_EQ(result.runs.size(), 1);
}

TEST_F(BenchCommand, HotSpotBuildsAShapeAndReportsOnePause) {
  const Result result = measure(
      "pauses --nodes 5000 --repeat 1 --shapes other --filter hash-table --filter minor/permuted --peer G1$");
  if (result.series.size() == 1) GTEST_SKIP() << result.notes.at(0);
  EXPECT_TRUE(arrange(result).at(0).ratio("minor/hash-table", "HotSpot", result.series[0], "pause_ms"));
  EXPECT_TRUE(arrange(result).at(0).ratio("minor/permuted", "HotSpot", result.series[0], "walk_ms"));
  EXPECT_TRUE(arrange(result).at(1).ratio("aged/hash-table", "HotSpot", result.series[0], "pause_ms"));
  EXPECT_TRUE(arrange(result).at(0).ratio("full/hash-table", "HotSpot", result.series[0], "pause_ms"));
}

TEST_F(BenchCommand, EveryWorkloadPassesItsCheckOnEveryKindOfPeer) {
  const Result result =
      measure("workloads --shrink 5 --heap 3 --repeat 1 --workers 2 --peer G1$ --peer bdwgc --peer mimalloc");
  EXPECT_EQ(arrange(result).at(0).cases.size(), 7);
  for (const bench::Run& one : result.runs) {
    EXPECT_THAT(one.figures,
                AllOf(Contains(testing::Key("total_ms")), Contains(testing::Key("peak_rss_mib"))))
        << one.name << one.series;
    if (one.name.starts_with("message-ring")) {
      uint64_t pushes = 0;
      for (const auto& [bound, count] : one.latency) pushes += count;
      EXPECT_EQ(pushes, 5'000'000 >> 5) << one.series;
    }
  }
}

// This holds the table of live sizes to what the workloads really keep.
TEST_F(BenchCommand, AWorkloadNeedsMoreThanItsLiveDataAndLessThanTwiceThat) {
  for (const std::string workload :
       {"gcbench/", "binary-trees --shrink 3", "splay --shrink 1", "message-ring --shrink 4",
        "lru-cache --shrink 4", "ephemerons --shrink 1"}) {
    const Result result = measure("workloads --no-peers --repeat 1 --heap 0.85,1.7 --filter " + workload);
    EXPECT_EQ(result.runs.at(0).error, kOutOfMemory) << workload;
    EXPECT_EQ(result.runs.at(1).error, "") << workload;
  }
}

TEST_F(BenchCommand, TheLeastHeapIsFound) {
  const Result result =
      measure("workloads --no-peers --repeat 1 --least-heap --shrink 4 --filter message-ring");
  EXPECT_NEAR(result.runs.at(0).figures.at("least_heap_over_live"), 1.35, 0.35);
}

TEST_F(BenchCommand, SchemeWorkloadsAndAUsersProgramRun) {
  if (!exists(program_folder() / "jackdaw")) GTEST_SKIP() << "the VM is not built";
  const Result ours = measure("workloads --language scheme --shrink 6 --repeat 1 --peer Chez");
  EXPECT_EQ(arrange(ours).at(0).cases.size(), 6);

  write_file(path("mine.scm"),
             "(import (scheme base) (scheme write) (jackdaw gc)) (display \"@window\") (collect) (collect)");
  EXPECT_EQ(measure("workloads --no-peers --repeat 1 " + path("mine.scm")).runs.at(0).figures.at("pauses"),
            2);
  write_file(path("mine.scm"), "(error \"a wrong result\")");
  EXPECT_THAT(run("workloads --no-peers " + path("mine.scm")),
              AllOf(HasSubstr("exit status 1"), HasSubstr("a wrong result")));
}

TEST_F(BenchCommand, AnyProgramThatEmbedsTheHeapIsMeasured) {
  if (!exists(program_folder() / "jackdaw")) GTEST_SKIP() << "the VM is not built";
  write_file(path("mine.scm"), "(import (scheme base) (jackdaw gc)) (collect) (collect)");
  const std::string command =
      " -- " + (program_folder() / "jackdaw").string() + ' ' + path("mine.scm") + " --json";
  EXPECT_THAT(run("workloads --repeat 2 --gc workers=1 --json " + path("result") + command),
              HasSubstr("explicit full collection"));
  const Result result = parse_result_or_log(read_file(path("result")), "result");
  EXPECT_EQ(result.runs.at(1).figures.at("pauses"), 2);
  EXPECT_THAT(run("workloads -- true"), fails("1", "wrote no pause log"));
  EXPECT_THAT(run("workloads -- false"), fails("1", "false: exit status 1"));
  EXPECT_THAT(run("workloads --heap 2 -- true"), fails("2", "--heap"));
}

TEST_F(BenchCommand, CasesAreListedWithoutARun) {
  EXPECT_EQ(run("pauses --list --filter /graph"), "minor/graph\nfull/graph\naged/graph\n");
  EXPECT_EQ(run("workloads --list --filter splay"), "splay/2x\nsplay/3x\n");
  EXPECT_EQ(run("latency --list --live 8 --rate half,5000 --filter tree"), "tree/half\ntree/5000\n");
}

TEST_F(BenchCommand, AnInputIsNeverOverwritten) {
  const std::string log = copy_of("released/pauses.jsonl");
  create_symlink(Path(log), path("link"));
  EXPECT_THAT(run("report " + log + " --html " + path("link")), fails("2", "would be overwritten"));
  EXPECT_THAT(run("report " + log + " --html " + path("a") + " --csv " + path("./a")),
              fails("2", "would be overwritten"));
  EXPECT_EQ(read_file(log), read_file(data_file("released/pauses.jsonl")));
}

TEST_F(BenchCommand, ANameThatIsNotUtf8LeavesTheChartValid) {
  write_file(path("caf\xe9"), R"({"start_ms":1,"pause_ms":2})");
  run("report " + path("caf\xe9") + " --svg " + path("chart") + " --hgrm " + path("out"));
  EXPECT_THAT(read_file(path("chart")), AllOf(HasSubstr("caf\uFFFD"), testing::Not(HasSubstr("\xe9"))));
  EXPECT_THAT(read_file(std::filesystem::directory_iterator(path("out"))->path()),
              HasSubstr("2.000000 1.000000000000"));
}

// A peer that never ends, and that starts a process of its own.
class HungPeer : public BenchCommand {
 protected:
  void SetUp() override {
    if (!exists(program_folder() / "jackdaw")) GTEST_SKIP() << "the VM is not built";
    create_directory(Path(path("tmp")));
    write_file(path("mine.scm"), "1");
    environment_.insert(environment_.end(),
                        {"TMPDIR=" + path("tmp"), "PATH=" + path("") + ":" + std::getenv("PATH")});
  }

  std::string run_beside(const std::string& then, const std::string& options) const {
    write_file(path("chezscheme"),
               "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 1\n"
               "flock -F '" +
                   path("held") + "' sh -c \"" + then + "; exec sleep 1000\" & wait\n");
    permissions(Path(path("chezscheme")), std::filesystem::perms::owner_all);
    return run("workloads --peer Chez --repeat 1 --json " + path("result") + options + " " +
               path("mine.scm"));
  }

  void expect_no_leftovers() const {
    EXPECT_TRUE(exists(Path(path("held"))));
    EXPECT_NO_THROW(execute({"flock", "-w", "30", path("held"), "true"}));
    EXPECT_TRUE(is_empty(Path(path("tmp"))));
  }
};

// The limit grows until the peer has had time to start its process.
TEST_F(HungPeer, IsKilledAtTheTimeLimit) {
  for (int seconds = 1; !exists(Path(path("held"))) && !HasFailure(); seconds *= 2) {
    const std::string limit = std::to_string(seconds);
    EXPECT_THAT(run_beside("true", " --timeout " + limit), fails("1", "after " + limit + " s"));
  }
  expect_no_leftovers();
}

TEST_F(HungPeer, EndsWithABenchmarkThatIsInterrupted) {
  EXPECT_THAT(run_beside("kill -TERM $PPID", ""), HasSubstr("Terminated"));
  expect_no_leftovers();
  EXPECT_FALSE(exists(Path(path("result"))));
}

TEST_F(BenchCommand, ScalingKeepsSimulatedFiguresApart) {
  const Result result = measure("scaling --nodes 5000 --repeat 1 --workers 2 --filter graph");
  const std::vector<Grid> grids = arrange(result);
  EXPECT_THAT(grids.at(0).cases, ElementsAre("real/minor/graph/1", "real/minor/graph/2", "real/full/graph/1",
                                             "real/full/graph/2"));
  EXPECT_EQ(grids.at(0).series.size(), 4);
  EXPECT_EQ(grids.at(1).cases.back(), "simulated/graph/256");
  EXPECT_THAT(grids.at(1).figures, AllOf(Contains("simulated_ms"), testing::Not(Contains("pause_ms"))));
}

TEST_F(BenchCommand, ALogOfAbsurdTimesIsStillDrawn) {
  write_file(path("log"), R"({"start_ms":1e308,"pause_ms":1e308})");
  EXPECT_THAT(run("report " + path("log") + " --html " + path("page")), HasSubstr("| whole run "));
  EXPECT_THAT(read_file(path("page")), HasSubstr("</html>"));
}

TEST_F(BenchCommand, MistakesAreNamed) {
  EXPECT_THAT(run("pauses --gc nurserie=1m"), fails("2", "nurserie"));
  EXPECT_THAT(run("pauses --no-peers --filter shrub"), fails("2", "shrub"));
  EXPECT_THAT(run("pauses --repeat 0"), fails("2", "--repeat"));
  EXPECT_THAT(run("pauses --peer ZGC"), fails("2", "These cases have: Parallel"));
  EXPECT_THAT(run("latency --peer-flags Go:-x"), fails("2", "Go takes only variables"));
  EXPECT_THAT(run("latency --rate fast"), fails("2", "--rate"));
  EXPECT_THAT(run("workloads --heap nan"), fails("2", "nan is no number"));
  EXPECT_THAT(run("report --figure nope " + copy_of("released/result.json")), fails("2", "total_ms"));
  EXPECT_THAT(run("report --fail-above 10 " + path("result.json")), fails("2", "two inputs"));
  EXPECT_THAT(run("pause"), fails("2", "pause"));
  EXPECT_THAT(run("pauses --json /no/such/folder"), fails("1", "/no/such/folder"));
  EXPECT_THAT(run("report " + path("absent")), fails("1", "absent"));
  EXPECT_THAT(run("pauses --no-peers --nodes 5000 --filter minor/list$ --gc stress=3000"),
              fails("1", "while the shape was being built"));
}

}  // namespace
}  // namespace jackdaw::bench
