// Each kernel gives a block to each region or area.
#include "gc/offload/kernels/compaction.hpp"

#include <jackdaw/gpu/simt/scan.hpp>

#include "gc/offload/tuning.hpp"

namespace jackdaw::kernels {
namespace {

constexpr uint32_t warps = gpu::default_threads / gpu::warp_size;

JACKDAW_DEVICE bool refers_to_source(const Compaction& compaction, uint64_t value) {
  const uint64_t region = jd_decode(&compaction.marked.heap.decoder, value) >> JD_REGION_WORD_SHIFT;
  return region < compaction.moves.size() && compaction.moves[region].moves;
}

// For a reference to a source.
JACKDAW_DEVICE uint64_t moved(const Compaction& compaction, uint64_t reference) {
  const uint64_t word = jd_decode(&compaction.marked.heap.decoder, reference);
  const uint32_t offset = survivor_offset(compaction.blocks.data(), word);
  return reference +
         (destination_of(compaction.moves[word >> JD_REGION_WORD_SHIFT], offset) - word) * sizeof(uint64_t);
}

// Calls `visit(slot)` for this thread's share of the area's slots that refer to a source.
template <class Visit>
JACKDAW_DEVICE void for_each_slot_to_update(const Compaction& compaction, Area area, Visit&& visit) {
  for_each_slot(compaction.marked, area, [&](uint64_t slot) {
    if (refers_to_source(compaction, compaction.marked.heap.words[slot])) visit(slot);
  });
}

struct CountSlots {
  static constexpr uint32_t shared_bytes = warps * sizeof(uint32_t);
  Compaction compaction;
  gpu::Span<const Area> areas;
  gpu::Span<uint64_t> counts;

  JACKDAW_DEVICE void operator()() const {
    uint32_t count = 0;
    for_each_slot_to_update(compaction, areas[gpu::block_index()], [&](uint64_t) { ++count; });
    count = gpu::block_scan(count, gpu::SharedMemory().take<uint32_t>(warps)).total;
    if (gpu::thread_index() == 0) counts[gpu::block_index()] = count;
  }
};

struct ListSlots {
  static constexpr uint32_t shared_bytes = sizeof(uint32_t);
  Compaction compaction;
  gpu::Span<const Area> areas;
  gpu::Span<const uint64_t> starts;
  gpu::Span<uint16_t> offsets;

  JACKDAW_DEVICE void operator()() const {
    const Area area = areas[gpu::block_index()];
    const uint64_t start = starts[gpu::block_index()];
    if (start == starts[gpu::block_index() + 1]) return;
    const auto listed = gpu::SharedMemory().take<uint32_t>(1);
    listed.fill(0);
    gpu::sync_block();
    for_each_slot_to_update(compaction, area, [&](uint64_t slot) {
      offsets[start + listed.atomic_add(0, 1)] = slot - area.first;
      uint64_t& value = compaction.marked.heap.words[slot];
      value = moved(compaction, value);
    });
  }
};

// Packs each source's survivors, less their raw bytes, into a region's worth of `packed`.
struct Pack {
  Compaction compaction;
  Regions sources;
  gpu::Span<uint64_t> packed;

  JACKDAW_DEVICE void operator()() const {
    const HeapView& heap = compaction.marked.heap;
    for_each_object(compaction.marked, region_start(sources[gpu::block_index()]), [&](Vertex object) {
      const uint64_t to =
          region_start(gpu::block_index()) + survivor_offset(compaction.blocks.data(), object);
      const gpu::EdgeRange slots = heap.edges(object);
      packed[to] = heap.words[object];
      for (uint64_t i = 0; i < slots.count; ++i) {
        const uint64_t value = heap.words[slots.first + i];
        packed[to + slots.first - object + i] =
            refers_to_source(compaction, value) ? moved(compaction, value) : value;
      }
    });
  }
};

struct Place {
  Compaction compaction;
  Regions sources;
  gpu::Span<const uint32_t> live_words;
  gpu::Span<const uint64_t> packed;

  JACKDAW_DEVICE void operator()() const {
    const uint32_t source = sources[gpu::block_index()];
    const Move move = compaction.moves[source];
    block_for(live_words[source], [&](uint32_t offset) {
      compaction.marked.heap.words[destination_of(move, offset)] =
          packed[region_start(gpu::block_index()) + offset];
    });
  }
};

}  // namespace

void count_slots(gpu::Context& context, const Compaction& compaction, gpu::Span<const Area> areas,
                 gpu::Span<uint64_t> starts) {
  gpu::launch(context, areas.size(), CountSlots{compaction, areas, starts});
  gpu::exclusive_scan<uint64_t>(context, starts.subspan(0, areas.size()), starts);
}

void list_slots(gpu::Context& context, const Compaction& compaction, gpu::Span<const Area> areas,
                gpu::Span<const uint64_t> starts, gpu::Span<uint16_t> offsets) {
  gpu::launch(context, areas.size(), ListSlots{compaction, areas, starts, offsets});
}

// No survivor goes to a later source than its own, so a batch overwrites only what has been packed.
void move_survivors(gpu::Context& context, const Compaction& compaction, Regions sources,
                    gpu::Span<const uint32_t> live_words) {
  const size_t batch =
      std::min(sources.size(), context.info().multiprocessors * tuning::sources_per_multiprocessor);
  const gpu::Buffer<uint64_t> packed(context, region_start(batch));
  for (size_t first = 0; first < sources.size(); first += batch) {
    const Regions some = sources.subspan(first, batch);
    gpu::launch(context, some.size(), Pack{compaction, some, packed});
    gpu::launch(context, some.size(), Place{compaction, some, live_words, packed});
  }
}

}  // namespace jackdaw::kernels
