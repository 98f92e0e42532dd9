// The opcodes, listed once. Each has a struct of the same name in vm/interpreter/.
//
// An instruction puts its result in register `a`. Its last operand is `k`, and each opcode has two handlers:
// one takes `k` as a register, the other as a constant. Any operands before that are registers `b`, then `a`.
// `c` is a slot's index, or how far a test jumps.
#pragma once

#include <cstdint>

#include "vm/runtime/instruction.hpp"

namespace jackdaw::vm {

enum class Shape : uint8_t {
  Result,   // writes register `a`
  Effect,   // writes no register
  Test,     // jumps or not
  Transfer  // never reaches the next instruction
};

// X(opcode, shape, the procedure that compiles to it, that procedure's argument count). Where the name ends
// in `@`, the first argument is a literal that becomes `c`.
#define JACKDAW_OPERATIONS(X)                                                                        \
  X(Copy, Result, nullptr, 0)                                                                        \
  X(Constant, Result, nullptr, 0) /* from address k */                                               \
  X(Free, Result, nullptr, 0)     /* slot c of the running procedure */                              \
  X(Box, Result, nullptr, 0)                                                                         \
  X(Unbox, Result, nullptr, 0)                                                                       \
  X(SetBox, Effect, nullptr, 0)     /* box k gets b */                                               \
  X(Make, Result, nullptr, 0)       /* an object of type c, from the b registers listed at k */      \
  X(Close, Result, nullptr, 0)      /* likewise a procedure, whose Entry is at offset c */           \
  X(Native, Result, nullptr, 0)     /* the C++ function k, on c arguments from register b */         \
  X(Call, Result, nullptr, 0)       /* k, with b arguments, in a frame at a; the result goes to c */ \
  X(CallKnown, Result, nullptr, 0)  /* likewise the body at address k */                             \
  X(TailCall, Transfer, nullptr, 0) /* k, with b arguments in place */                               \
  X(Loop, Transfer, nullptr, 0)     /* polls and jumps to address k: also a known tail call */       \
  X(Jump, Transfer, nullptr, 0)                                                                      \
  X(Switch, Test, nullptr, 0) /* on b, through the 2^c Cases at offset a */                          \
  X(Return, Transfer, nullptr, 0)                                                                    \
  X(SampledReturn, Transfer, nullptr, 0) /* takes its place under the time profiler */               \
  X(Apply, Transfer, "%apply", 2)        /* a tail call */                                           \
  X(Capture, Result, "%capture", 0)      /* the continuation of the running procedure */             \
  X(Resume, Transfer, "%resume", 2)                                                                  \
  X(State, Result, "%state@", 1) /* of the thread: see ThreadState */                                \
  X(SetState, Effect, "%set-state@", 2)                                                              \
  X(Slot, Result, "%slot@", 2) /* unchecked */                                                       \
  X(SetSlot, Effect, nullptr, 0)                                                                     \
  X(ValuesRef, Result, nullptr, 0) /* value c of b, which must have k */                             \
  X(RecordRef, Result, "%record-ref@", 3)                                                            \
  X(RecordSet, Effect, "%record-set@", 4)                                                            \
  X(Add, Result, "+", 2)                                                                             \
  X(Subtract, Result, "-", 2)                                                                        \
  X(Multiply, Result, "*", 2)                                                                        \
  X(Divide, Result, "/", 2)                                                                          \
  X(Quotient, Result, "quotient", 2)                                                                 \
  X(Remainder, Result, "remainder", 2)                                                               \
  X(Modulo, Result, "modulo", 2)                                                                     \
  X(BitAnd, Result, "bitwise-and", 2)                                                                \
  X(BitOr, Result, "bitwise-ior", 2)                                                                 \
  X(BitXor, Result, "bitwise-xor", 2)                                                                \
  X(Shift, Result, "arithmetic-shift", 2)                                                            \
  X(Cons, Result, "cons", 2)                                                                         \
  X(Car, Result, "car", 1)                                                                           \
  X(Cdr, Result, "cdr", 1)                                                                           \
  X(Caar, Result, "caar", 1)                                                                         \
  X(Cadr, Result, "cadr", 1)                                                                         \
  X(Cdar, Result, "cdar", 1)                                                                         \
  X(Cddr, Result, "cddr", 1)                                                                         \
  X(SetCar, Effect, "set-car!", 2)                                                                   \
  X(SetCdr, Effect, "set-cdr!", 2)                                                                   \
  X(VectorLength, Result, "vector-length", 1)                                                        \
  X(VectorRef, Result, "vector-ref", 2)                                                              \
  X(VectorSet, Effect, "vector-set!", 3)                                                             \
  X(StringLength, Result, "string-length", 1)                                                        \
  X(StringRef, Result, "string-ref", 2)                                                              \
  X(ByteLength, Result, "bytevector-length", 1)                                                      \
  X(ByteRef, Result, "bytevector-u8-ref", 2)                                                         \
  X(ByteSet, Effect, "bytevector-u8-set!", 3)                                                        \
  X(CharCode, Result, "char->integer", 1)

// X(test, the procedure that compiles to it, its argument count). Each gives two opcodes: one jumps if the
// test holds, and the next, NotTest, if it does not.
#define JACKDAW_TESTS(X)          \
  X(Eq, "eq?", 2)                 \
  X(Eqv, "eqv?", 2)               \
  X(Equal, "equal?", 2)           \
  X(Same, "=", 2)                 \
  X(Less, "<", 2)                 \
  X(Greater, ">", 2)              \
  X(AtMost, "<=", 2)              \
  X(AtLeast, ">=", 2)             \
  X(IsPair, "pair?", 1)           \
  X(IsProcedure, "procedure?", 1) \
  X(IsChar, "char?", 1)           \
  X(IsFixnum, "%fixnum?", 1)      \
  X(IsFlonum, "%flonum?", 1)      \
  X(HasType, "%type?", 2)         \
  X(IsRecord, "%record?", 2)

enum class Opcode : uint8_t {
#define X(name, shape, procedure, arguments) name,
  JACKDAW_OPERATIONS(X)
#undef X
#define X(name, procedure, arguments) name, Not##name,
      JACKDAW_TESTS(X)
#undef X
          Entry
};

struct OpcodeInfo {
  Shape shape;
  const char* procedure;
  size_t arguments;
};

inline constexpr OpcodeInfo kOpcodes[] = {
#define X(name, shape, procedure, arguments) {Shape::shape, procedure, arguments},
    JACKDAW_OPERATIONS(X)
#undef X
#define X(name, procedure, arguments) \
  {Shape::Test, procedure, arguments}, {Shape::Test, procedure, arguments},
        JACKDAW_TESTS(X)
#undef X
            {Shape::Effect, nullptr, 0}};

constexpr const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }
constexpr Opcode negated(Opcode test) {
  constexpr int kFirst = static_cast<int>(Opcode::Eq);
  return static_cast<Opcode>(kFirst + ((static_cast<int>(test) - kFirst) ^ 1));
}
constexpr bool is_negation(Opcode test) { return test > negated(test); }

// An opcode, with the way that it reads `k`.
struct Variant {
  Opcode opcode;
  bool constant = false;

  bool operator==(const Variant&) const = default;
};

// The handler for `first`. Given the instruction that comes next, it may be one that runs both.
Handler handler_for(Variant first, Variant next = {Opcode::Entry});

}  // namespace jackdaw::vm
