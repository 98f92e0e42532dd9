// Training, saving and loading decision trees.
#include <gtest/gtest.h>

#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace jackdaw::gpu {
namespace {

Features at(uint64_t frontier, uint64_t max_degree = 10) {
  return features_of({1'000'000, 4'000'000, max_degree, 1}, {.frontier = frontier, .claimed = frontier});
}

// Every variation costs `others`, except the one named, which costs 1.
LevelSample sample(const Features& features, std::string_view best, double others) {
  LevelSample made{features, {}};
  for (const Variation variation : all_variations())
    made.costs.push_back(to_string(variation) == best ? 1 : others);
  return made;
}

std::string choice(const DecisionTree& tree, const Features& features) {
  return to_string(tree.rank(features)[0]);
}

TEST(Variations, EachHasItsOwnName) {
  EXPECT_EQ(all_variations().size(), 33U);
  for (const Variation variation : all_variations())
    EXPECT_EQ(parse_variation(to_string(variation)), variation);
  EXPECT_EQ(parse_variation("warp-push"), std::nullopt);
}

TEST(DecisionTrees, TheStandardTreeSaysHowItWasTrained) {
  EXPECT_TRUE(DecisionTree::standard().origin().starts_with("Trained by jackdaw-bench calibrate"));
  EXPECT_NE(DecisionTree::standard().origin().find("H100"), std::string::npos);
}

// A wrong choice in either place costs a factor of ten or more.
TEST(DecisionTrees, TheStandardTreeNeitherSweepsARoadMapNorPushesFromHubs) {
  const auto strategy = [](const GraphShape& shape, const Progress& progress) {
    return DecisionTree::standard().rank(features_of(shape, progress))[0].strategy;
  };
  EXPECT_EQ(strategy({24'000'000, 58'000'000, 9, 0.9}, {3000, 4000, 10'000'000}), Strategy::queue_driven);
  for (uint64_t frontier = 1; frontier <= 1'000'000; frontier *= 10) {
    const Strategy chosen = strategy({4'000'000, 60'000'000, 150'000, 200}, {2, frontier, frontier + 1});
    EXPECT_TRUE(chosen != Strategy::vertex_push && chosen != Strategy::warp_push) << frontier;
  }
}

TEST(DecisionTrees, LearnsARuleOfTwoFeatures) {
  std::vector<LevelSample> samples;
  for (uint64_t frontier = 1; frontier <= 100'000; frontier *= 10) {
    samples.push_back(sample(at(frontier, 10), frontier < 5000 ? "queue-driven" : "vertex-push/warp", 3));
    samples.push_back(sample(at(frontier, 9000), frontier < 5000 ? "queue-driven" : "edge-list/block", 3));
  }
  const DecisionTree tree = DecisionTree::train(samples, "a test");
  EXPECT_EQ(choice(tree, at(300, 5)), "queue-driven");
  EXPECT_EQ(choice(tree, at(50'000, 20)), "vertex-push/warp");
  EXPECT_EQ(choice(tree, at(50'000, 8000)), "edge-list/block");
  EXPECT_EQ(tree.rank(at(1)).size(), 6U);
}

TEST(DecisionTrees, TheLeavesForAGraphChooseAsTheTreeDoes) {
  const DecisionTree& tree = DecisionTree::standard();
  for (const GraphShape shape :
       {GraphShape{10'007, 20'000, 4, 1}, GraphShape{3'000'017, 40'000'000, 90'000, 200}}) {
    const std::vector<DecisionTree::Leaf> leaves = tree.leaves_for(shape);
    for (uint64_t claimed = 1; claimed <= shape.vertices; claimed *= 2) {
      for (uint64_t frontier = 1; frontier <= claimed; frontier *= 2) {
        const uint32_t level = claimed / frontier % 1001;
        const auto leaf = std::ranges::find_if(leaves, [&](const auto& one) {
          return frontier <= one.most_frontier && claimed <= one.most_claimed && level <= one.most_level;
        });
        ASSERT_NE(leaf, leaves.end());
        EXPECT_EQ(leaf->ranking.data(), tree.rank(features_of(shape, {level, frontier, claimed})).data());
      }
    }
  }
}

TEST(DecisionTrees, OnlyATreeThatReadsDegreesNeedsThemCountedAndSchemaTwo) {
  const GraphShape even{1000, 4000, 4, 0}, skewed{1000, 4000, 900, 30};
  DecisionTree tree = DecisionTree::standard();
  EXPECT_FALSE(tree.reads_degrees(skewed));
  EXPECT_NE(tree.to_json().find(R"("schema": 1)"), std::string::npos);

  ASSERT_TRUE(tree.parse(R"({"schema": 2, "origin": "", "tree":
      {"if": "max_degree", "at_most": 10, "then": {"use": ["vertex-push/warp"]}, "else":
      {"if": "frontier_max_degree", "at_most": 10, "then": {"use": ["vertex-push/warp"]},
       "else": {"use": ["edge-list/warp"]}}}})")
                  .ok());
  EXPECT_FALSE(tree.reads_degrees(even));
  EXPECT_TRUE(tree.reads_degrees(skewed));
  EXPECT_NE(tree.to_json().find(R"("schema": 2)"), std::string::npos);
  EXPECT_EQ(choice(tree, features_of(skewed, {.frontier = 5, .degrees = {{20, 10}}})), "vertex-push/warp");
  EXPECT_EQ(choice(tree, features_of(skewed, {.frontier = 5, .degrees = {{20, 11}}})), "edge-list/warp");
  EXPECT_EQ(choice(tree, features_of(skewed, {.frontier = 5})), "edge-list/warp");
}

TEST(DecisionTrees, OneCostlyMistakeOutweighsManyCheapOnes) {
  std::vector<LevelSample> samples(20, sample(at(5), "vertex-push/warp", 1.1));
  samples.push_back(sample(at(5), "edge-list/block", 50));
  EXPECT_EQ(choice(DecisionTree::train(samples, "a test"), at(5)), "edge-list/block");
}

TEST(DecisionTrees, ACalibrationIsFoundAgainByItsDevice) {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / ("trees" + std::to_string(getpid()));
  setenv("XDG_DATA_HOME", folder.c_str(), 1);
  const DeviceInfo device{"Card 1/2"};
  const std::vector samples = {sample(at(1), "vertex-pull/edge", 9), sample(at(1000), "edge-list/warp", 9)};
  const DecisionTree trained = DecisionTree::train(samples, "a \"test\"");
  ASSERT_EQ(trained.save(DecisionTree::calibration_file(device)).message, "");
  EXPECT_TRUE(exists(folder / "jackdaw/trees/Card-1-2.json"));

  DecisionTree tree = DecisionTree::standard();
  EXPECT_TRUE(tree.load_calibration({"Another card"}).ok());
  EXPECT_EQ(tree.origin(), DecisionTree::standard().origin());
  EXPECT_TRUE(tree.load_calibration(device).ok());
  EXPECT_EQ(tree.to_json(), trained.to_json());
  EXPECT_EQ(choice(tree, at(900)), "edge-list/warp");

  std::ofstream(DecisionTree::calibration_file(device)) << "{";
  EXPECT_NE(tree.load_calibration(device).message.find("Card-1-2.json"), std::string::npos);
  remove_all(folder);
}

TEST(DecisionTrees, ABadFileNamesItsFaultAndChangesNothing) {
  const auto with_tree = [](const std::string& node) {
    return R"({"schema": 1, "origin": "", "tree": )" + node + "}";
  };
  const std::pair<std::string, std::string> cases[] = {
      {"", "parse error"},
      {R"({"schema": 3})", "schema is 3"},
      {with_tree(R"({"use": []})"), "no variation"},
      {with_tree(R"({"use": ["teleport"]})"), "teleport"},
      {with_tree(R"({"if": "colour"})"), "colour"},
      {with_tree(R"({"if": "edges", "at_most": 1})"), "then"},
      {std::string(100'000, '['), "nested"},
  };
  DecisionTree tree = DecisionTree::standard();
  for (const auto& [text, phrase] : cases) {
    const Status status = tree.parse(text);
    EXPECT_EQ(status.error, Error::bad_file);
    EXPECT_NE(status.message.find(phrase), std::string::npos) << status.message;
  }
  EXPECT_EQ(tree.to_json(), DecisionTree::standard().to_json());
}

}  // namespace
}  // namespace jackdaw::gpu
