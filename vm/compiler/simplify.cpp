// Simplifies the tree while copying it. Each variable of the original notes its replacement, so inlining a
// procedure is copying its body once more.
#include <algorithm>
#include <span>
#include <utility>

#include "vm/compiler/folding.hpp"
#include "vm/compiler/inlining.hpp"
#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {
namespace {

using Kind = Node::Kind;
using Nodes = std::vector<Node*>;

constexpr int kInlineDepth = 12;
constexpr int kNestedInlinings = 256;  // under one call of the source, or code could grow exponentially
// A call with more operands stays a call, so that rewriting it deepens the tree only a little.
constexpr size_t kRewrittenOperands = 8;

bool is_trivial(const Node* node) {
  return node->kind == Kind::Constant || (node->kind == Kind::Local && !node->variable->assigned) ||
         (node->kind == Kind::Global && node->global->is_static());
}

// Whether it only computes with values that cannot change, so that it may run earlier or later.
bool is_arithmetic(const Node* node, int depth = 0) {
  if (is_trivial(node)) return true;
  return node->kind == Kind::Primitive && node->opcode >= Opcode::Add && node->opcode <= Opcode::Shift &&
         depth < 4 &&
         std::ranges::all_of(
             node->operands, [&](const Node* part) { return is_arithmetic(part, depth + 1); });
}

// The argument that is `variable`, in a call that has only arithmetic. A loop then computes it in place.
Node** arithmetic_use(Node* node, const Variable* variable) {
  if (node->kind != Kind::Call || node->operands.size() > kRewrittenOperands ||
      !std::ranges::all_of(node->operands, [](const Node* part) { return is_arithmetic(part); }))
    return nullptr;
  const auto use = std::ranges::find(node->operands, variable, &Node::variable);
  return use == node->operands.end() ? nullptr : &*use;
}

// Where `node` reads `variable`, if it does so before it does anything else.
Node** first_use(Node*& node, const Variable* variable, int depth = 0) {
  if (node->kind == Kind::Local) return node->variable == variable ? &node : nullptr;
  if (depth > 3) return nullptr;
  if (node->kind == Kind::If || node->kind == Kind::Or)
    return first_use(node->operands[0], variable, depth + 1);
  if (node->operands.size() > kRewrittenOperands) return nullptr;
  const bool in_order = node->kind == Kind::Primitive || node->kind == Kind::Native;
  if (!in_order && !(node->kind == Kind::Call && std::ranges::all_of(node->operands, is_trivial)))
    return nullptr;
  for (Node*& operand : node->operands) {
    if (Node** use = first_use(operand, variable, depth + 1)) return use;
    if (!is_trivial(operand)) break;
  }
  return nullptr;
}

class Simplifier {
 public:
  Simplifier(Arena& arena, int depth) : build_{&arena}, depth_(depth), first_depth_(depth) {}

  Node* copy(const Node* node) {
    check_native_room();
    switch (node->kind) {
      case Kind::Local:
        return use(node->variable->replacement ? node->variable->replacement : node, node);
      case Kind::Global:
        return copy_global(node);
      case Kind::If:
        return copy_if(node);
      case Kind::Or:
        return node->operands.size() == 1 ? copy(node->operands[0]) : with_operands(node);
      case Kind::Block:
        return copy_block(node);
      case Kind::Call:
        return copy_call(node);
      case Kind::Primitive:
        return refine(with_operands(node));
      case Kind::Lambda:
        return copy_lambda(node);
      case Kind::Clause: {
        std::vector<Variable*> parameters = node->parameters;
        for (Variable*& parameter : parameters) parameter = rename(parameter);
        Node* clause = with_operands(node);
        clause->parameters = std::move(parameters);
        return clause;
      }
      case Kind::SetLocal: {
        Node* set = with_operands(node);
        if (const Node* replacement = node->variable->replacement) set->variable = replacement->variable;
        return set;
      }
      case Kind::SetGlobal:
        return copy_set_global(node);
      default:
        return with_operands(node);
    }
  }

  static Node* definition(Global& global, int depth) {
    if (global.progress != Global::kRaw) return global.definition;
    const Builder build{global.arena};
    if (!global.definition) {
      global.definition =
          global.builtin ? build.node(Kind::Lambda, {}) : wrap_primitive(build, *global.opcode);
      global.definition->datum = global.arena->symbol(global.name);
      global.definition->global = global.builtin ? &global : nullptr;
    }
    global.progress = Global::kSimplifying;
    try {
      global.definition = Simplifier(*global.arena, depth).copy(global.definition);
    } catch (...) {
      global.progress = Global::kRaw;
      throw;
    }
    global.progress = Global::kSimplified;
    return global.definition;
  }

