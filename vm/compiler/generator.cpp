// Code for expressions.
#include "vm/compiler/generator.hpp"

#include <algorithm>
#include <utility>

namespace jackdaw::vm {
namespace {

using Kind = Node::Kind;

// The opcode that gives the same result with the operands swapped, if there is one.
std::optional<Opcode> mirrored(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add:
    case Opcode::Multiply:
    case Opcode::Eq:
    case Opcode::Same:
      return opcode;
    case Opcode::Less:
      return Opcode::Greater;
    case Opcode::Greater:
      return Opcode::Less;
    case Opcode::AtMost:
      return Opcode::AtLeast;
    case Opcode::AtLeast:
      return Opcode::AtMost;
    default:
      return {};
  }
}

bool is_test(const Node* node) {
  return node->kind == Kind::Primitive && info(node->opcode).shape == Shape::Test;
}

// Whether it looks like the way out of a loop or a recursion, which is the rarer branch.
bool is_base_case(const Node* node, int depth = 0) {
  return node->kind != Kind::Call && depth < 3 && node->operands.size() < 4 &&
         std::ranges::all_of(
             node->operands, [&](const Node* operand) { return is_base_case(operand, depth + 1); });
}

}  // namespace

Draft& Generator::emit(Opcode opcode, const Last& last) {
  if (out_.drafts.size() == kMaxInstructions)
    fail(ErrorKind::Syntax,
         "a program needs more than the limit of " + std::to_string(kMaxInstructions) + " instructions",
         where_);
  Draft& draft = is_reachable_ ? out_.drafts.emplace_back() : unreachable_;
  draft = {.variant = {opcode, last.constant},
           .registers = top_,
           .k = last.k,
           .other_reads = last.other_reads,
           .operation = info(opcode).procedure,
           .function = function_,
           .where = where_};
  if (info(opcode).shape == Shape::Transfer) is_reachable_ = false;
  return draft;
}

Draft& Generator::emit_result(Opcode opcode, int reg, const Last& last) {
  Draft& draft = emit(opcode, last);
  draft.a = reg;
  draft.writes = register_bit(reg);
  return draft;
}

void Generator::check_registers() const {
  if (static_cast<size_t>(top_) >= kMaxRegisters)
    fail(ErrorKind::Syntax,
         "a procedure needs more than the limit of " + std::to_string(kMaxRegisters) + " registers", where_);
}

int Generator::reserve() {
  check_registers();
  if (top_ >= kTrackedRegisters) emit_result(Opcode::Copy, top_);
  return top_++;
}

int Generator::new_label() {
  out_.labels.push_back(SIZE_MAX);
  is_label_used_.push_back(false);
  return static_cast<int>(out_.labels.size()) - 1;
}

void Generator::place(int label) {
  std::vector<Draft>& drafts = out_.drafts;
  if (drafts.size() > last_label_at_ && drafts.back().variant.opcode == Opcode::Jump &&
      std::get<link_to::Label>(drafts.back().k).label == label)
    drafts.pop_back();
  out_.labels[label] = drafts.size();
  if (!is_label_used_[label]) return;
  last_label_at_ = drafts.size();
  is_reachable_ = true;
}

// Only a jump backwards needs to poll.
void Generator::jump(int label) {
  if (!is_reachable_) return;
  is_label_used_[label] = true;
  emit(out_.labels[label] == SIZE_MAX ? Opcode::Jump : Opcode::Loop, {link_to::Label{label}});
}

void Generator::deliver(const Last& value, int target) {
  if (target == kReturn) emit(Opcode::Return, value);
  if (target >= 0 && (value.constant || std::get<Value>(value.k) != static_cast<Value>(target)))
    emit_result(Opcode::Copy, target, value);
}

// The register that holds its value already, or -1.
int Generator::register_of(const Node* node) const {
  if (node->kind != Kind::Local || node->variable->assigned) return -1;
  const Function* known = node->variable->function;
  return known && known->is_static ? -1 : std::max(source_of(node->variable), -1);
}

int Generator::operand(const Node* node) {
  int reg = register_of(node);
  if (reg < 0) expression(node, reg = reserve());
  return reg;
}

Last Generator::last_operand(const Node* node) {
  if (node->is_immediate()) return {node->value};
  if (node->kind == Kind::Constant && node->datum->is_identifier()) return {link_to::Pinned{node->datum}};
  if (node->kind == Kind::Global && node->global->is_static()) {
    const Node* value = require(*node->global);
    if (value->kind == Kind::Constant && !value->is_immediate() &&
        value->datum->kind == Syntax::Kind::RecordType)
      return {link_to::Contents{node->global}};
  }
  return in_register(operand(node));
}

