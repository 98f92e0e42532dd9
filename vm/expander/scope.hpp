// What identifiers mean.
//
// Hygiene is by renaming (Clinger and Rees, "Macros that work", 1991). Each use of a macro makes a fresh
// alias for each identifier that it inserts. An alias that nothing has bound means what its original means
// where the macro was defined.
#pragma once

#include <unordered_map>

#include "vm/expander/tree.hpp"

namespace jackdaw::vm {

class Expander;
struct Body;

// bound-identifier=?
inline bool same_identifier(const Syntax* a, const Syntax* b) {
  return a == b || (a->kind == Syntax::Kind::Symbol && b->kind == a->kind && a->value == b->value &&
                    a->text == b->text);
}

struct IdentifierTraits {
  size_t operator()(const Syntax* id) const noexcept {
    return id->kind == Syntax::Kind::Symbol ? id->value : from_address(id);
  }
  bool operator()(const Syntax* a, const Syntax* b) const { return same_identifier(a, b); }
};

template <class T>
using IdentifierMap = std::unordered_map<const Syntax*, T, IdentifierTraits, IdentifierTraits>;

// A variable, local or global; or a keyword, which has one of the next three.
struct Binding {
  bool is_keyword() const { return !variable && !global; }
  bool is_standard() const;

  Variable* variable = nullptr;
  Global* global = nullptr;

  Node* (Expander::*special)(const Syntax*, Scope*) = nullptr;
  const Syntax* (Expander::*rewrite)(const Syntax*, Scope*) = nullptr;  // a macro written in C++
  const Syntax* rules = nullptr;                                        // a syntax-rules form
  Scope* scope = nullptr;                                               // where it was defined

  // An internal definition notes who refers to it. `position` is its index there.
  Body* body = nullptr;

  // A top level is scanned whole before it is expanded. So a definition notes which form made it, and what
  // the forms before that one should still see.
  size_t position = 0;
  Binding* previous = nullptr;

  Arena* arena = nullptr;  // that holds a top-level one, unless it is standard or in a Name
};

// A symbol in a scope that outlives the compilations which bind it.
struct Name {
  std::string text;
  Syntax symbol = {};
  std::shared_ptr<Arena> owner = {};  // of the macro or the library that it stands for

  // Its own variable, which serves all its definitions.
  Global global = {};
  Binding binding = {};
};

struct Scope {
  enum class Kind {
    Inner,
    Program,      // compiled whole, so the variables that it never assigns are constants
    Library,      // likewise, but its macros may be used later
    Interactive,  // anything may be redefined
    Immutable,    // from `environment`
    System        // what standard libraries are made of
  };

  bool has_names() const { return kind == Kind::Interactive || kind == Kind::Immutable; }

  Kind kind = Kind::Inner;
  Scope* parent = nullptr;                // the nearest one around it that is not Inner
  size_t depth = 0;                       // of an Inner one, from 1
  IdentifierMap<Binding*> bindings = {};  // an Inner one's are in Locals
  std::unique_ptr<std::unordered_map<std::string_view, std::unique_ptr<Name>>> names = {};
};

inline bool Binding::is_standard() const {
  return !variable && (!scope || scope->kind == Scope::Kind::System);
}

// The bindings of the Inner scopes of one top-level form, by name, so that a search takes no longer when it
// starts from deep inside. Those scopes nest like a stack: opening one ends all others of its depth or more.
class Locals {
 public:
  Scope* open(Scope* outer, Arena& arena) {
    open_.resize(outer->depth);
    return open_.emplace_back(
        arena.make<Scope>(Scope::Kind::Inner, outer->depth ? outer->parent : outer, outer->depth + 1));
  }

  struct Entry {
    Scope* scope;
    Binding* binding;
    const Entry* shadowed;
  };

  // The innermost one that is in force there, or null.
  const Entry* find(const Syntax* id, const Scope* from) const {
    const auto newest = entries_.find(id);
    return newest == entries_.end() ? nullptr : in_force(newest->second, from);
  }

  void bind(const Syntax* id, Binding* binding, Scope* scope, Arena& arena) {
    const Entry*& newest = entries_[id];
    newest = arena.make<Entry>(scope, binding, in_force(newest, scope));
  }

 private:
  const Entry* in_force(const Entry* entry, const Scope* from) const {
    while (entry && (entry->scope->depth > from->depth || open_[entry->scope->depth - 1] != entry->scope))
      entry = entry->shadowed;
    return entry;
  }

  std::vector<Scope*> open_;
  IdentifierMap<const Entry*> entries_;
};

// A definition or an expression in a body.
struct Item {
  const Syntax* form;  // the expression, or the value
  Binding* defines = nullptr;
  const Syntax* name = nullptr;
  size_t position = 0;
  Node* node = nullptr;
  std::vector<size_t> uses = {};  // the items whose variables it refers to
};

struct Body {
  std::vector<Item> items;
  size_t current = 0;
};

// A Block with letrec* semantics, in which procedures are plain Fixes and few variables need a box.
Node* order_definitions(const Builder&, Body&);

}  // namespace jackdaw::vm
