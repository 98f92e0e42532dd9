// The list procedures that programs spend time in.
#include "vm/builtins/checks.hpp"
#include "vm/runtime/equality.hpp"

namespace jackdaw::vm {
namespace {

Value length(Thread& t, Arguments a) { return natural(proper_length(t, a[0])); }

Value list(Thread& t, Arguments a) {
  Value result = kNil;
  for (size_t i = a.count; i-- > 0;) result = t.cons(a[i], result);
  return result;
}

Value cons_star(Thread& t, Arguments a) {
  Value result = a[a.count - 1];
  for (size_t i = a.count - 1; i-- > 0;) result = t.cons(a[i], result);
  return result;
}

jd_object* try_pair(const Thread& t) {
  return jd_try_allocate(t.mutator, static_cast<jd_type>(Type::Pair), 2, 0);
}

// While the allocation buffer lasts nothing moves, so the copy can be made front to back.
Value prepend(Thread& t, Value front, Value tail) {
  Value result = tail, rest = front;
  Value* hole = &result;
  for (const jd_object* pair = nullptr; is_pair(rest) && (pair = try_pair(t)); rest = cdr(rest)) {
    jd_slots(pair)[0] = car(rest);
    *hole = reference(pair, Type::Pair);
    hole = jd_slots(pair) + 1;
  }
  *hole = tail;
  if (rest == kNil) return result;
  Root remaining(t, front);
  const Root saved(t, tail);
  size_t left = proper_length(t, remaining);
  const Root head(t, t.cons(kFalse, saved));
  for (Root last(t, Value{head}); left > 0 && is_pair(remaining); --left, remaining = cdr(remaining)) {
    const Value pair = t.cons(car(remaining), saved);
    t.store(last, 1, pair);
    last = pair;
  }
  return cdr(head);
}

Value append(Thread& t, Arguments a) {
  if (a.count == 0) return kNil;
  Value result = a[a.count - 1];
  for (size_t i = a.count - 1; i-- > 0;) result = prepend(t, a[i], result);
  return result;
}

Value reverse(Thread& t, Arguments a) {
  Value result = kNil, rest = a[0];
  for (const jd_object* pair = nullptr; is_pair(rest) && (pair = try_pair(t)); rest = cdr(rest)) {
    jd_slots(pair)[0] = car(rest);
    jd_slots(pair)[1] = result;
    result = reference(pair, Type::Pair);
  }
  if (rest == kNil) return result;
  Root remaining(t, rest), reversed(t, result);
  if (list_length(t, rest) < 0) fail_type("a list", a[0]);
  for (; is_pair(remaining); remaining = cdr(remaining)) reversed = t.cons(car(remaining), reversed);
  return reversed;
}

enum class Search { Member, Association };

template <Search kSearch>
[[gnu::always_inline]] inline Value key_at(Value pair) {
  if (kSearch == Search::Member) return car(pair);
  const Value entry = car(pair);
  if (!is_pair(entry)) fail_type("a pair in the association list", entry);
  return car(entry);
}

// `same` may collect.
template <Search kSearch, class Same>
Value search_from(Thread& t, Arguments a, Value from, Same same) {
  Root rest(t, from);
  for (int64_t steps = 0; is_pair(rest); rest = cdr(rest), t.poll()) {
    if (same(a[0], key_at<kSearch>(rest))) return kSearch == Search::Member ? Value{rest} : car(rest);
    if (++steps == int64_t{kShortList} * kShortList && list_length(t, rest) < 0) fail_type("a list", a[1]);
  }
  if (rest != kNil) fail_type("a list", a[1]);
  return kFalse;
}

template <Search kSearch>
Value search_eq(Thread& t, Arguments a) {
  const Value key = a[0];
  Value rest = a[1];
  for (int steps = 0; is_pair(rest) && steps < kShortList; rest = cdr(rest), ++steps) {
    if (key_at<kSearch>(rest) == key) return kSearch == Search::Member ? rest : car(rest);
  }
  return rest == kNil ? kFalse : search_from<kSearch>(t, a, rest, std::equal_to<>());
}

template <Search kSearch>
Value search_eqv(Thread& t, Arguments a) {
  if (!is_object(a[0]) || type_of(a[0]) == Type::Symbol) return search_eq<kSearch>(t, a);
  return search_from<kSearch>(t, a, a[1], [&](Value x, Value y) { return is_eqv(t, x, y); });
}

template <Search kSearch>
Value search_equal(Thread& t, Arguments a) {
  if (!is_reference(a[0]) || is(a[0], Type::Symbol)) return search_eq<kSearch>(t, a);
  return search_from<kSearch>(t, a, a[1], [&](Value x, Value y) { return is_equal(t, x, y); });
}

constexpr Builtin kListBuiltins[] = {
    {"length", 1, 1, length},
    {"list?", 1, 1, [](Thread& t, Arguments a) { return boolean(list_length(t, a[0]) >= 0); }},
    {"list", 0, kMany, list},
    {"cons*", 1, kMany, cons_star},
    {"append", 0, kMany, append},
    {"reverse", 1, 1, reverse},
    {"memq", 2, 2, search_eq<Search::Member>},
    {"memv", 2, 2, search_eqv<Search::Member>},
    {"%member", 2, 2, search_equal<Search::Member>},
    {"assq", 2, 2, search_eq<Search::Association>},
    {"assv", 2, 2, search_eqv<Search::Association>},
    {"%assoc", 2, 2, search_equal<Search::Association>},
};

}  // namespace

std::span<const Builtin> list_builtins() { return kListBuiltins; }

}  // namespace jackdaw::vm
