// Strings and symbols.
#include <cstring>

#include "vm/builtins/checks.hpp"
#include "vm/runtime/equality.hpp"

namespace jackdaw::vm {
namespace {

void fill(Thread& t, const Text& text, size_t start, size_t end, char32_t c) {
  const LongWork work(t, end - start, {text.holder()});
  if (text.is_wide())
    std::fill(text.wide() + start, text.wide() + end, c);
  else
    std::memset(text.narrow() + start, static_cast<int>(c), end - start);
}

bool has_wide(Thread& t, const Text& text, const Range& range) {
  if (!text.is_wide()) return false;
  const LongWork work(t, range.size(), {text.holder()});
  return std::any_of(text.wide() + range.start, text.wide() + range.end, needs_wide);
}

// `next` gives each character in turn, and does not collect.
template <class Next>
Value from_chars(Thread& t, size_t count, Next next) {
  const Root result(t, allocate_string(t, count, false));
  for (size_t i = 0; i < count; ++i, t.poll()) {
    const char32_t c = as_char(next());
    if (needs_wide(c)) widen(t, result);
    Text(result).set(i, c);
  }
  return result;
}

Value make_filled(Thread& t, Arguments a) {
  const char32_t c = a.has(1) ? as_char(a[1]) : U' ';
  const Root result(t, allocate_string(t, as_length(a[0]), needs_wide(c)));
  fill(t, Text(result), 0, Text(result).size(), c);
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
  fill(t, Text(a[0]), range.start, range.end, char_value(a[1]));
  return kUnspecified;
}

Value string_copy(Thread& t, Arguments a) {
  const Range range(a, 1, as_text(a[0]).size());
  const Root result(t, allocate_string(t, range.size(), has_wide(t, Text(a[0]), range)));
  copy_text(t, Text(result), 0, Text(a[0]), range.start, range.size());
  return result;
}

Value string_copy_into(Thread& t, Arguments a) {
  const Range range(a, 3, as_text(a[2]).size());
  const size_t at = range.destination(a[1], as_text(a[0]).size());
  if (has_wide(t, Text(a[2]), range)) widen(t, a[0]);
  copy_text(t, Text(a[0]), at, Text(a[2]), range.start, range.size());
  return kUnspecified;
}

Value string_append(Thread& t, Arguments a) {
  size_t length = 0;
  bool wide = false;
  for (size_t i = 0; i < a.count; ++i, t.poll()) {
    length += as_text(a[i]).size();
    wide |= Text(a[i]).is_wide();
  }
  const Root result(t, allocate_string(t, length, wide));
  for (size_t i = 0, at = 0; i < a.count; at += Text(a[i++]).size(), t.poll())
    copy_text(t, Text(result), at, Text(a[i]), 0, Text(a[i]).size());
  return result;
}

Value string_to_list(Thread& t, Arguments a) {
  const Range range(a, 1, as_text(a[0]).size());
  return make_list(t, range.start, range.end, [&](size_t i) { return character(Text(a[0])[i]); });
}

Value list_to_string(Thread& t, Arguments a) {
  const size_t length = proper_length(t, a[0]);
  Root rest(t, a[0]);
  return from_chars(t, length, [&] {
    const Value pair = rest;
    if (!is_pair(pair)) fail_type("a list", a[0]);  // another thread has cut it short
    rest = cdr(pair);
    return car(pair);
  });
}

Value string_to_utf8(Thread& t, Arguments a) {
  const Range range(a, 1, as_text(a[0]).size());
  Buffer utf8;
  append_utf8(t, utf8, Text(a[0]), range.start, range.end);
  return make_bytevector(t, utf8);
}

Value utf8_to_string(Thread& t, Arguments a) {
  const Range range(a, 1, byte_count(as_bytevector(a[0])));
  Buffer utf8;
  append_bytes(t, utf8, a[0], range.start, range.size());
  if (const size_t valid = (LongWork(t, utf8.size()), valid_prefix(utf8)); valid < utf8.size())
    fail("invalid UTF-8 at index", natural(range.start + valid));
  return make_string(t, utf8);
}

Value symbol_to_string(Thread& t, Arguments a) {
  char brief[64];  // a copy, since the name may move
  const std::string_view name = symbol_name(as_symbol(a[0]));
  if (name.size() > sizeof brief) return make_string(t, copy_name(t, a[0]));
  return make_string(t, {brief, name.copy(brief, name.size())});
}

// Knuth, Morris and Pratt's search, for wide strings: the C library has one only for bytes.
size_t search_wide(const Text& text, const Range& range, const Text& pattern, const Range& part) {
  BlockVector<uint32_t> borders(part.size() + 1);  // of each prefix of the pattern
  const auto extend = [&](size_t matched, char32_t c) {
    while (matched > 0 && pattern[part.start + matched] != c) matched = borders[matched];
    return matched + (pattern[part.start + matched] == c);
  };
  for (size_t i = 1; i < part.size(); ++i) borders[i + 1] = extend(borders[i], pattern[part.start + i]);
  size_t at = range.start, matched = 0;
  while (at < range.end && matched < part.size()) matched = extend(matched, text[at++]);
  return matched == part.size() ? at - matched : SIZE_MAX;
}

// (%string-search text start end pattern start end) gives an index or #f, in linear time.
Value search(Thread& t, Arguments a) {
  const Text text = as_text(a[0]), pattern = as_text(a[3]);
  const Range range(a, 1, text.size()), part(a, 4, pattern.size());
  if (part.size() > range.size()) return kFalse;
  const LongWork work(t, range.size(), {text.holder(), pattern.holder()});
  if (text.is_wide() || pattern.is_wide()) {
    const size_t at = search_wide(text, range, pattern, part);
    return at == SIZE_MAX ? kFalse : natural(at);
  }
  const void* found =
      memmem(text.narrow() + range.start, range.size(), pattern.narrow() + part.start, part.size());
  return found ? fixnum(static_cast<const uint8_t*>(found) - text.narrow()) : kFalse;
}

template <class Order>
Value ordered(Thread& t, Arguments a) {
  bool holds = true;
  as_string(a[0]);
  for (size_t i = 1; i < a.count; ++i) holds &= Order()(compare_strings(t, a[i - 1], as_string(a[i])), 0);
  return boolean(holds);
}

constexpr Builtin kStringBuiltins[] = {
    {"make-string", 1, 2, make_filled},
    {"string", 0, kMany,
     [](Thread& t, Arguments a) { return from_chars(t, a.count, [&] { return *a.values++; }); }},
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
    {"%string-search", 6, 6, search},
    {"string=?", 1, kMany, ordered<std::equal_to<>>},
    {"string<?", 1, kMany, ordered<std::less<>>},
    {"string>?", 1, kMany, ordered<std::greater<>>},
    {"string<=?", 1, kMany, ordered<std::less_equal<>>},
    {"string>=?", 1, kMany, ordered<std::greater_equal<>>},
    {"string->symbol", 1, 1, [](Thread& t, Arguments a) { return intern(t, as_utf8(t, a[0])); }},
    {"symbol->string", 1, 1, symbol_to_string},
    {"integer->char", 1, 1,
     [](Thread&, Arguments a) {
       if (!is_fixnum(a[0]) || !is_scalar(fixnum_value(a[0]))) fail_type("a Unicode scalar value", a[0]);
       return character(static_cast<char32_t>(fixnum_value(a[0])));
     }},
};

}  // namespace

std::span<const Builtin> string_builtins() { return kStringBuiltins; }

}  // namespace jackdaw::vm
