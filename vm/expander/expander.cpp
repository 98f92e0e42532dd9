// Resolving identifiers, and expanding the primitive expressions.
#include "vm/expander/expander.hpp"

#include <algorithm>

namespace jackdaw::vm {

using Kind = Node::Kind;

Expander::Nesting::Nesting(Expander& expander, const Syntax* form, size_t weight)
    : expander_(expander), weight_(weight) {
  if (expander.depth_ + weight > kMaxNesting * kClausesPerLevel)
    fail(ErrorKind::Syntax, "code is nested beyond the limit of " + std::to_string(kMaxNesting) + " levels",
         form->where());
  if (expander.build_.arena->size() > expander.arena_limit_)
    fail_syntax("expansion has passed the limit of " + std::to_string(kMaxExpansionBytes >> 20) + " MiB",
                form);
  check_native_room();
  expander.depth_ += weight;
}

Binding* Expander::find(const Syntax* id, Scope* scope, Scope** found_in) {
  for (;; scope = to_address<Scope>(id->value), id = id->car) {
    if (scope->kind == Scope::Kind::Inner) {
      if (const Locals::Entry* local = locals_.find(id, scope)) return local->binding;
      scope = scope->parent;
    }
    for (; scope; scope = scope->parent) {
      const auto entry = scope->bindings.find(id);
      if (entry == scope->bindings.end() && scope == &standard_ && id->kind == Syntax::Kind::Symbol) {
        if (const auto further = further_names_.find(id->text); further != further_names_.end()) {
          const auto& exports = load_standard(*further->second).exports;
          if (found_in) *found_in = nullptr;
          return std::ranges::find(exports, id->text, [](const auto& pair) { return pair.first->text; })
              ->second;
        }
      }
      if (entry == scope->bindings.end()) continue;
      if (found_in) *found_in = scope;
      Binding* binding = entry->second;
      while (binding->previous && binding->position >= position_ &&
             binding->previous->position <= binding->position &&
             (lambda_depth_ == 0 || binding->is_keyword() || binding->previous->scope == binding->scope))
        binding = binding->previous;
      return binding;
    }
    if (id->kind != Syntax::Kind::Alias) return nullptr;
  }
}

// An unbound name gets a global variable with no value: it may be defined later, or never be reached. The
// interactive scope adopts a name from the further libraries, which are so many that a later definition is
// likely to mean something else by it.
Binding* Expander::find_variable(const Syntax* id, Scope* scope, Scope** found_in) {
  Scope* home = &system_;
  Binding* binding = find(id, scope, &home);
  const Syntax* symbol = id;
  for (; symbol->kind == Syntax::Kind::Alias; symbol = symbol->car) scope = to_address<Scope>(symbol->value);
  if (scope->kind == Scope::Kind::Inner) scope = scope->parent;
  if (!binding) {
    binding = define_global(symbol, home = scope);
    if (scope == &interaction_) {
      binding->global->is_weak = true;
      unbound_.push_back(&name_in(scope, symbol->text));
      ++new_unbound_;
    } else if (id->file && (scope->kind == Scope::Kind::Program || scope->kind == Scope::Kind::Library)) {
      undefined_.emplace_back(binding->global, id);
    }
    binding->position = 0;
  }
  if (binding->is_keyword()) fail_syntax("a keyword cannot be used as a variable", id);
  if (!home && scope == &interaction_) binding = adopt(symbol, *binding), home = scope;
  if (found_in) *found_in = home;
  if (Body* body = binding->body) body->items[body->current].uses.push_back(binding->position);
  if (Global* global = binding->global) {
    build_.arena->depend_on(binding->arena);
    if (global->source) unexpanded_.push_back(global);
    if (lambda_depth_ == 0 && binding->position >= position_) global->assigned = true;  // used too early
    if (!new_libraries_.empty()) global->is_weak = false;  // a library's procedures may be compiled later
    if (global->initial && global->held.is_empty()) {
      Node* start =
          statements_.emplace_back(build_.node(Kind::SetGlobal, {}, {value_of(global->initial, {})}));
      start->global = global;
      unexpanded_.push_back(global->initial);
    }
  }
  return binding;
}

Binding* Expander::keyword_of(const Syntax* form, Scope* scope) {
  Binding* binding = form->is_pair() && form->car->is_identifier() ? find(form->car, scope) : nullptr;
  return binding && binding->is_keyword() ? binding : nullptr;
}

// free-identifier=?. An unbound name also matches the standard keyword that it spells.
bool Expander::same_meaning(const Syntax* a, Scope* a_scope, const Syntax* b, Scope* b_scope) {
  const Binding *x = find(a, a_scope), *y = find(b, b_scope);
  const auto is_spelling = [&](const Binding* binding) {
    return !binding || (binding->global && !binding->global->defined) ||
           binding->special == &Expander::misplaced_keyword;
  };
  return (x && x == y) || (is_spelling(x) && is_spelling(y) && a->text == b->text);
}

bool Expander::is_keyword(const Syntax* id, Scope* scope, std::string_view name) {
  const Syntax symbol{
      .kind = Syntax::Kind::Symbol, .value = std::hash<std::string_view>()(name), .text = name};
  return id->is_identifier() && same_meaning(id, scope, &symbol, &system_);
}

Syntax* Expander::alias(const Syntax* id, Scope* scope, Location where) {
  Syntax* result = build_.arena->node(Syntax::Kind::Alias, where);
  result->car = id;
  result->value = from_address(scope);
  result->text = id->text;
  return result;
}

const Syntax* Expander::core(std::string_view name, Location where) {
  return alias(build_.arena->symbol(name), &system_, where);
}

const Syntax* Expander::call(std::string_view core_name, const Forms& operands, const Syntax* at) {
  return build_.arena->cons(core(core_name, at->where()), build_.arena->list(operands, at->where()),
                            at->where());
}

// By that scope itself, not one around it.
Binding* Expander::bound_in(const Syntax* id, Scope* scope) const {
  if (scope->kind == Scope::Kind::Inner) {
    const Locals::Entry* local = locals_.find(id, scope);
    return local && local->scope == scope ? local->binding : nullptr;
  }
  const auto entry = scope->bindings.find(id);
  return entry == scope->bindings.end() ? nullptr : entry->second;
}

Binding* Expander::bind_variable(const Syntax* id, Scope* scope) {
  if (!id->is_identifier()) fail_syntax("expected a variable's name", id);
  if (bound_in(id, scope)) fail_syntax("this name is bound twice", id);
  return rebind_variable(id, scope);
}

Binding* Expander::rebind_variable(const Syntax* id, Scope* scope) {
  auto* binding = build_.arena->make<Binding>(build_.arena->make<Variable>());
  define(id, binding, scope);
  return binding;
}

Forms Expander::elements(const Syntax* list, const Syntax* context) {
  Forms forms;
  if (!split_list(list, forms)->is_nil()) fail_syntax("bad syntax", context);
  return forms;
}

Forms Expander::operands(const Syntax* form, size_t least, size_t most) {
  if (!form->is_pair()) fail_syntax("bad syntax", form);
  Forms forms = elements(form->cdr, form);
  if (forms.size() < least || forms.size() > most) fail_syntax("bad syntax", form);
  return forms;
}

const Syntax* Expander::apply_macro(const Binding& macro, const Syntax* form, Scope* scope) {
  const Nesting nesting(*this, form);
  thread_->serve_requests();
  build_.arena->depend_on(macro.arena);
  return macro.rewrite ? (this->*macro.rewrite)(form, scope) : apply_rules(macro, form, scope);
}

Node* Expander::expand(const Syntax* form, Scope* scope) {
  const Nesting nesting(*this, form);
  while (const Binding* keyword = keyword_of(form, scope)) {
    if (keyword->special) return (this->*keyword->special)(form, scope);
    form = apply_macro(*keyword, form, scope);
  }
  if (form->is_identifier()) return expand_reference(form, scope);
  if (form->is_nil()) fail_syntax("an empty list must be quoted", form);
  if (!form->is_pair()) return quoted(form);
  Node* result = build_.node(Kind::Call, form->where());
  for (const Syntax* part : elements(form, form)) result->operands.push_back(expand(part, scope));
  return result;
}

Node* Expander::expand_named(const Syntax* form, Scope* scope, const Syntax* name) {
  Node* value = expand(form, scope);
  if (value->kind == Kind::Lambda) value->datum = name;
  return value;
}

Node* Expander::expand_sequence(const Syntax* list, Scope* scope, const Syntax* context) {
  std::vector<Node*> steps;
  for (const Syntax* form : elements(list, context)) steps.push_back(expand(form, scope));
  return steps.empty() ? build_.constant(kUnspecified) : build_.block(std::move(steps));
}

Node* Expander::expand_reference(const Syntax* id, Scope* scope) {
  const Binding* binding = find_variable(id, scope);
  if (binding->variable) return ++binding->variable->references, build_.local(binding->variable, id->where());
  return value_of(binding->global, id->where());
}

Node* Expander::value_of(Global* global, Location where) const {
  Node* result = build_.node(Kind::Global, where);
  result->global = global;
  return global->is_computed ? build_.node(Kind::Call, where, {result}) : result;
}

Node* Expander::quoted(const Syntax* datum) const {
  if (datum->kind == Syntax::Kind::Immediate) return build_.constant(datum->value);
  Node* result = build_.node(Kind::Constant, datum->where());
  result->datum = datum;
  return result;
}

Node* Expander::expand_quote(const Syntax* form, Scope*) { return quoted(operands(form, 1, 1)[0]); }

Node* Expander::expand_if(const Syntax* form, Scope* scope) {
  const Forms parts = operands(form, 2, 3);
  return build_.node(Kind::If, form->where(),
                     {expand(parts[0], scope), expand(parts[1], scope),
                      parts.size() == 3 ? expand(parts[2], scope) : build_.constant(kUnspecified)});
}

Node* Expander::expand_set(const Syntax* form, Scope* scope) {
  const Forms parts = operands(form, 2, 2);
  if (!parts[0]->is_identifier()) fail_syntax("expected a variable's name", form);
  Scope* found_in = nullptr;
  const Binding* binding = find_variable(parts[0], scope, &found_in);
  const Scope* top = scope->kind == Scope::Kind::Inner ? scope->parent : scope;
  if (top == &interaction_ && binding->is_standard() && (found_in == top || found_in == &standard_)) {
    adopt(parts[0], *binding);
    binding = find_variable(parts[0], scope, &found_in);
  }
  Node* result = build_.with_variable(binding->variable ? Kind::SetLocal : Kind::SetGlobal, binding->variable,
                                      form->where(), {expand_named(parts[1], scope, parts[0])});
  if (binding->variable) {
    binding->variable->assigned = true;
    return result;
  }
  Global* global = result->global = binding->global;
  if (global->home != found_in || global->is_static())
    fail_syntax("an imported variable cannot be assigned", form);
  global->assigned = true;
  if (global->defined) return result;
  return build_.block({expand_reference(parts[0], scope), result});  // fails if it is still unbound
}

Node* Expander::expand_clause(const Syntax* formals, const Syntax* body, Scope* scope,
                              const Syntax* context) {
  Node* clause = build_.node(Kind::Clause, context->where());
  Forms names;
  const Syntax* rest = split_list(formals, names);
  clause->has_rest = !rest->is_nil();
  if (clause->has_rest) names.push_back(rest);
  Scope* inner = inner_scope(scope);
  for (const Syntax* name : names) clause->parameters.push_back(bind_variable(name, inner)->variable);
  clause->operands = {expand_body(body, inner, context)};
  return clause;
}

Node* Expander::expand_lambda(const Syntax* form, Scope* scope) {
  const Syntax* formals = operands(form, 1)[0];
  ++lambda_depth_;
  Node* clause = expand_clause(formals, form->cdr->cdr, scope, form);
  --lambda_depth_;
  return build_.node(Kind::Lambda, form->where(), {clause});
}

Node* Expander::expand_case_lambda(const Syntax* form, Scope* scope) {
  Node* lambda = build_.node(Kind::Lambda, form->where());
  ++lambda_depth_;
  for (const Syntax* clause : operands(form, 0)) {
    if (!clause->is_pair()) fail_syntax("bad syntax", form);
    lambda->operands.push_back(expand_clause(clause->car, clause->cdr, scope, clause));
  }
  --lambda_depth_;
  return lambda;
}

Node* Expander::expand_begin(const Syntax* form, Scope* scope) {
  return expand_sequence(form->cdr, scope, form);
}

Node* Expander::expand_with_macros(const Syntax* form, Scope* scope, bool recursive) {
  Scope* inner = inner_scope(scope);
  for (const Forms& binding : binding_list(operands(form, 1)[0], form))
    define(binding[0], make_macro(binding[1], recursive ? inner : scope), inner);
  return expand_body(form->cdr->cdr, inner, form);
}

Node* Expander::expand_let_syntax(const Syntax* form, Scope* scope) {
  return expand_with_macros(form, scope, false);
}
Node* Expander::expand_letrec_syntax(const Syntax* form, Scope* scope) {
  return expand_with_macros(form, scope, true);
}

Node* Expander::expand_syntax_error(const Syntax* form, Scope*) {
  const Forms parts = operands(form, 1);
  std::string message(parts[0]->text);
  for (size_t i = 1; i < parts.size(); ++i) message += " " + to_text(parts[i]);
  fail(ErrorKind::Syntax, message, form->where());
}

Node* Expander::misplaced_definition(const Syntax* form, Scope*) {
  fail_syntax("a definition cannot stand where an expression is needed", form);
}

Node* Expander::misplaced_keyword(const Syntax* form, Scope*) {
  fail_syntax("this keyword has no meaning here", form);
}

}  // namespace jackdaw::vm
