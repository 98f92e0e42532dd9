// The rare cases of instructions. Handlers jump to these, and these jump on to the next handler, or throw.
// Every point at which the interpreter may collect is here, or is a builtin's call.
//
// None is declared [[noreturn]]: compilers call such functions rather than jump to them, and then each
// handler would need a stack frame.
#pragma once

#include "vm/bytecode/opcodes.hpp"
#include "vm/runtime/thread.hpp"

// The parameters of a Handler.
#define JACKDAW_STATE                                                                             \
  [[maybe_unused]] Thread &t, [[maybe_unused]] const Instruction *pc, [[maybe_unused]] Value *fp, \
      [[maybe_unused]] jd_mutator *m

namespace jackdaw::vm {

// Hiding where `pc` came from makes the compiler advance it in place, and jump through it in one instruction.
[[gnu::always_inline]] inline void dispatch(JACKDAW_STATE) {
  asm("" : "+r"(pc));
  pc->handler(t, pc, fp, m);
}

// Operand `i` of a Make or a Close.
inline Value listed_operand(const Instruction* pc, const Value* fp, int i) {
  const int32_t source = to_address<const int32_t>(pc->k)[i];
  return source >= 0 ? fp[source] : procedure_slots(fp[0])[-source];
}

inline void fill_listed(const Instruction* pc, const Value* fp, Value* to) {
  for (int i = 0, count = pc->b; i < count; ++i) to[i] = listed_operand(pc, fp, i);
}

inline void fill_closure(const Instruction* pc, const Value* fp, Value* to) {
  const auto* entry = pc->at<Instruction>(pc->c);
  to[0] = from_address(entry);
  to[1] = entry->k;
  fill_listed(pc, fp, to + kFirstFreeVariable);
}

// Goes on after a call, whose frame is `fp`.
[[gnu::always_inline]] inline void return_to(Thread& t, const Instruction* call, Value* fp, jd_mutator* m,
                                             Value result) {
  fp[call->c] = result;
  dispatch(t, call + 1, fp, m);
}

namespace slow {

using Binary = Value (*)(Thread&, Value, Value);

[[gnu::cold]] void wrong_type(JACKDAW_STATE, Value got, const char* expected);
[[gnu::cold]] void wrong_index(JACKDAW_STATE, Value index, size_t length);
[[gnu::cold]] void wrong_record(JACKDAW_STATE, Value type);
[[gnu::cold]] void wrong_values(JACKDAW_STATE);
[[gnu::cold]] void unbound(JACKDAW_STATE, Value box);

void binary(JACKDAW_STATE, Value right, Binary);  // register a gets the operation on register b and `right`
void flonum(JACKDAW_STATE, double);               // register a gets it, boxed
void test(JACKDAW_STATE, Value right, Opcode);    // a comparison that is not of two small numbers
void box(JACKDAW_STATE, Value contents);
void store(Thread&, const Instruction* pc, Value* fp, jd_object*, size_t slot, Value);  // with the barrier
void make(JACKDAW_STATE);
void close(JACKDAW_STATE);

// In these two, `from` is the call or jump that led there, if any.
void poll(JACKDAW_STATE, const Instruction* from);  // `pc` has not run yet; also makes room on the stack
void adapt(JACKDAW_STATE, size_t count, const Instruction* from);  // `pc` is an Entry for another count

void sample_and_return(JACKDAW_STATE, Value result);
void apply(JACKDAW_STATE, Value list);
void capture(JACKDAW_STATE);
void resume(JACKDAW_STATE, Value result);
void underflow(JACKDAW_STATE);

}  // namespace slow
}  // namespace jackdaw::vm
