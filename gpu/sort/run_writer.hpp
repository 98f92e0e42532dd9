// The second half of an H-P sort: turns a bucket's histogram into its sorted keys, a window at a time.
//
// Where a bin's run starts, the window gets the bin's distance from the last one that was counted, and a scan
// of the window then gives the keys. H-P counts every bin; 0-compressed drops the empty ones.
#pragma once

#include "gpu/sort/buckets.hpp"

namespace jackdaw::gpu::internal {

enum class EmptyBins { count, drop };

// The whole block makes one, and writes with it once.
class RunWriter {
 public:
  // Fills `out` with the sorted keys from the `from`th on.
  JACKDAW_DEVICE RunWriter(Shared<uint32_t> counts, EmptyBins empty, Span<uint32_t> out, uint32_t from,
                           const SortMemory& memory)
      : counts_(counts),
        memory_(memory),
        out_(out),
        lead_(reinterpret_cast<uintptr_t>(out.data()) / sizeof(uint32_t) % quad_words),
        end_(lead_ + out.size()) {
    const BinRange own = own_bins(counts);
    first_bin_ = own.first;
    own_bins_ = own.end - own.first;
    uint32_t sum = 0;
    for (uint32_t i = own_bins_; i-- > 0;) {
      const uint32_t count = counts.load(first_bin_ + i);
      sum += count;
      uncounted_ = 2 * uncounted_ + std::min(count, 1U);
    }
    if (empty == EmptyBins::count) uncounted_ = (1U << own_bins_) - 1;
    memory.tile.fill({});
    start_ = memory.scan(sum).before + lead_ - from;
    if (start_ + static_cast<int32_t>(sum) <= 0) {
      start_ = 0;
      uncounted_ = 0;
    }
    if (own_bins_ != 0) uncounted_ |= 1U << own_bins_;
  }

  JACKDAW_DEVICE void write(uint32_t first_key) {
    for (uint32_t window = 0, key = first_key; window < end_; window += window_size) {
      count_starts(window);
      sync_block();
      key = write_window(window, key);
    }
  }

 private:
  static constexpr uint32_t quad_words = sizeof(Quad) / sizeof(uint32_t);
  static constexpr uint32_t window_size = SortMemory::tile_quads * quad_words;
  static constexpr uint32_t rows = SortMemory::tile_quads / sort_threads;

  JACKDAW_DEVICE void count_starts(uint32_t window) {
    const auto limit = static_cast<int32_t>(std::min(window + window_size, end_));
    for (; uncounted_ != 0 && start_ < limit; uncounted_ &= uncounted_ - 1) {
      const uint32_t bin = lowest_bit(uncounted_);
      memory_.tile.as<uint32_t>().atomic_add(std::max(start_, 0) - window,
                                             bin - std::exchange(counted_, bin));
      if (bin < own_bins_) start_ += counts_.load(first_bin_ + bin);
    }
  }

  // Scans the window from `key` on, and returns its last key. Leaves it zeroed for the next.
  JACKDAW_DEVICE uint32_t write_window(uint32_t window, uint32_t key) const {
    const uint32_t first_in_warp = warp_index() * rows * warp_size, first = first_in_warp + lane_index();
    const bool needed = window + first_in_warp * quad_words < end_;
    Quad quads[rows];
    uint32_t in_warp = 0;
    if (needed) {
      JACKDAW_UNROLL
      for (uint32_t row = 0; row < rows; ++row) {
        Quad& quad = quads[row] = memory_.tile.load(first + row * warp_size);
        memory_.tile.store(first + row * warp_size, {});
        const Prefix<uint32_t> in_row =
            warp_scan(quad.words[0] + quad.words[1] + quad.words[2] + quad.words[3]);
        uint32_t sum = in_warp + in_row.before;
        JACKDAW_UNROLL
        for (uint32_t& word : quad.words) word = sum += word;
        in_warp += in_row.total;
      }
    }
    const Prefix<uint32_t> in_block = scan_warps(in_warp, memory_.scratch.as<uint32_t>());
    if (needed) {
      JACKDAW_UNROLL
      for (uint32_t row = 0; row < rows; ++row) {
        JACKDAW_UNROLL
        for (uint32_t& word : quads[row].words) word += key + in_block.before;
        store(window + (first + row * warp_size) * quad_words, quads[row]);
      }
    }
    return key + in_block.total;
  }

  JACKDAW_DEVICE void store(uint32_t place, const Quad& quad) const {
    if (place >= lead_ && place + quad_words <= end_) {
      Span(&out_[place - lead_], quad_words).as<Quad>()[0] = quad;
    } else if (place < end_) {
      JACKDAW_UNROLL
      for (uint32_t i = 0; i < quad_words; ++i) {
        if (place + i >= lead_ && place + i < end_) out_[place + i - lead_] = quad.words[i];
      }
    }
  }

  Shared<uint32_t> counts_;
  const SortMemory& memory_;
  Span<uint32_t> out_;
  // Places count from this far before the output, so that a window's quads are aligned there.
  uint32_t lead_, end_;
  uint32_t first_bin_, own_bins_;
  uint32_t uncounted_ = 0;  // a bit for each own bin still to count, and one for the next thread's first
  uint32_t counted_ = 0;    // the last own bin that was counted
  int32_t start_;           // the place of the next one's run
};

}  // namespace jackdaw::gpu::internal
