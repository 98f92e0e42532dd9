// Runs the expander and the passes, parked until the link.
#include "vm/compiler/compiler.hpp"

#include <algorithm>
#include <cstdio>
#include <unordered_set>

#include "vm/compiler/passes.hpp"
#include "vm/reader/reader.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

constexpr size_t kKeptEnvironments = 32;

bool needs_one_at_a_time(Thread& t, const Forms& forms) {
  const Parked parked(t);
  Forms pending = forms;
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

// Such a program expects the files that it loads to see its imports and definitions.
bool loads_at_top_level(const Forms& forms) {
  const auto defines_load = [](const Syntax* form) {
    return form->starts_with("define") && form->cdr->is_pair() && form->cdr->car->starts_with("load");
  };
  const auto loads = [](const Syntax* form) {
    return form->starts_with("load") && form->cdr->is_pair() && form->cdr->cdr->is_nil();
  };
  return std::ranges::any_of(forms, loads) && std::ranges::none_of(forms, defines_load);
}

// A Code lives as long as any of its procedures. So those of libraries compiled earlier, which stay, get one
// apart from the forms that first needed them, whose constants may be large.
Value generate_and_link(Thread& t, Function* top_level, const Arena& arena, bool is_whole_program) {
  Assembly assembly;
  const auto assemble = [&](const std::vector<Function*>& functions) {
    const Parked parked(t);
    assembly = generate(functions);
    skip_known_tests(assembly);
    reuse_values(assembly);
    find_liveness(assembly);
    shorten_jumps(assembly);
    find_switches(assembly);
  };
  assemble({top_level});
  std::vector<Function*> lasting = assembly.functions;
  std::erase_if(lasting, [&](const Function* function) {
    return !function->global || function->global->arena == &arena;
  });
  if (!lasting.empty() && !is_whole_program) {
    assemble(lasting);
    link(t, assembly);
    assemble({top_level});
  }
  const Root procedure(t, link(t, assembly));
  LongWork(t, 16 * assembly.drafts.size()), assembly = {};
  return procedure;
}

}  // namespace

// The caller holds the lock, which must also be held when an arena that has been compiled is freed.
Value Compiler::compile(Thread& t, const Forms& forms, Scope* scope, std::shared_ptr<Arena> owned) {
  std::shared_ptr<Arena> arena = std::move(owned);
  Node* lambda = nullptr;
  {
    const Parked parked(t);
    std::string warnings;
    Node* body = expander_.expand_top_level(t, forms, scope, *arena, warnings);
    std::fputs(warnings.c_str(), stderr);
    lambda = simplify(Builder{arena.get()}.lambda({}, body, body->where), *arena);
    lambda->datum = arena->symbol("the top level");
    analyze(lambda, *arena);
    lambda->function->is_top_level = true;
  }
  const bool is_whole_program = scope->kind == Scope::Kind::Program || scope->kind == Scope::Kind::System;
  const Root procedure(t, generate_and_link(t, lambda->function, *arena, is_whole_program));
  {
    const Parked parked(t);
    arena.reset();
    trim_native_stack();
  }
  expander_.forget_unused(t);
  Held::release(t);
  t.sample(Activity::Compiler);
  return procedure;
}

Value Compiler::compile_in(Thread& t, const Syntax* form, Value environment, std::shared_ptr<Arena> arena) {
  const Root imports(t, slots(environment)[0]);
  const Lock lock(t, mutex_);
  if (imports == kFalse) return compile(t, {form}, expander_.interaction_scope(), std::move(arena));
  const auto known = std::ranges::find(environments_, symbol_name(imports), &Imports::text);
  if (known != environments_.end()) {
    environments_.splice(environments_.begin(), environments_, known);
    return compile(t, {form}, &known->scope, std::move(arena));
  }
  std::list<Imports> added(1);
  added.front().text = symbol_name(imports);
  Port port(Port::kInput | Port::kTextual, Buffer(added.front().text));
  const Forms forms = {read_syntax(t, port, *arena), form};
  const Value procedure = compile(t, forms, &added.front().scope, std::move(arena));
  environments_.splice(environments_.begin(), added);
  if (environments_.size() > kKeptEnvironments) environments_.pop_back();
  return procedure;
}

Value Compiler::prepare(Thread& t, const Forms& forms, Port& port, std::shared_ptr<Arena> arena) {
  port.rewind();
  const Lock lock(t, mutex_);
  Scope* scope = expander_.interaction_scope();
  const Forms macros = expander_.announce(t, forms, *arena);
  return compile(t, macros, scope, std::move(arena));
}

Value Compiler::compile_standard(Thread& t, std::string_view name) {
  auto arena = std::make_shared<Arena>();
  const Forms forms = {arena->symbol(name)};
  const Lock lock(t, mutex_);
  return compile(t, forms, expander_.system_scope(), std::move(arena));
}

Value Compiler::compile_program(Thread& t, Port& port) {
  auto arena = std::make_shared<Arena>();
  const Forms forms = read_all(t, port, *arena);
  const bool imports =
      std::ranges::any_of(forms, [](const Syntax* form) { return form->starts_with("import"); });
  if (imports ? loads_at_top_level(forms) : needs_one_at_a_time(t, forms))
    return prepare(t, forms, port, std::move(arena));
  const Lock lock(t, mutex_);
  Scope* scope = expander_.program_scope(*arena, !imports);
  return compile(t, forms, scope, std::move(arena));
}

Value Compiler::prepare_load(Thread& t, Port& port) {
  auto arena = std::make_shared<Arena>();
  const Forms forms = read_all(t, port, *arena);
  return prepare(t, forms, port, std::move(arena));
}

Value Compiler::compile_next(Thread& t, Port& port, Value environment) {
  const Root saved(t, environment);
  auto arena = std::make_shared<Arena>();
  const Syntax* form = nullptr;
  try {
    const Lock lock(t, port.mutex);
    form = read_syntax(t, port, *arena);
  } catch (const Error&) {
    if (port.editor) port.discard_input();
    throw;
  }
  return form ? compile_in(t, form, saved, std::move(arena)) : kEof;
}

Value Compiler::compile_datum(Thread& t, Value datum, Value environment) {
  const Root saved(t, environment);
  auto arena = std::make_shared<Arena>();
  const Syntax* form = to_syntax(t, datum, *arena);
  return compile_in(t, form, saved, std::move(arena));
}

std::vector<std::string> Compiler::completions(std::string_view prefix) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> found;
  for (const std::string_view name : expander_.visible_names(expander_.interaction_scope())) {
    if (name.starts_with(prefix)) found.emplace_back(name);
  }
  return found;
}

}  // namespace jackdaw::vm
