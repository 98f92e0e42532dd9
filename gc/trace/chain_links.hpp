// Learns which slots a chain runs through, by looking a short way ahead.
#pragma once

#include <span>
#include <vector>

#include "gc/base/function_ref.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

// In objects of `type`, the chain goes on through `slot`.
struct ChainLink {
  jd_type type;
  uint32_t slot;

  bool fits(Word header) const {
    return !(header & JD_HEADER_FORWARDED) && jd_header_type(header) == type &&
           slot < jd_header_slots_field(header);
  }
  auto operator<=>(const ChainLink&) const = default;
};

struct ChainShape {
  std::vector<ChainLink> links;  // the commonest first; empty if there is no chain
  size_t object_words = 0;       // the most that an object of the chain takes
  bool is_mixed = false;         // it has many kinds of link, of which these may be only some
};

// Searches breadth first from `heads`, the words of live objects, through the references that are not
// `known`, as immediates must be. The path to the last object found is taken for the chain. A caller that
// can afford more than `max_chain_links` gets them only for a mixed chain.
ChainShape learn_chain(const Reservation& reservation, FunctionRef<bool(jd_value)> known,
                       std::span<const size_t> heads, size_t most_links = tuning::max_chain_links);

}  // namespace jackdaw
