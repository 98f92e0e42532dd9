// Bodies and top levels. Each is scanned for its definitions first, and only then are the expressions
// expanded, so that they see the definitions that follow them.
#include <utility>

#include "vm/expander/expander.hpp"

namespace jackdaw::vm {

using Kind = Node::Kind;

void Expander::scan(const Syntax* form, Scope* scope, Body& body) {
  const Nesting nesting(*this, form);
  const bool is_top = scope->kind != Scope::Kind::Inner;
  const Binding* keyword = nullptr;
  while ((keyword = keyword_of(form, scope)) && !keyword->special) form = apply_macro(*keyword, form, scope);
  const auto starts_with = [&](std::string_view name) {
    return form->is_pair() && is_keyword(form->car, scope, name);
  };

  if (keyword && keyword->special == &Expander::expand_begin) {
    for (const Syntax* inner : operands(form, 0)) scan(inner, scope, body);
  } else if (keyword && keyword->special == &Expander::misplaced_definition) {
    scan_definition(form, scope, body);
  } else if (is_top && form->starts_with("import") && starts_with("import")) {
    import(form, scope);
  } else if (is_top && form->starts_with("define-library") && starts_with("define-library")) {
    define_library(form);
  } else {
    body.items.push_back({.form = form, .position = ++forms_scanned_});
  }
}

void Expander::scan_definition(const Syntax* form, Scope* scope, Body& body) {
  if (scope->kind == Scope::Kind::Immutable) fail_syntax("nothing can be defined in this environment", form);
  const size_t position = ++forms_scanned_;
  if (is_keyword(form->car, scope, "define-syntax")) {
    const Forms parts = operands(form, 2, 2);
    if (!parts[0]->is_identifier()) fail_syntax("expected a keyword's name", form);
    return define(parts[0], make_macro(parts[1], scope), scope);
  }

  const Syntax *name = operands(form, 1)[0], *rest = form->cdr->cdr;
  if (!name->is_pair()) operands(form, 2, 2);
  for (size_t depth = 0; name->is_pair() && depth < kMaxNesting; name = name->car, ++depth) {
    const Syntax* lambda =
        build_.arena->cons(core("lambda"), build_.arena->cons(name->cdr, rest, {}), form->where());
    rest = build_.arena->cons(lambda, nullptr, {});
  }
  if (!name->is_identifier()) fail_syntax("expected a variable's name", form);

  Binding* binding = bound_in(name, scope);
  if (scope->kind != Scope::Kind::Inner) {
    if (!binding || !binding->global || binding->global->home != scope) binding = define_global(name, scope);
    binding->global->assigned |=
        std::exchange(binding->global->defined, true) && scope->kind != Scope::Kind::System;
  } else if (binding && binding->variable) {  // a second definition assigns
    body.items.push_back({call("set!", {name, rest->car}, form)});
    return;
  } else {
    binding = rebind_variable(name, scope);
    binding->body = &body;
    binding->position = body.items.size();
  }
  body.items.push_back({rest->car, binding, name, position});
}

Binding* Expander::make_macro(const Syntax* transformer, Scope* scope) {
  const Binding* keyword = nullptr;
  while ((keyword = keyword_of(transformer, scope)) && !keyword->special)
    transformer = apply_macro(*keyword, transformer, scope);
  if (!keyword || !is_keyword(transformer->car, scope, "syntax-rules"))
    fail_syntax("expected a syntax-rules form", transformer);
  if (scope->kind != Scope::Kind::System) check_rules(transformer, scope);
  auto* macro = build_.arena->make<Binding>();
  macro->rules = transformer;
  macro->scope = scope;
  return macro;
}

Node* Expander::expand_body(const Syntax* list, Scope* scope, const Syntax* context) {
  const Forms forms = elements(list, context);
  if (forms.empty()) fail_syntax("a body cannot be empty", context);
  Scope* inner = inner_scope(scope);
  Body body;
  for (const Syntax* form : forms) scan(form, inner, body);
  return expand_items(body, inner);
}

Node* Expander::expand_items(Body& body, Scope* scope) {
  for (body.current = 0; body.current < body.items.size(); ++body.current) {
    Item& item = body.items[body.current];
    item.node = item.defines ? expand_named(item.form, scope, item.name) : expand(item.form, scope);
  }
  return order_definitions(build_, body);
}

// A library's macro may assign the library's variables after the library has been compiled.
void Expander::note_macro_assignments(const Syntax* rules, Scope* scope) {
  const auto own_global = [&](const Syntax* id) {
    const Binding* binding = id->is_identifier() ? find(id, scope) : nullptr;
    return binding && binding->global && binding->global->home == scope ? binding->global : nullptr;
  };
  if (Global* global = own_global(rules)) global->is_in_macro = true;
  if (rules->kind == Syntax::Kind::Vector) rules = rules->car;
  if (!rules->is_pair() || rules->shared) return;
  const Nesting nesting(*this, rules);
  Forms parts;
  const Syntax* tail = split_list(rules, parts);
  if (parts.size() == 3 && parts[0]->is_named("set!") && own_global(parts[1]))
    own_global(parts[1])->assigned = true;
  for (const Syntax* part : parts) note_macro_assignments(part, scope);
  note_macro_assignments(tail, scope);
}

void Expander::expand_program(const Forms& forms, Scope* scope) {
  Body body;
  for (const Syntax* form : forms) {
    arena_limit_ = build_.arena->size() + kMaxExpansionBytes;
    scan(form, scope, body);
  }
  for (Item& item : body.items) {
    arena_limit_ = build_.arena->size() + kMaxExpansionBytes;
    position_ = item.position;
    locals_ = {};
    item.node = item.defines ? expand_named(item.form, scope, item.name) : expand(item.form, scope);
  }
  position_ = SIZE_MAX;
  const bool is_library = scope->kind == Scope::Kind::Library;
  if (is_library) {
    for (const auto& [name, binding] : scope->bindings) {
      if (binding->rules && binding->scope == scope) note_macro_assignments(binding->rules, scope);
    }
  }

  for (const Item& item : body.items) {
    Node* value = item.node;
    Global* global = item.defines ? item.defines->global : nullptr;
    const bool is_known =
        (value->datum && value->datum->kind == Syntax::Kind::RecordType) ||
        (scope->kind == Scope::Kind::Program && value->kind == Kind::Constant) ||
        (is_library && value->is_immediate() && global && !global->is_in_macro) ||
        (scope->kind != Scope::Kind::Interactive &&
         (value->kind == Kind::Lambda || (value->kind == Kind::Global && value->global->is_static())));
    if (global && is_known && !global->assigned) {
      global->definition = value;
      global->arena = build_.arena;
      value = build_.constant(kUnspecified);
    } else if (global) {
      value = build_.node(Kind::SetGlobal, item.form->where(), {value});
      value->global = global;
      value->is_only_definition =
          !global->assigned && !global->is_in_macro && scope->kind != Scope::Kind::Interactive;
    }
    statements_.push_back(value);
  }
}

void Expander::expand_standard_definitions() {
  build_.arena = &permanent_;
  arena_limit_ = SIZE_MAX;
  while (!unexpanded_.empty()) {
    Global* global = unexpanded_.back();
    if (!global->source) {  // it stays listed until then, in case this is interrupted
      unexpanded_.pop_back();
      continue;
    }
    locals_ = {};
    if (global->is_unread) read_standard(*global);
    global->definition = expand_named(global->source, global->home, permanent_.symbol(global->name));
    global->source = nullptr;
  }
}

void Expander::begin(Thread& thread, Arena& arena) {
  thread_ = &thread;
  build_.arena = &arena;
  position_ = arena_limit_ = SIZE_MAX;
  lambda_depth_ = 0;
  locals_ = {};
  statements_.clear();
  new_libraries_.clear();
  undefined_.clear();
}

Node* Expander::expand_top_level(Thread& thread, const Forms& forms, Scope* scope, Arena& arena,
                                 std::string& warnings) {
  constexpr size_t kMostWarnings = 20;
  const Parked parked(thread);
  begin(thread, arena);
  try {
    expand_program(forms, scope);
    expand_standard_definitions();
  } catch (...) {
    for (const std::string& key : new_libraries_) libraries_.erase(key);  // their bodies will never run
    throw;
  }
  for (size_t i = 0; i < std::min(undefined_.size(), kMostWarnings); ++i)
    warnings += describe_unbound(*undefined_[i].first, undefined_[i].second);
  if (undefined_.size() > kMostWarnings)
    warnings += "jackdaw: warning: " + std::to_string(undefined_.size() - kMostWarnings) +
                " more names are unbound\n";
  const Builder build{&arena};
  if (statements_.empty()) statements_.push_back(build.constant(kUnspecified));
  return build.block(std::move(statements_));
}

}  // namespace jackdaw::vm
