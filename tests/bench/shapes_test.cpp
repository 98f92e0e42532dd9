// The heap shapes, the check of their survivors, and the simulation that traces them.
#include "bench/pauses/shapes.hpp"

#include <gmock/gmock.h>

#include <set>

#include "bench/pauses/specimen.hpp"
#include "bench/pauses/walk.hpp"
#include "bench/scaling/simulation.hpp"

namespace jackdaw::bench {
namespace {

constexpr NodeId kNodes = 30'000;

std::vector<Shape> all_shapes() {
  std::vector<Shape> shapes(standard_shapes().begin(), standard_shapes().end());
  shapes.insert(shapes.end(), other_shapes().begin(), other_shapes().end());
  return shapes;
}

Blueprint draw(std::string_view name) {
  const std::vector<Shape> shapes = all_shapes();
  return std::ranges::find(shapes, name, &Shape::name)->draw(kNodes);
}

struct Reachable {
  size_t nodes = 0, bytes = 0;
};

Reachable reachable(const Blueprint& blueprint) {
  Reachable found;
  std::vector<bool> seen(blueprint.size());
  for (std::vector<NodeId> stack = blueprint.roots; !stack.empty();) {
    const NodeId node = stack.back();
    stack.pop_back();
    if (node == kNull || seen[node]) continue;
    seen[node] = true;
    ++found.nodes;
    found.bytes += blueprint.forms[node].heap_bytes();
    for (size_t slot = 0; slot < blueprint.forms[node].slots(); ++slot)
      stack.push_back(blueprint.link(node, slot));
  }
  return found;
}

TEST(Shapes, EachHasTheStatedLiveDataAndGarbage) {
  for (const Shape& shape : all_shapes()) {
    SCOPED_TRACE(shape.name);
    const Blueprint blueprint = shape.draw(kNodes);
    const Reachable live = reachable(blueprint);
    const double nodes = blueprint.size();
    EXPECT_NEAR(live.nodes / nodes, shape.name == "graph" ? 0.8 : 1, shape.name == "graph" ? 0.02 : 0);
    EXPECT_NEAR(blueprint.allocations.size() / nodes, 1.5, 0.1);
    EXPECT_NEAR(live.bytes / (24.0 * kNodes), 1, 0.4);
  }
}

TEST(Shapes, TheHeapKeepsExactlyWhatTheBlueprintReaches) {
  for (const Shape& shape : all_shapes()) {
    const Blueprint blueprint = shape.draw(kNodes);
    const bench::Run run = time_pause("nursery=8m,verify=on", shape.draw(kMinNodes), blueprint, JD_FULL);
    EXPECT_EQ(run.pauses.at(0).live_bytes, reachable(blueprint).bytes) << shape.name;
  }
}

TEST(Shapes, AWalkVisitsEachLiveNodeOnce) {
  for (const Shape& shape : all_shapes()) {
    const Blueprint blueprint = shape.draw(kNodes);
    const std::set<NodeId> roots(blueprint.roots.begin(), blueprint.roots.end());
    if (roots.size() == blueprint.roots.size())
      EXPECT_EQ(blueprint.walked, reachable(blueprint).nodes) << shape.name;
    else  // a root that is listed twice is walked twice
      EXPECT_NEAR(blueprint.walked, reachable(blueprint).nodes, 0.05 * kNodes) << shape.name;
  }
}

TEST(Shapes, APermutedTreeIsWalkedInTheOrderOfItsAllocation) {
  for (const char* name : {"mirrored", "permuted"}) {
    struct Numbers {
      Blueprint blueprint;
      NodeId last = kNull;
      size_t slots(NodeId node) {
        EXPECT_EQ(node, ++last);
        return blueprint.forms[node].slots();
      }
      NodeId follow(NodeId node, size_t slot) { return blueprint.link(node, slot); }
    } numbers{draw(name)};
    EXPECT_NE(numbers.blueprint.link(0, 0), 1);
    EXPECT_EQ(walk(numbers, numbers.blueprint.slot_order, 0, kNull), numbers.blueprint.size());
  }
}

TEST(Shapes, ACollectionWhileBuildingIsAnError) {
  const Blueprint blueprint = draw("tree");
  Heap heap("nursery=8m,stress=20000");
  Mutator mutator(heap);
  EXPECT_THROW(Specimen(heap, mutator, blueprint), std::runtime_error);
}

TEST(Shapes, TheCheckFindsALostLinkALostSharingAndAChangedByte) {
  const auto expect_found = [](std::string_view shape, auto damage) {
    const Blueprint blueprint = draw(shape);
    Heap heap("nursery=8m");
    Mutator mutator(heap);
    const Specimen specimen(heap, mutator, blueprint);
    specimen.check();
    damage(specimen.root(), mutator.get());
    EXPECT_THROW(specimen.check(), std::runtime_error) << shape;
  };
  expect_found("tree", [](jd_object* root, jd_mutator*) { jd_slots(root)[1] = 0; });
  expect_found("doubly-linked", [](jd_object* root, jd_mutator* m) {
    jd_object* twin = jd_allocate(m, jd_type_of(root), 2, 0);
    jd_copy_slots(m, twin, 0, root, 0, 2);
    jd_slots(jd_deref(jd_load(root, 1)))[0] = jd_ref(twin);
  });
  expect_found("raw-heavy", [](jd_object* object, jd_mutator*) {
    while (jd_slot_count(object) > 0) object = jd_deref(jd_load(object, 0));
    ++static_cast<uint8_t*>(jd_raw(object))[jd_raw_size(object) - 1];
  });
}

TEST(Simulation, EveryPolicyTracesAndCopiesEachLiveObjectOnce) {
  for (const char* shape : {"graph", "raw-heavy", "list"}) {
    const Blueprint blueprint = draw(shape);
    const Reachable live = reachable(blueprint);
    for (const unsigned workers : {1, 2, 3, 70}) {
      for (const auto termination : {TerminationPolicy::spinless, TerminationPolicy::spin}) {
        const SimulatedPause pause =
            simulate(blueprint, {workers, std::min(workers - 1, 3U), termination, 1}, {});
        EXPECT_EQ(pause.traced_objects, live.nodes) << shape << workers;
        EXPECT_EQ(pause.copied_bytes, live.bytes) << shape << workers;
      }
    }
  }
}

TEST(Simulation, TimeFollowsTheCostsAndTheWorkers) {
  const auto simulated_ms = [](const char* shape, unsigned workers) {
    return simulate(draw(shape), {workers, workers - 1, TerminationPolicy::spinless, 1}, {}).ms;
  };
  const double work_ms = kNodes * (Costs().object + 24 * Costs().byte) / 1e6;
  EXPECT_NEAR(simulated_ms("tree", 1) / work_ms, 1, 0.01);
  EXPECT_NEAR(simulated_ms("tree", 4) / work_ms, 0.28, 0.03);
  EXPECT_GE(simulated_ms("list", 4), work_ms);
}

}  // namespace
}  // namespace jackdaw::bench
