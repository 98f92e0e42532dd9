#include "bench/pauses/subject.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/lab/machine.hpp"
#include "bench/pauses/specimen.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kDefaultHeapMib = 1200;  // for kDefaultNodes
constexpr size_t kLeastHeapMib = 64;      // leaves room for what a JVM allocates for itself
constexpr size_t kHeapPerByte = 6;        // so that a quarter of the heap holds a shape with room to spare
constexpr NodeId kWarmUpShare = 16;       // large enough to start the workers, small enough to cost little

size_t heap_mib_for(NodeId nodes, size_t allocated_bytes) {
  const size_t mib = std::max(
      {kLeastHeapMib, kDefaultHeapMib * nodes / kDefaultNodes, kHeapPerByte * allocated_bytes / kMiB});
  return (mib + 15) / 16 * 16;
}

}  // namespace

Subject::Subject(const Shape& shape, NodeId nodes)
    : warm_up(shape.draw(std::max(kMinNodes, nodes / kWarmUpShare))),
      blueprint(shape.draw(nodes)),
      heap_mib(heap_mib_for(nodes, blueprint.allocated_bytes())) {}

// The nursery is HotSpot's eden: half of a young generation that is half of the heap.
Contender Subject::contender(jd_collection kind, int workers, const std::string& gc, int age) const {
  const std::string options = join_options(
      fmt::format("min-heap={0}m,max-heap={0}m,nursery={1}m,workers={2}", heap_mib, heap_mib / 4, workers),
      gc);
  return {own_series(gc), [=, this] { return time_pause(options, warm_up, blueprint, kind, age); }};
}

void require_memory_for(NodeId nodes) { require_memory(heap_mib_for(nodes, 0)); }

}  // namespace jackdaw::bench