void Generator::expression(const Node* node, int target) {
  check_native_room();
  const Temporaries temporaries(*this);
  locate(node);
  switch (node->kind) {
    case Kind::Constant:
      if (node->is_immediate() || node->datum->is_identifier()) return deliver(last_operand(node), target);
      return compute(target,
                     [&](int reg) { emit_result(Opcode::Constant, reg, {link_to::Constant{node->datum}}); });
    case Kind::Local:
      return variable(node->variable, target);
    case Kind::Global:
      return global(node, target);
    case Kind::SetLocal:
    case Kind::SetGlobal:
      assignment(node);
      return deliver({kUnspecified}, target);
    case Kind::If:
      return conditional(node, target);
    case Kind::Or:
      return disjunction(node, target);
    case Kind::Lambda:
      return compute(target, [&](int reg) { closure(node->function, reg); });
    case Kind::Block:
      return block(node, target);
    case Kind::Call:
      return call(node, target);
    case Kind::Native:
      return compute(target, [&](int reg) { native(node, reg); });
    default:
      return primitive(node, target);
  }
}

void Generator::assignment(const Node* node) {
  if (node->variable && !node->variable->is_boxed) return expression(node->operands[0], node->variable->reg);
  const int value = operand(node->operands[0]);
  int box = node->variable ? source_of(node->variable) : 0;
  if (box < 0) {
    const int slot = std::exchange(box, reserve());
    emit_result(Opcode::Free, box, in_register(0)).c = -slot;
  }
  if (node->global && node->global->definition) require(*node->global);
  Draft& set = emit(Opcode::SetBox, node->variable ? in_register(box) : Last{link_to::Box{node->global}});
  set.b = value;
  set.reads_b = true;
}

void Generator::variable(const Variable* variable, int target) {
  if (variable->function && variable->function->is_static)
    return compute(target, [&](int reg) { closure(variable->function, reg); });
  int source = source_of(variable);
  if (source >= 0 && !variable->is_boxed) return deliver(in_register(source), target);
  compute(target, [&](int reg) {
    if (source < 0) {
      emit_result(Opcode::Free, reg, in_register(0)).c = -source;
      source = reg;
    }
    if (!variable->assigned) return;
    Draft& unbox = emit_result(Opcode::Unbox, reg, in_register(source));
    if (variable->early_name) unbox.operation = variable->early_name->text.data();
  });
}

void Generator::global(const Node* node, int target) {
  if (node->global->is_static() || node->global->definition) require(*node->global);
  compute(target, [&](int reg) { emit_result(Opcode::Unbox, reg, {link_to::Box{node->global}}); });
}

// The likelier branch comes first, so that it takes no jump.
void Generator::conditional(const Node* node, int target) {
  const bool swap = is_base_case(node->operands[1]) && !is_base_case(node->operands[2]);
  const int other = new_label(), done = new_label();
  branch(node->operands[0], swap, other);
  expression(node->operands[swap ? 2 : 1], target);
  const Node* second = node->operands[swap ? 1 : 2];
  if (target != kDiscard || !second->is_immediate()) jump(done);
  place(other);
  expression(second, target);
  place(done);
}

void Generator::disjunction(const Node* node, int target) {
  const int done = new_label();
  for (const Node* part : std::span(node->operands).first(node->operands.size() - 1)) {
    if (target == kDiscard) {
      branch(part, true, done);
      continue;
    }
    const Temporaries temporaries(*this);
    const int next = new_label();
    Last value = {kTrue};
    if (is_test(part)) {
      branch(part, false, next);
    } else {
      const int reg = operand(part);
      value = in_register(reg);
      branch_on(reg, false, next);
    }
    deliver(value, target);
    jump(done);
    place(next);
  }
  expression(node->operands.back(), target);
  place(done);
}

