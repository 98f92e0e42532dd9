// Code for procedures, closures, loops and calls.
#include <algorithm>

#include "vm/compiler/generator.hpp"

namespace jackdaw::vm {
namespace {

using Kind = Node::Kind;

// How much of an argument is searched for the registers that it reads, and how many arguments are ordered.
constexpr int kSearchedNodes = 200;
constexpr size_t kOrderedArguments = 32;
// How much of a loop is searched for free variables, and the registers that may then be in use.
constexpr int kSearchedLoopNodes = 400, kMostLoadedRegisters = kTrackedRegisters / 2;

bool is_loop_group(const Node* step) {
  return step->kind == Kind::Fix && step->operands[0]->variable->function->is_loop;
}

// Lists the variables that a loop's instructions read, apart from its ways out. True if it may go round.
bool find_operands(const Node* node, std::vector<const Variable*>& found, int& budget) {
  if (--budget < 0 || (node->kind == Kind::Lambda && !node->function->is_loop)) return false;
  if (node->kind == Kind::SetLocal || (node->kind == Kind::Local && node->variable->assigned))
    found.push_back(node->variable);
  const Function* callee = node->kind == Kind::Call && node->operands[0]->kind == Kind::Local
                               ? node->operands[0]->variable->function
                               : nullptr;
  bool repeats = callee && callee->is_loop;
  for (const Node* part : node->operands) {
    const size_t before = found.size();
    if (part->kind == Kind::Local && node->kind == Kind::Primitive) found.push_back(part->variable);
    const bool part_repeats = find_operands(part, found, budget);
    if (!part_repeats && node->kind == Kind::If && part != node->operands[0]) found.resize(before);
    repeats |= part_repeats;
  }
  return repeats;
}

}  // namespace

Assembly generate(const std::vector<Function*>& functions) { return Generator().run(functions); }

Assembly Generator::run(const std::vector<Function*>& functions) {
  for (Function* function : functions) entry_label(function);
  for (size_t i = 0; i < out_.functions.size(); ++i) procedure(out_.functions[i]);  // the list grows
  return std::move(out_);
}

// Sees to it that the function gets code.
int Generator::entry_label(Function* function) {
  if (function->entry) return -1;
  const auto [entry, is_new] = out_.entries.emplace(function, 0);
  if (is_new) {
    entry->second = new_label();
    for (Node* clause : function->lambda->operands) clause->label = new_label();
    out_.functions.push_back(function);
  }
  return entry->second;
}

Node* Generator::require(Global& global) {
  Node* definition = definition_of(global);
  if (definition->kind != Kind::Lambda) return definition;
  if (!definition->function) {
    global.progress = Global::kRaw;  // so if the analysis fails, the next one has a fresh copy
    analyze(definition, *global.arena);
    global.progress = Global::kSimplified;
  }
  definition->function->global = &global;
  entry_label(definition->function);
  return definition;
}

void Generator::procedure(Function* function) {
  const Node* lambda = function->lambda;
  function_ = function;
  where_ = lambda->where;
  int entry = out_.entries[function];
  const auto begin_entry = [&](const Last& k) -> Draft& {
    place(entry);
    is_reachable_ = true;
    return emit(Opcode::Entry, k);
  };
  if (lambda->operands.empty()) {  // a builtin leaves its result in register 0
    const Builtin* builtin = lambda->global ? lambda->global->builtin : nullptr;
    top_ = 1;
    begin_entry({from_address(builtin)}).a = kIsBuiltin;
    emit(Opcode::Return, in_register(0));
  }
  for (const Node* clause : lambda->operands) {
    const int count = static_cast<int>(clause->parameters.size());
    top_ = 1 + count;
    check_registers();
    Draft& draft = begin_entry({link_to::Code{}});
    draft.a = clause->has_rest ? kTakesRest : count;
    draft.b = count - clause->has_rest;
    if (clause != lambda->operands.back()) draft.target = entry = new_label();
    for (int i = 0; i < count; ++i) clause->parameters[i]->reg = 1 + i;
    place(clause->label);
    box_parameters(clause);
    expression(clause->operands[0], kReturn);
  }
}

void Generator::box_parameters(const Node* clause) {
  for (const Variable* parameter : clause->parameters) {
    if (parameter->is_boxed) emit_result(Opcode::Box, parameter->reg, in_register(parameter->reg));
  }
}

// Or -1. For a boxed variable, it holds the box.
int Generator::frame_register(const Variable* variable) const {
  if (variable->owner == function_) return variable->reg;
  const auto found = std::ranges::find(loaded_, variable, &decltype(loaded_)::value_type::first);
  return found == loaded_.end() ? -1 : found->second;
}

// A register, or minus a slot of the running procedure.
int Generator::source_of(const Variable* variable) const {
  if (variable == function_->variable) return 0;
  const int reg = frame_register(variable);
  return reg >= 0 ? reg : -function_->free_index.at(variable);
}

void Generator::closure(Function* function, int reg) {
  const int entry = entry_label(function);
  if (function->is_static) {
    emit_result(Opcode::Constant, reg, {link_to::Closure{function}});
    return;
  }
  link_to::List list;
  uint64_t used = 0;
  for (const Variable* variable : function->free) {
    const int source = source_of(variable);
    list.registers.push_back(source);
    used |= register_bit(std::max(source, 0));
  }
  Draft& draft = emit_result(Opcode::Close, reg, {std::move(list), true, used});
  draft.b = static_cast<int32_t>(function->free.size());
  draft.target = entry;
}

void Generator::load_before_loop(const Node* fix) {
  std::vector<const Variable*> operands;
  if (int budget = kSearchedLoopNodes; function_->free.empty() || !find_operands(fix, operands, budget))
    return;
  for (const Variable* variable : operands) {
    const auto slot = function_->free_index.find(variable);
    if (slot == function_->free_index.end() || slot->second < kFirstFreeVariable) continue;
    if (top_ >= kMostLoadedRegisters || frame_register(variable) >= 0) continue;
    const int reg = reserve();
    emit_result(Opcode::Free, reg, in_register(0)).c = slot->second;
    loaded_.emplace_back(variable, reg);
  }
}

void Generator::fix(const Node* node) {
  const std::vector<Node*>& members = node->operands;
  if (is_loop_group(node)) {
    load_before_loop(node);
    for (const Node* member : members) {
      Node* clause = member->operands[0]->operands[0];
      clause->label = new_label();
      for (Variable* parameter : clause->parameters) parameter->reg = reserve();
    }
    return;
  }
  if (members[0]->variable->function->is_static) return;
  for (const Node* member : members) member->variable->reg = reserve();
  // A closure holds 0 for a later one, until it is patched.
  for (const Node* member : std::span(members).subspan(1))
    emit_result(Opcode::Copy, member->variable->reg, {Value{0}});
  for (const Node* member : members) closure(member->variable->function, member->variable->reg);
  for (const Node* member : members) {
    const Function& function = *member->variable->function;
    for (const Variable* variable : function.free) {
      if (source_of(variable) <= member->variable->reg) continue;
      Draft& patch = emit(Opcode::SetSlot, in_register(variable->reg));
      patch.b = member->variable->reg;
      patch.c = function.free_index.at(variable);
      patch.reads_b = true;
    }
  }
}

void Generator::step(const Node* node) {
  if (node->kind == Kind::Fix) return fix(node);
  if (node->kind != Kind::Bind) return expression(node, kDiscard);
  const int reg = node->variable->reg = reserve();
  expression(node->operands[0], reg);
  if (node->variable->is_boxed) emit_result(Opcode::Box, reg, in_register(reg));
}

// The bodies of loops follow the block's last expression, and have the same target.
void Generator::block(const Node* node, int target) {
  struct Group {
    const Node* fix;
    int registers;
    size_t loaded;
  };
  std::vector<Group> loops;
  const size_t loaded_before = loaded_.size();
  for (const Node* part : std::span(node->operands).first(node->operands.size() - 1)) {
    step(part);
    if (is_loop_group(part)) loops.push_back({part, top_, loaded_.size()});
  }
  expression(node->operands.back(), target);
  if (loops.empty()) return;
  const int done = new_label();
  for (; !loops.empty(); loops.pop_back()) {
    for (const Node* member : loops.back().fix->operands) {
      const Node* clause = member->operands[0]->operands[0];
      jump(done);
      top_ = loops.back().registers;
      loaded_.resize(loops.back().loaded);
      is_label_used_[clause->label] = true;  // a later member may jump here
      place(clause->label);
      box_parameters(clause);
      expression(clause->operands[0], target);
    }
  }
  loaded_.resize(loaded_before);
  place(done);
}

void Generator::call(const Node* node, int target) {
  const Node* head = node->operands[0];
  const auto arguments = std::span(node->operands).subspan(1);
  Function* known = head->kind == Kind::Local ? head->variable->function : nullptr;
  if (head->kind == Kind::Global && head->global->is_static()) known = require(*head->global)->function;
  const Node* clause = known ? known->lambda->clause_called_by(node) : nullptr;
  if (clause && known->is_loop) {
    if (!arguments.empty()) assign(arguments, clause->parameters[0]->reg);
    return jump(clause->label);
  }
  if (clause) entry_label(known);
  const bool keeps_caller = node->where.file && (function_->is_top_level ||
                                                 (head->kind == Kind::Global && head->global->keeps_caller));
  if (target == kReturn && !keeps_caller) return tail_call(node, clause, known);

  const int result = reserve(), frame = reserve();  // the first also holds the return address
  const bool head_first = head->kind != Kind::Local && head->kind != Kind::Global;
  if (head_first) expression(head, frame);
  for (const Node* argument : arguments) expression(argument, reserve());
  Last callee = clause ? Last{link_to::Body{clause}} : in_register(frame);
  if (!clause && register_of(head) >= 0) {
    callee = in_register(register_of(head));
  } else if (!head_first && !(clause && known->is_static)) {
    expression(head, frame);
    if (clause) callee.other_reads = register_bit(frame);
  }
  locate(node);
  Draft& draft = emit(clause ? Opcode::CallKnown : Opcode::Call, callee);
  draft.a = frame;
  draft.b = static_cast<int32_t>(arguments.size());
  draft.c = target >= 0 ? target : result;
  draft.other_reads |= register_bits(frame + 1, draft.b);
  draft.writes = register_bit(draft.c);
  top_ = result + 1;  // the callee's frame may hold stale values, and a Return polls
  if (target == kReturn) deliver(in_register(result), kReturn);
}

// Register 0 changes last: until then it keeps this code alive, and gives the free variables.
void Generator::tail_call(const Node* node, const Node* known_clause, const Function* known) {
  const Node* head = node->operands[0];
  const int count = static_cast<int>(node->operands.size()) - 1;
  while (top_ <= count) reserve();
  const bool needs_procedure = !known_clause || !known->is_static;
  const bool is_safe =
      head->kind == Kind::Global ||
      (head->kind == Kind::Local &&
       ((known && known->is_static) || source_of(head->variable) <= 0 || source_of(head->variable) > count));
  int procedure = -1;
  if (needs_procedure && !is_safe) expression(head, procedure = reserve());
  assign(std::span(node->operands).subspan(1), 1);
  const uint64_t arguments = register_bits(1, count);
  if (!known_clause) {
    Last callee = in_register(procedure >= 0 ? procedure : operand(head));
    callee.other_reads |= arguments;
    locate(node);
    emit(Opcode::TailCall, callee).b = count;
    return;
  }
  if (procedure >= 0)
    deliver(in_register(procedure), 0);
  else if (needs_procedure)
    expression(head, 0);
  emit(Opcode::Loop, {link_to::Body{known_clause}, true, arguments | needs_procedure});
}

// The tracked registers that evaluating `node` may read.
uint64_t Generator::reads(const Node* node, int& budget, bool& calls) const {
  const auto bit_of = [&](const Variable* variable) {
    const int reg = frame_register(variable);
    return reg >= 0 ? register_bit(reg) : 0;
  };
  uint64_t used = node->kind == Kind::Local || node->kind == Kind::SetLocal ? bit_of(node->variable) : 0;
  calls |= node->kind == Kind::Call || node->kind == Kind::Native || node->kind == Kind::Block;
  if (node->kind == Kind::Lambda && !node->function->is_loop) {
    for (const Variable* variable : node->function->free) used |= bit_of(variable);
    return used;
  }
  for (const Node* part : node->operands) {
    if (--budget < 0) return calls = true, ~uint64_t{0};
    used |= reads(part, budget, calls);
  }
  return used;
}

// Puts the values in the registers from `first` on, all at once. Each goes straight to its place if no other
// still reads that register. If any has effects, they are found from left to right, but for plain variables.
void Generator::assign(std::span<Node* const> values, int first) {
  struct Pending {
    const Node* value;  // null once it waits in `source`
    int target;
    uint64_t reads = ~uint64_t{0};
    int source = -1;
  };
  const Temporaries temporaries(*this);
  std::vector<Pending> pending, waiting;
  bool in_order = values.size() > kOrderedArguments;
  for (size_t i = 0; i < values.size(); ++i) {
    int budget = kSearchedNodes;
    const int target = first + static_cast<int>(i);
    if (register_of(values[i]) != target)
      pending.push_back({values[i], target, reads(values[i], budget, in_order)});
  }
  const auto is_free = [&](const Pending& move) {
    return register_bit(move.target) && pending.size() <= kOrderedArguments &&
           std::ranges::none_of(pending, [&](const Pending& other) {
             return &other != &move && (other.reads & register_bit(move.target));
           });
  };
  const auto is_plain = [&](const Pending& move) {
    return move.value->kind == Kind::Constant || register_of(move.value) >= 0;
  };
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    auto next = pending.rbegin();
    if (pending.size() <= kOrderedArguments) {
      const auto leader = std::find_if_not(pending.rbegin(), pending.rend(), is_plain);
      next = std::find_if(pending.rbegin(), pending.rend(), [&](const Pending& move) {
        return is_free(move) && (!in_order || is_plain(move) || &move == &*leader);
      });
      if (next == pending.rend()) next = leader == pending.rend() ? pending.rbegin() : leader;
    }
    if (is_free(*next)) {
      expression(next->value, next->target);
    } else {
      waiting.push_back({nullptr, next->target, 0, reserve()});
      expression(next->value, waiting.back().source);
    }
    pending.erase(std::next(next).base());
  }
  for (const Pending& move : waiting) deliver(in_register(move.source), move.target);
}

}  // namespace jackdaw::vm