 private:
  static Node* wrap_primitive(const Builder& build, Opcode opcode) {
    std::vector<Variable*> parameters;
    Nodes operands;
    for (size_t i = 0; i < info(opcode).arguments; ++i)
      operands.push_back(build.local(parameters.emplace_back(build.arena->make<Variable>())));
    return build.lambda(parameters, build.primitive(opcode, {}, operands), {});
  }

  // Code from the standard libraries takes the location of the call that it is inlined at.
  Location where(const Node* node) const { return node->where.file ? moved(node->where) : call_site_; }

  Location moved(Location place) const {
    if (inlined_)
      place.inlined = place.inlined
                          ? build_.arena->make<InlinedCall>(place.inlined->procedure, place.inlined->line,
                                                            moved(place.inlined->call))
                          : inlined_;
    return place;
  }

  Node* clone(const Node* node) const {
    Node* result = build_.arena->make<Node>(*node);
    result->where = where(node);
    result->function = nullptr;
    result->address = nullptr;
    result->is_inlining = false;
    return result;
  }

  Node* with_operands(const Node* node) {
    Node* result = clone(node);
    for (Node*& operand : result->operands) operand = copy(operand);
    return result;
  }

  Node* use(const Node* value, const Node* at) const {
    Node* result = clone(value);
    result->where = where(at);
    if (result->kind == Kind::Local) ++result->variable->references;
    return result;
  }

  Variable* rename(Variable* variable) const {
    auto* renamed = build_.arena->make<Variable>(variable->assigned, variable->early_name);
    renamed->is_single_use = variable->references == 1;
    variable->replacement = build_.local(renamed);
    return renamed;
  }

  Node* copy_global(const Node* node) const {
    const Node* value = node;
    while (value->kind == Kind::Global && value->global->is_static() && value->global->definition) {
      const Node* next = value->global->definition;
      if (next->kind != Kind::Global && !is_unique(next)) break;
      value = next;
    }
    return use(value, node);
  }

  // The one definition of a variable may turn out to give a constant or a procedure.
  Node* copy_set_global(const Node* node) {
    Node* set = with_operands(node);
    Node* value = set->operands[0];
    if (!node->is_only_definition || (!is_unique(value) && value->kind != Kind::Lambda)) return set;
    node->global->definition = value;
    node->global->arena = build_.arena;
    node->global->progress = Global::kSimplified;
    return build_.constant(kUnspecified);
  }

  Node* copy_lambda(const Node* node) {
    Node* lambda = with_operands(node);
    if (standard_name_ && !node->where.file) lambda->datum = standard_name_;
    Node* body = lambda->operands.empty() || node->where.file ? nullptr : lambda->operands[0]->operands[0];
    if (body && (body->opcode == Opcode::RecordRef || body->opcode == Opcode::RecordSet))
      body->datum = node->datum;
    return lambda;
  }

  Node* copy_if(const Node* node) {
    Node* test = copy(node->operands[0]);
    if (test->kind == Kind::Constant) return copy(node->operands[test->value == kFalse ? 2 : 1]);
    return build_.node(Kind::If, where(node), {test, copy(node->operands[1]), copy(node->operands[2])});
  }

  // `value` is a copy already.
  void bind(Variable* variable, Node* value, Nodes& steps) const {
    if (!variable->assigned && is_trivial(value)) {
      if (value->kind == Kind::Local) --value->variable->references;
      if (value->kind == Kind::Local) value->variable->is_single_use &= variable->references == 1;
      variable->replacement = value;
      return;
    }
    Node* step = build_.bind(rename(variable), value);
    if (!variable->assigned && value->kind == Kind::Lambda) {
      step->variable->lambda = value;
      step = build_.node(Kind::Fix, value->where, {step});
    }
    steps.push_back(step);
  }

  Node* copy_fix(const Node* node) {
    Node* fix = clone(node);
    for (Node*& member : fix->operands) member = build_.bind(rename(member->variable), member->operands[0]);
    for (Node* member : fix->operands)
      member->variable->lambda = member->operands[0] = copy(member->operands[0]);
    return fix;
  }

  Node* copy_block(const Node* node) {
    Nodes steps;
    for (const Node* step : std::span(node->operands).first(node->operands.size() - 1)) {
      if (step->kind == Kind::Bind)
        bind(step->variable, copy(step->operands[0]), steps);
      else if (Node* copied = step->kind == Kind::Fix ? copy_fix(step) : copy(step); !is_trivial(copied))
        steps.push_back(copied);
    }
    return finish_block(std::move(steps), copy(node->operands.back()));
  }

