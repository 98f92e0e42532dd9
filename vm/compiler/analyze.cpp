// Decides what each Lambda becomes: a loop in its parent's frame, a procedure with no closure, or a flat
// closure over its free variables. Also which variables need a box.
#include <algorithm>
#include <span>

#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {
namespace {

using Kind = Node::Kind;

Continuation* resolve(Continuation* continuation) {
  while (continuation && continuation->same_as) continuation = continuation->same_as;
  return continuation;
}

class Analysis {
 public:
  explicit Analysis(Arena& arena) : arena_(arena) {}

  void run(Node* lambda) {
    find_loops(lambda, nullptr);
    find_free(lambda, nullptr);
    for (const std::vector<Function*>& group : groups_) settle(group);
  }

 private:
  // `continuation` is null where nothing else can share it.
  void find_loops(Node* node, Continuation* continuation) {
    check_native_room();
    std::span<Node*> inner = node->operands;
    switch (node->kind) {
      case Kind::Local:
        if (node->variable->function) node->variable->function->escapes = true;
        return;
      case Kind::Lambda:
        if (!node->function) node->function = arena_.make<Function>(node);
        for (Node* clause : inner) find_loops(clause->operands[0], &node->function->continuation);
        return;
      case Kind::Block:
        return find_loops_in_block(node, continuation ? continuation : arena_.make<Continuation>());
      case Kind::Call:
        if (Function* callee = inner[0]->kind == Kind::Local ? inner[0]->variable->function : nullptr;
            callee && callee->lambda->clause_called_by(node)) {
          callee->callers.push_back(continuation);
          inner = inner.subspan(1);
        }
        break;
      case Kind::If:
      case Kind::Or: {
        const size_t tails = node->kind == Kind::If ? 2 : 1;
        for (Node* tail : inner.last(tails)) find_loops(tail, continuation);
        inner = inner.first(inner.size() - tails);
        break;
      }
      default:
        break;
    }
    for (Node* operand : inner) find_loops(operand, nullptr);
  }

  // Later groups are decided first: their bodies may hold the calls to earlier ones.
  void find_loops_in_block(Node* block, Continuation* continuation) {
    for (Node* step : block->operands) {
      if (step->kind == Kind::Fix) {
        for (Node* member : step->operands)
          member->variable->function = member->operands[0]->function =
              arena_.make<Function>(member->operands[0], member->variable);
      }
      find_loops(step, step == block->operands.back() ? continuation : nullptr);
    }
    for (size_t i = block->operands.size(); i-- > 0;) {
      if (block->operands[i]->kind == Kind::Fix) try_loops(block->operands[i]->operands, continuation);
    }
  }

  static void try_loops(const std::vector<Node*>& members, Continuation* continuation) {
    for (const Node* member : members) member->variable->function->continuation.same_as = continuation;
    const bool are_loops = std::ranges::all_of(members, [&](const Node* member) {
      const Function& function = *member->variable->function;
      return !function.escapes && function.lambda->operands.size() == 1 &&
             std::ranges::all_of(function.callers,
                                 [&](Continuation* caller) { return resolve(caller) == continuation; });
    });
    for (const Node* member : members) {
      member->variable->function->is_loop = are_loops;
      if (!are_loops) member->variable->function->continuation.same_as = nullptr;
    }
  }

  void find_free(Node* node, Function* current) {
    check_native_room();
    if (node->kind == Kind::Local || node->kind == Kind::SetLocal) {
      Variable* variable = node->variable;
      variable->is_boxed |= variable->assigned && (current != variable->owner || variable->early_name);
      for (Function* function = current; function != variable->owner; function = function->parent) {
        if (!function->free_index.emplace(variable, 0).second) break;
        function->free.push_back(variable);
      }
    } else if (node->kind == Kind::Bind) {
      node->variable->owner = current;
    } else if (node->kind == Kind::Clause) {
      for (Variable* parameter : node->parameters) parameter->owner = current;
    } else if (node->kind == Kind::Fix) {
      for (const Node* member : node->operands) member->variable->owner = current;
      if (!node->operands[0]->variable->function->is_loop) {
        std::vector<Function*>& group = groups_.emplace_back();
        for (const Node* member : node->operands) group.push_back(member->variable->function);
      }
    } else if (node->kind == Kind::Lambda && !node->function->is_loop) {
      if (!node->function->variable) groups_.push_back({node->function});
      node->function->parent = current;
      current = node->function;
    }
    const size_t calls_before = calls_;
    for (Node* operand : node->operands) find_free(operand, current);
    calls_ += node->kind == Kind::Call && may_return_twice(node->operands[0]);
    if (calls_ > calls_before) box_variables(node);
  }

  static bool may_return_twice(const Node* callee) {
    if (callee->kind == Kind::Global)
      return !callee->global->is_static() || callee->global->rewrite != Rewrite::Raise;
    return callee->kind != Kind::Local || !callee->variable->function || !callee->variable->function->is_loop;
  }

  // A continuation copies frames, so each return to one would undo the assignments to its registers.
  static void box_variables(const Node* scope) {
    for (Variable* parameter : scope->parameters) parameter->is_boxed = parameter->assigned;
    for (const Node* step : scope->operands) {
      if (step->kind == Kind::Bind) step->variable->is_boxed = step->variable->assigned;
    }
  }

  // Groups come outermost first, so the procedures that one refers to have been settled.
  static void settle(const std::vector<Function*>& group) {
    const auto is_static = [](const Variable* variable) {
      return variable->function && variable->function->is_static;
    };
    for (Function* function : group) function->is_static = true;
    const bool all_static = std::ranges::all_of(
        group, [&](const Function* f) { return std::ranges::all_of(f->free, is_static); });
    for (Function* function : group) function->is_static = all_static;
    for (Function* function : group) {
      std::erase_if(function->free, [&](const Variable* variable) {
        return is_static(variable) || variable == function->variable;
      });
      for (size_t i = 0; i < function->free.size(); ++i)
        function->free_index[function->free[i]] = kFirstFreeVariable + static_cast<int>(i);
    }
  }

  Arena& arena_;
  size_t calls_ = 0;
  std::vector<std::vector<Function*>> groups_;
};

}  // namespace

void analyze(Node* lambda, Arena& arena) { Analysis(arena).run(lambda); }

}  // namespace jackdaw::vm
