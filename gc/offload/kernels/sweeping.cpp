#include "gc/offload/kernels/sweeping.hpp"

#include <jackdaw/gpu/simt/buffer.hpp>
#include <jackdaw/gpu/simt/launch.hpp>
#include <jackdaw/gpu/sort/sort.hpp>

#include "gc/offload/tuning.hpp"

namespace jackdaw::kernels {
namespace {

constexpr uint32_t words_in_region = 1U << JD_REGION_WORD_SHIFT, rows_in_region = words_in_region / 32;
constexpr uint32_t small_words = tuning::small_class_words, medium_words = tuning::medium_class_words;
constexpr uint32_t most_slots = tuning::slots_per_candidate;

// A block paints its region's live words in shared memory, and then measures the gaps.
struct SweepRegion {
  enum Total : uint32_t { objects, live, usable = live + 3, totals = usable + 3 };
  static constexpr uint32_t shared_bytes = (rows_in_region + totals + 1) * sizeof(uint32_t);
  MarkedHeap marked;
  Regions regions;
  gpu::Span<RegionSummary> summaries;
  gpu::Span<uint32_t> holes;

  // Stays within the region even if a header is wrong.
  JACKDAW_DEVICE static void paint(gpu::Shared<uint32_t> rows, uint32_t first, uint32_t words) {
    const uint32_t end = first + words < words_in_region ? first + words : words_in_region;
    for (uint32_t word = first; word < end; word = word / 32 * 32 + 32) {
      const uint32_t left = end - word;
      rows.atomic_or(word / 32, (left < 32 ? (1U << left) - 1 : ~0U) << word % 32);
    }
  }

  JACKDAW_DEVICE static uint32_t end_of_gap(gpu::Shared<uint32_t> rows, uint32_t first) {
    for (uint32_t word = first; word < words_in_region; word = word / 32 * 32 + 32)
      if (const uint32_t painted = rows.load(word / 32) >> word % 32) return word + gpu::lowest_bit(painted);
    return words_in_region;
  }

  JACKDAW_DEVICE void operator()() const {
    gpu::SharedMemory memory;
    const auto rows = memory.take<uint32_t>(rows_in_region), sums = memory.take<uint32_t>(totals);
    rows.fill(0);
    sums.fill(0);
    gpu::sync_block();

    const uint64_t region = regions[gpu::block_index()];
    uint32_t own[totals] = {};
    for_each_object(marked, region_start(region), [&](Vertex object) {
      const uint32_t words = words_of(marked.heap.words[object]);
      paint(rows, object % words_in_region, words);
      ++own[objects];
      own[live] += words <= small_words ? words : 0;
      own[live + 1] += words > small_words && words <= medium_words ? words : 0;
      own[live + 2] += words > medium_words ? words : 0;
    });
    gpu::sync_block();

    block_for(rows_in_region, [&](uint32_t row) {
      const uint32_t free = ~rows.load(row), free_before = row != 0 ? ~rows.load(row - 1) >> 31 : 0;
      holes[region * rows_in_region + row] = free;
      for (uint32_t starts = free & ~(free << 1 | free_before); starts != 0; starts &= starts - 1) {
        const uint32_t first = row * 32 + gpu::lowest_bit(starts), words = end_of_gap(rows, first) - first;
        own[usable] += words >= JD_MIN_OBJECT_BYTES / sizeof(uint64_t) ? words : 0;
        own[usable + 1] += words > small_words ? words : 0;
        own[usable + 2] += words > medium_words ? words : 0;
      }
    });
    JACKDAW_UNROLL
    for (uint32_t total = 0; total < totals; ++total)
      if (own[total] != 0) sums.atomic_add(total, own[total]);
    gpu::sync_block();
    if (gpu::thread_index() == 0)
      summaries[region] = {sums.load(objects),
                           {sums.load(live), sums.load(live + 1), sums.load(live + 2)},
                           {sums.load(usable), sums.load(usable + 1), sums.load(usable + 2)}};
  }
};

// The H-P sorts move no values, so a key holds its region too. That also makes the keys distinct.
constexpr uint32_t fullness_bins = tuning::sweep_order_bins;

struct MakeKey {
  Regions regions;
  gpu::Span<const RegionSummary> summaries;
  gpu::Span<uint32_t> keys;

  JACKDAW_DEVICE void operator()(size_t i) const {
    const RegionSummary summary = summaries[regions[i]];
    const uint32_t words = summary.live_words[0] + summary.live_words[1] + summary.live_words[2];
    const uint32_t bin = (words * (fullness_bins - 1) + words_in_region - 1) / words_in_region;
    keys[i] = bin * summaries.size() + regions[i];
  }
};

struct RegionOfKey {
  gpu::Span<uint32_t> keys;
  uint32_t regions;

