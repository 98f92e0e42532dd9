// What top-level scopes hold, and for how long.
//
// A program's or a library's scope lies in the arena of its compilation. The interactive scope and those of
// `environment` outlive theirs: each of their symbols is a Name, which shares the arena of the macro or the
// library that it stands for. A binding of an alias lasts as long as the arena that made the alias.
#include <algorithm>
#include <numeric>

#include "vm/expander/expander.hpp"

namespace jackdaw::vm {
namespace {

struct Unbinding {
  ~Unbinding() { scope->bindings.erase(alias); }
  Scope* scope;
  const Syntax* alias;
};

// Insertions, deletions, changes and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

// A short name has no near spellings, and a long one may have two mistakes.
std::string_view nearest_name(std::string_view name, const std::vector<std::string_view>& others) {
  constexpr size_t kLongestName = 100;
  size_t most = name.size() < 3 || name.size() > kLongestName ? 0 : name.size() < 7 ? 1 : 2;
  std::string_view nearest;
  for (const std::string_view other : others) {
    if (most == 0 || other.size() > name.size() + most || name.size() > other.size() + most) continue;
    if (const size_t distance = edit_distance(name, other); distance <= most)
      nearest = other, most = distance - 1;
  }
  return nearest;
}

void add_identifiers(const Syntax* form, Forms& names, int depth) {
  if (form->is_identifier()) names.push_back(form);
  for (; depth > 0 && form->is_pair() && !form->shared; form = form->cdr)
    add_identifiers(form->car, names, depth - 1);
}

}  // namespace

Expander::~Expander() { interaction_.bindings.clear(), interaction_.names.reset(); }

Name& Expander::name_in(Scope* scope, std::string_view text) {
  if (!scope->names) scope->names = std::make_unique<decltype(scope->names)::element_type>();
  if (const auto found = scope->names->find(text); found != scope->names->end()) return *found->second;
  std::unique_ptr<Name> name(new Name{std::string(text)});
  name->symbol = {
      .kind = Syntax::Kind::Symbol, .value = std::hash<std::string_view>()(text), .text = name->text};
  name->global.name = name->text;
  name->global.home = scope;
  name->global.assigned = true;
  name->binding = {.global = &name->global, .scope = scope};
  const std::string_view key = name->text;
  return *((*scope->names)[key] = std::move(name));
}

void Expander::bind_top_level(const Syntax* id, Binding* binding, Scope* scope) {
  if (scope->has_names() && id->kind == Syntax::Kind::Alias) {
    build_.arena->make<Unbinding>(scope, id);
  } else if (scope->has_names()) {
    Name& name = name_in(scope, id->text);
    if (name.owner) replaced_.push_back(name.owner);
    name.owner = binding->arena ? binding->arena->shared_from_this() : nullptr;
    id = &name.symbol;
  }
  scope->bindings[id] = binding;
}

void Expander::define(const Syntax* id, Binding* binding, Scope* scope) {
  if (scope->kind == Scope::Kind::Inner) return locals_.bind(id, binding, scope, *build_.arena);
  if (scope->kind != Scope::Kind::System) {
    if (binding->is_keyword()) binding->arena = build_.arena;
    binding->position = forms_scanned_;
    binding->previous = nullptr;
    for (Scope* outer = scope; outer && !binding->previous; outer = outer->parent)
      binding->previous = bound_in(id, outer);
  }
  bind_top_level(id, binding, scope);
}

// Nothing can be defined in an immutable scope, so it need not remember the names that it lacks.
Binding* Expander::define_global(const Syntax* id, Scope* scope) {
  Binding* binding = nullptr;
  if (scope == &interaction_ && id->kind != Syntax::Kind::Alias) {
    binding = &name_in(scope, id->text).binding;
  } else {
    binding = build_.arena->make<Binding>(nullptr, build_.arena->make<Global>(id->text, scope));
    binding->scope = scope;
    if (scope->kind != Scope::Kind::System) binding->arena = build_.arena;
  }
  if (scope->kind != Scope::Kind::Immutable) define(id, binding, scope);
  return binding;
}

// Gives the interactive scope a variable of its own in place of a standard name. It starts with that one's
// value.
Binding* Expander::adopt(const Syntax* id, const Binding& standard) {
  while (id->kind == Syntax::Kind::Alias) id = id->car;
  Binding* binding = define_global(id, &interaction_);
  binding->previous = nullptr;
  binding->global->initial = standard.global;
  binding->global->defined = standard.global != nullptr;
  return binding;
}

void Expander::announce_form(const Syntax* form, Forms& macros) {
  if (!form->is_pair() || !form->cdr->is_pair() || form->shared) return;
  const Nesting nesting(*this, form);
  const Syntax* first = form->cdr->car;
  Forms names;
  if (form->starts_with("begin")) {
    for (const Syntax* rest = form->cdr; rest->is_pair() && !rest->shared; rest = rest->cdr)
      announce_form(rest->car, macros);
  } else if (form->starts_with("define")) {
    while (first->is_pair() && !first->shared) first = first->car;
    add_identifiers(first, names, 0);
  } else if (form->starts_with("define-values")) {
    add_identifiers(first, names, 1);
  } else if (form->starts_with("define-record-type")) {
    add_identifiers(form->cdr, names, 2);
  } else if (form->starts_with("define-syntax") && first->is_identifier() && !find(first, &interaction_) &&
             form->cdr->cdr->is_pair() && form->cdr->cdr->car->starts_with("syntax-rules")) {
    macros.push_back(form);
  }
  for (const Syntax* name : names) {
    const Binding* binding = find(name, &interaction_);
    if (binding && binding->is_standard() &&
        (binding->global || (binding->rules && form->starts_with("define"))))
      adopt(name, *binding);
  }
}

Forms Expander::announce(Thread& thread, const Forms& forms, Arena& arena) {
  const Parked parked(thread);
  begin(thread, arena);
  Forms macros;
  for (const Syntax* form : forms) announce_form(form, macros);
  std::ranges::reverse(macros);  // of two with one name, the first stands
  return macros;
}

// It passes more living names than have been added, so those that die cannot pile up.
void Expander::forget_unused(Thread& t) {
  replaced_.clear();
  for (size_t left = std::min(unbound_.size(), 1 + 3 * std::exchange(new_unbound_, 0));
       left > 0 && !unbound_.empty(); t.let_pause()) {
    Name& name = *unbound_.front();
    unbound_.pop_front();
    if (!name.global.is_weak || name.global.defined || bound_in(&name.symbol, &interaction_) != &name.binding)
      continue;
    if (const Value ephemeron = name.global.held.get();
        ephemeron && jd_ephemeron_get(object_of(ephemeron), nullptr, nullptr)) {
      unbound_.push_back(&name);
      --left;
      continue;
    }
    interaction_.bindings.erase(&name.symbol);
    interaction_.names->erase(interaction_.names->find(name.text));
  }
}

std::vector<std::string_view> Expander::visible_names(const Scope* scope) const {
  std::vector<std::string_view> names;
  for (; scope; scope = scope->parent) {
    for (const auto& [id, binding] : scope->bindings) {
      if (id->kind == Syntax::Kind::Symbol && (!binding->global || binding->global->defined))
        names.push_back(id->text);
    }
    if (scope != &standard_) continue;
    for (const auto& [name, library] : further_names_) names.push_back(name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string Expander::describe_unbound(const Global& global, const Syntax* use) const {
  const std::string text = use->where().text() + ": warning: " + std::string(global.name) + " is unbound";
  for (const StandardLibrary& library : standard_libraries_) {
    for (const Syntax* rest = library.exports; rest && rest->is_pair(); rest = rest->cdr) {
      if (rest->car->text == global.name) return text + ": " + to_text(library.name) + " exports it\n";
    }
  }
  for (const auto& [key, library] : libraries_) {
    if (std::ranges::none_of(library.exports,
                             [&](const auto& entry) { return entry.first->text == global.name; }))
      continue;
    std::string name = key;
    std::ranges::replace(name, '/', ' ');
    return text + ": (" + name.append(") exports it\n");
  }
  const std::string_view nearest = nearest_name(global.name, visible_names(global.home));
  return text + (nearest.empty() ? "\n" : ": did you mean " + std::string(nearest) + "?\n");
}

}  // namespace jackdaw::vm
