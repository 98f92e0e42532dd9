// Runs the expander and the passes, parked until the link.
#include "vm/compiler/compiler.hpp"

#include <algorithm>
#include <unordered_set>

#include "vm/compiler/passes.hpp"
#include "vm/reader/reader.hpp"

namespace jackdaw::vm {
namespace {

bool needs_one_at_a_time(Forms pending) {
  std::unordered_set<const Syntax*> seen;
  while (!pending.empty()) {
    const Syntax* form = pending.back();
    pending.pop_back();
    if (form->is_named("load") || form->is_named("interaction-environment")) return true;
    if (form->starts_with("eval") && form->cdr->is_pair() && form->cdr->cdr->is_nil()) return true;
    if (!form->is_pair() || (form->shared && !seen.insert(form).second)) continue;
    pending.push_back(form->car);
    pending.push_back(form->cdr);
  }
  return false;
}

}  // namespace

Value Compiler::compile(Thread& t, const Forms& forms, Scope* scope, std::unique_ptr<Arena> owned) {
  const Lock lock(t, mutex_);
  Arena& arena = *owned;
  Assembly assembly;
  {
    const Parked parked(t);
    const Builder build{&arena};
    Node* body = expander_.expand_top_level(t, forms, scope, arena, [&] {
      if (owned) kept_.push_back(std::move(owned));
    });
    Node* lambda = simplify(build.lambda({}, body, body->where), arena);
    lambda->datum = arena.symbol("the top level");
    analyze(lambda, arena);
    assembly = generate(lambda);
    find_switches(assembly);
  }
  return link(t, assembly);
}

// Each standard name that the file defines becomes a variable now, so that the procedures above the
// definition will see it.
Value Compiler::prepare(Thread& t, const Forms& forms, Port& port, Scope* scope,
                        std::unique_ptr<Arena> arena) {
  port.rewind();
  Forms copies;
  std::unordered_set<std::string_view> seen;
  for (const Syntax* form : forms) {
    if (!form->starts_with("define") || !form->cdr->is_pair()) continue;
    const Syntax* name = form->cdr->car->is_pair() ? form->cdr->car->car : form->cdr->car;
    const Lock lock(t, mutex_);
    if (name->is_identifier() && expander_.is_standard_variable(name, scope) &&
        seen.insert(name->text).second)
      copies.push_back(arena->list({form->car, name, name}, form->where()));
  }
  return compile(t, copies, scope, std::move(arena));
}

Value Compiler::compile_standard(Thread& t, std::string_view name) {
  auto arena = std::make_unique<Arena>();
  const Forms forms = {arena->symbol(name)};
  return compile(t, forms, expander_.system_scope(), std::move(arena));
}

Value Compiler::compile_program(Thread& t, Port& port) {
  auto arena = std::make_unique<Arena>();
  const Forms forms = read_all(t, port, *arena);
  const bool imports =
      std::ranges::any_of(forms, [](const Syntax* form) { return form->starts_with("import"); });
  if (!imports && needs_one_at_a_time(forms))
    return prepare(t, forms, port, interaction_scope(t), std::move(arena));
  return compile(t, forms, expander_.make_scope(Scope::Kind::Program, !imports), std::move(arena));
}

Value Compiler::compile_loaded(Thread& t, Port& port, Scope* scope) {
  auto arena = std::make_unique<Arena>();
  const Forms forms = read_all(t, port, *arena);
  if (needs_one_at_a_time(forms)) return prepare(t, forms, port, scope, std::move(arena));
  return compile(t, forms, scope, std::move(arena));
}

Value Compiler::compile_next(Thread& t, Port& port, Scope* scope) {
  auto arena = std::make_unique<Arena>();
  const Syntax* form = nullptr;
  try {
    const Lock lock(t, port.mutex);
    form = read_syntax(t, port, *arena);
  } catch (const Error&) {
    if (port.editor) port.discard_input();
    throw;
  }
  return form ? compile(t, {form}, scope, std::move(arena)) : kEof;
}

Value Compiler::compile_datum(Thread& t, Value datum, Scope* scope) {
  auto arena = std::make_unique<Arena>();
  const Forms forms = {to_syntax(t, datum, *arena)};
  return compile(t, forms, scope, std::move(arena));
}

Scope* Compiler::interaction_scope(Thread& t) {
  const Lock lock(t, mutex_);
  if (!interaction_) interaction_ = expander_.make_scope(Scope::Kind::Interactive, true);
  return interaction_;
}

Scope* Compiler::immutable_scope(Thread& t) {
  const Lock lock(t, mutex_);
  return expander_.make_scope(Scope::Kind::Immutable, false);
}

}  // namespace jackdaw::vm
