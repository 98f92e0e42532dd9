// From a thread's frames to a path in the tree.
#include "vm/inspect/call_tree.hpp"

#include <utility>

#include "vm/interpreter/stack.hpp"

namespace jackdaw::vm {

CallTree::CallTree() { nodes_.push_back({procedure("(root)", "", 0)}); }

const CallTree::Procedure* CallTree::procedure(std::string_view name, std::string_view file, uint32_t line) {
  if (const auto known = by_place_.find({line, name, file}); known != by_place_.end()) return known->second;
  const Procedure& added = procedures_.emplace_back(Procedure{std::string(name), std::string(file), line});
  return by_place_[{line, added.name, added.file}] = &added;
}

size_t CallTree::child(size_t parent, const Procedure* callee) {
  const auto [entry, is_new] = nodes_[parent].children.emplace(callee, nodes_.size());
  const size_t node = entry->second;
  if (is_new) nodes_.push_back({callee, parent});
  return node;
}

size_t CallTree::child(size_t parent, std::string_view name, std::string_view file, uint32_t line) {
  return child(parent, procedure(name, file, line));
}

// The private procedures of the standard libraries count as their callers. A run of direct recursion counts
// as one call, so that the tree stays small.
CallTree::Position CallTree::add_stack(const Thread& t, size_t most_frames) {
  Position position;
  std::vector<const Procedure*> path;
  const Site* last = nullptr;
  size_t frames = 0;
  walk_frames(t, [&](const Site& site) {
    if (&site == std::exchange(last, &site)) return ++frames < most_frames;
    site.for_each_procedure([&](const char* name, uint32_t line, Location at) {
      if (!at.file && (name[0] == '%' || name == std::string_view("anonymous"))) return;
      const Procedure* running = procedure(name, at.file ? at.file : "", at.file ? std::max(line, 1U) : line);
      if (path.empty() || path.back() != running) path.push_back(running);
      if (at.file && !position.procedure) position.procedure = running, position.line = at.line;
    });
    return ++frames < most_frames;
  });
  if (frames == most_frames) position.node = child(0, "(deeper calls)");
  if (path.empty()) position.node = child(position.node, "(program)");
  for (size_t i = path.size(); i-- > 0;) position.node = child(position.node, path[i]);
  if (!position.procedure) position.procedure = nodes_[position.node].procedure;
  return position;
}

// The format counts lines from 0.
void CallTree::print_call_frame(JsonFile& file, size_t node) const {
  const Procedure& running = *nodes_[node].procedure;
  file.print(R"("id":%zu,"callFrame":{"functionName":)", node + 1);
  file.print_string(running.name);
  file.print(R"(,"scriptId":"%zu","url":)",
             running.file.empty() ? 0 : std::hash<std::string>()(running.file) % 1'000'000'000 + 1);
  file.print_string(running.file);
  file.print(R"(,"lineNumber":%d,"columnNumber":%d})", static_cast<int>(running.line) - 1,
             running.line ? 0 : -1);
}

}  // namespace jackdaw::vm
