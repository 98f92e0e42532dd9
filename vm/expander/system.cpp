// The scope that most standard libraries are cut from: keywords, instructions, builtins and vm/lib/. Each of
// the further ones, in vm/lib/srfi/, has a scope inside that, and is read when it is first needed.
#include <algorithm>

#include "vm/expander/expander.hpp"
#include "vm/reader/reader.hpp"

namespace jackdaw::vm {
namespace {

constexpr std::pair<std::string_view, Rewrite> kRewrites[] = {{"+", Rewrite::Fold},
                                                              {"-", Rewrite::Fold},
                                                              {"*", Rewrite::Fold},
                                                              {"/", Rewrite::Fold},
                                                              {"bitwise-and", Rewrite::Fold},
                                                              {"bitwise-ior", Rewrite::Fold},
                                                              {"bitwise-xor", Rewrite::Fold},
                                                              {"expt", Rewrite::Power},
                                                              {"list", Rewrite::List},
                                                              {"cons*", Rewrite::ConsStar},
                                                              {"vector", Rewrite::Vector},
                                                              {"values", Rewrite::Values},
                                                              {"%make-record", Rewrite::Record},
                                                              {"error", Rewrite::Raise},
                                                              {"raise", Rewrite::Raise},
                                                              {"call-with-values", Rewrite::CallWithValues}};

// The standard procedures that make a tail call to an argument.
constexpr std::string_view kTailCalling[] = {"apply",
                                             "call-with-current-continuation",
                                             "call-with-values",
                                             "eval",
                                             "%guard",
                                             "any",
                                             "every",
                                             "hash-table-ref",
                                             "string-any",
                                             "string-every",
                                             "vector-any",
                                             "vector-every"};

}  // namespace

Expander::Expander(Thread& thread, LibraryPath library_path, std::span<const Builtin* const> builtins)
    : library_path_(std::move(library_path)), thread_(&thread) {
  const auto keyword = [&](std::string_view name) -> Binding& {
    return *(system_.bindings[permanent_.symbol(name)] = permanent_.make<Binding>());
  };
  keyword("quote").special = &Expander::expand_quote;
  keyword("if").special = &Expander::expand_if;
  keyword("set!").special = &Expander::expand_set;
  keyword("lambda").special = &Expander::expand_lambda;
  keyword("case-lambda").special = &Expander::expand_case_lambda;
  keyword("begin").special = &Expander::expand_begin;
  keyword("let").special = &Expander::expand_let;
  keyword("let*").special = &Expander::expand_let_star;
  keyword("letrec").special = &Expander::expand_letrec;
  keyword("letrec*").special = &Expander::expand_letrec_star;
  keyword("let-syntax").special = &Expander::expand_let_syntax;
  keyword("letrec-syntax").special = &Expander::expand_letrec_syntax;
  keyword("and").special = &Expander::expand_and;
  keyword("or").special = &Expander::expand_or;
  keyword("cond").special = &Expander::expand_cond;
  keyword("case").special = &Expander::expand_case;
  keyword("syntax-error").special = &Expander::expand_syntax_error;
  keyword("quasiquote").rewrite = &Expander::rewrite_quasiquote;
  keyword("define-values").rewrite = &Expander::rewrite_define_values;
  keyword("define-record-type").rewrite = &Expander::rewrite_define_record_type;
  keyword("include").rewrite = &Expander::rewrite_include;
  keyword("include-ci").rewrite = &Expander::rewrite_include_ci;
  keyword("%source-place").rewrite = &Expander::rewrite_source_place;
  keyword("cond-expand").rewrite = &Expander::rewrite_cond_expand;
  for (const char* name : {"define", "define-syntax"})
    keyword(name).special = &Expander::misplaced_definition;
  for (const char* name : {"else", "=>", "...", "_", "unquote", "unquote-splicing", "syntax-rules"})
    keyword(name).special = &Expander::misplaced_keyword;
  load_system(builtins);
}

void Expander::load_system(std::span<const Builtin* const> builtins) {
  const auto global = [&](std::string_view name) -> Global& {
    Global& found = *find_variable(permanent_.symbol(name), &system_)->global;
    found.defined = true;
    found.arena = &permanent_;
    return found;
  };
  for (const Builtin* builtin : builtins) global(builtin->name).builtin = builtin;
  for (size_t i = std::size(kOpcodes); i-- > 0;) {
    if (kOpcodes[i].procedure) global(kOpcodes[i].procedure).opcode = static_cast<Opcode>(i);
  }
  for (const auto& [name, rewrite] : kRewrites) global(name).rewrite = rewrite;
#define X(type, name) global("%" name).definition = build_.constant(fixnum(static_cast<int>(Type::type)));
  JACKDAW_TYPES(X)
#undef X
  global("%eof").definition = build_.constant(kEof);
  scan_standard("", &system_);
}

void Expander::note_standard(Global& global, const Syntax* source) {
  global.source = source;
  global.defined = true;
  global.arena = &permanent_;
  global.is_computed = source->starts_with("%computed");
  global.keeps_caller = std::ranges::count(kTailCalling, global.name) == 0;
  global.assigned = global.name.size() > 2 && global.name.starts_with('*');  // as in *state*
}

// A form starts with a line's first character. Each `define` is set aside as text, and the rest are returned.
Buffer Expander::set_definitions_aside(std::string_view text, Scope* scope) {
  constexpr std::string_view kDefine = "(define ";
  Buffer rest;
  while (!text.empty()) {
    const std::string_view form = text.substr(0, std::min(text.find("\n("), text.size() - 1) + 1);
    text.remove_prefix(form.size());
    if (!form.starts_with(kDefine)) {
      rest += form;
      continue;
    }
    const size_t start = form.find_first_not_of('(', kDefine.size());
    const Syntax* name = permanent_.symbol(form.substr(start, form.find_first_of(" )\n", start) - start));
    const Binding* known = bound_in(name, scope);
    Global& global = *(known ? known : define_global(name, scope))->global;
    Syntax* source = permanent_.node(Syntax::Kind::String, {});
    source->text = form;
    note_standard(global, source);
    global.is_unread = true;
  }
  return rest;
}

void Expander::read_standard(Global& global) {
  Port source(Port::kInput | Port::kTextual, Buffer(global.source->text));
  Body body;
  scan(read_syntax(*thread_, source, permanent_), global.home, body);
  global.source = body.items.at(0).form;
  global.is_unread = false;
}

// Only finds the definitions: each is read and expanded when something first refers to it.
void Expander::scan_standard(std::string_view file, Scope* scope) {
  Port source(Port::kInput | Port::kTextual, set_definitions_aside(standard_source(file), scope));
  Body body;
  for (const Syntax* form : read_all(*thread_, source, permanent_)) {
    if (!form->starts_with("define-library")) {
      scan(form, scope, body);
      continue;
    }
    StandardLibrary& library = standard_libraries_.emplace_back(StandardLibrary{form->cdr->car, nullptr});
    standard_keys_[library_key(library.name)] = &library;
    for (const Syntax* declaration : elements(form->cdr->cdr, form)) {
      if (declaration->starts_with("export")) library.exports = declaration->cdr;
      if (declaration->starts_with("import")) library.same_as = declaration->cdr->car;
      if (declaration->starts_with("include")) library.file = declaration->cdr->car->text;
    }
  }
  for (const Item& item : body.items) note_standard(*item.defines->global, item.form);
}

Expander::StandardLibrary* Expander::standard_library(const std::string& key) {
  const auto found = standard_keys_.find(key);
  if (found == standard_keys_.end()) return nullptr;
  return found->second->same_as ? standard_library(library_key(found->second->same_as)) : found->second;
}

// It may be called in the middle of any expansion.
const Expander::Library& Expander::load_standard(StandardLibrary& standard) {
  if (standard.loaded) return *standard.loaded;
  struct Restore {
    ~Restore() { expander.build_.arena = arena, expander.arena_limit_ = limit; }
    Expander& expander;
    Arena* arena;
    size_t limit;
  } const restore{*this, std::exchange(build_.arena, &permanent_), std::exchange(arena_limit_, SIZE_MAX)};
  Scope* scope = standard.file.empty() ? &system_ : permanent_.make<Scope>(Scope::Kind::System, &system_);
  if (scope != &system_) scan_standard(standard.file, scope);
  Library library{{}, true};
  for (const Syntax* id : elements(standard.exports, standard.name)) {
    if (!library.exports.emplace_back(id, find(id, scope)).second)
      fail_syntax("this export is not defined", id);
  }
  return standard.loaded.emplace(std::move(library));
}

// Where two libraries export one name, the first in libraries.sld has it.
Scope* Expander::standard_scope() {
  if (!standard_.bindings.empty()) return &standard_;
  for (StandardLibrary& library : standard_libraries_) {
    for (const Syntax* rest = library.exports; rest && rest->is_pair(); rest = rest->cdr) {
      if (library.file.empty())
        standard_.bindings.emplace(rest->car, system_.bindings.at(rest->car));
      else
        further_names_.emplace(rest->car->text, &library);
    }
  }
  return &standard_;
}

Scope* Expander::program_scope(Arena& arena, bool open) {
  return arena.make<Scope>(Scope::Kind::Program, open ? standard_scope() : nullptr);
}

Scope* Expander::interaction_scope() {
  standard_scope();
  return &interaction_;
}

// (%source-place) is the file and the line where the outermost macro around it was used, as a pair; or #f.
const Syntax* Expander::rewrite_source_place(const Syntax* form, Scope*) {
  Arena& arena = *build_.arena;
  if (!form->file) return arena.immediate(kFalse);
  const Syntax* file = arena.atom(Syntax::Kind::String, form->file, {});
  return call("quote", {arena.cons(file, arena.immediate(fixnum(form->line)), {})}, form);
}

}  // namespace jackdaw::vm
