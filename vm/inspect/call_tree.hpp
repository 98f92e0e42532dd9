// The stacks that a profile has sampled, merged where they begin alike.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <string>

#include "vm/inspect/json_file.hpp"
#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

class CallTree {
 public:
  struct Procedure {
    std::string name, file;
    uint32_t line = 0;

    std::string place(uint32_t at) const {
      return Location{file.empty() ? nullptr : file.c_str(), at}.text();
    }
  };

  // Node 0 is the root.
  struct Node {
    const Procedure* procedure;
    size_t parent = 0;
    std::map<const Procedure*, size_t> children = {};
  };

  // Where a thread is: its node, and the innermost line of a program's own code, with the procedure there.
  struct Position {
    size_t node = 0;
    const Procedure* procedure = nullptr;
    uint32_t line = 0;
  };

  CallTree();

  // It looks at that many frames at most.
  Position add_stack(const Thread&, size_t most_frames);
  size_t child(size_t parent, std::string_view name, std::string_view file = "", uint32_t line = 0);

  const std::vector<Node>& nodes() const { return nodes_; }
  void print_call_frame(JsonFile&, size_t node) const;

 private:
  const Procedure* procedure(std::string_view name, std::string_view file, uint32_t line);
  size_t child(size_t parent, const Procedure*);

  std::deque<Procedure> procedures_;
  std::map<std::tuple<uint32_t, std::string_view, std::string_view>, const Procedure*> by_place_;
  std::vector<Node> nodes_;
};

// The ten entries of a map for which `weight` is greatest and not zero, greatest first.
template <class Map, class Weight>
auto top_ten(const Map& map, Weight weight) {
  std::vector<std::pair<typename Map::key_type, typename Map::mapped_type>> rows(map.begin(), map.end());
  std::erase_if(rows, [&](const auto& row) { return weight(row.second) == 0; });
  std::ranges::stable_sort(rows, std::greater<>(), [&](const auto& row) { return weight(row.second); });
  rows.resize(std::min<size_t>(rows.size(), 10));
  return rows;
}

}  // namespace jackdaw::vm
