// The rare cases of instructions. Each ends in a jump, so what needs a destructor or a local's address is in
// a function of its own.
#include "vm/interpreter/slow_paths.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "vm/interpreter/stack.hpp"
#include "vm/runtime/collections.hpp"
#include "vm/runtime/equality.hpp"
#include "vm/runtime/numbers.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm::slow {
namespace {

[[gnu::noinline]] bool holds(Thread& t, Opcode test, Value a, Value b) {
  switch (test) {
    case Opcode::Eqv:
      return is_eqv(t, a, b);
    case Opcode::Equal:
      return is_equal(t, a, b);
    case Opcode::Same:
      return same_number(t, a, b);
    case Opcode::Less:
      return compare(t, a, b) < 0;
    case Opcode::Greater:
      return compare(t, a, b) > 0;
    case Opcode::AtMost:
      return compare(t, a, b) <= 0;
    default:
      return compare(t, a, b) >= 0;
  }
}

[[noreturn, gnu::noinline]] void fail_count(const Instruction* entry, size_t count) {
  std::string expected;
  const auto* builtin = entry->a == kIsBuiltin ? to_address<const Builtin>(entry->k) : nullptr;
  if (builtin && builtin->most == Builtin::kMany)
    expected = "at least " + std::to_string(builtin->least);
  else if (builtin)
    expected = std::to_string(builtin->least) +
               (builtin->least == builtin->most ? "" : " to " + std::to_string(builtin->most));
  for (const Instruction* clause = entry; clause->a != kIsBuiltin;
       clause = clause->at<Instruction>(clause->c)) {
    expected += (clause->a == kTakesRest ? "at least " : "") + std::to_string(clause->b);
    if (clause->c == 0) break;
    expected += " or ";
  }
  fail(std::string(entry->site().procedure) + ": expected " + (expected.empty() ? "no number of" : expected) +
       (expected == "1" || expected == "at least 1" ? " argument" : " arguments") + ", but got " +
       std::to_string(count));
}

// Puts the list's elements in the frame as arguments, and returns how many there are.
[[gnu::noinline]] size_t spread(Thread& t, Value procedure, Value list) {
  const Root callee(t, procedure);
  Root rest(t, list);
  const int64_t length = list_length(t, list);
  if (!is_procedure(callee)) fail_type("a procedure", callee);
  if (length < 0) fail_type("a list", rest);
  t.fp[0] = callee;
  for (t.save_arguments(t.fp, 0); std::cmp_less(t.argument_count, length) && is_pair(rest); t.poll()) {
    t.reserve_stack(++t.argument_count);
    t.fp[t.argument_count] = car(rest);
    rest = cdr(rest);
  }
  return t.argument_count;
}

const Instruction* clause_for(const Instruction* entry, size_t count) {
  while (entry->a == kTakesRest ? std::cmp_less(count, entry->b) : std::cmp_not_equal(count, entry->a)) {
    if (entry->c == 0) return nullptr;
    entry = entry->at<Instruction>(entry->c);
  }
  return entry;
}

// Without collecting. False if the buffer has no room, and then the frame is as it was.
bool try_rest(jd_mutator* m, Value* extra, size_t count) {
  Value rest = kNil;
  while (count > 0) {
    const jd_object* pair = jd_try_allocate(m, static_cast<jd_type>(Type::Pair), 2, 0);
    if (!pair) return false;
    jd_slots(pair)[0] = extra[--count];
    jd_slots(pair)[1] = rest;
    rest = reference(pair, Type::Pair);
  }
  extra[0] = rest;
  return true;
}

[[gnu::noinline]] Value make_rest(Thread& t, Arguments extra) {
  Value rest = kNil;
  for (size_t i = extra.count; i-- > 0;) rest = t.cons(extra[i], rest);
  return rest;
}

[[gnu::noinline]] Value make_box(Thread& t, Value contents) { return t.make(Type::Box, {contents}); }

// The state waits in the thread, so that the call costs few saved registers.
[[gnu::noinline]] void store_by_heap(Thread& t, const Instruction* pc, Value* fp, jd_object* object,
                                     size_t slot, Value value) {
  t.save(pc, fp);
  jd_store(t.mutator, object, slot, value);
  dispatch(t, t.pc + 1, t.fp, t.mutator);
}

// Tail calls are not promised by C++, so every run checks that its handlers made them.
[[gnu::noinline]] void check_native_stack(const Thread& t) {
  constexpr ptrdiff_t kSlack = 2048;
  if (t.native_stack - static_cast<const char*>(__builtin_frame_address(0)) < kSlack) return;
  std::fputs("jackdaw: the interpreter was compiled without tail calls\n", stderr);
  std::abort();
}

}  // namespace

void wrong_type(JACKDAW_STATE, Value got, const char* expected) {
  t.save(pc, fp);
  fail_type(expected, got);
}

void wrong_index(JACKDAW_STATE, Value index, size_t length) {
  t.save(pc, fp);
  fail_type("an index below " + std::to_string(length), index);
}

void wrong_record(JACKDAW_STATE, Value type) {
  t.save(pc, fp);
  fail_type(std::string("a record of type ").append(symbol_name(slots(type)[0])), fp[pc->b]);
}

void wrong_values(JACKDAW_STATE) {
  t.save(pc, fp);
  const int64_t expected = fixnum_value(pc->k);
  fail("expected " + std::to_string(expected) + (expected == 1 ? " value" : " values") + ", but got " +
       std::to_string(is(fp[pc->b], Type::Values) ? slot_count(fp[pc->b]) : 1));
}

