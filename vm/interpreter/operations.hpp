// The instructions that move values, call, and work on objects.
//
// Each is a struct whose `run` takes the value of operand `k`, and ends by going to Next. That is usually a
// jump through the next instruction's handler, but may be that instruction's own code: see handlers.cpp.
#pragma once

#include "vm/interpreter/slow_paths.hpp"
#include "vm/runtime/text.hpp"

#define JACKDAW_RUN     \
  template <class Next> \
  [[gnu::always_inline]] static void run(JACKDAW_STATE, [[maybe_unused]] Value k)

namespace jackdaw::vm::op {

// Sets register `a`, and goes on.
template <class Next>
[[gnu::always_inline]] inline void give(JACKDAW_STATE, Value result) {
  fp[pc->a] = result;
  Next::go(t, pc + 1, fp, m);
}

// Stores, and goes on. Only the barrier's cheap tests are made here, as in <jackdaw/jit.h>, because a handler
// that could call anything would have to save registers.
template <class Next>
[[gnu::always_inline]] inline void store(JACKDAW_STATE, jd_object* object, size_t slot, Value value) {
  if (!(jd_header_of(object) & m->skip_barrier) && (is_reference(value) || m->watch_stores)) [[unlikely]]
    return slow::store(t, pc, fp, object, slot, value);
  __atomic_store_n(jd_slots(object) + slot, value, __ATOMIC_RELEASE);
  Next::go(t, pc + 1, fp, m);
}

// Starts a procedure's body or a loop's next turn: every cycle in the code passes through here.
template <class Next>
[[gnu::always_inline]] inline void enter(JACKDAW_STATE, const Instruction* target) {
  if (!t.may_enter(fp) || jd_should_poll(m)) [[unlikely]]
    return slow::poll(t, target, fp, m, pc);
  Next::go(t, target, fp, m);
}

struct Dispatch {
  [[gnu::always_inline]] static void go(JACKDAW_STATE) { dispatch(t, pc, fp, m); }
  [[gnu::always_inline]] static void go_after_flonum(JACKDAW_STATE, double) { dispatch(t, pc, fp, m); }
};

[[gnu::always_inline]] inline void enter_procedure(JACKDAW_STATE, Value procedure) {
  const Instruction* entry = entry_of(procedure);
  const int32_t count = pc->b;
  fp[0] = procedure;
  if (entry->a != count) [[unlikely]]
    return slow::adapt(t, entry, fp, m, count, pc);
  enter<Dispatch>(t, pc, fp, m, entry + 1);
}

// A negative or non-fixnum index becomes a huge one.
constexpr size_t as_index(Value v) { return std::rotr(v, 2); }

inline jd_object* try_allocate(jd_mutator* m, Type type, size_t slots) {
  return jd_try_allocate(m, static_cast<jd_type>(type), slots, 0);
}

struct Copy {
  JACKDAW_RUN { give<Next>(t, pc, fp, m, k); }
};

struct Constant {
  JACKDAW_RUN { give<Next>(t, pc, fp, m, *to_address<const Value>(k)); }
};

struct Free {
  JACKDAW_RUN { give<Next>(t, pc, fp, m, procedure_slots(fp[0])[pc->c]); }
};

struct Box {
  JACKDAW_RUN {
    const jd_object* box = try_allocate(m, Type::Box, 1);
    if (!box) [[unlikely]]
      return slow::box(t, pc, fp, m, k);
    jd_slots(box)[0] = k;
    give<Next>(t, pc, fp, m, reference(box, Type::Box));
  }
};

struct Unbox {
  JACKDAW_RUN {
    const Value value = load(slots(k)[0]);
    if (value == kUnbound) [[unlikely]]
      return slow::unbound(t, pc, fp, m, k);
    give<Next>(t, pc, fp, m, value);
  }
};

struct SetBox {
  JACKDAW_RUN { store<Next>(t, pc, fp, m, object_of(k), 0, fp[pc->b]); }
};

struct Make {
  JACKDAW_RUN {
    const jd_object* object = try_allocate(m, static_cast<Type>(pc->c), pc->b);
    if (!object) [[unlikely]]
      return slow::make(t, pc, fp, m);
    const auto* sources = to_address<const int32_t>(k);
    for (int i = 0, count = pc->b; i < count; ++i) jd_slots(object)[i] = fp[sources[i]];
    give<Next>(t, pc, fp, m, reference(object, Type::Vector));
  }
};

struct Close {
  JACKDAW_RUN {
    const jd_object* closure = try_allocate(m, Type::Procedure, kFirstFreeVariable + pc->b);
    if (!closure) [[unlikely]]
      return slow::close(t, pc, fp, m);
    fill_closure(pc, fp, jd_slots(closure));
    give<Next>(t, pc, fp, m, reference(closure, Type::Procedure));
  }
};

struct Native {
  JACKDAW_RUN {
    t.save(pc, fp);
    const Value result =
        std::bit_cast<decltype(Builtin::function)>(k)(t, {fp + pc->b, static_cast<size_t>(pc->c)});
    give<Next>(t, pc, fp, m, result);
  }
};

struct Call {
  JACKDAW_RUN {
    if (!is_procedure(k)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, k, "a procedure to call");
    fp += pc->a;
    fp[-1] = from_address(pc);
    enter_procedure(t, pc, fp, m, k);
  }
};

struct CallKnown {
  JACKDAW_RUN {
    fp += pc->a;
    fp[-1] = from_address(pc);
    enter<Next>(t, pc, fp, m, to_address<const Instruction>(k));
  }
};

struct TailCall {
  JACKDAW_RUN {
    if (!is_procedure(k)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, k, "a procedure to call");
    enter_procedure(t, pc, fp, m, k);
  }
};

struct Loop {
  JACKDAW_RUN { enter<Next>(t, pc, fp, m, to_address<const Instruction>(k)); }
};

struct Jump {
  JACKDAW_RUN { Next::go(t, to_address<const Instruction>(k), fp, m); }
};

struct Switch {
  JACKDAW_RUN {
    const Case* table = pc->at<Case>(pc->a);
    dispatch(t, table[find_case(table, pc->c, fp[pc->b])].target, fp, m);
  }
};

// A long run of returns makes no call, so each lets a pause begin.
struct Return {
  JACKDAW_RUN {
    if (jd_should_poll(m)) [[unlikely]]
      return slow::poll(t, pc, fp, m, nullptr);
    const Instruction* call = caller_of(fp);
    return_to(t, call, fp - call->a, m, k);
  }
};

struct SampledReturn {
  JACKDAW_RUN {
    if (!t.limit.load(std::memory_order_relaxed)) [[unlikely]]
      return slow::sample_and_return(t, pc, fp, m, k);
    Return::run<Next>(t, pc, fp, m, k);
  }
};

struct Apply {
  JACKDAW_RUN { slow::apply(t, pc, fp, m, k); }
};

struct Capture {
  JACKDAW_RUN { slow::capture(t, pc, fp, m); }
};

struct Resume {
  JACKDAW_RUN { slow::resume(t, pc, fp, m, k); }
};

struct State {
  JACKDAW_RUN { give<Next>(t, pc, fp, m, t.state[pc->c]); }
};

struct SetState {
  JACKDAW_RUN {
    t.state[pc->c] = k;
    Next::go(t, pc + 1, fp, m);
  }
};

struct Slot {
  JACKDAW_RUN { give<Next>(t, pc, fp, m, load(jd_slots(object_of(k))[pc->c])); }
};

struct SetSlot {
  JACKDAW_RUN { store<Next>(t, pc, fp, m, object_of(fp[pc->b]), pc->c, k); }
};

struct ValuesRef {
  JACKDAW_RUN {
    const Value values = fp[pc->b];
    const bool several = is(values, Type::Values);
    if (as_index(k) != (several ? slot_count(values) : 1)) [[unlikely]]
      return slow::wrong_values(t, pc, fp, m);
    give<Next>(t, pc, fp, m, several ? slots(values)[pc->c] : values);
  }
};

inline bool is_record_of(Value v, Value type) { return is(v, Type::Record) && slots(v)[0] == type; }

struct RecordRef {
  JACKDAW_RUN {
    const Value record = fp[pc->b];
    if (!is_record_of(record, k)) [[unlikely]]
      return slow::wrong_record(t, pc, fp, m, k);
    give<Next>(t, pc, fp, m, load(slots(record)[pc->c]));
  }
};

struct RecordSet {
  JACKDAW_RUN {
    const Value record = fp[pc->b];
    if (!is_record_of(record, k)) [[unlikely]]
      return slow::wrong_record(t, pc, fp, m, k);
    store<Next>(t, pc, fp, m, object_of(record), pc->c, fp[pc->a]);
  }
};

struct Cons {
  static Value slowly(Thread& t, Value first, Value rest) { return t.make(Type::Pair, {first, rest}); }
  JACKDAW_RUN {
    const jd_object* pair = try_allocate(m, Type::Pair, 2);
    if (!pair) [[unlikely]]
      return slow::binary(t, pc, fp, m, k, slowly);
    jd_slots(pair)[0] = fp[pc->b];
    jd_slots(pair)[1] = k;
    give<Next>(t, pc, fp, m, reference(pair, Type::Pair));
  }
};

// Follows a slot of a pair, and then of the pair found there.
template <int kSlot, int... kThen>
struct Path {
  JACKDAW_RUN {
    if (!is_pair(k)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, k, "a pair");
    const Value found = load(pair_slots(k)[kSlot]);
    if constexpr (sizeof...(kThen) == 0)
      give<Next>(t, pc, fp, m, found);
    else
      Path<kThen...>::template run<Next>(t, pc, fp, m, found);
  }
};
using Car = Path<0>;
using Cdr = Path<1>;
using Caar = Path<0, 0>;
using Cadr = Path<1, 0>;
using Cdar = Path<0, 1>;
using Cddr = Path<1, 1>;

template <int kSlot>
struct SetPair {
  JACKDAW_RUN {
    const Value pair = fp[pc->b];
    if (!is_pair(pair)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, pair, "a pair");
    store<Next>(t, pc, fp, m, object_of(pair), kSlot, k);
  }
};
using SetCar = SetPair<0>;
using SetCdr = SetPair<1>;

struct Vectors {
  static constexpr Type kType = Type::Vector;
  static constexpr const char* kName = "a vector";
  static Value element(Value v, size_t i) { return load(slots(v)[i]); }
};

struct Strings {
  static constexpr Type kType = Type::String;
  static constexpr const char* kName = "a string";
  static size_t length(Value v) { return fixnum_value(slots(v)[0]); }
  static Value element(Value v, size_t i) { return character(Text(v)[i]); }
};

struct Bytevectors {
  static constexpr Type kType = Type::Bytevector;
  static constexpr const char* kName = "a bytevector";
  static size_t length(Value v) { return byte_count(v); }
  static Value element(Value v, size_t i) { return fixnum(bytes(v)[i]); }
};

// The count of slots lies just below the type, so one comparison finds a vector that is not large.
template <class Kind>
[[gnu::always_inline]] inline bool measure(Value v, size_t& length) {
  if (!is_object(v)) [[unlikely]]
    return false;
  if constexpr (Kind::kType == Type::Vector) {
    constexpr uint32_t kEmpty = static_cast<jd_type>(Type::Vector)
                                << (JD_HEADER_TYPE_SHIFT - JD_HEADER_SLOTS_SHIFT);
    length = (low_header(v) >> JD_HEADER_SLOTS_SHIFT) - kEmpty;
    if (length < JD_SLOTS_ESCAPE) [[likely]]
      return true;
    if (length != JD_SLOTS_ESCAPE) [[unlikely]]
      return false;
    length = jd_header_slots(slots(v) - 1, uint64_t{JD_SLOTS_ESCAPE} << JD_HEADER_SLOTS_SHIFT);
  } else {
    if (type_of(v) != Kind::kType) [[unlikely]]
      return false;
    length = Kind::length(v);
  }
  return true;
}

template <class Kind>
struct Length {
  JACKDAW_RUN {
    size_t length = 0;
    if (!measure<Kind>(k, length)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, k, Kind::kName);
    give<Next>(t, pc, fp, m, fixnum(static_cast<int64_t>(length)));
  }
};
using VectorLength = Length<Vectors>;
using StringLength = Length<Strings>;
using ByteLength = Length<Bytevectors>;

template <class Kind>
struct Element {
  JACKDAW_RUN {
    const Value v = fp[pc->b];
    size_t length = 0;
    if (!measure<Kind>(v, length)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, v, Kind::kName);
    if (as_index(k) >= length) [[unlikely]]
      return slow::wrong_index(t, pc, fp, m, k, length);
    give<Next>(t, pc, fp, m, Kind::element(v, as_index(k)));
  }
};
using VectorRef = Element<Vectors>;
using StringRef = Element<Strings>;
using ByteRef = Element<Bytevectors>;

template <class Kind>
struct SetElement {
  JACKDAW_RUN {
    const Value v = fp[pc->b], index = fp[pc->a];
    size_t length = 0;
    if (!measure<Kind>(v, length)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, v, Kind::kName);
    if (as_index(index) >= length) [[unlikely]]
      return slow::wrong_index(t, pc, fp, m, index, length);
    if (Kind::kType == Type::Vector) return store<Next>(t, pc, fp, m, object_of(v), as_index(index), k);
    if (as_index(k) > 255) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, k, "a byte");
    bytes(v)[as_index(index)] = static_cast<uint8_t>(as_index(k));
    Next::go(t, pc + 1, fp, m);
  }
};
using VectorSet = SetElement<Vectors>;
using ByteSet = SetElement<Bytevectors>;

struct CharCode {
  JACKDAW_RUN {
    if (!is_char(k)) [[unlikely]]
      return slow::wrong_type(t, pc, fp, m, k, "a character");
    give<Next>(t, pc, fp, m, fixnum(char_value(k)));
  }
};

}  // namespace jackdaw::vm::op
