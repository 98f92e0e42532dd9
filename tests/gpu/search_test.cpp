// Every traversal against a search on the host: exact levels on graphs, and marks on a toy heap.
#include <jackdaw/gpu/traverse/graph.hpp>

#include <algorithm>

#include "tests/gpu/support.hpp"
#include "tests/gpu/word_heap.hpp"

namespace jackdaw::gpu {
namespace {

constexpr Variation queue_driven{Strategy::queue_driven};

struct Edges {
  size_t vertices;
  Words sources{}, targets{}, roots = {0};

  void add(uint32_t from, uint32_t to) {
    sources.push_back(from);
    targets.push_back(to);
  }
  std::vector<Words> by_source() const {
    std::vector<Words> lists(vertices);
    for (size_t i = 0; i < sources.size(); ++i) lists[sources[i]].push_back(targets[i]);
    return lists;
  }
};

Words host_levels(const Edges& edges) {
  const std::vector<Words> lists = edges.by_source();
  Words levels(edges.vertices, unreached), queue = edges.roots;
  for (const uint32_t root : queue) levels[root] = 0;
  for (size_t i = 0; i < queue.size(); ++i) {
    for (const uint32_t target : lists[queue[i]]) {
      if (levels[target] != unreached) continue;
      levels[target] = levels[queue[i]] + 1;
      queue.push_back(target);
    }
  }
  return levels;
}

Degrees host_degrees(const Edges& edges, uint32_t level) {
  const std::vector<Words> lists = edges.by_source();
  const Words levels = host_levels(edges);
  Degrees degrees;
  for (size_t v = 0; v < edges.vertices; ++v) {
    if (levels[v] == level)
      degrees = {degrees.sum + lists[v].size(), std::max<uint64_t>(degrees.max, lists[v].size())};
  }
  return degrees;
}

Edges chain(uint32_t length) {
  Edges edges{length};
  for (uint32_t i = 1; i < length; ++i) edges.add(i - 1, i);
  return edges;
}

Edges binary_tree(uint32_t levels) {
  Edges edges{(size_t{1} << levels) - 1};
  for (uint32_t child = 1; child < edges.vertices; ++child) edges.add((child - 1) / 2, child);
  return edges;
}

DecisionTree tree_of(const std::string& root) {
  DecisionTree tree = DecisionTree::standard();
  EXPECT_EQ(tree.parse(R"({"schema": 2, "origin": "a test", "tree": )" + root + "}").message, "");
  return tree;
}

Edges grid(uint32_t side) {
  Edges edges{size_t{side} * side};
  for (uint32_t v = 0; v < edges.vertices; ++v) {
    for (const uint32_t step : {v % side + 1 < side ? 1 : side, side}) {
      if (v + step >= edges.vertices) continue;
      edges.add(v, v + step);
      edges.add(v + step, v);
    }
  }
  return edges;
}

class Search : public OnEachBackend {
 protected:
  // With loops, repeated edges, repeated roots, unreachable parts, and one hub of `hub_degree`.
  Edges random_graph(size_t vertices, size_t mean_degree, size_t hub_degree = 0) {
    Edges edges{vertices, random_words(vertices * mean_degree, vertices),
                random_words(vertices * mean_degree, vertices),
                random_words(vertices == 0 ? 0 : 3, vertices)};
    if (hub_degree > 0) edges.add(edges.roots[0], 1);
    for (const uint32_t target : random_words(hub_degree, vertices)) edges.add(1, target);
    return edges;
  }

  Graph build(const Edges& edges) {
    Graph graph(context(), edges.vertices, upload(edges.sources), upload(edges.targets));
    graph.add_reverse_edges(context());
    return graph;
  }

  Progress expect_levels(const Edges& edges, const Graph& graph, const SearchOptions& options) {
    const Buffer<uint32_t> levels(context(), edges.vertices);
    const Progress progress = breadth_first_search(context(), graph, upload(edges.roots), levels, options);
    const auto* fixed = std::get_if<Variation>(&options.method);
    EXPECT_EQ(levels.to_host(), host_levels(edges)) << (fixed ? to_string(*fixed) : "mix-and-match") << " on "
                                                    << edges.vertices << ": " << context().recover().message;
    return progress;
  }

