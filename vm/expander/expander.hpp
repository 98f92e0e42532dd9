// The expander: from syntax to the core language. It runs parked, and uses the heap only to compare data.
#pragma once

#include <deque>
#include <span>
#include <string>

#include "vm/expander/scope.hpp"
#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// A file of vm/lib/, which the build embeds. With no name, all that lie directly in that folder.
std::string_view standard_source(std::string_view name);

// Where libraries are sought.
struct LibraryPath {
  std::vector<std::string> folders;
  size_t overriding = 0;  // this many of the first win over the built-in SRFIs
};

class Expander {
 public:
  Expander(Thread&, LibraryPath, std::span<const Builtin* const>);
  Expander(const Expander&) = delete;
  ~Expander();

  // Expands top-level forms into the body of a procedure, which first runs any library that they are the
  // first to import. Adds a line to `warnings` for each name that a program or a library leaves unbound.
  Node* expand_top_level(Thread&, const Forms&, Scope*, Arena&, std::string& warnings);

  // Before a file is taken a form at a time: makes variables of the standard names that it defines, so that
  // the procedures above a definition will see it. Gives the definitions of its new macros, to be made first.
  Forms announce(Thread&, const Forms&, Arena&);

  // After a compilation, unparked: drops what only it needed.
  void forget_unused(Thread&);

  // `open` ones see every standard library without importing it.
  Scope* program_scope(Arena&, bool open);
  Scope* interaction_scope();
  Scope* system_scope() { return &system_; }

  std::vector<std::string> features() const;
  std::vector<std::string_view> visible_names(const Scope*) const;

 private:
  struct Library {
    std::vector<std::pair<const Syntax*, Binding*>> exports;
    bool is_complete = false;
    std::shared_ptr<Arena> owner = {};
  };
  struct StandardLibrary {
    const Syntax* name;
    const Syntax* exports;  // null if it is another name for the library `same_as`
    const Syntax* same_as = nullptr;
    std::string_view file = {};  // that defines it, if it has a scope of its own
    std::optional<Library> loaded = {};
  };
  struct Declarations {
    Forms exports, body;
  };

  // Counts against the limit on nesting while it lives.
  class Nesting {
   public:
    Nesting(Expander& expander, const Syntax* form, size_t weight = kClausesPerLevel);
    Nesting(const Nesting&) = delete;
    ~Nesting() { expander_.depth_ -= weight_; }

   private:
    Expander& expander_;
    size_t weight_;
  };

  // expander.cpp: identifiers, and the primitive expressions.
  Binding* find(const Syntax* id, Scope*, Scope** found_in = nullptr);
  Binding* find_variable(const Syntax* id, Scope*, Scope** found_in = nullptr);
  Binding* keyword_of(const Syntax* form, Scope*);
  bool is_keyword(const Syntax* id, Scope*, std::string_view name);
  bool same_meaning(const Syntax* a, Scope*, const Syntax* b, Scope*);
  Syntax* alias(const Syntax* id, Scope*, Location);
  const Syntax* core(std::string_view name, Location where = {});
  const Syntax* call(std::string_view core_name, const Forms& operands, const Syntax* at);
  Scope* inner_scope(Scope* outer) { return locals_.open(outer, *build_.arena); }
  Binding* bound_in(const Syntax* id, Scope*) const;
  Binding* bind_variable(const Syntax* id, Scope*);
  Binding* rebind_variable(const Syntax* id, Scope*);
  static Forms operands(const Syntax* form, size_t least, size_t most = SIZE_MAX);
  static Forms elements(const Syntax* list, const Syntax* context);
  const Syntax* apply_macro(const Binding&, const Syntax* form, Scope*);
  Node* expand(const Syntax*, Scope*);
  Node* expand_named(const Syntax*, Scope*, const Syntax* name);
  Node* expand_sequence(const Syntax* list, Scope*, const Syntax* context);
  Node* expand_reference(const Syntax* id, Scope*);
  Node* expand_clause(const Syntax* formals, const Syntax* body, Scope*, const Syntax* context);
  Node* value_of(Global*, Location) const;
  Node* quoted(const Syntax*) const;
  Node* expand_quote(const Syntax*, Scope*);
  Node* expand_if(const Syntax*, Scope*);
  Node* expand_set(const Syntax*, Scope*);
  Node* expand_lambda(const Syntax*, Scope*);
  Node* expand_case_lambda(const Syntax*, Scope*);
  Node* expand_begin(const Syntax*, Scope*);
  Node* expand_let_syntax(const Syntax*, Scope*);
  Node* expand_letrec_syntax(const Syntax*, Scope*);
  Node* expand_with_macros(const Syntax*, Scope*, bool recursive);
  Node* expand_syntax_error(const Syntax*, Scope*);
  Node* misplaced_definition(const Syntax*, Scope*);
  Node* misplaced_keyword(const Syntax*, Scope*);