  // Drops unused procedures, and moves a value that is used once, straight away, to its use.
  Node* finish_block(Nodes steps, Node* result) const {
    std::erase_if(steps, [](const Node* step) {
      return step->kind == Kind::Fix && std::ranges::all_of(step->operands, [](const Node* member) {
               return member->variable->references == 0;
             });
    });
    for (; !steps.empty() && steps.back()->kind == Kind::Bind; steps.pop_back()) {
      const Variable* variable = steps.back()->variable;
      if (variable->references != 1 || variable->assigned) break;
      Node** use = first_use(result, variable);
      if (!use && is_arithmetic(steps.back()->operands[0])) use = arithmetic_use(result, variable);
      if (!use) break;
      *use = steps.back()->operands[0];
    }
    steps.push_back(result);
    return build_.block(std::move(steps));
  }

  // The body of `clause`, applied to copies. A box is made only once all the arguments have been found.
  Node* apply(const Node* clause, std::span<Node* const> arguments, Nodes steps = {}) {
    Nodes boxes;
    for (size_t i = 0; i < arguments.size(); ++i) {
      Variable* parameter = clause->parameters[i];
      if (!parameter->assigned || i + 1 == arguments.size()) {
        bind(parameter, arguments[i], steps);
        continue;
      }
      auto* unboxed = build_.arena->make<Variable>();
      steps.push_back(build_.bind(unboxed, arguments[i]));
      boxes.push_back(build_.bind(rename(parameter), use(build_.local(unboxed), clause)));
    }
    steps.insert(steps.end(), boxes.begin(), boxes.end());
    return finish_block(std::move(steps), copy(clause->operands[0]));
  }

  Nodes copy_arguments(const Node* call) {
    Nodes arguments;
    for (const Node* operand : std::span(call->operands).subspan(1)) arguments.push_back(copy(operand));
    return arguments;
  }

  Node* copy_call(const Node* node) {
    const Node* head = node->operands[0];
    if (const Node* clause =
            head->kind == Kind::Lambda ? head->clause_for(node->operands.size() - 1) : nullptr)
      return apply(clause, copy_arguments(node));
    Node* callee = copy(head);
    Global* global = callee->kind == Kind::Global && callee->global->is_static() ? callee->global : nullptr;
    if (global && !node->has_rest && global->rewrite == Rewrite::CallWithValues) {
      if (Node* result = receive_values(node)) return result;
    }
    Nodes arguments = copy_arguments(node);
    if (Node* result = global && !node->has_rest ? call_standard(*global, arguments, where(node)) : nullptr)
      return result;
    Node* call = clone(node);
    call->operands = std::move(arguments);
    call->operands.insert(call->operands.begin(), callee);
    const Node* lambda = known_lambda(callee);
    if (lambda) list_rest(call, lambda);
    Node* inlined =
        lambda && (!global || global->progress == Global::kSimplified) ? try_inline(call, lambda) : nullptr;
    return inlined ? inlined : call;
  }

  const Node* known_lambda(const Node* callee) const {
    if (callee->kind == Kind::Local) return callee->variable->lambda;
    Global* global = callee->kind == Kind::Global ? callee->global : nullptr;
    if (!global || !global->is_static() || global->rewrite == Rewrite::Raise) return nullptr;
    const Node* value = depth_ < kInlineDepth ? definition(*global, depth_ + 1) : global->definition;
    return value && value->kind == Kind::Lambda ? value : nullptr;
  }

  // Makes the list for a rest parameter at the call, which then goes straight to its clause.
  void list_rest(Node* call, const Node* lambda) const {
    Nodes& operands = call->operands;
    const size_t count = operands.size() - 1;
    const Node* clause =
        call->has_rest || count > kRewrittenOperands ? nullptr : lambda->rest_clause_for(count);
    if (!clause) return;
    Node* list = build_.constant(kNil);
    for (; operands.size() > clause->parameters.size(); operands.pop_back())
      list = build_.primitive(Opcode::Cons, call->where, {operands.back(), list});
    operands.push_back(list);
    call->has_rest = true;
    call->index = static_cast<int>(count);
  }

  Node* try_inline(const Node* call, const Node* lambda) {
    const Node* callee = call->operands[0];
    const Nodes arguments(call->operands.begin() + 1, call->operands.end());
    const Location at = call->where;
    Node* clause = depth_ < kInlineDepth ? lambda->clause_called_by(call) : nullptr;
    if (!clause || clause->is_inlining || !should_inline(clause, callee, arguments)) return nullptr;
    nested_inlinings_ = depth_ == first_depth_ ? 0 : nested_inlinings_ + 1;
    if (nested_inlinings_ > kNestedInlinings) return nullptr;
    if (callee->kind == Kind::Local) --callee->variable->references;
    const Location outer = std::exchange(call_site_, at);
    const InlinedCall* outer_call = inlined_;
    if (clause->where.file)
      inlined_ = build_.arena->make<InlinedCall>(lambda->datum ? lambda->datum->text.data() : "anonymous",
                                                 lambda->where.line, at);
    const Syntax* outer_name = std::exchange(standard_name_, clause->where.file ? nullptr
                                                             : standard_name_   ? standard_name_
                                                                                : lambda->datum);
    clause->is_inlining = true, ++depth_;
    Node* result = apply(clause, arguments);
    clause->is_inlining = false, --depth_;
    call_site_ = outer, inlined_ = outer_call, standard_name_ = outer_name;
    return result;
  }

