#include "gc/trace/chain_skipper.hpp"

#include <algorithm>
#include <utility>

namespace jackdaw {
namespace {

using tuning::splitter_block_words;

// In a cycle this may be memory that a minor collection is filling. What is read there proves nothing.
__attribute__((no_sanitize("thread"))) inline Word peek(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

// The stretch from one root to the next is copied in order, so fewer roots leave a list in longer runs.
void thin_out(std::vector<jd_value>& roots, size_t enough) {
  const size_t stride = std::max<size_t>(roots.size() / enough, 1);
  size_t kept = 0;
  for (size_t next = 0; next < roots.size(); next += stride) roots[kept++] = roots[next];
  roots.resize(kept);
}

}  // namespace

ChainSkipper::ChainSkipper(const Options& options, const Space& space, size_t bytes_per_worker)
    : options_(options),
      space_(space),
      reservation_(space.reservation),
      waits_to_skip_(
          options.chain_skip == Switch::off
              ? SIZE_MAX
              : std::max(tuning::min_chain_waits, bytes_per_worker / tuning::bytes_per_chain_wait)) {}

// The links between splitters hold for the whole collection, so a second chain of one shape is nearly free.
void ChainSkipper::learn(std::span<const size_t> heads, const Trace& trace,
                         FunctionRef<bool(RegionIndex)> collected, RegionIndex extent) {
  ChainShape shape = learn_chain(reservation_, [&](jd_value value) { return trace.survives(value); }, heads);
  if (shape.links.empty()) return;
  heads_.assign(heads.begin(), heads.end());
  if (std::ranges::is_permutation(shape.links, shape_.links)) {
    stage_ = Stage::following;
    return;
  }
  if (!std::exchange(shape_, {}).links.empty()) waits_to_skip_ *= tuning::chain_backoff;
  regions_.clear();
  first_block_.assign(extent, no_block);
  for (RegionIndex region = 0; region < extent; ++region) {
    if (!collected(region)) continue;
    first_block_[region] = regions_.size() * region_blocks;
    regions_.push_back(region);
  }
  splitters_ = std::make_unique_for_overwrite<uint16_t[]>(regions_.size() * region_blocks);
  next_ = std::make_unique_for_overwrite<Block[]>(regions_.size() * region_blocks);
  shape_ = std::move(shape);
  stage_ = Stage::choosing;
  next_region_ = 0;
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
void ChainSkipper::choose_splitters(size_t index) {
  const size_t search_words =
      std::clamp(2 * shape_.object_words, tuning::splitter_search_words, splitter_block_words);
  const Word* region = reservation_.region(regions_[index]).top;
  const auto start = [&](size_t block) { return mix(options_.seed + index * region_blocks + block); };
  for (size_t block = 0; block < region_blocks; ++block)
    __builtin_prefetch(region + block * splitter_block_words + start(block) % splitter_block_words);
  std::fill_n(&splitters_[index * region_blocks], region_blocks, no_splitter);
  std::fill_n(&next_[index * region_blocks], region_blocks, no_block);
  for (size_t block = 0; block < region_blocks; ++block) {
    for (size_t i = 0, first = start(block); i < search_words; ++i) {
      const size_t offset = (first + i) % splitter_block_words;
      if (!shape_.links[0].fits(peek(region + block * splitter_block_words + offset))) continue;
      splitters_[index * region_blocks + block] = offset;
      break;
    }
  }
}

// Moves a walk on by one link. False once it has ended, at a splitter or nowhere.
[[gnu::always_inline]] inline bool ChainSkipper::step(Walk& walk) const {
  const auto is_marked = [&](size_t word) { return marks_ && is_black(load_relaxed(marks_[word / 2])); };
  if (is_marked(walk.word)) return false;
  const Word* object = reservation_.base() + walk.word;
  const Word header = peek(object);
  for (const ChainLink link : shape_.links) {
    if (!link.fits(header) || walk.word % region_words + 1 + link.slot >= region_words) continue;
    const size_t word = reservation_.word_of(peek(object + 1 + link.slot));
    const Block block = block_of(word);
    if (block == no_block) continue;
    if (splitters_[block] == word % splitter_block_words) {
      if (!is_marked(word)) *walk.result = block;
      return false;
    }
    __builtin_prefetch(reservation_.base() + word);
    __builtin_prefetch(reservation_.base() + word + 1 + link.slot);
    if (marks_) __builtin_prefetch(marks_ + word / 2);
    walk.word = word;
    return --walk.steps_left != 0;
  }
  return false;
}

bool ChainSkipper::start_walk(Walker& walker, Walk& walk) {
  for (;; ++walker.next) {
    if (walker.next == walker.end) {
      const size_t region = next_region_.fetch_add(1, std::memory_order_relaxed);
      if (region >= regions_.size()) return false;
      walker.next = region * region_blocks;
      walker.end = walker.next + region_blocks;
      walker.allowance += region_words;  // twice the most objects that a region holds
    }
    if (splitters_[walker.next] != no_splitter) break;
  }
  // Only garbage that runs into short cycles uses up the allowance.
  const Block block = walker.next++;
  walk = {splitter_word(block), &next_[block], walker.steps < walker.allowance ? tuning::max_walk_steps : 1};
  return true;
}

// False once no walk is left.
bool ChainSkipper::link_splitters(Walker& walker, size_t steps) {
  auto& lanes = walker.lanes;
  size_t active = walker.active;
  while (active < lanes.size() && start_walk(walker, lanes[active])) ++active;
  for (const size_t first = walker.steps; active > 0 && walker.steps - first < steps; walker.steps += active)
    for (size_t lane = 0; lane < active; ++lane)
      if (!step(lanes[lane]) && !start_walk(walker, lanes[lane])) lanes[lane] = lanes[--active];
  return (walker.active = active) != 0;
}

// Unlinking as it goes makes this end where chains merge or cycle.
void ChainSkipper::follow_links(std::vector<jd_value>& roots, size_t most) {
  while (roots.size() < most) {
    if (following_ != no_block) {
      roots.push_back(reservation_.reference_to(reservation_.base() + splitter_word(following_)));
      following_ = std::exchange(next_[following_], no_block);
    } else if (heads_.empty()) {
      stage_ = Stage::done;
      return;
    } else {
      Walk walk{heads_.back(), &following_, tuning::max_walk_steps};
      heads_.pop_back();
      while (block_of(walk.word) != no_block && step(walk)) {
      }
      if (marks_) return;  // that was a step's worth
    }
  }
}

Slots ChainSkipper::find_roots(Context& context, jd_collection kind, std::span<const size_t> heads,
                               const Trace& trace) try {
  const auto collected = [&](RegionIndex region) {
    return kind == JD_MINOR ? reservation_.generation(region) == Generation::young
                            : space_.regions.kind(region) != RegionKind::free;
  };
  learn(heads, trace, collected, space_.regions.extent());
  if (stage_ == Stage::choosing) {
    context.for_each(Activity::walking_chains, regions_.size(), tuning::skimmed_regions_per_helper,
                     [&](size_t index) { choose_splitters(index); });
    WorkerPool& pool = context.scheduler.pool;
    pool.run([&](unsigned worker) {
      if (worker == 0)
        pool.invite(std::min<size_t>(regions_.size() / tuning::regions_per_helper, pool.size()));
      context.timeline.enter(worker, Activity::walking_chains);
      Walker walker;
      link_splitters(walker, SIZE_MAX);
      context.workers[worker].work.chain_steps += walker.steps;
      context.timeline.enter(worker, Activity::none);
    });
  }
  std::vector<jd_value>& roots = roots_.emplace_back();
  follow_links(roots, SIZE_MAX);
  if (kind == JD_MINOR) thin_out(roots, tuning::runs_per_worker * context.scheduler.pool.limit());
  context.workers[0].work.chain_splitters += roots.size();
  return roots;
} catch (const std::bad_alloc&) {
  waits_to_skip_ = SIZE_MAX;
  return {};
}

void ChainSkipper::start(std::span<const size_t> heads, const Trace& trace) {
  marks_ = space_.marks.data();
  const SnapshotMap& snapshot = space_.snapshot;
  learn(
      heads, trace, [&](RegionIndex region) { return snapshot.kinds()[region] != RegionKind::free; },
      snapshot.region_count());
}

Slots ChainSkipper::advance(jd_work& work) {
  if (stage_ == Stage::choosing) {
    if (next_region_ < regions_.size()) {
      choose_splitters(next_region_++);
    } else {
      stage_ = Stage::linking;
      next_region_ = 0;
      walker_ = {};
    }
  } else if (stage_ == Stage::linking) {
    if (link_splitters(walker_, tuning::walk_steps_per_turn)) return {};
    work.chain_steps += walker_.steps;
    stage_ = Stage::following;
  } else {
    std::vector<jd_value>& roots = roots_.empty() ? roots_.emplace_back() : roots_.back();
    roots.clear();
    follow_links(roots, tuning::inline_slots);  // so few are read when they are added
    work.chain_splitters += roots.size();
    return roots;
  }
  return {};
}

}  // namespace jackdaw
