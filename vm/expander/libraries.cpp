// Libraries, imports, includes and features.
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "vm/expander/expander.hpp"
#include "vm/reader/reader.hpp"

namespace jackdaw::vm {
namespace {

constexpr std::string_view kFeatures[] = {
    "r7rs",    "exact-closed", "exact-complex", "ieee-float", "full-unicode", "ratios", "jackdaw",
    "threads", "posix",        "unix",          "linux",      "gnu-linux",    "lp64",   "little-endian",
#ifdef __aarch64__
    "aarch64"
#else
    "x86-64"
#endif
};

}  // namespace

std::vector<std::string> Expander::features() const {
  std::vector<std::string> all(std::begin(kFeatures), std::end(kFeatures));
  for (const StandardLibrary& library : standard_libraries_) {
    if (library.name->starts_with("srfi") && library.name->cdr->cdr->is_nil())
      all.push_back("srfi-" + to_text(library.name->cdr->car));
  }
  return all;
}

std::string Expander::library_key(const Syntax* name) {
  std::string key;
  for (const Syntax* part : elements(name, name)) {
    if (!part->is_identifier() && !(part->kind == Syntax::Kind::Immediate && is_fixnum(part->value)))
      fail_syntax("expected a library's name", name);
    key += (key.empty() ? "" : "/") + to_text(part, SIZE_MAX);
  }
  if (key.empty()) fail_syntax("expected a library's name", name);
  return key;
}

std::string Expander::find_file(const std::string& name, size_t folders) const {
  for (const std::string& folder : std::span(library_path_.folders).first(folders)) {
    std::string path = folder + "/";
    if (access(path.append(name).c_str(), F_OK) == 0) return path;
  }
  return "";
}

// A library that stands in for a built-in one may import that.
const Expander::Library& Expander::find_library(const Syntax* name, const Scope* importer) {
  const std::string key = library_key(name);
  if (StandardLibrary* standard = standard_library(key)) {
    const bool is_replaced = libraries_.contains(key)
                                 ? libraries_[key].is_complete
                                 : standard->name->starts_with("srfi") &&
                                       !find_file(key + ".sld", library_path_.overriding).empty();
    if (!is_replaced || importer->kind == Scope::Kind::System) return load_standard(*standard);
  }
  if (!libraries_.contains(key)) {
    const std::string path = find_file(key + ".sld", library_path_.folders.size());
    if (path.empty()) {
      std::string folders;
      for (const std::string& folder : library_path_.folders)
        folders.append(folders.empty() ? "" : ", ").append(folder);
      fail(ErrorKind::Syntax,
           "the library " + to_text(name) + " is not built in, and " + key +
               ".sld is in none of these folders: " + folders,
           name->where());
    }
    for (const Syntax* form : read_file(path, false, name)) {
      if (!form->starts_with("define-library")) fail_syntax("expected define-library", form);
      define_library(form);
    }
    if (!libraries_.contains(key)) fail_syntax(path + " does not define this library", name);
  }
  if (!libraries_[key].is_complete) fail_syntax("this library imports itself", name);
  return libraries_[key];
}

void Expander::declare(const Syntax* declaration, Scope* scope, Declarations& found) {
  const Nesting nesting(*this, declaration);
  const auto append = [](Forms& to, const Forms& forms) { to.insert(to.end(), forms.begin(), forms.end()); };
  if (declaration->starts_with("export")) {
    append(found.exports, operands(declaration, 0));
  } else if (declaration->starts_with("import")) {
    import(declaration, scope);
  } else if (declaration->starts_with("begin")) {
    append(found.body, operands(declaration, 0));
  } else if (declaration->starts_with("include") || declaration->starts_with("include-ci")) {
    append(found.body, read_included(declaration, declaration->starts_with("include-ci")));
  } else if (declaration->starts_with("include-library-declarations")) {
    for (const Syntax* inner : read_included(declaration, false)) declare(inner, scope, found);
  } else if (declaration->starts_with("cond-expand")) {
    for (const Syntax* inner : operands(rewrite_cond_expand(declaration, scope), 0))
      declare(inner, scope, found);
  } else {
    fail_syntax("expected a library declaration", declaration);
  }
}

void Expander::define_library(const Syntax* form) {
  const Forms parts = operands(form, 1);
  const std::string key = library_key(parts[0]);
  new_libraries_.push_back(key);
  replaced_.push_back(std::exchange(libraries_[key], {}).owner);
  auto* scope = build_.arena->make<Scope>(Scope::Kind::Library);
  Declarations found;
  for (size_t i = 1; i < parts.size(); ++i) declare(parts[i], scope, found);
  expand_program(found.body, scope);

  Library library{{}, true, build_.arena->shared_from_this()};
  for (const Syntax* spec : found.exports) {
    const Forms names = spec->starts_with("rename") ? operands(spec, 2, 2) : Forms{spec, spec};
    if (!names[0]->is_identifier() || !names[1]->is_identifier()) fail_syntax("bad export", spec);
    Binding* binding = find(names[0], scope);
    if (!binding || (binding->global && !binding->global->defined))
      fail_syntax("this export is not defined", names[0]);
    library.exports.emplace_back(build_.arena->symbol(names[1]->text), binding);
  }
  libraries_[key] = std::move(library);
}

Expander::Library Expander::import_set(const Syntax* set, const Scope* importer) {
  const Nesting nesting(*this, set);
  const Forms parts = operands(set, 0);
  if (parts.empty() || !parts[0]->is_pair()) return find_library(set, importer);
  Library library = import_set(parts[0], importer);
  auto& exports = library.exports;
  std::unordered_map<std::string_view, size_t> indices;
  for (size_t i = 0; i < exports.size(); ++i) indices[exports[i].first->text] = i;
  const auto named = [&](const Syntax* id) -> auto& {
    if (!id->is_identifier() || !indices.contains(id->text))
      fail_syntax("the import set has no such name", id);
    return exports[indices[id->text]];
  };
  const auto rename = [&](auto& entry, const Syntax* id, std::string_view suffix) {
    if (!id->is_identifier()) fail_syntax("expected a name", id);
    entry.first = build_.arena->symbol(std::string(id->text).append(suffix));
  };

  const auto arguments = std::span(parts).subspan(1);
  if (set->starts_with("only")) {
    decltype(library.exports) chosen;
    for (const Syntax* id : arguments) chosen.push_back(named(id));
    exports = std::move(chosen);
  } else if (set->starts_with("except")) {
    for (const Syntax* id : arguments) named(id).second = nullptr;
    std::erase_if(exports, [](const auto& entry) { return !entry.second; });
  } else if (set->starts_with("prefix")) {
    for (auto& entry : exports) rename(entry, operands(set, 2, 2)[1], entry.first->text);
  } else if (set->starts_with("rename")) {
    for (const Syntax* pair : arguments) {
      const Syntax* to = operands(pair, 1, 1)[0];
      rename(named(pair->car), to, "");
    }
  } else {
    fail_syntax("bad import set", set);
  }
  return library;
}

// Where two imports clash, a user's library wins over a standard one. A further SRFI wins over the rest of
// those, since its procedures extend theirs.
void Expander::import(const Syntax* form, Scope* scope) {
  const auto rank = [&](const Binding* binding) {
    return !binding->is_standard() ? 2 : binding->scope && binding->scope != &system_;
  };
  for (const Syntax* set : operands(form, 0)) {
    const Library library = import_set(set, scope);
    build_.arena->depend_on(library.owner.get());
    for (const auto& [name, binding] : library.exports) {
      const Binding* existing = bound_in(name, scope);
      if (existing && existing != binding && (scope != &interaction_ || existing->is_standard())) {
        if (rank(existing) > rank(binding)) continue;
        if (rank(existing) == 2)
          fail_syntax("this gives a second meaning to " + std::string(name->text), set);
      }
      bind_top_level(name, binding, scope);
    }
  }
}

bool Expander::has_feature(const Syntax* requirement) {
  const Nesting nesting(*this, requirement);
  const auto holds = [&](const Syntax* inner) { return has_feature(inner); };
  if (requirement->is_identifier())
    return requirement->is_named("else") || std::ranges::count(features(), requirement->text) > 0;
  if (requirement->starts_with("and")) return std::ranges::all_of(operands(requirement, 0), holds);
  if (requirement->starts_with("or")) return std::ranges::any_of(operands(requirement, 0), holds);
  if (requirement->starts_with("not")) return !holds(operands(requirement, 1, 1)[0]);
  if (!requirement->starts_with("library")) fail_syntax("bad feature requirement", requirement);
  const std::string key = library_key(operands(requirement, 1, 1)[0]);
  return standard_keys_.contains(key) || libraries_.contains(key) ||
         !find_file(key + ".sld", library_path_.folders.size()).empty();
}

const Syntax* Expander::rewrite_cond_expand(const Syntax* form, Scope*) {
  for (const Syntax* clause : operands(form, 0)) {
    const Forms body = operands(clause, 0);
    if (has_feature(clause->car)) return call("begin", body, form);
  }
  return call("begin", {}, form);
}

Forms Expander::read_file(const std::string& path, bool fold_case, const Syntax* context) {
  try {
    const auto port = Port::open_source(*thread_, path);
    port->folds_case = fold_case;
    return read_all(*thread_, *port, *build_.arena);
  } catch (Error& error) {
    if (error.place.empty()) error.place = context->where().text();
    throw;
  }
}

Forms Expander::read_included(const Syntax* form, bool fold_case) {
  const std::string_view including = form->file ? form->file : "";
  Forms forms;
  for (const Syntax* name : operands(form, 1)) {
    if (name->kind != Syntax::Kind::String) fail_syntax("expected a file's name", form);
    std::string path(name->text.starts_with('/') ? "" : including.substr(0, including.rfind('/') + 1));
    if (access(path.append(name->text).c_str(), F_OK) != 0) {
      const std::string elsewhere = find_file(std::string(name->text), library_path_.folders.size());
      if (!elsewhere.empty()) path = elsewhere;
    }
    for (const Syntax* included : read_file(path, fold_case, form)) forms.push_back(included);
  }
  return forms;
}

const Syntax* Expander::rewrite_include(const Syntax* form, Scope*) {
  return call("begin", read_included(form, false), form);
}
const Syntax* Expander::rewrite_include_ci(const Syntax* form, Scope*) {
  return call("begin", read_included(form, true), form);
}

}  // namespace jackdaw::vm
