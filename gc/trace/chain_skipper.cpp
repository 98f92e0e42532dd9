#include "gc/trace/chain_skipper.hpp"

#include <algorithm>
#include <utility>

namespace jackdaw {

using tuning::splitter_block_words;

ChainSkipper::ChainSkipper(Context& context, jd_collection kind, size_t collected_bytes)
    : context_(context),
      reservation_(context.space.reservation),
      kind_(kind),
      waits_to_skip_(
          context.options.chain_skip == Switch::off
              ? SIZE_MAX
              : std::max(tuning::min_chain_waits,
                         collected_bytes / context.scheduler.pool.limit() / tuning::bytes_per_chain_wait)) {}

void ChainSkipper::number_blocks() {
  const RegionPool& pool = context_.space.regions;
  regions_.clear();
  first_block_.assign(pool.extent(), no_block);
  for (RegionIndex region = 0; region < pool.extent(); ++region) {
    if (kind_ == JD_MINOR ? reservation_.generations()[region] != Generation::young
                          : pool.kind(region) == RegionKind::free)
      continue;
    first_block_[region] = regions_.size() * region_blocks;
    regions_.push_back(region);
  }
  splitters_.assign(regions_.size() * region_blocks, no_splitter);
  next_.assign(splitters_.size(), no_block);
}

inline ChainSkipper::Block ChainSkipper::block_of(size_t word) const {
  const size_t region = word / region_words;
  if (region >= first_block_.size() || first_block_[region] == no_block) return no_block;
  return first_block_[region] + word / splitter_block_words % region_blocks;
}

size_t ChainSkipper::splitter_word(Block block) const {
  return regions_[block / region_blocks] * region_words + block % region_blocks * splitter_block_words +
         splitters_[block];
}

// The search starts at a hashed position: a fixed one could miss one of several interleaved lists in every
// block.
void ChainSkipper::choose_splitters(size_t object_words) {
  const size_t search_words =
      std::clamp(2 * object_words, tuning::splitter_search_words, splitter_block_words);
  context_.for_each(
      Activity::walking_chains, regions_.size(), tuning::skimmed_regions_per_helper, [&](size_t index) {
        const Word* region = reservation_.region(regions_[index]).top;
        const auto start = [&](size_t block) {
          return mix(context_.options.seed + index * region_blocks + block);
        };
        for (size_t block = 0; block < region_blocks; ++block)
          __builtin_prefetch(region + block * splitter_block_words + start(block) % splitter_block_words);
        for (size_t block = 0; block < region_blocks; ++block) {
          for (size_t i = 0, first = start(block); i < search_words; ++i) {
            const size_t offset = (first + i) % splitter_block_words;
            if (!links_[0].fits(region[block * splitter_block_words + offset])) continue;
            splitters_[index * region_blocks + block] = offset;
            break;
          }
        }
      });
}

// Moves a walk on by one link. False once it has ended, at a splitter or nowhere.
[[gnu::always_inline]] inline bool ChainSkipper::step(Walk& walk) const {
  const Word* object = reservation_.base() + walk.word;
  for (const ChainLink link : links_) {
    if (!link.fits(*object)) continue;
    const size_t word = jd_decode(&reservation_.decoder(), object[1 + link.slot]);
    const Block block = block_of(word);
    if (block == no_block) continue;
    if (splitters_[block] == word % splitter_block_words) {
      *walk.result = block;
      return false;
    }
    __builtin_prefetch(reservation_.base() + word);
    __builtin_prefetch(reservation_.base() + word + 1 + link.slot);
    walk.word = word;
    return --walk.steps_left != 0;
  }
  return false;
}

void ChainSkipper::link_splitters() {
  WorkerPool& pool = context_.scheduler.pool;
  std::atomic<size_t> next_region{0};
  pool.run([&](unsigned worker) {
    if (worker == 0) pool.invite(std::min<size_t>(regions_.size() / tuning::regions_per_helper, pool.size()));
    context_.timeline.enter(worker, Activity::walking_chains);
    Block block = 0, end = 0;
    size_t steps = 0, allowance = tuning::max_walk_steps * tuning::walk_lanes;
    const auto start_walk = [&](Walk& walk) {
      for (;; ++block) {
        if (block == end) {
          const size_t region = next_region.fetch_add(1, std::memory_order_relaxed);
          if (region >= regions_.size()) return false;
          block = region * region_blocks;
          end = block + region_blocks;
          allowance += region_words;  // twice the most objects that a region holds
        }
        if (splitters_[block] != no_splitter) break;
      }
      // Only garbage that runs into short cycles uses up the allowance.
      walk = {splitter_word(block), &next_[block], steps < allowance ? tuning::max_walk_steps : 1};
      ++block;
      return true;
    };

    std::array<Walk, tuning::walk_lanes> lanes{};
    size_t active = 0;
    while (active < lanes.size() && start_walk(lanes[active])) ++active;
    for (; active > 0; steps += active)
      for (size_t lane = 0; lane < active; ++lane)
        if (!step(lanes[lane]) && !start_walk(lanes[lane])) lanes[lane] = lanes[--active];
    context_.workers[worker].work.chain_steps += steps;
    context_.timeline.enter(worker, Activity::none);
  });
}

Slots ChainSkipper::find_roots(std::span<const size_t> heads, const Trace& trace) {
  const ChainShape shape =
      learn_chain(reservation_, [&](jd_value value) { return trace.survives(value); }, heads);
  if (shape.links.empty()) return {};
  // The links between splitters hold for the whole collection, so a second chain of one shape is nearly free.
  if (!std::ranges::is_permutation(shape.links, links_)) {
    if (!links_.empty()) waits_to_skip_ *= tuning::chain_backoff;
    links_ = shape.links;
    number_blocks();
    choose_splitters(shape.object_words);
    link_splitters();
  }

  std::vector<jd_value>& roots = roots_.emplace_back();
  for (const size_t head : heads) {
    Block block = no_block;
    if (block_of(head) == no_block) continue;
    for (Walk walk{head, &block, tuning::max_walk_steps}; step(walk);) {
    }
    // Unlinking as it goes makes this end where chains merge or cycle.
    for (; block != no_block; block = std::exchange(next_[block], no_block))
      roots.push_back(reservation_.reference_to(reservation_.base() + splitter_word(block)));
  }
  context_.workers[0].work.chain_splitters += roots.size();
  return roots;
}

}  // namespace jackdaw
