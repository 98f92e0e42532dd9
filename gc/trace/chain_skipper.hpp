// Chain skipping: turns a long chain, which one worker could only follow a miss at a time, into many roots.
//
// It is the first step of Helman and JaJa's list ranking. Each block of the collected regions gets a
// splitter: something that looks like an object of the chain, live or not. Walks from all splitters at once,
// interleaved to overlap their misses, find each one's next splitter. Following those links from the chain's
// live head gives splitters that are proved reachable.
//
// The walks only read, and only while nothing is copied or marked. They meet dead objects and things that are
// no objects, so each step checks the region, the header and the slot count. Only an exact address matches a
// splitter, and a walk from a live object meets only live ones, so a wrong guess costs time but can keep
// nothing alive. An ephemeron has no slots, and is never walked.
#pragma once

#include <deque>
#include <vector>

#include "gc/trace/chain_links.hpp"
#include "gc/trace/context.hpp"
#include "gc/trace/trace.hpp"

namespace jackdaw {

class ChainSkipper {
 public:
  ChainSkipper(Context& context, jd_collection kind, size_t collected_bytes);

  // How many misses a worker should wait for, one after the other, before it gives up on a chain.
  size_t waits_to_skip() const { return waits_to_skip_; }

  // References to objects further along the chains that start at the live words `heads`.
  Slots find_roots(std::span<const size_t> heads, const Trace& trace);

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

  void number_blocks();
  void choose_splitters(size_t object_words);
  void link_splitters();
  Block block_of(size_t word) const;
  size_t splitter_word(Block block) const;
  bool step(Walk& walk) const;

  Context& context_;
  const Reservation& reservation_;
  jd_collection kind_;
  size_t waits_to_skip_;
  std::vector<ChainLink> links_;
  std::vector<RegionIndex> regions_;         // those collected
  std::vector<Block> first_block_;           // by region
  std::vector<uint16_t> splitters_;          // by block: the offset within it
  std::vector<Block> next_;                  // by block: where the walk from its splitter ended
  std::deque<std::vector<jd_value>> roots_;  // by call; a task set aside may still point into an earlier one
};

}  // namespace jackdaw