  // names.cpp: what top-level scopes hold, and for how long.
  Name& name_in(Scope*, std::string_view);
  void bind_top_level(const Syntax* id, Binding*, Scope*);
  void define(const Syntax* id, Binding*, Scope*);
  Binding* define_global(const Syntax* id, Scope*);
  Binding* adopt(const Syntax* id, const Binding& standard);
  void announce_form(const Syntax*, Forms& macros);
  std::string describe_unbound(const Global&, const Syntax* use) const;

  // bodies.cpp: definitions.
  void scan(const Syntax* form, Scope*, Body&);
  void scan_definition(const Syntax* form, Scope*, Body&);
  Binding* make_macro(const Syntax* transformer, Scope*);
  Node* expand_body(const Syntax* list, Scope*, const Syntax* context);
  Node* expand_items(Body&, Scope*);
  void expand_program(const Forms&, Scope*);
  void note_macro_assignments(const Syntax* rules, Scope*);
  void expand_standard_definitions();
  void begin(Thread&, Arena&);

  // derived.cpp: the derived expressions that would be slow as syntax-rules.
  static std::vector<Forms> binding_list(const Syntax* list, const Syntax* context);
  Node* expand_let(const Syntax*, Scope*);
  Node* expand_let_star(const Syntax*, Scope*);
  Node* expand_letrec(const Syntax*, Scope*);
  Node* expand_letrec_star(const Syntax*, Scope*);
  Node* expand_recursive(const Syntax*, Scope*, bool in_order);
  Node* expand_and(const Syntax*, Scope*);
  Node* expand_or(const Syntax*, Scope*);
  Node* expand_cond(const Syntax*, Scope*);
  Node* expand_case(const Syntax*, Scope*);
  Node* expand_consequent(const Syntax* clause, Variable* tested, Scope*);
  const Syntax* rewrite_quasiquote(const Syntax*, Scope*);
  const Syntax* quasi(const Syntax*, Scope*, size_t level, bool is_vector = false);
  const Syntax* rewrite_define_values(const Syntax*, Scope*);
  const Syntax* rewrite_define_record_type(const Syntax*, Scope*);

  // syntax_rules.cpp
  class Rules;
  void check_rules(const Syntax* rules, Scope*);
  const Syntax* apply_rules(const Binding&, const Syntax* form, Scope*);

  // system.cpp
  void load_system(std::span<const Builtin* const>);
  void note_standard(Global&, const Syntax* source);
  Buffer set_definitions_aside(std::string_view text, Scope*);
  void read_standard(Global&);
  void scan_standard(std::string_view file, Scope*);
  const Library& load_standard(StandardLibrary&);
  StandardLibrary* standard_library(const std::string& key);
  Scope* standard_scope();
  const Syntax* rewrite_source_place(const Syntax*, Scope*);

  // libraries.cpp
  static std::string library_key(const Syntax* name);
  std::string find_file(const std::string& name, size_t folders) const;
  const Library& find_library(const Syntax* name, const Scope* importer);
  void define_library(const Syntax* form);
  void declare(const Syntax* declaration, Scope*, Declarations&);
  Library import_set(const Syntax*, const Scope* importer);
  void import(const Syntax* form, Scope*);
  bool has_feature(const Syntax* requirement);
  Forms read_file(const std::string& path, bool fold_case, const Syntax* context);
  Forms read_included(const Syntax* form, bool fold_case);
  const Syntax* rewrite_include(const Syntax*, Scope*);
  const Syntax* rewrite_include_ci(const Syntax*, Scope*);
  const Syntax* rewrite_cond_expand(const Syntax*, Scope*);

  Arena permanent_;
  Scope system_{Scope::Kind::System};
  Scope standard_{Scope::Kind::System};  // the exports of the libraries cut from `system_`, once needed
  std::unordered_map<std::string_view, StandardLibrary*> further_names_;  // likewise, those of the others
  Scope interaction_{Scope::Kind::Interactive, &standard_};
  std::deque<Name*> unbound_;  // of the interactive scope, in the order that they will be looked at
  LibraryPath library_path_;
  std::deque<StandardLibrary> standard_libraries_;
  std::unordered_map<std::string, StandardLibrary*> standard_keys_;
  std::unordered_map<std::string, Library> libraries_;
  std::vector<Global*> unexpanded_;  // standard definitions that something now refers to
  size_t forms_scanned_ = 0;

  // Of the expansion under way.
  Thread* thread_;
  Builder build_{&permanent_};
  Locals locals_;
  std::vector<std::shared_ptr<Arena>> replaced_;  // earlier forms may still see what they define
  std::vector<std::pair<const Global*, const Syntax*>> undefined_;  // each with its first use
  size_t new_unbound_ = 0;
  std::vector<Node*> statements_;
  std::vector<std::string> new_libraries_;
  size_t position_ = SIZE_MAX;  // of the top-level form
  size_t arena_limit_ = SIZE_MAX;
  size_t depth_ = 0;
  size_t lambda_depth_ = 0;
};

}  // namespace jackdaw::vm
