// List ranking, and pointer doubling on links that may merge and cycle. Neither waits for the device.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

namespace jackdaw::gpu {

inline constexpr uint32_t end_of_list = UINT32_MAX;

enum class RankMethod {
  rhj,     // recursive Helman-JaJa (Rehman, Kothapalli and Narayanan, ICS 2009): linear work
  wyllie,  // pointer jumping: n log n work, in one launch
};

// Sets ranks[i] to the number of steps from `head` to node i. `next` must be one list through all its nodes,
// at most max_items of them; anything else gives Error::bad_list. `ranks` may be `next`.
void rank_list(Context& context, Span<const uint32_t> next, uint32_t head, Span<uint32_t> ranks,
               RankMethod method = RankMethod::rhj);

// Sets reached[i] to 1 for each node that follows, at any distance, one whose entry is not 0. Links may
// merge, form cycles or be end_of_list; any other link out of range gives Error::bad_list. One launch, log n
// rounds.
void reach_by_doubling(Context& context, Span<const uint32_t> next, Span<uint32_t> reached);

}  // namespace jackdaw::gpu
