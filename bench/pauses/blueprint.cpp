#include "bench/pauses/blueprint.hpp"

#include <jackdaw/jackdaw.h>

#include "bench/lab/text.hpp"
#include "bench/pauses/walk.hpp"

namespace jackdaw::bench {

size_t Form::heap_bytes() const { return sizeof(jd_value) * jd_words_for(slots(), raw_bytes()); }

NodeId Blueprint::add(Form form) {
  forms.push_back(form);
  first_link.push_back(static_cast<int32_t>(links.size()));
  links.insert(links.end(), form.slots(), kNull);
  return size() - 1;
}

size_t Blueprint::allocated_bytes() const {
  size_t bytes = 0;
  for (const NodeId allocation : allocations) bytes += form_of(allocation).heap_bytes();
  return bytes;
}

void Blueprint::plan_walk() {
  struct Planner {
    Blueprint& blueprint;
    std::vector<bool> is_way_in = std::vector<bool>(blueprint.links.size());
    size_t met = 0;

    size_t slots(NodeId node) const { return blueprint.forms[node].slots(); }
    NodeId follow(NodeId node, size_t slot) {
      const NodeId target = blueprint.link(node, slot);
      if (target == kNull) return kNull;
      const bool goes = is_way_in[blueprint.first_link[node] + slot];
      if (met % 32 == 0) blueprint.followed.push_back(0);
      blueprint.followed.back() |= uint32_t{goes} << met++ % 32;
      return goes ? target : kNull;
    }
  } planner{*this};

  std::vector<bool> seen(forms.size());
  std::vector<NodeId> queue = roots;
  for (const NodeId root : roots) seen[root] = true;
  for (size_t next = 0; next < queue.size(); ++next) {
    const NodeId node = queue[next];
    for (size_t slot = 0; slot < forms[node].slots(); ++slot) {
      const NodeId target = link(node, slot);
      if (target == kNull || seen[target]) continue;
      seen[target] = planner.is_way_in[first_link[node] + slot] = true;
      queue.push_back(target);
    }
  }
  for (const NodeId root : roots) walked += static_cast<int32_t>(walk(planner, slot_order, root, kNull));
}

void Blueprint::save(const std::string& path) const {
  std::string bytes;
  const auto append = [&](const auto& array) {
    static_assert(sizeof array[0] == sizeof(int32_t));
    const auto length = static_cast<int32_t>(array.size());
    bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
    bytes.append(reinterpret_cast<const char*>(array.data()), array.size() * sizeof(int32_t));
  };
  append(forms);
  append(first_link);
  append(links);
  append(allocations);
  append(roots);
  append(slot_order);
  append(followed);
  bytes.append(reinterpret_cast<const char*>(&walked), sizeof walked);
  write_file(path, bytes);
}

}  // namespace jackdaw::bench
