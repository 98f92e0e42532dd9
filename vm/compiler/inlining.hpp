// Which procedures are worth copying into their callers.
#pragma once

#include "vm/expander/tree.hpp"

namespace jackdaw::vm {

// Whether eq? tells it from every other value.
inline bool is_unique(const Node* node) {
  return node->is_immediate() || (node->kind == Node::Kind::Constant && node->datum->is_identifier());
}

// Of the clause of `callee`, a Local or a Global, that takes those arguments. All are simplified.
bool should_inline(const Node* clause, const Node* callee, const std::vector<Node*>& arguments);

}  // namespace jackdaw::vm
