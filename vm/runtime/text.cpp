// Making strings, converting UTF-8, and the weak table of symbols.
#include "vm/runtime/text.hpp"

#include <utf8proc.h>

#include <cstring>

#include "vm/runtime/collections.hpp"

namespace jackdaw::vm {
namespace {

constexpr size_t kLeastSymbolTable = 256;

bool is_ascii(std::string_view text) {
  unsigned char all = 0;
  for (const unsigned char byte : text) all |= byte;
  return all < 0x80;
}

// The symbol of a table's entry, or 0 if it has died.
Value symbol_in(Value entry) {
  Value symbol = 0;
  jd_ephemeron_get(object_of(entry), &symbol, nullptr);
  return symbol;
}

// The index of the entry with that name, or of the empty one where it belongs.
size_t probe(Value table, Value hash, std::string_view name) {
  const size_t mask = slot_count(table) - 1;
  for (size_t at = fixnum_value(hash) & mask;; at = (at + 1) & mask) {
    if (slots(table)[at] == 0) return at;
    const Value symbol = symbol_in(slots(table)[at]);
    if (symbol && slots(symbol)[0] == hash && symbol_name(symbol) == name) return at;
  }
}

// Moves the living symbols to a table that they fill to a quarter at most.
void rebuild_symbols(Thread& t) {
  const Value& old = t.runtime[Shared::Symbols];
  const size_t old_size = old == kNil ? 0 : slot_count(old);
  size_t living = 0;
  for (size_t i = 0; i < old_size; ++i) living += slots(old)[i] && symbol_in(slots(old)[i]);
  const Value table = t.allocate(Type::Vector, std::bit_ceil(std::max(kLeastSymbolTable, 4 * living)));
  for (size_t i = 0; i < old_size; ++i) {
    const Value entry = slots(old)[i], symbol = entry ? symbol_in(entry) : 0;
    if (symbol) slots(table)[probe(table, slots(symbol)[0], symbol_name(symbol))] = entry;
  }
  t.runtime[Shared::Symbols] = table;
  t.runtime.symbol_count = living;
}

}  // namespace

void Text::copy(size_t at, const Text& from, size_t start, size_t count) const {
  if (wide_ && from.wide_) {
    std::memmove(wide() + at, from.wide() + start, 4 * count);
  } else if (!wide_ && !from.wide_) {
    std::memmove(narrow() + at, from.narrow() + start, count);
  } else {
    for (size_t i = 0; i < count; ++i) set(at + i, from[start + i]);
  }
}

Value allocate_string(Thread& t, size_t length, bool wide) {
  check_length(length);
  if (wide) return t.make(Type::String, {fixnum(length), t.allocate_unfilled(Type::WideText, 0, 4 * length)});
  const Value string = t.allocate_unfilled(Type::String, 2, length);
  slots(string)[0] = fixnum(length);
  return string;
}

Value make_string(Thread& t, std::u32string_view chars) {
  const Value string = allocate_string(t, chars.size(), std::ranges::any_of(chars, needs_wide));
  const Text text(string);
  for (size_t i = 0; i < chars.size(); ++i) text.set(i, chars[i]);
  return string;
}

Value make_string(Thread& t, std::string_view utf8) {
  if (is_ascii(utf8)) {
    const Value string = allocate_string(t, utf8.size(), false);
    std::ranges::copy(utf8, reinterpret_cast<char*>(Text(string).narrow()));
    return string;
  }
  std::u32string chars;
  chars.reserve(utf8.size());
  while (!utf8.empty()) {
    const int32_t c = take_char(utf8);
    chars.push_back(c < 0 ? U'\ufffd' : c);
  }
  return make_string(t, chars);
}

void widen(Thread& t, Value string) {
  if (Text(string).is_wide()) return;
  const Root narrow(t, string);
  const Value wide = allocate_string(t, Text(string).size(), true);
  Text(wide).copy(0, Text(narrow), 0, Text(wide).size());
  t.store(narrow, 1, slots(wide)[1]);
}

void append_utf8(std::string& out, char32_t c) {
  if (c < 0x80) return out.push_back(static_cast<char>(c));
  utf8proc_uint8_t encoded[4];
  out.append(reinterpret_cast<char*>(encoded), utf8proc_encode_char(static_cast<int32_t>(c), encoded));
}

void append_utf8(std::string& out, const Text& text, size_t start, size_t end) {
  if (!text.is_wide()) {
    const std::string_view latin1(reinterpret_cast<char*>(text.narrow()) + start, end - start);
    if (is_ascii(latin1)) {
      out += latin1;
      return;
    }
  }
  for (size_t i = start; i < end; ++i) append_utf8(out, text[i]);
}

std::string to_utf8(Value string) {
  std::string out;
  const Text text(string);
  append_utf8(out, text, 0, text.size());
  return out;
}

int32_t take_char(std::string_view& utf8) {
  int32_t c = static_cast<uint8_t>(utf8[0]);
  ssize_t size = 1;
  if (c >= 0x80) size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(utf8.data()), std::ssize(utf8), &c);
  utf8.remove_prefix(std::max<ssize_t>(size, 1));
  return size < 0 ? -1 : c;
}

std::u32string fold_case(char32_t c) {
  int32_t folded[4];
  const ssize_t count =
      utf8proc_decompose_char(static_cast<int32_t>(c), folded, 4, UTF8PROC_CASEFOLD, nullptr);
  return {folded, folded + count};
}

Value intern(Thread& t, std::string_view name) {
  const Value hash = fixnum(static_cast<int64_t>(std::hash<std::string_view>()(name) >> 4));
  const Lock lock(t, t.runtime.symbols_mutex);
  const Value& table = t.runtime[Shared::Symbols];
  if (table == kNil || 2 * t.runtime.symbol_count >= slot_count(table)) rebuild_symbols(t);
  const size_t at = probe(table, hash, name);
  if (slots(table)[at] != 0) return symbol_in(slots(table)[at]);

  const Root symbol(t, t.allocate_pinned(Type::Symbol, 1, name.size()));
  slots(symbol)[0] = hash;
  std::ranges::copy(name, reinterpret_cast<char*>(slots(symbol) + 1));
  const Value entry = t.ephemeron(symbol, kFalse);
  t.store(table, at, entry);
  ++t.runtime.symbol_count;
  return symbol;
}

}  // namespace jackdaw::vm
