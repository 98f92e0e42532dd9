// The scope that the standard libraries are cut from: keywords, instructions, builtins and vm/lib/.
#include <algorithm>

#include "vm/builtins/builtins.hpp"
#include "vm/expander/expander.hpp"
#include "vm/reader/reader.hpp"

namespace jackdaw::vm {
namespace {

constexpr std::pair<std::string_view, Rewrite> kRewrites[] = {
    {"+", Rewrite::Fold},        {"-", Rewrite::Fold},        {"*", Rewrite::Fold},
    {"/", Rewrite::Fold},        {"list", Rewrite::List},     {"cons*", Rewrite::ConsStar},
    {"vector", Rewrite::Vector}, {"values", Rewrite::Values}, {"%make-record", Rewrite::Record},
    {"error", Rewrite::Raise},   {"raise", Rewrite::Raise},   {"call-with-values", Rewrite::CallWithValues}};

// The standard procedures that make a tail call to an argument.
constexpr std::string_view kTailCalling[] = {
    "apply",         "call-with-current-continuation", "call-with-values", "eval", "%guard", "any", "every",
    "hash-table-ref"};

}  // namespace

Expander::Expander(Thread& thread, std::vector<std::string> library_path)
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
  keyword("cond-expand").rewrite = &Expander::rewrite_cond_expand;
  for (const char* name : {"define", "define-syntax"})
    keyword(name).special = &Expander::misplaced_definition;
  for (const char* name : {"else", "=>", "...", "_", "unquote", "unquote-splicing", "syntax-rules"})
    keyword(name).special = &Expander::misplaced_keyword;
  load_system();
}

// Only scans the definitions: each is expanded when something first refers to it.
void Expander::load_system() {
  const auto global = [&](std::string_view name) -> Global& {
    Global& found = *find_variable(permanent_.symbol(name), &system_)->global;
    found.defined = true;
    found.arena = &permanent_;
    return found;
  };
  for (const Builtin* builtin : all_builtins()) global(builtin->name).builtin = builtin;
  for (size_t i = std::size(kOpcodes); i-- > 0;) {
    if (kOpcodes[i].procedure) global(kOpcodes[i].procedure).opcode = static_cast<Opcode>(i);
  }
  for (const auto& [name, rewrite] : kRewrites) global(name).rewrite = rewrite;
#define X(type, name) global("%" name).definition = build_.constant(fixnum(static_cast<int>(Type::type)));
  JACKDAW_TYPES(X)
#undef X

  Port source(Port::kInput | Port::kTextual, std::string(standard_library_source()));
  Body body;
  for (const Syntax* form : read_all(*thread_, source, permanent_)) {
    if (form->starts_with("define-library"))
      standard_libraries_[library_key(form->cdr->car)] = form->cdr->cdr->car;
    else
      scan(form, &system_, body);
  }
  for (const Item& item : body.items) {
    Global& defined = *item.defines->global;
    defined.source = item.form;
    defined.arena = &permanent_;
    defined.keeps_caller = std::ranges::count(kTailCalling, defined.name) == 0;
    defined.assigned = defined.name.size() > 2 && defined.name.starts_with('*');  // as in *state*
  }
}

Scope* Expander::make_scope(Scope::Kind kind, bool open) {
  if (open && standard_.bindings.empty()) {
    for (const auto& [key, exports] : standard_libraries_) {
      for (const Syntax* name : operands(exports, 0)) standard_.bindings[name] = find(name, &system_);
    }
  }
  return permanent_.make<Scope>(kind, open ? &standard_ : nullptr);
}

}  // namespace jackdaw::vm
