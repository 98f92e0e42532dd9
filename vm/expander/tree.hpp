// The core language: what the expander makes, and the compiler's passes take. It lives in an Arena.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "vm/bytecode/opcodes.hpp"
#include "vm/reader/syntax.hpp"
#include "vm/runtime/held.hpp"

namespace jackdaw::vm {

struct Function;
struct Node;
struct Scope;

struct Variable {
  bool assigned = false;

  const Syntax* early_name = nullptr;  // if it may be read before it has a value

  // While simplifying.
  Node* replacement = nullptr;
  Node* lambda = nullptr;      // its simplified value, if that is a procedure
  size_t references = 0;       // the expander counts those of the original
  bool is_single_use = false;  // the original had one

  // From the analysis on.
  Function* owner = nullptr;     // whose frame holds it
  Function* function = nullptr;  // if a Fix binds it
  int reg = 0;
  bool is_boxed = false;  // it is assigned, and closures or continuations may share it
};

// How a call to a standard procedure is compiled, beyond what an opcode or inlining gives.
enum class Rewrite { None, Fold, List, ConsStar, Vector, Values, Record, CallWithValues, Raise, Power };

// A top-level variable. One with a `definition` costs nothing until code that refers to it is compiled.
struct Global {
  // Its value is known, and never changes.
  bool is_static() const {
    return !assigned && (definition || source || builtin || opcode || rewrite != Rewrite::None);
  }

  std::string_view name;
  Scope* home = nullptr;
  Arena* arena = nullptr;  // of its definition
  bool defined = false;
  bool assigned = false;
  bool is_in_macro = false;  // a macro of its library names it

  Node* definition = nullptr;      // a Lambda, a Constant or another static Global
  const Syntax* source = nullptr;  // of a standard definition that has not been expanded
  bool is_unread = false;          // that is a string, with the text of the whole definition
  const Builtin* builtin = nullptr;
  std::optional<Opcode> opcode = {};
  Rewrite rewrite = Rewrite::None;
  bool is_computed = false;   // its definition is a procedure that gives its value
  bool keeps_caller = false;  // a call to it from a program is never a tail call, so that errors have a place
  enum { kRaw, kSimplifying, kSimplified } progress = kRaw;

  Global* initial = nullptr;  // whose value it starts with
  bool is_weak = false;       // nothing defines it yet, so it lives only as long as code that refers to it

  Held held = {};  // its box, once some code needs one; or if it is weak, an ephemeron on that
};

struct Node {
  enum class Kind {
    Constant,   // `value`, or `datum` if that is set
    Local,      // `variable`
    Global,     // `global`
    SetLocal,   // `variable` gets the operand
    SetGlobal,  // `global` gets the operand
    If,
    Or,
    Lambda,     // the operands are Clauses; `datum` is its name, if it has one
    Clause,     // `parameters`; the operand is the body
    Block,      // the operands run in order, and the last gives the value
    Bind,       // in a Block: `variable` starts as the operand
    Fix,        // in a Block: the operands are Binds of Lambdas that may refer to one another
    Call,       // the first operand is the procedure; with `has_rest`, the last lists the extra of `index`
                // arguments
    Primitive,  // `opcode`, with `index` for its c; `datum` names a record's accessor
    Native      // the builtin of `global`
  };

  // The clause of this Lambda that takes `count` arguments, unless it takes them in a list.
  Node* clause_for(size_t count) const {
    for (Node* clause : operands) {
      if (!clause->has_rest && clause->parameters.size() == count) return clause;
      if (clause->has_rest && clause->parameters.size() <= count + 1) break;
    }
    return nullptr;
  }

  // The clause of this Lambda that `count` arguments lead to, if it takes some of them in a list.
  Node* rest_clause_for(size_t count) const {
    if (clause_for(count)) return nullptr;
    for (Node* clause : operands) {
      if (clause->has_rest && clause->parameters.size() <= count + 1) return clause;
    }
    return nullptr;
  }

  // The clause of this Lambda whose parameters the Call gives, one for one.
  Node* clause_called_by(const Node* call) const {
    return call->has_rest ? rest_clause_for(call->index) : clause_for(call->operands.size() - 1);
  }

  bool is_immediate() const { return kind == Kind::Constant && !datum; }

  Kind kind;
  Location where = {};
  std::vector<Node*> operands = {};

  Value value = kUnspecified;
  const Syntax* datum = nullptr;
  Variable* variable = nullptr;
  Global* global = nullptr;
  Opcode opcode = Opcode::Copy;
  int index = 0;

  std::vector<Variable*> parameters = {};
  bool has_rest = false;            // the last parameter takes a list
  bool is_only_definition = false;  // nothing but this SetGlobal gives its variable a value
  bool is_inlining = false;         // a Clause's copy is under way

  Function* function = nullptr;          // of a Lambda, once analysed
  int label = -1;                        // of a Clause's body, while its code is made
  const Instruction* address = nullptr;  // of a Clause's body, once it is linked
};

// Where a value goes. Calls with the same one are in tail position with respect to each other.
struct Continuation {
  Continuation* same_as = nullptr;
};

// What the analysis finds out about a Lambda.
struct Function {
  Node* lambda;
  Variable* variable = nullptr;  // that a Fix binds to it
  Function* parent = nullptr;

  bool is_top_level = false;
  bool escapes = false;    // it is used other than by calling it
  bool is_loop = false;    // all calls return to one place, so it is a label in its parent's frame
  bool is_static = false;  // it has no free variables, so one closure serves, if any is needed

  Continuation continuation = {};
  std::vector<Continuation*> callers = {};
  std::vector<Variable*> free = {};
  std::unordered_map<const Variable*, int> free_index = {};

  const Global* global = nullptr;      // that it defines
  const Instruction* entry = nullptr;  // once it is linked
  Held code = {};                      // likewise, if it defines a Global
};

// Makes nodes.
struct Builder {
  Node* node(Node::Kind kind, Location where, std::vector<Node*> operands = {}) const {
    return arena->make<Node>(kind, where, std::move(operands));
  }
  Node* constant(Value value) const {
    Node* result = node(Node::Kind::Constant, {});
    result->value = value;
    return result;
  }
  Node* with_variable(Node::Kind kind, Variable* variable, Location where,
                      std::vector<Node*> operands = {}) const {
    Node* result = node(kind, where, std::move(operands));
    result->variable = variable;
    return result;
  }
  Node* local(Variable* variable, Location where = {}) const {
    return with_variable(Node::Kind::Local, variable, where);
  }
  Node* bind(Variable* variable, Node* value) const {
    return with_variable(Node::Kind::Bind, variable, value->where, {value});
  }
  Node* block(std::vector<Node*> steps) const {
    const Location where = steps[0]->where;
    return steps.size() == 1 ? steps[0] : node(Node::Kind::Block, where, std::move(steps));
  }
  Node* primitive(Opcode opcode, Location where, std::vector<Node*> operands, int index = 0) const {
    Node* result = node(Node::Kind::Primitive, where, std::move(operands));
    result->opcode = opcode;
    result->index = index;
    return result;
  }
  Node* lambda(std::vector<Variable*> parameters, Node* body, Location where) const {
    Node* clause = node(Node::Kind::Clause, where, {body});
    clause->parameters = std::move(parameters);
    return node(Node::Kind::Lambda, where, {clause});
  }

  Arena* arena;
};

}  // namespace jackdaw::vm
