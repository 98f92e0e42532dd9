#include "gc/compact/plan.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace jackdaw {

Plan::Plan(Context& context)
    : context_(context), space_(context.space), blocks_(space_.plans_and_holes.as<PlanBlock>()) {
  static_assert(region_plan_blocks * sizeof(PlanBlock) == Holes::table_bytes);
}

uint32_t Plan::live_words_of(RegionIndex region) const {
  // Narrow sums, for the vectorizer. Lengths that fit in a mark cannot add up to more than the region.
  uint16_t words = 0;
  uint8_t any_long = 0;
  for (const Mark mark : std::span(space_.marks.of_region(region), Marks::per_region)) {
    words += mark_words_field(mark);
    any_long |= mark_words_field(mark) == 0 ? mark : 0;
  }
  if (!any_long) return words;

  // The others are read from headers, which are all requested first.
  std::array<const Word*, region_words / least_long_words> objects;
  size_t count = 0;
  const Word* start = space_.reservation.region(region).top;
  space_.marks.for_each_mark(region, [&](size_t word, Mark mark) {
    if (mark_words_field(mark) == 0) __builtin_prefetch(objects[count++] = start + word);
  });
  for (const Word* object : std::span(objects).first(count)) words += small_object_words(*object);
  return words;
}

void Plan::count_live_words() {
  live_words.assign(space_.regions.extent(), 0);
  context_.for_each(Activity::planning, live_words.size(), tuning::skimmed_regions_per_helper,
                    [&](size_t region) {
                      if (space_.regions.kind(region) != RegionKind::free)
                        live_words[region] = live_words_of(region);
                    });
}

void Plan::sort_regions() {
  std::array<size_t, occupancy_bins + 1> starts{};
  for (const uint32_t words : live_words) ++starts[occupancy_bin(words) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  densest_first.resize(live_words.size());
  for (RegionIndex region = 0; region < live_words.size(); ++region)
    densest_first[starts[occupancy_bin(live_words[region])]++] = region;
}

void Plan::choose_sources(size_t allowed_waste_bytes, std::span<const uint8_t> held) {
  sources.clear();
  staying.clear();
  freed.clear();
  to_update.areas.clear();
  Vector<RegionIndex> movable;
  for (RegionIndex region = 0; region < live_words.size(); ++region) {
    const RegionKind kind = space_.regions.kind(region);
    if (kind == RegionKind::free || (kind == RegionKind::pinned && live_words[region] == 0)) continue;
    const bool fixed = kind == RegionKind::pinned || held[region];
    (fixed ? staying : live_words[region] == 0 ? freed : movable).push_back(region);
  }

  moves_.assign(live_words.size(), {});
  for (const RegionIndex region : movable) moves_[region].moves = 1;
  size_t waste = 0;
  for (const RegionIndex region : densest_first) {
    if (!moves_[region].moves) continue;
    waste += (region_words - live_words[region]) * word_bytes;
    moves_[region].moves = waste >= allowed_waste_bytes;
  }
  for (const RegionIndex region : movable) (moves_[region].moves ? sources : staying).push_back(region);
}

// Takes all of a block's marks, set or not, so that no branch depends on where in it the survivors are.
void Plan::index(RegionIndex region) {
  constexpr size_t block_marks = plan_block_words / 2;
  static const auto bits = [] {
    std::array<uint64_t, 256> by_mark{};
    for (unsigned mark = 1; mark < by_mark.size(); ++mark)
      by_mark[mark] = live_bits(mark, 0, mark_words_field(mark) ? mark_words_field(mark) : plan_block_words);
    return by_mark;
  }();
  const Mark* marks = space_.marks.of_region(region);
  const Word* start = space_.reservation.region(region).top;
  const std::span blocks = blocks_of(region);

  // Only a block's last survivor can reach beyond it, and a long one has its length only in its header.
  std::array<uint16_t, region_plan_blocks> last_words;
  for (size_t block = 0; block < region_plan_blocks; ++block) {
    const Mark* own = marks + block * block_marks;
    uint64_t live = 0;
    if (const uint64_t set = Marks::marked_among<block_marks>(own)) {
#pragma GCC unroll 32
      for (size_t i = 0; i < block_marks; ++i) live |= bits[own[i]] << 2 * i;
      const size_t last = std::bit_width(set) - 1;
      last_words[block] = block * plan_block_words + 2 * last + mark_half(own[last]);
      if (mark_words_field(own[last]) == 0) __builtin_prefetch(start + last_words[block]);
    }
    blocks[block].live = live;
  }

  uint16_t before = 0;
  for (size_t block = 0; block < region_plan_blocks; ++block) {
    blocks[block].before = before;
    const uint64_t live = blocks[block].live;
    if (live == 0) continue;
    const size_t last = last_words[block], end = last + marked_words(marks[last / 2], start + last);
    before += std::popcount(live) + saturating_minus(end, (block + 1) * plan_block_words);
  }
}

void Plan::index_sources() {
  context_.for_each(Activity::planning, sources.size(), tuning::regions_per_helper,
                    [&](size_t i) { index(sources[i]); });
}

// The words of as many of the source's first survivors as fit in `room`, which is less than all of them need.
uint32_t Plan::words_that_fit(RegionIndex source, size_t room) const {
  const std::span blocks = blocks_of(source);
  const size_t block = std::ranges::upper_bound(blocks, room, {},
                                                [](const PlanBlock& each) -> size_t { return each.before; }) -
                       blocks.begin() - 1;
  uint32_t words = blocks[block].before;
  for (size_t index = block * plan_block_words / 2;; ++index) {
    const Mark mark = space_.marks.of_region(source)[index];
    if (!mark) continue;
    const size_t next =
        marked_words(mark, space_.reservation.region(source).top + 2 * index + mark_half(mark));
    if (words + next > room) return words;
    words += next;
  }
}

void Plan::assign_destinations(size_t spare_regions) {
  size_t reused = 0;
  last_gap = {};
  for (const RegionIndex source : sources) {
    const uint32_t words = live_words[source];
    const uint32_t split = words <= last_gap.words() ? words : words_that_fit(source, last_gap.words());
    const size_t first = space_.reservation.index_of(last_gap.top);
    if (split == words) {
      last_gap.top += words;
      moves_[source] = {.first = first, .second = first, .split = split, .moves = 1};
      continue;
    }
    const RegionIndex next = spare_regions ? space_.take_region(RegionKind::old) : sources[reused++];
    spare_regions = saturating_minus(spare_regions, 1);
    last_gap = space_.reservation.region(next);
    last_gap.top += words - split;
    const size_t second = next * region_words - split;
    moves_[source] = {.first = split ? first : second, .second = second, .split = split, .moves = 1};
  }
  freed.insert(freed.end(), sources.begin() + static_cast<ptrdiff_t>(reused), sources.end());
}

Relocator Plan::relocator() const {
  jd_decoder decoder = space_.reservation.decoder();
  decoder.words = moves_.size() * region_words;
  return {decoder, moves_.data(), blocks_};
}

}  // namespace jackdaw
