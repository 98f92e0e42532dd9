// Making strings, and converting UTF-8.
#include "vm/runtime/text.hpp"

#include <utf8proc.h>

#include <cstring>

#include "vm/runtime/collections.hpp"

namespace jackdaw::vm {
namespace {

bool is_ascii(std::string_view text) {
  uint64_t all = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    all |= word;
  }
  for (const unsigned char byte : text) all |= byte;
  return (all & 0x8080808080808080) == 0;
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
    utf8.copy(reinterpret_cast<char*>(Text(string).narrow()), utf8.size());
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

void append_multibyte(std::string& out, char32_t c) {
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

size_t valid_prefix(std::string_view utf8) {
  if (is_ascii(utf8)) return utf8.size();
  for (std::string_view rest = utf8; !rest.empty();) {
    const size_t at = utf8.size() - rest.size();
    if (take_char(rest) < 0) return at;
  }
  return utf8.size();
}

std::u32string fold_case(char32_t c) {
  int32_t folded[4];
  const ssize_t count =
      utf8proc_decompose_char(static_cast<int32_t>(c), folded, 4, UTF8PROC_CASEFOLD, nullptr);
  return {folded, folded + count};
}

}  // namespace jackdaw::vm