  JACKDAW_DEVICE void operator()(size_t i) const { keys[i] = keys[i] % regions; }
};

// A thread for each word of the large part's marks.
struct ListLarge {
  MarkedHeap marked;
  gpu::Span<LargeObject> objects;
  gpu::Span<uint32_t> count;

  JACKDAW_DEVICE void operator()(size_t i) const {
    const HeapView& heap = marked.heap;
    const Vertex first = heap.small_words + i * vertices_per_mark_word;
    for (uint32_t bits = marked.marks[first / vertices_per_mark_word]; bits != 0; bits &= bits - 1) {
      const Vertex object = first + gpu::lowest_bit(bits);
      if (const uint32_t place = gpu::atomic_add(count[0], 1); place < objects.size())
        objects[place] = {heap.heap_word_of(object),
                          jd_words_for(heap.words[object - 2], heap.words[object - 1]), heap.edges(object)};
    }
  }
};

// Calls `visit(slot, candidate's number)` for this thread's share of its block's area.
template <class Visit>
JACKDAW_DEVICE void for_each_candidate_slot(const CandidateSlots& slots, Visit&& visit) {
  const HeapView& heap = slots.marked.heap;
  for_each_slot(slots.marked, slots.areas[gpu::block_index()], [&](uint64_t slot) {
    const uint64_t region = jd_decode(&heap.decoder, heap.words[slot]) >> JD_REGION_WORD_SHIFT;
    if (region >= slots.numbers.size() || region == heap.heap_word_of(slot) >> JD_REGION_WORD_SHIFT) return;
    if (const uint32_t number = slots.numbers[region]; number != CandidateSlots::no_candidate)
      visit(slot, number);
  });
}

struct CountCandidateSlots {
  CandidateSlots slots;
  gpu::Span<uint32_t> counts;

  JACKDAW_DEVICE void operator()() const {
    for_each_candidate_slot(slots, [&](uint64_t, uint32_t number) {
      if (gpu::atomic_load(counts[number]) <= most_slots) gpu::atomic_add(counts[number], 1);
    });
  }
};

struct ListCandidateSlots {
  CandidateSlots slots;
  gpu::Span<const uint32_t> counts;
  gpu::Span<uint32_t> next;
  gpu::Span<uint64_t> heap_words;

  JACKDAW_DEVICE void operator()() const {
    for_each_candidate_slot(slots, [&](uint64_t slot, uint32_t number) {
      if (counts[number] <= most_slots)
        heap_words[gpu::atomic_add(next[number], 1)] = slots.marked.heap.heap_word_of(slot);
    });
  }
};

}  // namespace

void sweep_regions(gpu::Context& context, const MarkedHeap& marked, Regions regions,
                   gpu::Span<RegionSummary> summaries, gpu::Span<uint32_t> holes) {
  gpu::launch(context, regions.size(), SweepRegion{marked, regions, summaries, holes});
}

void sort_emptiest_first(gpu::Context& context, Regions regions, gpu::Span<const RegionSummary> summaries,
                         gpu::Span<uint32_t> sorted) {
  const gpu::Buffer<uint32_t> keys(context, regions.size());
  gpu::for_each(context, regions.size(), MakeKey{regions, summaries, keys});
  gpu::sort_keys(context, keys, sorted,
                 {.range = fullness_bins * summaries.size(), .keys = gpu::Keys::distinct});
  gpu::for_each(context, regions.size(), RegionOfKey{sorted, static_cast<uint32_t>(summaries.size())});
}

void list_large_objects(gpu::Context& context, const MarkedHeap& marked, gpu::Span<LargeObject> objects,
                        gpu::Span<uint32_t> count) {
  gpu::for_each(context, (marked.heap.words.size() - marked.heap.small_words) / vertices_per_mark_word,
                ListLarge{marked, objects, count});
}

void count_candidate_slots(gpu::Context& context, const CandidateSlots& slots, gpu::Span<uint32_t> counts) {
  gpu::launch(context, slots.areas.size(), CountCandidateSlots{slots, counts});
}

void list_candidate_slots(gpu::Context& context, const CandidateSlots& slots,
                          gpu::Span<const uint32_t> counts, gpu::Span<uint32_t> next,
                          gpu::Span<uint64_t> heap_words) {
  gpu::launch(context, slots.areas.size(), ListCandidateSlots{slots, counts, next, heap_words});
}

}  // namespace jackdaw::kernels