// Jumps to `label` if the truth of `node` is `when`, and otherwise goes on.
void Generator::branch(const Node* node, bool when, int label) {
  check_native_room();
  const Temporaries temporaries(*this);
  const std::vector<Node*>& parts = node->operands;
  if (node->kind == Kind::Constant) {
    if ((node->value != kFalse) == when) jump(label);
  } else if (node->kind == Kind::If) {
    const int other = new_label(), done = new_label();
    const auto outcome = [&](const Node* constant) {
      return (constant->value != kFalse) == when ? label : done;
    };
    const bool constants[] = {parts[1]->kind == Kind::Constant, parts[2]->kind == Kind::Constant};
    if (constants[0] && constants[1] && outcome(parts[1]) != outcome(parts[2])) {
      branch(parts[0], outcome(parts[1]) == label, label);
    } else if (constants[0] || constants[1]) {
      branch(parts[0], constants[0], outcome(parts[constants[0] ? 1 : 2]));
      branch(parts[constants[0] ? 2 : 1], when, label);
    } else {
      branch(parts[0], false, other);
      branch(parts[1], when, label);
      jump(done);
      place(other);
      branch(parts[2], when, label);
    }
    place(done);
  } else if (node->kind == Kind::Or) {
    const int done = new_label();
    for (const Node* part : std::span(parts).first(parts.size() - 1)) branch(part, true, when ? label : done);
    branch(parts.back(), when, label);
    place(done);
  } else if (node->kind == Kind::Block &&
             std::ranges::none_of(parts, [](const Node* part) { return part->kind == Kind::Fix; })) {
    for (const Node* part : std::span(parts).first(parts.size() - 1)) step(part);
    branch(parts.back(), when, label);
  } else if (is_test(node)) {
    Draft& test = emit_primitive(node, -1);
    if (!when) test.variant.opcode = negated(test.variant.opcode);
    is_label_used_[test.target = label] = true;
  } else {
    branch_on(operand(node), when, label);
  }
}

void Generator::branch_on(int reg, bool when, int label) {
  Draft& test = emit(when ? Opcode::NotEq : Opcode::Eq, {kFalse});
  test.b = reg;
  test.reads_b = true;
  is_label_used_[test.target = label] = true;
}

Draft& Generator::emit_primitive(const Node* node, int result) {
  std::vector<Node*> parts = node->operands;
  Opcode opcode = node->opcode;
  if (mirrored(opcode) && parts[0]->kind == Kind::Constant) {
    std::swap(parts[0], parts[1]);
    opcode = *mirrored(opcode);
  }
  int b = parts.size() > 1 ? operand(parts[0]) : -1;
  const int a = parts.size() > 2 ? operand(parts[1]) : -1;
  Last last = parts.empty() ? Last{} : last_operand(parts.back());
  if (!last.constant &&
      (opcode == Opcode::Greater || opcode == Opcode::AtMost)) {  // so fewer sequences need handlers
    last = in_register(std::exchange(b, static_cast<int>(std::get<Value>(last.k))));
    opcode = *mirrored(opcode);
  }
  locate(node);
  Draft& draft = result >= 0 ? emit_result(opcode, result, last) : emit(opcode, last);
  if (b >= 0) draft.b = b, draft.reads_b = true;
  if (a >= 0) draft.a = a, draft.reads_a = true;
  draft.c = node->index;
  draft.operation = node->datum ? node->datum->text.data() : info(node->opcode).procedure;
  return draft;
}

void Generator::primitive(const Node* node, int target) {
  if (node->opcode == Opcode::Make) return compute(target, [&](int reg) { make(node, reg); });
  if (info(node->opcode).shape == Shape::Result)
    return compute(target, [&](int reg) { emit_primitive(node, reg); });
  if (!is_test(node)) {
    emit_primitive(node, -1);
    return deliver({kUnspecified}, target);
  }
  const int other = new_label(), done = new_label();
  branch(node, false, other);
  deliver({kTrue}, target);
  jump(done);
  place(other);
  deliver({kFalse}, target);
  place(done);
}

void Generator::make(const Node* node, int reg) {
  link_to::List list;
  uint64_t used = 0;
  for (const Node* part : node->operands) used |= register_bit(list.registers.emplace_back(operand(part)));
  locate(node);
  Draft& draft = emit_result(Opcode::Make, reg, {std::move(list), true, used});
  draft.b = static_cast<int32_t>(node->operands.size());
  draft.c = node->index;
}

void Generator::native(const Node* node, int reg) {
  const int count = static_cast<int>(node->operands.size());
  int first = count > 0 ? register_of(node->operands[0]) : -1;
  for (int i = 1; i < count && first >= 0; ++i) {
    if (register_of(node->operands[i]) != first + i) first = -1;
  }
  if (first < 0) {
    first = top_;
    for (const Node* argument : node->operands) expression(argument, reserve());
  }
  locate(node);
  const Builtin& builtin = *node->global->builtin;
  Draft& draft = emit_result(Opcode::Native, reg,
                             {std::bit_cast<Value>(builtin.function), true, register_bits(first, count)});
  draft.b = first;
  draft.c = count;
  draft.operation = builtin.name;
}

}  // namespace jackdaw::vm
