// What a sweep learns of one region, as the GPU writes it.
#pragma once

#include <cstdint>

namespace jackdaw {

struct RegionSummary {
  uint32_t objects;
  uint32_t live_words[3];    // by the objects' size class
  uint32_t usable_words[3];  // of the holes that are long enough for each class
};

}  // namespace jackdaw
