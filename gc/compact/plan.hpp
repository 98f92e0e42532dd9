// Decides, from the marks alone, which regions move and where each of their survivors goes.
//
// A histogram gives the live words of each region, and a counting sort orders the regions by them. The
// densest stay, for as long as the garbage left among them is small. The others are sources. Prefix sums then
// pack the sources' survivors, in address order, into a few free regions followed by the sources themselves.
// A survivor therefore never goes later in that sequence than it came from, and compaction needs no free
// memory at all.
#pragma once

#include <vector>

#include "gc/compact/plan_format.hpp"
#include "gc/trace/context.hpp"

namespace jackdaw {

// Gives the value that a slot will hold. Small enough to live in registers.
struct Relocator {
  jd_decoder decoder;  // covers only the regions that exist
  const Move* moves;
  const PlanBlock* blocks;

  jd_value operator()(jd_value value) const {
    return jd_decode(&decoder, value) < decoder.words && moves_it(value) ? moved(value) : value;
  }

  // For a reference that `decoder` covers.
  bool moves_it(jd_value reference) const {
    return moves[jd_decode_any_tag(&decoder, reference) / region_words].moves;
  }
  jd_value moved(jd_value reference) const {
    const size_t word = jd_decode_any_tag(&decoder, reference);
    return reference +
           (destination_of(moves[word / region_words], survivor_offset(blocks, word)) - word) * word_bytes;
  }
};

// The slots that refer to a source and do not move themselves, sorted by the area that they lie in. The first
// areas are the regions of Plan::staying, and the others are further regions and parts of large objects.
struct SlotList {
  std::vector<Slots> areas;
  std::vector<uint64_t> starts;   // by area, and one more: where its offsets start
  std::vector<uint16_t> offsets;  // in words, from the start of an area

  std::span<const uint16_t> of(size_t area) const {
    return {offsets.data() + starts[area], offsets.data() + starts[area + 1]};
  }
};

class Plan {
 public:
  explicit Plan(Context& context);

  Vector<uint32_t> live_words;        // by region
  Vector<RegionIndex> densest_first;  // every region, by occupancy_bin
  Vector<RegionIndex> sources;        // in address order
  Vector<RegionIndex> staying;        // those with survivors, pinned regions among them
  Vector<RegionIndex> freed;          // in use now, and empty once the sources have moved
  Span last_gap;                      // what is left of the last destination
  SlotList to_update;  // only a device lists them; with no areas, the compactor looks at every slot

  // The five steps, in order. A device may fill in the results of the first two and the fourth.
  void count_live_words();
  void sort_regions();
  void choose_sources(size_t allowed_waste_bytes, std::span<const uint8_t> held);
  void index_sources();
  void assign_destinations(size_t spare_regions);

  const Move& move(RegionIndex region) const { return moves_[region]; }
  std::span<const Move> moves() const { return moves_; }
  std::span<PlanBlock> blocks_of(RegionIndex source) const {
    return {&blocks_[source * region_plan_blocks], region_plan_blocks};
  }
  Relocator relocator() const;

 private:
  uint32_t live_words_of(RegionIndex region) const;
  void index(RegionIndex region);
  uint32_t words_that_fit(RegionIndex source, size_t room) const;

  Context& context_;
  Space& space_;
  Vector<Move> moves_;
  PlanBlock* blocks_;
};

}  // namespace jackdaw
