#include "gc/trace/chain_links.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace jackdaw {

ChainShape learn_chain(const Reservation& reservation, FunctionRef<bool(jd_value)> known,
                       std::span<const size_t> heads, size_t most_links) {
  struct Found {
    Word* object;
    size_t parent;
    uint32_t slot;  // of the parent
  };
  constexpr size_t no_parent = SIZE_MAX;
  std::vector<Found> found;
  std::unordered_set<const Word*> seen;
  const auto consider = [&](jd_value value, size_t parent, uint32_t slot) {
    if (known(value)) return;
    Word* object = reservation.object_of(value);
    if (!jd_header_is_large(header_of(object)) && seen.insert(object).second)
      found.push_back({object, parent, slot});
  };

  for (const size_t head : heads) consider(reservation.reference_to(reservation.base() + head), no_parent, 0);
  const size_t limit = found.size() + tuning::probe_objects;
  for (size_t next = 0; next < found.size() && found.size() < limit; ++next) {
    Word* object = found[next].object;
    for (const jd_value& slot : reservation.traced_slots(object))
      consider(load_acquire(slot), next, &slot - (object + 1));
  }
  if (found.size() < limit) return {};

  ChainShape shape;
  std::map<ChainLink, size_t> uses;
  size_t length = 0;
  for (const Found* step = &found.back(); step->parent != no_parent; step = &found[step->parent], ++length) {
    const Word header = header_of(found[step->parent].object);
    ++uses[{jd_header_type(header), step->slot}];
    shape.object_words = std::max(shape.object_words, small_object_words(header));
  }
  for (const auto& entry : uses) shape.links.push_back(entry.first);
  std::ranges::stable_sort(shape.links, std::greater(), [&](ChainLink link) { return uses[link]; });
  size_t common = 0, explained = 0;
  for (const ChainLink link : shape.links) {
    if (common == tuning::max_chain_links || uses[link] * 2 * tuning::max_chain_links < length) break;
    ++common;
    explained += uses[link];
  }
  shape.is_mixed = most_links > tuning::max_chain_links && (length - explained) * most_links > length;
  shape.links.resize(shape.is_mixed ? std::min(shape.links.size(), most_links) : common);
  return shape;
}

}  // namespace jackdaw
