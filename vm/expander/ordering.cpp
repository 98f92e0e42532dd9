// Orders a body's definitions, after Ghuloum and Dybvig, "Fixing letrec (reloaded)" (2009).
//
// Other values keep their order. Procedures are split into strongly connected components, each placed just
// before its first use. A variable that something may see before it has its value is declared early, in a
// box.
#include <algorithm>

#include "vm/expander/scope.hpp"

namespace jackdaw::vm {
namespace {

class Ordering {
 public:
  Ordering(const Builder& build, Body& body) : build_(build), items_(body.items), states_(items_.size()) {}

  Node* run() {
    for (size_t i = 0; i < items_.size(); ++i) {
      if (is_procedure(i)) continue;
      for (const size_t used : items_[i].uses) need(used);
      place(i);
    }
    if (items_.empty() || items_.back().defines) steps_.push_back(build_.constant(kUnspecified));
    early_.insert(early_.end(), steps_.begin(), steps_.end());
    return build_.block(std::move(early_));
  }

 private:
  struct State {
    size_t number = 0, lowest = 0;  // Tarjan's
    bool is_placed = false, is_early = false;
  };

  Variable* variable(size_t i) const { return items_[i].defines ? items_[i].defines->variable : nullptr; }
  bool is_procedure(size_t i) const {
    return variable(i) && !variable(i)->assigned && items_[i].node->kind == Node::Kind::Lambda;
  }

  void need(size_t i) {
    if (states_[i].is_placed) return;
    if (!is_procedure(i)) {
      variable(i)->early_name = items_[i].name;
      return declare_early(i);
    }
    if (states_[i].number == 0) visit(i);
  }

  void declare_early(size_t i) {
    if (states_[i].is_early) return;
    states_[i].is_early = variable(i)->assigned = true;
    early_.push_back(build_.bind(variable(i), build_.constant(kUnbound)));
  }

  // An assigned variable has one box, however often a continuation returns to its definition.
  void place(size_t i) {
    Node* node = items_[i].node;
    if (variable(i) && variable(i)->assigned && node->kind != Node::Kind::Constant) declare_early(i);
    if (states_[i].is_early)
      node = build_.with_variable(Node::Kind::SetLocal, variable(i), node->where, {node});
    else if (variable(i))
      node = build_.bind(variable(i), node);
    steps_.push_back(node);
    states_[i].is_placed = true;
  }

  void visit(size_t i) {
    check_native_room();
    State& state = states_[i];
    state.number = state.lowest = ++visited_;
    const size_t first = open_.size();
    open_.push_back(i);
    for (const size_t used : items_[i].uses) {
      need(used);
      if (is_procedure(used) && !states_[used].is_placed)
        state.lowest = std::min(state.lowest, states_[used].lowest);
    }
    if (state.lowest < state.number) return;
    Node* fix = steps_.emplace_back(build_.node(Node::Kind::Fix, items_[i].node->where));
    for (size_t at = first; at < open_.size(); ++at) {
      fix->operands.push_back(build_.bind(variable(open_[at]), items_[open_[at]].node));
      states_[open_[at]].is_placed = true;
    }
    open_.resize(first);
  }

  const Builder& build_;
  std::vector<Item>& items_;
  std::vector<State> states_;
  std::vector<size_t> open_;
  std::vector<Node*> early_, steps_;
  size_t visited_ = 0;
};

}  // namespace

Node* order_definitions(const Builder& build, Body& body) { return Ordering(build, body).run(); }

}  // namespace jackdaw::vm