  // (call-with-values (lambda () ...) (lambda (x ...) ...)) needs neither closure.
  Node* receive_values(const Node* call) {
    if (call->operands.size() != 3) return nullptr;
    const Node *producer = call->operands[1], *consumer = call->operands[2];
    if (producer->kind != Kind::Lambda || !producer->clause_for(0) || consumer->kind != Kind::Lambda ||
        consumer->operands.size() != 1 || consumer->operands[0]->has_rest)
      return nullptr;
    const int count = static_cast<int>(consumer->operands[0]->parameters.size());
    if (count == 0) return nullptr;
    Node* produced = apply(producer->clause_for(0), {});
    if (produced->opcode == Opcode::Make && produced->index == static_cast<int>(Type::Values) &&
        std::ssize(produced->operands) == count)
      return apply(consumer->operands[0], produced->operands);
    auto* values = build_.arena->make<Variable>();
    Nodes steps = {build_.bind(values, produced)}, arguments;
    for (int i = 0; i < count; ++i) {
      Nodes operands = {use(build_.local(values), call), build_.constant(fixnum(count))};
      arguments.push_back(build_.primitive(Opcode::ValuesRef, where(call), std::move(operands), i));
    }
    return apply(consumer->operands[0], arguments, std::move(steps));
  }

  Node* refine(Node* primitive) const {
    if (primitive->opcode == Opcode::Eqv || primitive->opcode == Opcode::Equal) {
      if (std::ranges::any_of(primitive->operands, is_unique)) primitive->opcode = Opcode::Eq;
    }
    const std::optional<Value> value = fold(primitive->opcode, primitive->operands);
    return value ? build_.constant(*value) : primitive;
  }

  Node* call_standard(Global& global, Nodes& arguments, Location at) const {
    const size_t count = arguments.size();
    if (global.opcode && count == info(*global.opcode).arguments) {
      if (!global.name.ends_with('@')) return refine(build_.primitive(*global.opcode, at, arguments));
      const auto index = static_cast<int>(fixnum_value(arguments[0]->value));
      return build_.primitive(*global.opcode, at, {arguments.begin() + 1, arguments.end()}, index);
    }
    if (Node* result = rewrite(global, arguments, at)) return result;
    if (!global.builtin || std::cmp_less(count, global.builtin->least) ||
        std::cmp_greater(count, global.builtin->most))
      return nullptr;
    Node* native = build_.node(Kind::Native, at, arguments);
    native->global = &global;
    return native;
  }

  Node* rewrite(const Global& global, Nodes& arguments, Location at) const {
    const auto make = [&](Type type) {
      return build_.primitive(Opcode::Make, at, arguments, static_cast<int>(type));
    };
    if (global.rewrite == Rewrite::Record) return make(Type::Record);
    if (global.rewrite == Rewrite::Vector) return make(Type::Vector);
    if (global.rewrite == Rewrite::Values) return arguments.size() == 1 ? arguments[0] : make(Type::Values);
    if (const auto power = global.rewrite == Rewrite::Power ? fold_power(arguments) : std::nullopt)
      return build_.constant(*power);
    if (arguments.size() > kRewrittenOperands) return nullptr;
    if (global.rewrite == Rewrite::Fold && arguments.size() > 2) {
      Node* result = arguments[0];
      for (Node* next : std::span(arguments).subspan(1))
        result = refine(build_.primitive(*global.opcode, at, {result, next}));
      return result;
    }
    if (global.rewrite == Rewrite::List) arguments.push_back(build_.constant(kNil));
    if ((global.rewrite != Rewrite::List && global.rewrite != Rewrite::ConsStar) || arguments.empty())
      return nullptr;
    Node* result = arguments.back();
    for (size_t i = arguments.size() - 1; i-- > 0;)
      result = build_.primitive(Opcode::Cons, at, {arguments[i], result});
    return result;
  }

  Builder build_;
  int depth_, first_depth_, nested_inlinings_ = 0;
  Location call_site_;
  const InlinedCall* inlined_ = nullptr;
  const Syntax* standard_name_ =
      nullptr;  // of the standard procedure being inlined; its loops take that name
};

}  // namespace

Node* simplify(const Node* node, Arena& arena) { return Simplifier(arena, 0).copy(node); }
Node* definition_of(Global& global) { return Simplifier::definition(global, 0); }

}  // namespace jackdaw::vm