  // Lays the graph out as objects, with data among the slots, and returns each vertex's address.
  static std::vector<uint64_t> lay_out(const Edges& edges, std::vector<uint64_t>& words) {
    const std::vector<Words> lists = edges.by_source();
    std::vector<uint64_t> addresses = {0};
    for (const Words& list : lists) addresses.push_back(addresses.back() + 2 + list.size());
    for (const Words& list : lists) {
      words.insert(words.end(), {list.size() + 1, 42});
      for (const uint32_t target : list) words.push_back(2 * addresses[target] + 1);
    }
    return addresses;
  }

  MarkResult expect_marks(const Edges& edges, const MarkPlan& plan) {
    std::vector<uint64_t> words, roots = {no_vertex<uint64_t>};
    const std::vector<uint64_t> addresses = lay_out(edges, words);
    for (const uint32_t root : edges.roots) roots.push_back(addresses[root]);
    const Words levels = host_levels(edges);
    std::vector<uint8_t> expected(words.size());
    for (size_t v = 0; v < edges.vertices; ++v) expected[addresses[v]] = levels[v] != unreached;
    MarkResult result = mark_words(context(), words, roots, plan);
    EXPECT_EQ(result.marks, expected) << context().recover().message;
    return result;
  }
};
JACKDAW_ON_EACH_BACKEND(Search);

TEST_P(Search, EveryVariationFindsEveryLevelAndCountsItsClaims) {
  const Edges edges = random_graph(scaled(700, 200'000), 3, 300);
  const Graph graph = build(edges);
  const Words levels = host_levels(edges);
  for (const Variation variation : all_variations()) {
    const Progress end = expect_levels(edges, graph, {variation});
    EXPECT_EQ(end.claimed, levels.size() - std::ranges::count(levels, unreached)) << to_string(variation);
  }
}

TEST_P(Search, SizesAroundAWarpAndABlock) {
  for (const size_t size : edge_sizes) {
    const Edges edges = random_graph(size, 4);
    const Graph graph = build(edges);
    for (const char* name : {"edge-list/edge", "reverse-edge-list/thread", "vertex-push/thread",
                             "vertex-pull/edge", "warp-push/4x32/warp", "queue-driven"}) {
      expect_levels(edges, graph, {*parse_variation(name)});
    }
    expect_levels(edges, graph, {});
  }
}

TEST_P(Search, AGraphWithNoEdges) {
  const Edges edges{5};
  const Graph graph = build(edges);
  for (const Variation variation : all_variations()) expect_levels(edges, graph, {variation});
}

TEST_P(Search, AnyQueueCapacityGivesExactLevels) {
  for (const Edges& edges : {random_graph(scaled(1500, 50'000), 2, 5000), grid(scaled(24, 100))}) {
    const Graph graph = build(edges);
    for (const size_t capacity : {1, 32, 1 << 20}) {
      const Progress end = expect_levels(edges, graph, {queue_driven, {capacity}});
      if (capacity == 1 && edges.roots.size() > 1) {
        EXPECT_GT(end.spilled, 0U);
      }
    }
  }
}

TEST_P(Search, StrategiesCanChangeAtAnyLevel) {
  const DecisionTree tree = tree_of(R"(
      {"if": "claimed_share", "at_most": 0.02, "then": {"use": ["queue-driven"]}, "else":
      {"if": "claimed_share", "at_most": 0.3, "then": {"use": ["vertex-pull/warp", "edge-list/warp"]}, "else":
      {"if": "claimed_share", "at_most": 0.6, "then": {"use": ["vertex-push/edge"]}, "else":
      {"use": ["queue-driven"]}}}})");
  int sweeps = 0;
  for (const Edges& edges : {grid(scaled(40, 300)), random_graph(scaled(20'000, 300'000), 2)}) {
    const auto count_sweeps = [&](const Progress& progress) {
      const double share = static_cast<double>(progress.claimed) / edges.vertices;
      sweeps += share > 0.02 && share <= 0.6;
    };
    expect_levels(edges, build(edges), {&tree, {16}, count_sweeps});
    expect_levels(edges, Graph(context(), edges.vertices, upload(edges.sources), upload(edges.targets)),
                  {&tree});
  }
  EXPECT_GT(sweeps, 0);
}

TEST_P(Search, SweepsStopOnlyWhereTheTreeSays) {
  const Edges edges = binary_tree(11);
  const Graph graph = build(edges);
  for (const uint32_t level : {5, 6, 7}) {
    const DecisionTree tree =
        tree_of(R"({"if": "frontier", "at_most": )" + std::to_string((1 << level) - 1) + R"(,
        "then": {"if": "frontier", "at_most": 4, "then": {"use": ["edge-list/block"]}, "else": {"use": ["vertex-pull/warp"]}},
        "else": {"if": "claimed_share", "at_most": 0.3, "then": {"use": ["queue-driven"]}, "else": {"use": ["vertex-push/edge"]}}})");
    std::vector<Progress> stops;
    expect_levels(edges, graph, {&tree, {}, [&](const Progress& progress) { stops.push_back(progress); }});
    EXPECT_EQ(stops.at(1).level, level);
    EXPECT_EQ(stops.at(1).frontier, 1U << level);
    EXPECT_EQ(stops.at(1).claimed, (2U << level) - 1);
  }
}

TEST_P(Search, SweepsStopAtALevelThatTheTreeNames) {
  const Edges edges = chain(20);
  const DecisionTree tree = tree_of(
      R"({"if": "level", "at_most": 6.5, "then": {"use": ["edge-list/warp"]}, "else": {"use": ["queue-driven"]}})");
  Words stops;
  expect_levels(edges, build(edges),
                {&tree, {}, [&](const Progress& progress) { stops.push_back(progress.level); }});
  EXPECT_EQ(stops.at(1), 7U);
}

// A sweep's launch ends after `last`, so between them the cases leave the degrees in each of three records.
TEST_P(Search, EveryStrategyCountsItsFrontiersDegrees) {
  const Edges edges = random_graph(scaled(1500, 200'000), 2, 300);
  const Graph graph = build(edges);
  uint32_t last = 0;
  for (const std::string name : {"edge-list/edge", "reverse-edge-list/thread", "vertex-push/warp",
                                 "vertex-pull/block", "warp-push/4x32/warp"}) {
    const DecisionTree tree =
        tree_of(R"({"if": "level", "at_most": )" + std::to_string(last) + R"(, "then": {"use": [")" + name +
                R"("]}, "else": {"use": ["queue-driven"]}})");
    std::vector<Progress> stops;
    expect_levels(edges, graph,
                  {&tree, {.count_degrees = true}, [&](const Progress& stop) { stops.push_back(stop); }});
    ASSERT_EQ(stops.at(1).level, ++last);
    EXPECT_EQ(stops[0].degrees, host_degrees(edges, 0));
    EXPECT_EQ(stops[1].degrees, host_degrees(edges, last)) << name;
    EXPECT_EQ(stops.back().degrees, Degrees{});
  }
}

TEST_P(Search, TheQueueCountsItsFrontiersDegreesThoughItSpills) {
  Edges edges = binary_tree(14);
  for (int more = 0; more < 500; ++more) edges.add(5000, 0);
  const Graph graph = build(edges);
  const DecisionTree tree = tree_of(R"({"use": ["queue-driven"]})");
  std::vector<Progress> stops;
  const Progress end = expect_levels(
      edges, graph, {&tree, {.queue_capacity = 1, .count_degrees = true}, [&](const Progress& stop) {
                       stops.push_back(stop);
                     }});
  EXPECT_GT(end.spilled, 0U);
  ASSERT_GT(stops.size(), 2U);
  stops.pop_back();
  for (const Progress& stop : stops) EXPECT_EQ(stop.degrees, host_degrees(edges, stop.level)) << stop.level;
}

TEST_P(Search, SweepsStopAtAHubWithNoLaunchToFindIt) {
  Edges edges = chain(20);
  for (int more = 0; more < 99; ++more) edges.add(11, 0);
  const Graph graph = build(edges);
  const auto search = [&](const std::string& test) {
    const DecisionTree tree = tree_of(
        "{" + test + R"(, "then": {"use": ["vertex-push/warp"]}, "else": {"use": ["queue-driven"]}})");
    std::vector<std::pair<Progress, uint64_t>> stops;
    const uint64_t before = context().counters().launches;
    expect_levels(edges, graph, {&tree, {}, [&](const Progress& stop) {
                                   stops.emplace_back(stop, context().counters().launches - before);
                                 }});
    return stops.at(1);
  };
  const auto [blind_stop, blind_launches] = search(R"("if": "level", "at_most": 10)");
  EXPECT_EQ(blind_stop.degrees, std::nullopt);
  for (const char* test :
       {R"("if": "frontier_edges", "at_most": 99)", R"("if": "frontier_edge_share", "at_most": 0.8)",
        R"("if": "frontier_max_degree", "at_most": 99)"}) {
    const auto [stop, launches] = search(test);
    EXPECT_EQ(stop.level, 11U) << test;
    EXPECT_EQ(stop.degrees, (Degrees{100, 100}));
    EXPECT_EQ(launches, blind_launches);
  }
}

// Vertex v of the chain has 52 + v slots if it is a hub.
TEST_P(Search, DegreesThatNothingCountedAreFoundByAPass) {
  Edges edges = chain(12);
  for (const uint32_t hub : {3, 4, 8})
    for (uint32_t more = 0; more < 50 + hub; ++more) edges.add(hub, 0);
  std::vector<uint64_t> words;
  lay_out(edges, words);
  const DecisionTree tree =
      tree_of(R"({"if": "frontier_edges", "at_most": 9, "then": {"use": ["vertex-push/warp"]}, "else":
      {"if": "frontier_edges", "at_most": 55, "then": {"use": ["queue-driven"]}, "else":
      {"if": "frontier_edges", "at_most": 56, "then": {"use": ["warp-push/32x4/warp"]}, "else": {"use": ["queue-driven"]}}}})");
  // Sweeps to vertex 3, the caller's own step to 4, sweeps to 8, and the queue.
  const std::vector<Consultation> steps = consult_at_each_step(context(), words, {0}, tree, 1);
  ASSERT_EQ(steps.size(), 4U);
  EXPECT_EQ(steps[0].counted, std::nullopt);
  EXPECT_EQ(to_string(steps[0].choice), "vertex-push/warp");
  EXPECT_EQ(steps[1].counted, (Degrees{55, 55}));
  EXPECT_EQ(steps[2].counted, std::nullopt);
  EXPECT_EQ(to_string(steps[2].choice), "warp-push/32x4/warp");
  EXPECT_EQ(steps[3].counted, (Degrees{60, 60}));
}

TEST_P(Search, SweepsNoteWhenEachLevelStarts) {
  const Edges edges = chain(5);
  const auto starts = Buffer<uint64_t>::zeroed(context(), 4);
  expect_levels(edges, build(edges), {Variation{Strategy::vertex_push}, {.level_starts = starts}});
  const std::vector<uint64_t> ticks = starts.to_host();
  EXPECT_TRUE(std::ranges::is_sorted(ticks));
  EXPECT_GT(ticks.at(0), 0U);
  EXPECT_GT(ticks.at(3), ticks.at(0));
}

TEST_P(Search, TheQueueTakesFewLaunchesForAChainAndStopsAsAFrontierWidens) {
  const DecisionTree tree = tree_of(
      R"({"if": "frontier", "at_most": 1024, "then": {"use": ["queue-driven"]}, "else": {"use": ["vertex-push/warp"]}})");
  const auto stops_on = [&](const Edges& edges) {
    Words levels;
    const Graph graph(context(), edges.vertices, upload(edges.sources), upload(edges.targets));
    expect_levels(edges, graph,
                  {&tree, {}, [&](const Progress& progress) { levels.push_back(progress.level); }});
    return levels;
  };
  EXPECT_LT(stops_on(chain(scaled(3000, 100'000))).size(), 12U);
  const Words stops = stops_on(binary_tree(16));
  ASSERT_EQ(stops.size(), 3U);  // the roots, one step to about 4,096 vertices, and the sweeps
  EXPECT_NEAR(stops[1], 12, 1);
}

TEST_P(Search, AGraphKnowsItsShape) {
  const GraphShape shape = build({4, {0, 0, 0, 2}, {1, 2, 3, 0}}).shape();
  EXPECT_EQ(shape.vertices, 4U);
  EXPECT_EQ(shape.edges, 4U);
  EXPECT_EQ(shape.max_degree, 3U);
  EXPECT_DOUBLE_EQ(shape.degree_deviation, std::sqrt(1.5));
}

TEST_P(Search, BadEdgesRootsAndChoicesAreErrors) {
  for (const Edges& edges :
       {Edges{3, {0, 3}, {1, 2}}, Edges{3, {0, 1}, {1, UINT32_MAX}}, Edges{0, {0}, {0}}}) {
    EXPECT_EQ(build(edges).shape().vertices, 0U);
    EXPECT_EQ(outcome(), Error::bad_edge);
  }
  const Graph graph(context(), 2, upload({0}), upload({1}));
  const Buffer<uint32_t> levels(context(), 2);
  breadth_first_search(context(), graph, upload({2}), levels);
  EXPECT_EQ(outcome(), Error::bad_root);
  for (const Variation variation : {Variation{Strategy::vertex_pull}, Variation{Strategy::warp_push}}) {
    breadth_first_search(context(), graph, upload({0}), levels, {variation});
    EXPECT_EQ(outcome(), Error::bad_argument);
  }
  for (const Strategy strategy : {Strategy::queue_driven, Strategy::vertex_push}) {
    mark_words(context(), {1, 99}, {0}, {Variation{strategy}});
    EXPECT_EQ(outcome(), Error::bad_edge);
  }
}

TEST_P(Search, MarksAHeapThroughItsOwnView) {
  const Edges edges = random_graph(scaled(2000, 200'000), 2, 5000);
  expect_marks(edges, {});
  for (const char* name : {"vertex-push/warp", "warp-push/32x4/block"})
    expect_marks(edges, {parse_variation(name)});
  for (const size_t capacity : {1, 64, 1 << 20}) {
    const MarkResult result = expect_marks(edges, {queue_driven, {capacity}});
    if (capacity != 64) {
      EXPECT_EQ(result.progress.spilled > 0, capacity == 1);
    }
  }
}

TEST_P(Search, ALongArrayOfOneObjectIsVisitedOnce) {
  const size_t slots = scaled(50'000, 10'000'000);
  const Edges edges{2, Words(slots, 0), Words(slots, 1)};
  const Graph graph = build(edges);
  for (const size_t capacity : {1, 1 << 20}) {
    EXPECT_EQ(expect_levels(edges, graph, {queue_driven, {capacity}}).claimed, 2U);
  }
}

TEST_P(Search, StopsAtAHorizonAndTakesMoreRoots) {
  std::vector<uint64_t> words;
  Edges edges = chain(100);
  edges.vertices = 102;
  const std::vector<uint64_t> addresses = lay_out(edges, words);
  for (const Variation variation : {queue_driven, Variation{Strategy::vertex_push}}) {
    const MarkResult result =
        mark_words(context(), words, {0}, {variation, {}, 40, {addresses[70], addresses[101]}});
    EXPECT_EQ(result.frontier_at_pause, std::vector{addresses[40]});
    EXPECT_EQ(result.progress.claimed, 101U);
    EXPECT_EQ(std::ranges::count(result.marks, 1), 101);
    EXPECT_EQ(result.marks.at(addresses[100]), 0);
  }
}

}  // namespace
}  // namespace jackdaw::gpu
