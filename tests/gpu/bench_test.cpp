// The kernel benchmarks: their checks, their timed path, calibration, and the graph files that they read.
#include <gmock/gmock.h>

#include <set>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/graph_file.hpp"
#include "bench/kernels/search_problem.hpp"

namespace jackdaw::bench {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class KernelBench : public testing::Test {
 protected:
  std::set<std::string> series_that_passed(const std::string& figure) const {
    std::set<std::string> series;
    for (const bench::Run& run : result.runs) {
      EXPECT_EQ(run.error, "") << run.name;
      EXPECT_GT(run.figures.at(figure), 0);
      series.insert(run.series);
    }
    return series;
  }

  Settings settings;
  Result result;
};

TEST_F(KernelBench, TheEmulatorReportsWorkAndNoTime) {
  settings.filters = {"sort", "-threads", "rank", "tree-10"};
  Testbed testbed(gpu::Backend::emulated, Measure::work, settings, result);
  run_sort_cases(testbed);
  run_queue_cases(testbed);
  run_rank_cases(testbed);
  run_search_cases(testbed, gpu::DecisionTree::standard(), {});
  EXPECT_THAT(
      series_that_passed("words_moved"),
      testing::IsSupersetOf({"hp-sort", "1-hp-sort", "0-compressed", "pair-sort", "per warp", "per thread",
                             "compare-and-swap", "rhj", "wyllie", "alone", "mix-and-match"}));
  for (const bench::Run& run : result.runs) EXPECT_FALSE(run.figures.contains("time_ms"));
}

// Only a test times the emulator. It is the one way to run the timed path and the CPU baselines without a
// GPU.
TEST_F(KernelBench, TheTimedPathRunsTheCpuBaselines) {
  settings.repeat = 1;
  settings.filters = {"/rhj", "heap-10/mix-and-match$"};
  Testbed testbed(gpu::Backend::emulated, Measure::time, settings, result);
  run_rank_cases(testbed);
  run_search_cases(testbed, gpu::DecisionTree::standard(), {});
  EXPECT_THAT(series_that_passed("time_ms"),
              testing::ElementsAre("mix-and-match", "one CPU core", "queue-driven", "rhj"));
  EXPECT_EQ(result.runs.size(), 5U);
}

TEST_F(KernelBench, AContenderThatDoesNothingCannotInheritAResult) {
  Testbed testbed(gpu::Backend::emulated, Measure::work, settings, result);
  const gpu::Buffer<uint32_t> out(testbed.context(), 2);
  const auto check = [&] { testbed.expect(out, {0, 0}); };
  testbed.compare("group", "case",
                  {{own_kernel("works"), [&] { testbed.context().fill_bytes(out.span(), 0); }, check},
                   {own_kernel("idles"), [] {}, check}});
  EXPECT_EQ(result.runs.at(0).error, "");
  EXPECT_EQ(result.runs.at(1).error, "wrong result at item 0 of 2");
}

TEST_F(KernelBench, CalibrationSavesATreeThatIsNearTheBestOnUnseenGraphs) {
  Testbed testbed(gpu::Backend::emulated, Measure::work, settings, result);
  const std::string file = testing::TempDir() + "tree" + std::to_string(getpid()) + ".json";
  calibrate(testbed, file);
  EXPECT_THAT(load_tree(testbed, file).origin(), HasSubstr("on emulator, from the work counts"));
  std::filesystem::remove(file);

  std::map<std::string, double> work;
  for (const bench::Run& run : result.runs) work[run.series] += run.figures.at("weighted_words");
  EXPECT_EQ(work.size(), 5U);
  EXPECT_LT(work.at("trained"), work.lower_bound("best sweep")->second);
  EXPECT_LT(work.at("trained"), 1.5 * work.at("best per level"));
}

TEST_F(KernelBench, ATreeIsSetAgainstTheBestChoicePerLevelOnAGraphFile) {
  std::string edges;
  for (int child = 1; child < 600; ++child)
    edges += std::to_string(child / 40) + ' ' + std::to_string(child) + '\n';
  settings.filters = {"per-level/a"};
  Testbed testbed(gpu::Backend::emulated, Measure::work, settings, result);
  gpu::DecisionTree wasteful = gpu::DecisionTree::standard();
  ASSERT_TRUE(
      wasteful.parse(R"({"schema": 1, "origin": "", "tree": {"use": ["reverse-edge-list/edge"]}})").ok());
  validate(testbed, wasteful, {parse_graph("a.txt", edges), parse_graph("b.txt", edges)});

  std::map<std::string, double> work, ratio;
  for (const bench::Run& run : result.runs) {
    EXPECT_EQ(run.name, "per-level/a.txt");
    work[run.series] = run.figures.at("weighted_words");
    ratio[run.series] = run.figures.at("over_best_per_level");
  }
  EXPECT_DOUBLE_EQ(ratio.at("trained"), work.at("trained") / work.at("best per level"));
  EXPECT_GT(ratio.at("trained"), ratio.lower_bound("best sweep")->second);
}

TEST_F(KernelBench, TrainingSeesEachLevelsDegrees) {
  Testbed testbed(gpu::Backend::emulated, Measure::work, settings, result);
  const SearchProblem problem(testbed, {"g", 6, {0, 0, 1, 2, 2, 2, 5}, {1, 2, 3, 0, 1, 4, 0}, {0}});
  const std::vector<gpu::Progress> levels = problem.levels();
  ASSERT_EQ(levels.size(), 3U);
  EXPECT_EQ(levels[1].degrees, (gpu::Degrees{4, 3}));
  EXPECT_EQ(levels[2].degrees, gpu::Degrees{});
  EXPECT_EQ(levels[2].claimed, 5U);
}

// In training a push is best but on the first level, which holds the hub.
TEST(Calibration, ATreeAvoidsAHubOnALevelWhereTrainingMetNone) {
  const gpu::GraphShape shape{100'000, 400'000, 5000, 20};
  const auto level_at = [](uint32_t level, uint64_t hub) {
    return gpu::Progress{.level = level, .frontier = 10, .claimed = 10, .degrees = {{40 + hub, hub}}};
  };
  std::vector<gpu::Progress> levels;
  std::vector<gpu::LevelSample> samples;
  for (uint32_t level = 0; level < 10; ++level) {
    levels.push_back(level_at(level, level == 0 ? 5000 : 4));
    gpu::LevelSample& sample = samples.emplace_back(gpu::LevelSample{features_of(shape, levels.back()), {}});
    for (const gpu::Variation variation : gpu::all_variations())
      sample.costs.push_back(variation.strategy != gpu::Strategy::vertex_push ? 2 : level == 0 ? 1000 : 1);
  }
  const auto pushes = [&](uint64_t hub) {
    return gpu::DecisionTree::train(samples, "").rank(features_of(shape, level_at(5, hub)))[0].strategy ==
           gpu::Strategy::vertex_push;
  };
  EXPECT_TRUE(pushes(5000));
  add_twins_with_hubs(samples, shape, levels);
  EXPECT_FALSE(pushes(5000));
  EXPECT_TRUE(pushes(4));
}

std::string describe(const std::string& path, std::string_view text) {
  const HostGraph graph = parse_graph(path, text);
  std::string description =
      std::to_string(graph.vertices) + " from " + std::to_string(graph.roots.at(0)) + ":";
  for (size_t i = 0; i < graph.sources.size(); ++i) {
    description += ' ' + std::to_string(graph.sources[i]) + '>' + std::to_string(graph.targets[i]);
  }
  return description;
}

TEST(GraphFiles, EdgeListsAsPeopleSaveThem) {
  for (const char* text : {
           "# Directed graph\n# FromNodeId\tToNodeId\n7\t3\n7\t90000000000\n3\t7\n",
           "\uFEFF7 3\r\n\r\n  7   90000000000 \r\n3 7",
           "7 3 0.5\r7 90000000000 2\r3 7 1\r",
           "My graph\n\"from\",\"to\"\n\"7\",\"3\"\n7, 90000000000\n,\n3,7\n",
           "id_1;id_2;weight\n7;3;0,5\n7;90000000000;1\n3;7;2\n",
       }) {
    EXPECT_EQ(describe("g.txt", text), "3 from 1: 1>0 1>2 0>1") << text;
  }
  EXPECT_EQ(describe("g.txt", "# Undirected graph: g.txt\n1 2\n"), "2 from 0: 0>1 1>0");
}

TEST(GraphFiles, MatrixMarket) {
  EXPECT_EQ(describe("g.mtx", "%%MatrixMarket matrix coordinate real general\n% a\n3 3 2\n3 1 1e3\n3 2 -1\n"),
            "3 from 2: 2>0 2>1");
  EXPECT_EQ(describe("g", "\n%%matrixmarket  MATRIX Coordinate pattern Symmetric\r\n2 2 2\r\n2 1\r\n2 2\r\n"),
            "2 from 1: 1>0 0>1 1>1");
}

TEST(GraphFiles, AFaultIsNamedWithItsLine) {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern general\n";
  const std::pair<std::string, const char*> cases[] = {
      {"# nothing\n", "g: it holds no edges"},
      {"1 2\r\n3\r\n", "g:2: a number is missing"},
      {"1 2\n3 -4\n", "g:2: '-4' is not"},
      {"1 2\nx y\n", "g:2: 'x' is not"},
      {"1,234 5\n", "g:1: '234 5' is not"},
      {"4,\"1,200\"\n", "g:1: '\"1' is not"},
      {"1,2\n#N/A,3\n", "g:2: '#N/A' is not"},
      {"Target,Source\n1,2\n", "g:1: the source must come first"},
      {"1.5 2\n", "g:1: '1.5' is not"},
      {"1 \x1B[2J\n", "g:1: '\\x1B[2J' is not"},
      {"%%MatrixMarket matrix coordinate real \a\n", "g:1: there is no symmetry '\\x07'"},
      {std::string("\x1F\x8B\x08\0", 4), "unpack it"},
      {"%%MatrixMarket matrix array real general\n", "g:1: a graph is a 'matrix coordinate"},
      {banner + "2 2 2\n1 2\n", "declares 2 entries and holds 1"},
      {banner + "2 3 1\n1 3\n", "g:2: a graph's matrix is square, and this one is 2 by 3"},
      {banner + "2 2 1\n0 1\n", "g:3: entry 0 1 is outside"},
  };
  for (const auto& [text, phrase] : cases) {
    const std::string& contents = text;
    EXPECT_THAT([&] { parse_graph("g", contents); }, ThrowsMessage<std::runtime_error>(HasSubstr(phrase)));
  }
  EXPECT_THAT([] { parse_graph("g.mtx", "2 2 1\n1 2\n"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("banner")));
}

}  // namespace
}  // namespace jackdaw::bench
