// Strings and symbols.
#include <cstring>

#include "vm/builtins/checks.hpp"
#include "vm/runtime/equality.hpp"

namespace jackdaw::vm {
namespace {

void fill(const Text& text, size_t start, size_t end, char32_t c) {
  if (text.is_wide())
    std::fill(text.wide() + start, text.wide() + end, c);
  else
    std::memset(text.narrow() + start, static_cast<int>(c), end - start);
}

bool has_wide(const Text& text, const Range& range) {
  return text.is_wide() && std::any_of(text.wide() + range.start, text.wide() + range.end, needs_wide);
}

// `values` are roots.
Value from_chars(Thread& t, const Value* values, size_t count) {
  char32_t all = 0;
  for (size_t i = 0; i < count; ++i) all |= as_char(values[i]);
  const Value result = allocate_string(t, count, needs_wide(all));
  const Text text(result);
  for (size_t i = 0; i < count; ++i) text.set(i, char_value(values[i]));
  return result;
}

Value make_filled(Thread& t, Arguments a) {
  const char32_t c = a.has(1) ? as_char(a[1]) : U' ';
  const Value result = allocate_string(t, as_length(a[0]), needs_wide(c));
  fill(Text(result), 0, Text(result).size(), c);
  return result;
}

Value string_set(Thread& t, Arguments a) {
  const size_t length = as_text(a[0]).size(), at = std::rotr(a[1], 2);
  if (at >= length) fail_type("an index below " + std::to_string(length), a[1]);
  if (needs_wide(as_char(a[2]))) widen(t, a[0]);
  Text(a[0]).set(at, char_value(a[2]));
  return kUnspecified;
}

Value string_fill(Thread& t, Arguments a) {
  const Range range(a, 2, as_text(a[0]).size());
  if (needs_wide(as_char(a[1]))) widen(t, a[0]);
  fill(Text(a[0]), range.start, range.end, char_value(a[1]));
  return kUnspecified;
}

Value string_copy(Thread& t, Arguments a) {
  const Range range(a, 1, as_text(a[0]).size());
  const Value result = allocate_string(t, range.size(), has_wide(Text(a[0]), range));
  Text(result).copy(0, Text(a[0]), range.start, range.size());
  return result;
}

Value string_copy_into(Thread& t, Arguments a) {
  const Range range(a, 3, as_text(a[2]).size());
  const size_t at = range.destination(a[1], as_text(a[0]).size());
  if (has_wide(Text(a[2]), range)) widen(t, a[0]);
  Text(a[0]).copy(at, Text(a[2]), range.start, range.size());
  return kUnspecified;
}

Value string_append(Thread& t, Arguments a) {
  size_t length = 0;
  bool wide = false;
  for (size_t i = 0; i < a.count; ++i) {
    length += as_text(a[i]).size();
    wide |= Text(a[i]).is_wide();
  }
  const Value result = allocate_string(t, length, wide);
  for (size_t i = 0, at = 0; i < a.count; at += Text(a[i++]).size())
    Text(result).copy(at, Text(a[i]), 0, Text(a[i]).size());
  return result;
}

Value string_to_list(Thread& t, Arguments a) {
  const Range range(a, 1, as_text(a[0]).size());
  return make_list(t, range.start, range.end, [&](size_t i) { return character(Text(a[0])[i]); });
}

Value list_to_string(Thread& t, Arguments a) {
  ValueStack chars(t);
  push_elements(t, chars, a[0]);
  return from_chars(t, &chars[0], chars.size());
}

Value string_to_utf8(Thread& t, Arguments a) {
  const Range range(a, 1, as_text(a[0]).size());
  std::string utf8;
  append_utf8(utf8, Text(a[0]), range.start, range.end);
  return make_bytevector(t, utf8);
}

Value utf8_to_string(Thread& t, Arguments a) {
  const Range range(a, 1, byte_count(as_bytevector(a[0])));
  const std::string utf8(reinterpret_cast<char*>(bytes(a[0])) + range.start, range.size());
  if (const size_t valid = valid_prefix(utf8); valid < utf8.size())
    fail("invalid UTF-8 at index", natural(range.start + valid));
  return make_string(t, utf8);
}

template <class Order>
Value ordered(Thread&, Arguments a) {
  bool holds = true;
  as_string(a[0]);
  for (size_t i = 1; i < a.count; ++i) holds &= Order()(compare_strings(a[i - 1], as_string(a[i])), 0);
  return boolean(holds);
}

constexpr Builtin kBuiltins[] = {
    {"make-string", 1, 2, make_filled},
    {"string", 0, kMany, [](Thread& t, Arguments a) { return from_chars(t, a.values, a.count); }},
    {"string-set!", 3, 3, string_set},
    {"string-fill!", 2, 4, string_fill},
    {"substring", 2, 3, string_copy},
    {"string-copy", 1, 3, string_copy},
    {"string-copy!", 3, 5, string_copy_into},
    {"string-append", 0, kMany, string_append},
    {"string->list", 1, 3, string_to_list},
    {"list->string", 1, 1, list_to_string},
    {"string->utf8", 1, 3, string_to_utf8},
    {"utf8->string", 1, 3, utf8_to_string},
    {"string=?", 1, kMany, ordered<std::equal_to<>>},
    {"string<?", 1, kMany, ordered<std::less<>>},
    {"string>?", 1, kMany, ordered<std::greater<>>},
    {"string<=?", 1, kMany, ordered<std::less_equal<>>},
    {"string>=?", 1, kMany, ordered<std::greater_equal<>>},
    {"string->symbol", 1, 1, [](Thread& t, Arguments a) { return intern(t, as_utf8(a[0])); }},
    {"symbol->string", 1, 1,
     [](Thread& t, Arguments a) { return make_string(t, symbol_name(as_symbol(a[0]))); }},
    {"integer->char", 1, 1,
     [](Thread&, Arguments a) {
       if (!is_fixnum(a[0]) || !is_scalar(fixnum_value(a[0]))) fail_type("a Unicode scalar value", a[0]);
       return character(static_cast<char32_t>(fixnum_value(a[0])));
     }},
};

}  // namespace

std::span<const Builtin> string_builtins() { return kBuiltins; }

}  // namespace jackdaw::vm
