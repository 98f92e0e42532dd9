// The tables of a Plan, and the function that gives a survivor's new address from them, for the CPU and the
// GPU.
#pragma once

#include <jackdaw/internal/layout.h>

#include "gc/object/mark_format.hpp"

namespace jackdaw {

inline constexpr size_t plan_block_words = 64;
inline constexpr size_t region_plan_blocks = (size_t{1} << JD_REGION_WORD_SHIFT) / plan_block_words;
inline constexpr uint32_t occupancy_bins = 256;

// The fullest regions are in bin 0.
JD_INLINE uint32_t occupancy_bin(uint32_t live_words) {
  return occupancy_bins - 1 - ((live_words - (live_words != 0)) * occupancy_bins >> JD_REGION_WORD_SHIFT);
}

// Describes 64 words of a region that moves. Unpadded, the table is a fiftieth of the heap.
#pragma pack(push, 2)
struct PlanBlock {
  uint64_t live;    // a bit for each of these words that belongs to a survivor which starts among them
  uint16_t before;  // the words of the region's survivors that start earlier
};
#pragma pack(pop)

// A region's survivors stay in order and go to at most two places. Both are heap word indices, less the
// offset.
struct Move {
  uint64_t first, second;
  uint32_t split;  // the offset, among the survivors' words, from which `second` applies
  uint32_t moves;  // zero if the region stays
};

// The bits that a mark adds to PlanBlock::live, if it is the block's `index`th and its object has `words`
// words.
JD_INLINE uint64_t live_bits(Mark mark, size_t index, size_t words) {
  return (words < plan_block_words ? (uint64_t{1} << words) - 1 : ~uint64_t{0})
         << (2 * index + mark_half(mark));
}

// Where, among the words of its region's survivors, the survivor that starts at heap word `word` lies.
JD_INLINE uint32_t survivor_offset(const PlanBlock* blocks, size_t word) {
  const PlanBlock& block = blocks[word / plan_block_words];
  const uint64_t earlier = block.live & ((uint64_t{1} << word % plan_block_words) - 1);
#ifdef __CUDA_ARCH__
  return block.before + __popcll(earlier);
#else
  return block.before + __builtin_popcountll(earlier);
#endif
}

JD_INLINE size_t destination_of(const Move& move, uint32_t offset) {
  return offset + (offset < move.split ? move.first : move.second);
}

}  // namespace jackdaw
