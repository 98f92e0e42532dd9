// Vectors and bytevectors.
#include <cstring>

#include "vm/builtins/checks.hpp"

namespace jackdaw::vm {
namespace {

// `next` gives each element in turn, and does not collect.
template <class Next>
Value from_elements(Thread& t, Type type, size_t count, Next next) {
  const Root result(t, t.allocate(type, count));
  const size_t first =
      std::min<size_t>(count, kShortList);  // a new object needs no barrier until the first poll
  std::generate_n(slots(result), first, std::ref(next));
  prepare_pages(t, result, count);
  for (size_t i = first; i < count; ++i, t.poll()) t.store(result, i, next());
  return result;
}

Value from_values(Thread& t, Type type, const Value* values, size_t count) {
  return from_elements(t, type, count, [&] { return *values++; });
}

// Another thread may cut the list short.
Value list_to_vector(Thread& t, Arguments a) {
  const size_t length = proper_length(t, a[0]);
  Root rest(t, a[0]);
  return from_elements(t, Type::Vector, length, [&] {
    const Value pair = rest;
    if (!is_pair(pair)) return kFalse;
    rest = cdr(pair);
    return car(pair);
  });
}

Value vector_to_list(Thread& t, Arguments a) {
  const Range range(a, 1, slot_count(as_vector(a[0])));
  return make_list(t, range.start, range.end, [&](size_t i) { return load(slots(a[0])[i]); });
}

Value vector_copy(Thread& t, Arguments a) {
  const Range range(a, 1, slot_count(as_vector(a[0])));
  const Root result(t, t.allocate(Type::Vector, range.size()));
  if (range.size() < kShortList) {  // a new object needs no barrier until the first poll
    for (size_t i = 0; i < range.size(); ++i) slots(result)[i] = load(slots(a[0])[range.start + i]);
    return result;
  }
  copy_slots(t, result, 0, Root(t, a[0]), range.start, range.size());
  return result;
}

Value vector_copy_into(Thread& t, Arguments a) {
  const Range range(a, 3, slot_count(as_vector(a[2])));
  const Root to(t, as_vector(a[0])), from(t, a[2]);
  copy_slots(t, to, range.destination(a[1], slot_count(to)), from, range.start, range.size());
  return kUnspecified;
}

Value vector_append(Thread& t, Arguments a) {
  size_t length = 0;
  for (size_t i = 0; i < a.count; ++i, t.poll()) length += slot_count(as_vector(a[i]));
  const Root result(t, make_vector(t, length, 0));
  for (size_t i = 0, at = 0; i < a.count; at += slot_count(a[i++]))
    copy_slots(t, result, at, Root(t, a[i]), 0, slot_count(a[i]));
  return result;
}

Value vector_fill(Thread& t, Arguments a) {
  const Range range(a, 2, slot_count(as_vector(a[0])));
  fill_vector(t, a[0], range.start, range.end, a[1]);
  return kUnspecified;
}

// (%sort-fixnums! vector descending?) gives #f, and does nothing, if the vector holds anything else.
Value sort_fixnums(Thread& t, Arguments a) {
  const size_t count = slot_count(a[0]);
  if (count == 0 || !is_fixnum(slots(a[0])[0])) return kFalse;
  BlockVector<Value> numbers;
  numbers.reserve(count);
  for (size_t i = 0; i < count; ++i, t.poll()) {
    if (!is_fixnum(numbers.emplace_back(load(slots(a[0])[i])))) return kFalse;
  }
  LongWork(t, 16 * count), std::ranges::sort(numbers, {}, [](Value v) { return static_cast<int64_t>(v); });
  for (size_t i = 0; i < count; ++i, t.poll()) t.store(a[0], i, numbers[a[1] == kFalse ? i : count - 1 - i]);
  return kTrue;
}

Value allocate_bytes(Thread& t, size_t length) {
  check_length(length);
  return t.allocate_unfilled(Type::Bytevector, 0, length);
}

// The ranges may overlap.
void copy_bytes(Thread& t, Value to, size_t at, Value from, size_t start, size_t count) {
  const LongWork work(t, count, {to, from});
  std::memmove(bytes(to) + at, bytes(from) + start, count);
}

Value make_bytes(Thread& t, Arguments a) {
  const uint8_t fill =
      a.has(1) ? as_byte(is_fixnum(a[1]) && a[1] >= fixnum(-128) ? a[1] + fixnum(256) : a[1]) : 0;
  const size_t length = as_length(a[0]);
  if (fill == 0) return t.allocate(Type::Bytevector, 0, length);
  const Value result = allocate_bytes(t, length);
  const LongWork work(t, length, {result});
  std::memset(bytes(result), fill, length);
  return result;
}

Value bytevector(Thread& t, Arguments a) {
  const Root result(t, allocate_bytes(t, a.count));
  for (size_t i = 0; i < a.count; ++i, t.poll()) bytes(result)[i] = as_byte(a[i]);
  return result;
}

Value bytevector_copy(Thread& t, Arguments a) {
  const Range range(a, 1, byte_count(as_bytevector(a[0])));
  const Value result = allocate_bytes(t, range.size());
  copy_bytes(t, result, 0, a[0], range.start, range.size());
  return result;
}

Value bytevector_copy_into(Thread& t, Arguments a) {
  const Range range(a, 3, byte_count(as_bytevector(a[2])));
  const size_t at = range.destination(a[1], byte_count(as_bytevector(a[0])));
  copy_bytes(t, a[0], at, a[2], range.start, range.size());
  return kUnspecified;
}

Value bytevector_append(Thread& t, Arguments a) {
  size_t length = 0;
  for (size_t i = 0; i < a.count; ++i, t.poll()) length += byte_count(as_bytevector(a[i]));
  const Root result(t, allocate_bytes(t, length));
  for (size_t i = 0, at = 0; i < a.count; at += byte_count(a[i++]), t.poll())
    copy_bytes(t, result, at, a[i], 0, byte_count(a[i]));
  return result;
}

constexpr Builtin kVectorBuiltins[] = {
    {"vector", 0, kMany,
     [](Thread& t, Arguments a) { return from_values(t, Type::Vector, a.values, a.count); }},
    {"values", 0, kMany,
     [](Thread& t, Arguments a) {
       return a.count == 1 ? a[0] : from_values(t, Type::Values, a.values, a.count);
     }},
    {"%values->list", 1, 1,
     [](Thread& t, Arguments a) {
       return make_list(t, 0, slot_count(a[0]), [&](size_t i) { return slots(a[0])[i]; });
     }},
    {"make-vector", 1, 2,
     [](Thread& t, Arguments a) { return make_vector(t, as_length(a[0]), a.has(1) ? a[1] : 0); }},
    {"list->vector", 1, 1, list_to_vector},
    {"vector->list", 1, 3, vector_to_list},
    {"vector-copy", 1, 3, vector_copy},
    {"vector-copy!", 3, 5, vector_copy_into},
    {"vector-append", 0, kMany, vector_append},
    {"vector-fill!", 2, 4, vector_fill},
    {"%sort-fixnums!", 2, 2, sort_fixnums},
    {"make-bytevector", 1, 2, make_bytes},
    {"bytevector", 0, kMany, bytevector},
    {"bytevector-copy", 1, 3, bytevector_copy},
    {"bytevector-copy!", 3, 5, bytevector_copy_into},
    {"bytevector-append", 0, kMany, bytevector_append},
};

}  // namespace

std::span<const Builtin> vector_builtins() { return kVectorBuiltins; }

}  // namespace jackdaw::vm
