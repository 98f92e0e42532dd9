// What the lab reads: results, pause logs, transcripts and HotSpot's log.
#include <gmock/gmock.h>

#include <jackdaw/gpu/traverse/decision_tree.hpp>
#include <jackdaw/heap.hpp>

#include "bench/lab/process.hpp"
#include "bench/lab/result_file.hpp"
#include "bench/lab/text.hpp"
#include "bench/lab/transcript.hpp"
#include "bench/report/comparison.hpp"
#include "bench/report/csv.hpp"
#include "tests/bench/command.hpp"

namespace jackdaw::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kFirst =
    R"({"schema":1,"kind":"minor","start_ms":10,"pause_ms":2,"phases":{"copy":1.5}})";
constexpr std::string_view kSecond =
    R"({"kind":"full","start_ms":2.0e1,"pause_ms":5,"thread":"é","mine":[true]})";

Result parse(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return parse_result_or_log(text, "f");
}

std::string error_of(std::initializer_list<std::string_view> parts) {
  try {
    parse(parts);
    return "no error";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

TEST(ResultFile, SchemaOneOpensAndIsWrittenBackUnchanged) {
  const Result result = parse({R"({"schema":1,"command":"workloads","command_line":"jackdaw-bench workloads",
    "version":"0.1.0","date":"2030-01-31T12:00:00Z","machine":{"cores":"2"},"idle_hiccups":[[0.01,7]],
    "notes":["n"],"series":[{"name":"G1","family":"HotSpot","version":"Java 25"}],
    "runs":[{"group":"g","name":"splay/2x","series":"G1","flags":"-Xmx8m","error":"","figures":{"total_ms":9.5},
    "latency":[[0.25,3]],"pauses":[{"start_ms":1,"pause_ms":2,"safepoint_ms":0.5,"live_bytes":64,"kind":"minor",
    "phases":{"copy":1}}]}]})"});
  const Result expected{"workloads",
                        "jackdaw-bench workloads",
                        "0.1.0",
                        "2030-01-31T12:00:00Z",
                        {{"cores", "2"}},
                        {{0.01, 7}},
                        {"n"},
                        {{"G1", "HotSpot", "Java 25"}},
                        {{"g",
                          "splay/2x",
                          "G1",
                          "-Xmx8m",
                          "",
                          {{"total_ms", 9.5}},
                          {{1, 2, 0.5, 64, "minor", {{"copy", 1}}}},
                          {{0.25, 3}}}}};
  EXPECT_TRUE(result == expected);
  EXPECT_TRUE(parse({to_json_text(result)}) == expected);
}

// figures.csv is what the release's own report gave for them.
TEST(ResultFile, TheFilesOfTheFirstReleaseOpenWithTheSameFigures) {
  std::vector<Result> results;
  for (const std::string name : {"pauses.jsonl", "result.json"})
    results.push_back(parse_result_or_log(read_file(data_file("released/" + name)), name));
  EXPECT_EQ(to_csv(join_pieces(results)), read_file(data_file("released/figures.csv")));

  gpu::DecisionTree tree = gpu::DecisionTree::standard();
  ASSERT_TRUE(tree.load(data_file("released/tree.json")).ok());
  EXPECT_EQ(tree.to_json(), read_file(data_file("released/tree.json")));
}

TEST(ResultFile, DamageAndNewerSchemasAreNamed) {
  EXPECT_THAT(error_of({R"({"schema":2,"command_line":"","runs":[]})"}), HasSubstr("f: schema 2 is newer"));
  EXPECT_THAT(error_of({"{\"command_line\":\"\",\n\"runs\":[{"}), HasSubstr("line 2"));
  EXPECT_THAT(error_of({R"({"command_line":"","runs":[{"series":"x"}]})"}), HasSubstr("'x'"));
}

TEST(PauseLog, TheHeapsOwnLogOpens) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "log";
  Heap heap("log=" + path);
  Mutator mutator(heap);
  mutator.collect(JD_MINOR);
  mutator.collect(JD_FULL);
  const bench::Run run = parse({read_file(path)}).runs.at(0);
  ASSERT_EQ(run.pauses.size(), 2);
  EXPECT_EQ(run.pauses[1].kind, "full");
  EXPECT_FALSE(run.pauses[1].phases.empty());
  EXPECT_NEAR(run.figures.at("paused_ms"), heap.stats().total_pause_ms, 0.001);
}

TEST(PauseLog, ReadsTheSameHoweverItWasSaved) {
  const Result clean = parse({kFirst, "\n", kSecond, "\n"});
  EXPECT_EQ(clean.runs.at(0).figures.at("paused_ms"), 7);
  EXPECT_EQ(clean.runs.at(0).figures.at("total_ms"), 25);
  EXPECT_TRUE(parse({"\xef\xbb\xbf", kFirst, "\r\n\r\n  ", kSecond}) == clean);
}

TEST(PauseLog, CutOffAnywhereInItsLastLineIsReadUpToThere) {
  for (size_t length = 1; length < kSecond.size(); ++length) {
    const Result result = parse({kFirst, "\n", kSecond.substr(0, length)});
    EXPECT_EQ(result.runs.at(0).pauses.size(), 1);
    EXPECT_THAT(result.notes, ElementsAre(HasSubstr("cut off in line 2")));
  }
}

TEST(PauseLog, MayHaveAFieldOfAnyName) {
  const Result result =
      parse({R"({"start_ms":1,"pause_ms":2,"command_line":"a.out","runs":[],"cause":7,"cycle":3})"});
  EXPECT_EQ(result.runs.at(0).figures.at("paused_ms"), 2);
}

TEST(PauseLog, TimeInWhichPausesOverlapCountsOnce) {
  const Result result =
      parse({R"({"start_ms":10,"pause_ms":30})", "\n", R"({"start_ms":15,"pause_ms":5})", "\n",
             R"({"start_ms":30,"pause_ms":20})", "\n", R"({"start_ms":31,"pause_ms":1})"});
  const auto& figures = result.runs.at(0).figures;
  EXPECT_EQ(figures.at("paused_ms"), 40);
  EXPECT_EQ(figures.at("total_ms"), 50);
  EXPECT_DOUBLE_EQ(figures.at("mmu_100ms"), 0.2);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("overlap")));
}