void unbound(JACKDAW_STATE, Value box) {
  t.save(pc, fp);
  if (slot_count(box) == 1) fail("this variable is used before its definition has run");
  fail("unbound variable", slots(box)[1]);
}

void binary(JACKDAW_STATE, Value right, Binary operation) {
  t.save(pc, fp);
  fp[pc->a] = operation(t, fp[pc->b], right);
  dispatch(t, pc + 1, fp, m);
}

void flonum(JACKDAW_STATE, double x) {
  t.save(pc, fp);
  fp[pc->a] = box_flonum(t, x);
  dispatch(t, pc + 1, fp, m);
}

void test(JACKDAW_STATE, Value right, Opcode opcode) {
  t.save(pc, fp);
  const bool jumps = holds(t, std::min(opcode, negated(opcode)), fp[pc->b], right) != is_negation(opcode);
  dispatch(t, jumps ? pc->at<Instruction>(pc->c) : pc + 1, fp, m);
}

void box(JACKDAW_STATE, Value contents) {
  t.save(pc, fp);
  fp[pc->a] = make_box(t, contents);
  dispatch(t, pc + 1, fp, m);
}

void store(Thread& t, const Instruction* pc, Value* fp, jd_object* object, size_t slot, Value value) {
  if (t.mutator->watch_stores || jd_must_remember(t.mutator, jd_slots(object) + slot, value))
    return store_by_heap(t, pc, fp, object, slot, value);
  __atomic_store_n(jd_slots(object) + slot, value, __ATOMIC_RELEASE);
  dispatch(t, pc + 1, fp, t.mutator);
}

void make(JACKDAW_STATE) {
  t.save(pc, fp);
  const Value object = t.allocate(static_cast<Type>(pc->c), pc->b);
  fill_listed(pc, fp, slots(object));
  fp[pc->a] = object;
  dispatch(t, pc + 1, fp, m);
}

void close(JACKDAW_STATE) {
  t.save(pc, fp);
  const Value closure = t.allocate(Type::Procedure, kFirstFreeVariable + pc->b);
  fill_closure(pc, fp, procedure_slots(closure));
  fp[pc->a] = closure;
  dispatch(t, pc + 1, fp, m);
}

void sample_and_return(JACKDAW_STATE, Value result) {
  t.save(pc, fp);
  t.sample(Activity::Scheme);
  const Instruction* call = caller_of(fp);
  return_to(t, call, fp - call->a, m, result);
}

// The time went in the procedure that came here. A request to recheck may move the stack's end.
void poll(JACKDAW_STATE, const Instruction* from) {
  t.save(!from ? pc : from == caller_of(fp) ? nullptr : from, fp);
  t.sample(Activity::Scheme);
  t.save(pc, fp);
  t.reserve_stack(0);
  t.poll_slowly();
  t.reserve_stack(0);
  t.follow_stack();
  dispatch(t, pc, t.fp, m);
}

[[gnu::noinline]] static void adapt_slowly(JACKDAW_STATE, size_t count, const Instruction* from) {
  t.save_arguments(fp, count, from == caller_of(fp) ? nullptr : from);
  const Instruction* entry = pc;
  if (pc->a == kIsBuiltin) {
    const auto* builtin = to_address<const Builtin>(pc->k);
    if (!builtin || std::cmp_less(count, builtin->least) || std::cmp_greater(count, builtin->most))
      fail_count(entry, count);
    fp[0] = builtin->function(t, {fp + 1, count});
  } else {
    pc = clause_for(entry, count);
    if (!pc) fail_count(entry, count);
  }
  if (pc->a == kTakesRest) fp[pc->b + 1] = make_rest(t, {fp + pc->b + 1, count - pc->b});
  if (!t.may_enter(fp) || jd_should_poll(m)) return poll(t, pc + 1, fp, m, nullptr);
  dispatch(t, pc + 1, fp, m);
}

void adapt(JACKDAW_STATE, size_t count, const Instruction* from) {
  const Instruction* clause = clause_for(pc, count);
  if (!clause || !t.may_enter(fp) || jd_should_poll(m) ||
      (clause->a == kTakesRest && !try_rest(m, fp + clause->b + 1, count - clause->b)))
    return adapt_slowly(t, pc, fp, m, count, from);
  dispatch(t, clause + 1, fp, m);
}

void apply(JACKDAW_STATE, Value list) {
  t.save(pc, fp);
  const size_t count = spread(t, fp[pc->b], list);
  adapt(t, entry_of(t.fp[0]), t.fp, m, count, nullptr);
}

void capture(JACKDAW_STATE) {
  t.save(pc, fp);
  const Value continuation = vm::capture(t);
  t.fp[pc->a] = continuation;
  dispatch(t, pc + 1, t.fp, m);
}

void resume(JACKDAW_STATE, Value result) {
  reinstate(t, fp[pc->b]);
  t.oldest_frame[0] = result;
  underflow(t, pc, t.oldest_frame, m);
}

// The result is in register 0, and stays there if this ends the run.
void underflow(JACKDAW_STATE) {
  const Value result = fp[0];
  const Instruction* call = restore_frame(t);
  if (!call) return check_native_stack(t);
  return_to(t, call, fp, m, result);
}

}  // namespace jackdaw::vm::slow
