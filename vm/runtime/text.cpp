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

char32_t take_or_replace(std::string_view& utf8) {
  const int32_t c = take_char(utf8);
  return c < 0 ? U'\ufffd' : c;
}

// A new string, whose characters `fill` sets.
template <class Fill>
Value fill_string(Thread& t, size_t length, bool wide, Fill fill) {
  const Root string(t, allocate_string(t, length, wide));
  {
    const Text text(string);
    const LongWork work(t, length, {text.holder()});
    fill(text);
  }
  return string;
}

}  // namespace

void copy_text(Thread& t, const Text& to, size_t at, const Text& from, size_t start, size_t count) {
  const LongWork work(t, count, {to.holder(), from.holder()});
  if (to.is_wide() && from.is_wide()) {
    std::memmove(to.wide() + at, from.wide() + start, 4 * count);
  } else if (!to.is_wide() && !from.is_wide()) {
    std::memmove(to.narrow() + at, from.narrow() + start, count);
  } else {
    for (size_t i = 0; i < count; ++i) to.set(at + i, from[start + i]);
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
  const bool wide = (LongWork(t, chars.size()), std::ranges::any_of(chars, needs_wide));
  return fill_string(t, chars.size(), wide, [&](const Text& text) {
    for (size_t i = 0; i < chars.size(); ++i) text.set(i, chars[i]);
  });
}

Value make_string(Thread& t, std::string_view utf8) {
  if ((LongWork(t, utf8.size()), is_ascii(utf8))) {
    const Value string = allocate_string(t, utf8.size(), false);
    auto* chars = reinterpret_cast<char*>(Text(string).narrow());
    const LongWork work(t, utf8.size(), {string});
    utf8.copy(chars, utf8.size());
    return string;
  }
  size_t length = 0;
  char32_t all = 0;
  {
    const LongWork work(t, utf8.size());
    for (std::string_view rest = utf8; !rest.empty(); ++length) all |= take_or_replace(rest);
  }
  return fill_string(t, length, needs_wide(all), [&](const Text& text) {
    for (size_t i = 0; i < length; ++i) text.set(i, take_or_replace(utf8));
  });
}

void widen(Thread& t, Value string) {
  if (Text(string).is_wide()) return;
  const Root narrow(t, string), wide(t, allocate_string(t, Text(narrow).size(), true));
  copy_text(t, Text(wide), 0, Text(narrow), 0, Text(wide).size());
  t.store(narrow, 1, slots(wide)[1]);
}

size_t encode_char(char32_t c, char (&out)[4]) {
  return utf8proc_encode_char(static_cast<int32_t>(c), reinterpret_cast<utf8proc_uint8_t*>(out));
}

void append_utf8(Thread& t, Buffer& out, const Text& text, size_t start, size_t end) {
  const size_t count = end - start;
  const LongWork work(t, out.size() + 4 * count > out.capacity() ? out.size() + count : count,
                      {text.holder()});
  if (!text.is_wide()) {
    const std::string_view latin1(reinterpret_cast<char*>(text.narrow()) + start, count);
    if (is_ascii(latin1)) {
      out += latin1;
      return;
    }
  }
  for (size_t i = start; i < end; ++i) append_utf8(out, text[i]);
}

Buffer copy_name(Thread& t, Value symbol) {
  Buffer name;
  append_bytes(t, name, slots(symbol)[1], 0, symbol_name(symbol).size());
  return name;
}

Buffer to_utf8(Thread& t, Value string) {
  Buffer out;
  const Text text(string);
  append_utf8(t, out, text, 0, text.size());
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
