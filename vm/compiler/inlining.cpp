// A small procedure is inlined anywhere, and a slightly larger one where it is given a constant. A larger one
// is inlined where it is given a known procedure, so that a loop like that of `for-each` calls that directly,
// and where it makes a procedure from constants. A procedure that is named only once is inlined at that call,
// since no copy stays behind.
#include "vm/compiler/inlining.hpp"

#include <algorithm>

namespace jackdaw::vm {
namespace {

using Kind = Node::Kind;

// In nodes. Code grows by a small factor at worst. The last also bounds how often nested code is copied.
constexpr int kSmallSize = 44, kFoldingSize = 64, kSpecializedSize = 90, kStandardSize = 260,
              kSingleUseSize = 300;

struct Budget {
  const Node* callee;
  int room;
  bool allows_lambdas, allows_literals;  // a literal must stay one object, and each Code makes its own
};

bool fits(const Node* node, Budget& budget) {
  if (--budget.room < 0 || (node->kind == Kind::Lambda && !budget.allows_lambdas)) return false;
  if (node->kind == budget.callee->kind && node->global == budget.callee->global &&
      node->variable == budget.callee->variable)
    return false;
  if (node->kind == Kind::Primitive && (node->opcode == Opcode::Capture || node->opcode == Opcode::Apply))
    return false;
  if (node->kind == Kind::Constant && !is_unique(node) && node->datum->kind != Syntax::Kind::String &&
      !budget.allows_literals)
    return false;
  return std::ranges::all_of(node->operands, [&](const Node* operand) { return fits(operand, budget); });
}

bool is_known_procedure(const Node* node) {
  if (node->kind == Kind::Local) return node->variable->lambda != nullptr;
  if (node->kind != Kind::Global || !node->global->is_static()) return node->kind == Kind::Lambda;
  return !node->global->definition || node->global->definition->kind == Kind::Lambda;
}

}  // namespace

bool should_inline(const Node* clause, const Node* callee, const std::vector<Node*>& arguments) {
  Budget budget{callee, kSmallSize, false, false};
  if (callee->kind == Kind::Local && callee->variable->is_single_use)
    budget = {callee, kSingleUseSize, true, true};
  else if (std::ranges::any_of(arguments, is_known_procedure) ||
           (clause->operands[0]->kind == Kind::Lambda && std::ranges::all_of(arguments, is_unique)))
    budget = {callee, clause->where.file ? kSpecializedSize : kStandardSize, true, false};
  else if (std::ranges::any_of(arguments, is_unique))
    budget.room = kFoldingSize;
  return fits(clause->operands[0], budget);
}

}  // namespace jackdaw::vm
