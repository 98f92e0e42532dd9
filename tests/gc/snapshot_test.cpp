// Heap snapshots, read as DevTools reads them: through the field lists in the file's own header.
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <jackdaw/heap.hpp>
#include <nlohmann/json.hpp>

namespace jackdaw {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

struct Graph {
  std::vector<std::string> nodes;  // "name size"
  std::vector<std::string> edges;  // "from type label to"
};

Graph take_snapshot(Mutator& mutator) {
  const std::string path = testing::TempDir() + std::to_string(getpid()) + ".heapsnapshot";
  EXPECT_TRUE(jd_write_snapshot(mutator.get(), path.c_str())) << jd_last_error();
  const auto file = nlohmann::json::parse(std::ifstream(path));
  unlink(path.c_str());

  const auto& meta = file["snapshot"]["meta"];
  const std::vector<std::string> fields = meta["node_fields"];
  const std::vector<std::string> strings = file["strings"];
  const std::vector<size_t> nodes = file["nodes"];
  const std::vector<size_t> edges = file["edges"];
  const auto field = [&](size_t node, const char* name) {
    return nodes.at(node + (std::ranges::find(fields, name) - fields.begin()));
  };
  const auto name = [&](size_t node) { return strings.at(field(node, "name")); };

  Graph graph;
  size_t edge = 0;
  for (size_t node = 0; node < nodes.size(); node += fields.size()) {
    graph.nodes.push_back(name(node) + " " + std::to_string(field(node, "self_size")));
    for (size_t count = field(node, "edge_count"); count > 0; --count, edge += 3) {
      const std::string type = meta["edge_types"][0][edges.at(edge)];
      const std::string label = type != "element" ? strings.at(edges[edge + 1])
                                : node == 0       ? "root"
                                                  : std::to_string(edges[edge + 1]);
      graph.edges.push_back(
          (testing::Message() << name(node) << " " << type << " " << label << " " << name(edges[edge + 2]))
              .GetString());
    }
  }
  EXPECT_EQ(edge, edges.size());
  EXPECT_EQ(file["snapshot"]["node_count"], graph.nodes.size());
  EXPECT_EQ(file["snapshot"]["edge_count"], graph.edges.size());
  return graph;
}

TEST(Snapshot, HasTheLiveObjectsAndTheirLinks) {
  for (const char* options :
       {"verify=on", "verify=on,ref-mask=7,ref-tag=1,address-mask=0xfffffffffffffff8"}) {
    Heap heap(options);
    Mutator mutator(heap);
    const Root table = mutator.allocate(heap.define_type("table"), 4000);
    mutator.store(table, 1, Immediate{42});
    mutator.store(table, 2, table);
    mutator.store(table, 3999, mutator.allocate_pinned(heap.define_type("a \"buffer\"\n"), 0, 56));
    (void)mutator.allocate(heap.define_type("garbage"), 2);

    const Graph graph = take_snapshot(mutator);
    EXPECT_THAT(graph.nodes, UnorderedElementsAre("(roots) 0", "table 32008", "a \"buffer\"\n 64"));
    EXPECT_THAT(graph.edges, UnorderedElementsAre("(roots) element root table", "table element 2 table",
                                                  "table element 3999 a \"buffer\"\n"));
  }
}

TEST(Snapshot, AnEphemeronHoldsItsKeyWeakly) {
  Heap heap("verify=on");
  Mutator mutator(heap);
  Root key = mutator.allocate(heap.define_type("key"), 0);
  const Root entry = mutator.ephemeron(key, mutator.allocate(heap.define_type("datum"), 0));
  EXPECT_THAT(take_snapshot(mutator).edges,
              UnorderedElementsAre("(roots) element root key", "(roots) element root ephemeron",
                                   "ephemeron weak key key", "ephemeron internal value datum"));
  key = Root(mutator);
  EXPECT_THAT(take_snapshot(mutator).edges, UnorderedElementsAre("(roots) element root ephemeron"));
}

TEST(Snapshot, AnEmptyHeapHasOnlyTheRoots) {
  Heap heap;
  Mutator mutator(heap);
  EXPECT_THAT(take_snapshot(mutator).nodes, UnorderedElementsAre("(roots) 0"));
}

// A short file meets the full disk only when it is flushed, and a long one in the middle of the pause.
TEST(Snapshot, AFileThatCannotBeWrittenIsAnErrorThatLeavesTheHeapIntact) {
  Heap heap("verify=on");
  Mutator mutator(heap);
  const jd_type cell = heap.define_type("cell");
  EXPECT_FALSE(jd_write_snapshot(mutator.get(), "/no/such/folder/heap"));
  EXPECT_THAT(jd_last_error(), HasSubstr("'/no/such/folder/heap': No such file"));

  Root list(mutator);
  for (const int cells : {1, 9999}) {
    for (int i = 0; i < cells; ++i) {
      const Root head = mutator.allocate(cell, 1);
      mutator.store(head, 0, list);
      list = head;
    }
    EXPECT_FALSE(jd_write_snapshot(mutator.get(), "/dev/full"));
    EXPECT_THAT(jd_last_error(), HasSubstr("'/dev/full': No space left"));
  }
  EXPECT_EQ(take_snapshot(mutator).edges.size(), 10000);
}

}  // namespace
}  // namespace jackdaw
