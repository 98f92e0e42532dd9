#include "gc/mark/cpu_marker.hpp"

namespace jackdaw {

CpuMarker::CpuMarker(Context& context)
    : context_(context),
      overflow_(context.space, Marking::whole_heap),
      tracer_(context, {context.space.regions.used_count() * region_bytes, context.space.used_bytes() / 4},
              *this) {}

void CpuMarker::mark(std::span<const Slots> roots) {
  for (const Slots range : roots) tracer_.add_roots(range);
  tracer_.run();
}

size_t CpuMarker::take_marked_bytes() {
  size_t words = 0;
  for (TraceWorker& worker : context_.workers) words += std::exchange(worker.marked_words, 0);
  return words * word_bytes;
}

}  // namespace jackdaw
