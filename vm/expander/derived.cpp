// The derived forms that syntax-rules would expand in quadratic time, or cannot express. The others are in
// vm/lib/syntax.scm.
#include <algorithm>
#include <utility>

#include "vm/expander/expander.hpp"

namespace jackdaw::vm {

using Kind = Node::Kind;

std::vector<Forms> Expander::binding_list(const Syntax* list, const Syntax* context) {
  std::vector<Forms> bindings;
  for (const Syntax* binding : elements(list, context)) {
    bindings.push_back(elements(binding, context));
    if (bindings.back().size() != 2 || !binding->car->is_identifier())
      fail_syntax("expected a name and a value", binding);
  }
  return bindings;
}

Node* Expander::expand_let(const Syntax* form, Scope* scope) {
  const Syntax* name = operands(form, 1)[0]->is_identifier() ? operands(form, 2)[0] : nullptr;
  const Syntax* rest = name ? form->cdr->cdr : form->cdr;
  Node* result = build_.node(Kind::Call, form->where(), {nullptr});
  Forms formals;
  for (const Forms& binding : binding_list(rest->car, form)) {
    formals.push_back(binding[0]);
    result->operands.push_back(expand_named(binding[1], scope, binding[0]));
  }
  Scope* inner = name ? inner_scope(scope) : scope;
  Binding* loop = name ? bind_variable(name, inner) : nullptr;
  Node* clause = expand_clause(build_.arena->list(formals, {}), rest->cdr, inner, form);
  Node* lambda = build_.node(Kind::Lambda, form->where(), {clause});
  lambda->datum = name;
  result->operands[0] = name ? build_.local(loop->variable, form->where()) : lambda;
  if (!name) return result;
  Body body{{{.form = form, .defines = loop, .node = lambda, .uses = {0}},
             {.form = form, .node = result, .uses = {0}}}};
  return order_definitions(build_, body);
}

// One scope serves all the bindings: a later one of the same name replaces the earlier, which nothing can
// refer to any more.
Node* Expander::expand_let_star(const Syntax* form, Scope* scope) {
  Scope* inner = inner_scope(scope);
  std::vector<Node*> steps;
  for (const Forms& binding : binding_list(operands(form, 1)[0], form)) {
    Node* value = expand_named(binding[1], inner, binding[0]);
    steps.push_back(build_.bind(rebind_variable(binding[0], inner)->variable, value));
  }
  steps.push_back(expand_body(form->cdr->cdr, inner, form));
  return build_.block(std::move(steps));
}

Node* Expander::expand_recursive(const Syntax* form, Scope* scope, bool in_order) {
  Scope* inner = inner_scope(scope);
  Body body;
  const auto define_item = [&](const Syntax* name, const Syntax* value) {
    Binding* binding = bind_variable(name, inner);
    binding->body = &body;
    binding->position = body.items.size();
    body.items.push_back({value, binding, name});
  };
  std::vector<Forms> later;
  for (const Forms& binding : binding_list(operands(form, 1)[0], form)) {
    const Binding* keyword = keyword_of(binding[1], scope);
    if (in_order || (keyword && keyword->special == &Expander::expand_lambda)) {
      define_item(binding[0], binding[1]);
    } else {  // letrec finds all the values before it stores any
      later.push_back({binding[0], alias(binding[0], scope, form->where())});
      define_item(later.back()[1], binding[1]);
    }
  }
  for (const Forms& binding : later) define_item(binding[0], binding[1]);
  Forms let = operands(form, 2);
  let[0] = build_.arena->immediate(kNil);
  body.items.push_back({call("let*", let, form)});
  return expand_items(body, inner);
}

Node* Expander::expand_letrec(const Syntax* form, Scope* scope) {
  return expand_recursive(form, scope, false);
}
Node* Expander::expand_letrec_star(const Syntax* form, Scope* scope) {
  return expand_recursive(form, scope, true);
}

Node* Expander::expand_and(const Syntax* form, Scope* scope) {
  const Forms parts = operands(form, 0);
  const Nesting nesting(*this, form, parts.size());
  Node* result = build_.constant(kTrue);
  Node** hole = &result;
  for (size_t i = 0; i < parts.size(); ++i) {
    *hole = expand(parts[i], scope);
    if (i + 1 == parts.size()) break;
    *hole = build_.node(Kind::If, form->where(), {*hole, nullptr, build_.constant(kFalse)});
    hole = &(*hole)->operands[1];
  }
  return result;
}

Node* Expander::expand_or(const Syntax* form, Scope* scope) {
  Node* result = build_.node(Kind::Or, form->where());
  for (const Syntax* part : operands(form, 0)) result->operands.push_back(expand(part, scope));
  return result->operands.empty() ? build_.constant(kFalse) : result;
}

// What follows the test in a clause of `cond` or `case`.
Node* Expander::expand_consequent(const Syntax* clause, Variable* tested, Scope* scope) {
  if (!is_keyword(operands(clause, 1)[0], scope, "=>")) return expand_sequence(clause->cdr, scope, clause);
  if (!tested) fail_syntax("bad syntax", clause);
  return build_.node(Kind::Call, clause->where(),
                     {expand(operands(clause, 2, 2)[1], scope), build_.local(tested)});
}

Node* Expander::expand_cond(const Syntax* form, Scope* scope) {
  const Forms clauses = operands(form, 0);
  const Nesting nesting(*this, form, clauses.size());
  Node* result = build_.constant(kUnspecified);
  Node** hole = &result;
  for (const Syntax* const& clause : clauses) {
    const Forms rest = operands(clause, 0);
    if (is_keyword(clause->car, scope, "else")) {
      if (&clause != &clauses.back()) fail_syntax("the else clause must be the last", clause);
      *hole = expand_consequent(clause, nullptr, scope);
      break;
    }
    Node* test = expand(clause->car, scope);
    Variable* tested =
        !rest.empty() && is_keyword(rest[0], scope, "=>") ? build_.arena->make<Variable>() : nullptr;
    Node* choice = build_.node(rest.empty() ? Kind::Or : Kind::If, clause->where(),
                               {tested ? build_.local(tested) : test});
    if (!rest.empty()) choice->operands.push_back(expand_consequent(clause, tested, scope));
    choice->operands.push_back(*hole);
    *hole = tested ? build_.block({build_.bind(tested, test), choice}) : choice;
    hole = &choice->operands.back();
  }
  return result;
}

Node* Expander::expand_case(const Syntax* form, Scope* scope) {
  const Forms parts = operands(form, 1);
  const Nesting nesting(*this, form, parts.size());
  auto* key = build_.arena->make<Variable>();
  Node* result = build_.block({build_.bind(key, expand(parts[0], scope)), build_.constant(kUnspecified)});
  Node** hole = &result->operands.back();
  for (size_t i = 1; i < parts.size(); ++i) {
    Node* consequent = expand_consequent(parts[i], key, scope);
    if (is_keyword(parts[i]->car, scope, "else")) {
      if (i + 1 != parts.size()) fail_syntax("the else clause must be the last", parts[i]);
      *hole = consequent;
      break;
    }
    Node* test = build_.node(Kind::Or, parts[i]->where());
    for (const Syntax* datum : elements(parts[i]->car, parts[i]))
      test->operands.push_back(
          build_.primitive(Opcode::Eqv, test->where, {build_.local(key), quoted(datum)}));
    if (test->operands.empty()) continue;
    *hole = build_.node(Kind::If, test->where, {test, consequent, *hole});
    hole = &(*hole)->operands.back();
  }
  return result;
}

// An expression that builds the template, or null if the template is a constant.
const Syntax* Expander::quasi(const Syntax* form, Scope* scope, size_t level, bool is_vector) {
  const Nesting nesting(*this, form);
  const auto is_form = [&](const Syntax* list, std::string_view name) {
    return list->is_pair() && list->cdr->is_pair() && list->cdr->cdr->is_nil() &&
           is_keyword(list->car, scope, name);
  };
  const auto is_marked = [&](const Syntax* list) {
    return !is_vector &&
           (is_form(list, "unquote") || is_form(list, "unquote-splicing") || is_form(list, "quasiquote"));
  };
  const auto or_quoted = [&](const Syntax* built, const Syntax* datum) {
    return built ? built : call("quote", {datum}, form);
  };

  if (form->kind == Syntax::Kind::Vector) {
    const Syntax* list = quasi(form->car, scope, level, true);
    return list ? call("list->vector", {list}, form) : nullptr;
  }
  if (!form->is_pair()) return nullptr;
  if (is_marked(form)) {
    const size_t inner = is_form(form, "quasiquote") ? level + 1 : level - 1;
    if (inner == 0 && !is_form(form, "unquote")) fail_syntax("there is no list to splice into", form);
    if (inner == 0) return form->cdr->car;
    const Syntax* rest = quasi(form->cdr, scope, inner);
    return rest ? call("cons", {or_quoted(nullptr, form->car), rest}, form) : nullptr;
  }

  Forms pairs;
  split_list(form, pairs);  // refuses a circular list
  pairs.clear();
  const Syntax* tail = form;
  for (; tail->is_pair() && !is_marked(tail); tail = tail->cdr) pairs.push_back(tail);
  const Syntax* built = quasi(tail, scope, level);
  Forms run;  // the elements in front of `built`, last first
  const auto finish_run = [&] {
    if (run.empty()) return;
    std::ranges::reverse(run);
    run.push_back(or_quoted(built, tail));
    built = call("cons*", std::exchange(run, {}), form);
  };
  for (size_t i = pairs.size(); i-- > 0;) {
    const Syntax* element = pairs[i]->car;
    if (level == 1 && is_form(element, "unquote-splicing")) {
      finish_run();
      built = !built && tail->is_nil() ? element->cdr->car
                                       : call("append", {element->cdr->car, or_quoted(built, tail)}, form);
    } else if (const Syntax* part = quasi(element, scope, level); part || built || !run.empty()) {
      run.push_back(or_quoted(part, element));
    } else {
      tail = pairs[i];
    }
  }
  finish_run();
  return built;
}

const Syntax* Expander::rewrite_quasiquote(const Syntax* form, Scope* scope) {
  const Syntax* built = quasi(operands(form, 1, 1)[0], scope, 1);
  return built ? built : call("quote", {form->cdr->car}, form);
}

const Syntax* Expander::rewrite_define_values(const Syntax* form, Scope*) {
  const Forms parts = operands(form, 2, 2);
  Arena& arena = *build_.arena;
  Forms names;
  if (const Syntax* rest = split_list(parts[0], names); !rest->is_nil()) names.push_back(rest);
  const Syntax* all = core("values-defined");
  const Syntax* producer = call("lambda", {arena.immediate(kNil), parts[1]}, form);
  const Syntax* consumer = call("lambda", {parts[0], call("vector", names, form)}, form);
  Forms definitions = {call("define", {all, call("call-with-values", {producer, consumer}, form)}, form)};
  for (size_t i = 0; i < names.size(); ++i)
    definitions.push_back(
        call("define", {names[i], call("vector-ref", {all, arena.immediate(fixnum(i))}, form)}, form));
  return call("begin", definitions, form);
}

// The procedures have no location, so their errors are blamed on their callers. A top-level definition runs
// only once, so its type is a constant.
const Syntax* Expander::rewrite_define_record_type(const Syntax* form, Scope* scope) {
  const Forms parts = operands(form, 3);
  if (!parts[0]->is_identifier()) fail_syntax("expected the type's name", form);
  Arena& arena = *build_.arena;
  const Syntax* nowhere = arena.immediate(kNil);
  const auto is_false = [](const Syntax* part) {
    return part->kind == Syntax::Kind::Immediate && part->value == kFalse;
  };

  Forms fields;
  IdentifierMap<size_t> indices;
  for (size_t i = 3; i < parts.size(); ++i) {
    fields.push_back(parts[i]->is_pair() ? parts[i]->car : parts[i]);
    if (!fields.back()->is_identifier() || !indices.emplace(fields.back(), i - 3).second)
      fail_syntax("expected a new field's name", parts[i]);
  }

  const Syntax *type = core(parts[0]->text), *record = core("record"), *value = core("value");
  Syntax* descriptor = arena.node(Syntax::Kind::RecordType, {});
  descriptor->car = parts[0];
  descriptor->cdr = arena.list(fields, {});
  const Syntax* made =
      scope->kind == Scope::Kind::Inner ? call("%copy-record-type", {descriptor}, form) : descriptor;
  Forms definitions = {call("define", {type, made}, form), call("define", {parts[0], type}, form)};
  const auto define_procedure = [&](const Syntax* name, const Forms& formals, std::string_view operation,
                                    const Forms& on) {
    const Syntax* lambda = call("lambda", {arena.list(formals, {}), call(operation, on, nowhere)}, nowhere);
    definitions.push_back(call("define", {name, lambda}, form));
  };

  if (!is_false(parts[1])) {
    const Forms formals = parts[1]->is_pair() ? operands(parts[1], 0) : fields;
    Forms initial(fields.size() + 1, arena.immediate(kFalse));
    initial[0] = type;
    for (const Syntax* formal : formals) {
      if (!formal->is_identifier() || !indices.contains(formal))
        fail_syntax("this is not a field of the record", formal);
      initial[indices[formal] + 1] = formal;
    }
    define_procedure(parts[1]->is_pair() ? parts[1]->car : parts[1], formals, "%make-record", initial);
  }
  if (!is_false(parts[2])) define_procedure(parts[2], {record}, "%record?", {record, type});
  for (size_t i = 3; i < parts.size(); ++i) {
    const Forms names = parts[i]->is_pair() ? operands(parts[i], 0, 2) : Forms{};
    const Syntax* slot = arena.immediate(fixnum(static_cast<int64_t>(i) - 2));
    if (!names.empty()) define_procedure(names[0], {record}, "%record-ref@", {slot, record, type});
    if (names.size() == 2)
      define_procedure(names[1], {record, value}, "%record-set@", {slot, record, value, type});
  }
  return call("begin", definitions, form);
}

}  // namespace jackdaw::vm
