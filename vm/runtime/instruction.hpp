// What the compiler makes and the interpreter runs.
//
// A Code object is pinned. Its slots keep constants alive, and its raw bytes hold the instructions of one
// compilation, then a Site for each, then InlinedCalls, the tables of Switches, register lists and names. So
// instructions hold plain addresses.
//
// A frame is a run of registers. fp[-1] is the instruction that called, fp[0] the procedure, and fp[1] on are
// the arguments, then variables and temporaries. A callee's frame starts inside its caller's, at the
// arguments.
#pragma once

#include "vm/runtime/error.hpp"
#include "vm/runtime/value.hpp"

namespace jackdaw::vm {

class Thread;
struct Instruction;

// Each handler ends by jumping to the next one, so these four stay in machine registers.
using Handler = void (*)(Thread&, const Instruction* pc, Value* fp, jd_mutator*);

// Liveness is exact for this many registers. The compiler keeps the others valid whenever they are in use.
inline constexpr int kTrackedRegisters = 64;

// What collections and errors need to know about an instruction.
struct Site {
  uint64_t live_before, live_after;  // a bit per register; the second is for calls, and omits the result
  Value code;
  const char* operation;  // what to blame for an error, or null
  const char* procedure;
  Location where;
  int32_t registers;  // in use
  uint32_t procedure_line;
  uint32_t outer_calls;  // of those in `where`: they brought the whole procedure to where it is defined

  // Calls `visit(procedure, its line, place)` for each inlined procedure, innermost first, and then for the
  // real one.
  template <class Visit>
  void for_each_procedure(Visit visit) const {
    Location at = where;
    for (size_t depth = where.depth(); depth > outer_calls; --depth, at = at.inlined->call)
      visit(at.inlined->procedure, at.inlined->line, at);
    visit(procedure, procedure_line, at);
  }
};

struct Instruction {
  Handler handler;
  Value k;  // the last operand: a register's number, or the value itself; or an address
  int32_t a, b, c;
  int32_t site_offset;

  template <class T>
  const T* at(int32_t byte_offset) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(this) + byte_offset);
  }
  const Site& site() const { return *at<Site>(site_offset); }
};

// An entry in the hash table of a Switch. Those not in use have kUnbound, and lead where no case applies.
struct Case {
  Value key;
  const Instruction* target;
};

// The index of the key's entry, or of an unused one.
inline size_t find_case(const Case* table, int size_bits, Value key) {
  size_t at = key * 0x9e3779b97f4a7c15 >> (64 - size_bits);
  while (table[at].key != key && table[at].key != kUnbound) at = (at + 1) & ((size_t{1} << size_bits) - 1);
  return at;
}

// A builtin's arguments. They lie in a frame, so they follow the objects that move.
struct Arguments {
  const Value* values;
  size_t count;

  Value operator[](size_t i) const { return values[i]; }
  bool has(size_t i) const { return i < count; }
};

// A procedure written in C++.
struct Builtin {
  static constexpr int kMany = INT32_MAX;

  const char* name;
  int least, most;  // arguments
  Value (*function)(Thread&, Arguments);
};

// A procedure's first slot is the address of an Entry instruction, which never runs. It stands before the
// body of each clause: `a` is the argument count, or one of these; `b` is the least count, `c` the offset of
// the next clause or 0, and `k` the Code, or the Builtin.
inline constexpr int32_t kTakesRest = -1, kIsBuiltin = -2;
inline constexpr int kFirstFreeVariable = 2;

inline const Instruction* entry_of(Value procedure) {
  return to_address<const Instruction>(procedure_slots(procedure)[0]);
}

}  // namespace jackdaw::vm
