// One shape at one size, with the heap that every collector is given for it.
#pragma once

#include <jackdaw/jackdaw.h>

#include "bench/lab/experiment.hpp"
#include "bench/pauses/shapes.hpp"

namespace jackdaw::bench {

inline constexpr NodeId kDefaultNodes = 1 << 22;

struct Subject {
  Subject(const Shape& shape, NodeId nodes);

  // Jackdaw with these options. The subject must outlive the contender.
  Contender contender(jd_collection kind, int workers, const std::string& gc, int age = 0) const;

  Blueprint warm_up, blueprint;
  size_t heap_mib;
};

// Refuses a size that the machine cannot hold, before any shape is drawn.
void require_memory_for(NodeId nodes);

}  // namespace jackdaw::bench