TEST(PauseLog, TimesSince1970CountFromTheFirstPause) {
  const Result result = parse(
      {R"({"start_ms":1900000000000,"pause_ms":2})", "\n", R"({"start_ms":1900000000098,"pause_ms":2})"});
  EXPECT_EQ(result.runs.at(0).figures.at("total_ms"), 100);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("count from its first pause")));
}

TEST(PauseLog, OtherDamageNamesTheLine) {
  for (const char* damaged :
       {"{\"start_ms\":11,\n", "garbage", "[1]", R"({"start_ms":11})", R"({"start_ms":11,"pause_ms":"2"})",
        R"({"start_ms":11,"pause_ms":-2})", R"({"start_ms":11,"pause_ms":1e999})",
        R"({"start_ms":9,"pause_ms":2})", R"({"schema":2,"start_ms":11,"pause_ms":2})",
        R"({"start_ms":11,"pause_ms":2,"phases":[1]})"})
    EXPECT_THAT(error_of({kFirst, "\n\n", damaged}), HasSubstr("f, line 3: ")) << damaged;
}

TEST(Transcript, HotSpotsPausesAreItsSafepointsWithinTheWindow) {
  const std::string log =
      "[1000000ns] GC(0) Pause Full (System.gc()) 9M->1M(64M) 0.4ms\n"
      "[1000100ns] Safepoint \"ParallelGCCollect\", Reaching safepoint: 10 ns, Total: 500000 ns\n"
      "[7000000ns] GC(1) Pause Young (Allocation Failure) 16M->3M(64M) 1.9ms\n"
      "[7000000ns] Safepoint \"ParallelCollectForAllocation\", Reaching safepoint: 250000 ns, Total: 2000000 "
      "ns\n"
      "[8000000ns] Safepoint \"Cleanup\", Reaching safepoint: 10 ns, Total: 500 ns\n"
      "[9000000ns] Safepoint \"ZMarkEndYoung\", Reaching safepoint: 0 ns, Total: 500000 ns, Threads: 0 "
      "runnable\n"
      "[9500000ns] Safepoint \"XMarkStart\", Reaching safepoint: 0 ns, Total: 250000 ns\n";
  const bench::Run run =
      parse_transcript("a warning\n@window 4000000 10000000\n", *parse_hotspot_log(log, "f"));
  EXPECT_EQ(run.figures.at("total_ms"), 6);
  EXPECT_EQ(run.pauses.at(0),
            (Pause{1, 2, 0.25, 3 << 20, "minor", {}, "Allocation Failure", "", 0, 0, 0, 64 << 20}));
  std::vector<std::string> kinds;
  kinds.reserve(run.pauses.size());
  for (const Pause& pause : run.pauses) kinds.push_back(pause.kind);
  EXPECT_THAT(kinds, ElementsAre("minor", kOtherSafepoint, "ZMarkEndYoung", "XMarkStart"));
}

TEST(Transcript, TellsOfAssistsStallsAndCycles) {
  const bench::Run run = parse_transcript(
      "@pause 9000000 1000000 0 5 minor\n@detail 500000 2000000 3000000 64 cycle\n@cycle 4000000 32\n@window "
      "1000000 20000000\n");
  EXPECT_THAT(run.pauses, ElementsAre(Pause{8, 1, 0, 5, "minor", {}, "cycle", "", 0.5, 2, 3, 64}));
  EXPECT_THAT(run.cycles, ElementsAre(Cycle{4, 9, 32, 64}));
}

TEST(Transcript, ARunThatDidNotFinishHasNoFigures) {
  EXPECT_THROW(parse_transcript("@figure cpu_ms 1\n"), std::runtime_error);
  EXPECT_THROW(parse_transcript("@exhausted\n"), HeapTooSmall);
}

}  // namespace
}  // namespace jackdaw::bench
