// Chain skipping: turns a long chain, which one worker could only follow a miss at a time, into many roots.
//
// It is the first step of Helman and JaJa's list ranking. Each block of the collected regions gets a
// splitter: something that looks like an object of the chain, live or not. Walks from all splitters at once,
// interleaved to overlap their misses, find each one's next splitter. Following those links from the chain's
// live head gives splitters that are proved reachable.
//
// The walks only read. They meet dead objects and things that are no objects, so each step checks the region,
// the header and the slot count. Only an exact address matches a splitter, and a walk from a live object
// meets only live ones, so a wrong guess costs time but can keep nothing alive. An ephemeron has no slots,
// and is never walked.
//
// In a cycle the program runs meanwhile, and a walk ends at any object that is marked black. Then a walk from
// a live object meets only objects of the snapshot, which neither move nor die, whatever mutators store.
#pragma once

#include <list>
#include <vector>

#include "gc/trace/chain_links.hpp"
#include "gc/trace/context.hpp"
#include "gc/trace/trace.hpp"

namespace jackdaw {

class ChainSkipper {
 public:
  // `bytes_per_worker` is each one's share of the collected space.
  ChainSkipper(const Options& options, const Space& space, size_t bytes_per_worker);

  // How many misses a worker should wait for, one after the other, before it gives up on a chain.
  size_t waits_to_skip() const { return waits_to_skip_; }

  // In a pause: references to objects further along the chains that start at the live words `heads`. None if
  // there is no memory for the search.
  Slots find_roots(Context& context, jd_collection kind, std::span<const size_t> heads, const Trace& trace);

  // The same in a cycle, by one thread at a time. Each call of advance() does a few microseconds of the work,
  // and returns the roots that it has found. Both throw std::bad_alloc.
  void start(std::span<const size_t> heads, const Trace& trace);
  bool is_searching() const { return stage_ != Stage::done; }
  Slots advance(jd_work& work);

 private:
  using Block = uint32_t;
  static constexpr Block no_block = UINT32_MAX;
  static constexpr uint16_t no_splitter = UINT16_MAX;
  static constexpr size_t region_blocks = region_words / tuning::splitter_block_words;

  struct Walk {
    size_t word;
    Block* result;
    size_t steps_left;
  };

  // One thread's walks.
  struct Walker {
    std::array<Walk, tuning::walk_lanes> lanes{};
    size_t active = 0, steps = 0, allowance = tuning::max_walk_steps * tuning::walk_lanes;
    Block next = 0, end = 0;
  };

  enum class Stage { choosing, linking, following, done };

  void learn(std::span<const size_t> heads, const Trace& trace, FunctionRef<bool(RegionIndex)> collected,
             RegionIndex extent);
  void choose_splitters(size_t index);
  bool start_walk(Walker& walker, Walk& walk);
  bool link_splitters(Walker& walker, size_t steps);
  void follow_links(std::vector<jd_value>& roots, size_t most);
  Block block_of(size_t word) const;
  size_t splitter_word(Block block) const;
  bool step(Walk& walk) const;

  const Options& options_;
  const Space& space_;
  const Reservation& reservation_;
  size_t waits_to_skip_;
  const Mark* marks_ = nullptr;  // in a cycle

  Stage stage_ = Stage::done;
  ChainShape shape_;
  std::vector<size_t> heads_;
  std::vector<RegionIndex> regions_;       // those collected
  std::vector<Block> first_block_;         // by region
  std::unique_ptr<uint16_t[]> splitters_;  // by block: the offset within it
  std::unique_ptr<Block[]> next_;          // by block: where the walk from its splitter ended
  std::atomic<size_t> next_region_{0};     // of this stage
  Walker walker_;                          // in a cycle
  Block following_ = no_block;
  std::list<std::vector<jd_value>> roots_;  // by call; a task set aside may still point into an earlier one
};

}  // namespace jackdaw
