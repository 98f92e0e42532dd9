// Checking a builtin's arguments. Each function returns the argument, or throws.
#pragma once

#include <climits>
#include <string>

#include "vm/builtins/builtins.hpp"
#include "vm/runtime/collections.hpp"
#include "vm/runtime/port.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {

inline constexpr int kMany = Builtin::kMany;

inline Value expect(Value v, Type type, const char* description) {
  if (!is(v, type)) fail_type(description, v);
  return v;
}
inline Value as_vector(Value v) { return expect(v, Type::Vector, "a vector"); }
inline Value as_bytevector(Value v) { return expect(v, Type::Bytevector, "a bytevector"); }
inline Value as_symbol(Value v) { return expect(v, Type::Symbol, "a symbol"); }
inline Value as_string(Value v) { return expect(v, Type::String, "a string"); }
inline Text as_text(Value v) { return Text(as_string(v)); }
inline Buffer as_utf8(Thread& t, Value v) { return to_utf8(t, as_string(v)); }

inline std::string as_path(Thread& t, Value v) {
  if (as_text(v).size() > PATH_MAX) fail(ErrorKind::File, "a file's name is too long");
  std::string path(to_utf8(t, v));
  check_path(path);
  return path;
}

inline char32_t as_char(Value v) {
  if (!is_char(v)) fail_type("a character", v);
  return char_value(v);
}

[[noreturn, gnu::noinline]] inline void fail_range(Value v, size_t least, size_t most) {
  fail_type("an exact integer from " + std::to_string(least) + " to " + std::to_string(most), v);
}

inline size_t as_between(Value v, size_t least, size_t most) {
  const size_t n = std::rotr(v, 2);  // huge, unless it is a natural fixnum
  if (n < least || n > most) fail_range(v, least, most);
  return n;
}
inline size_t as_length(Value v) { return as_between(v, 0, kMaxLength); }
inline uint8_t as_byte(Value v) { return static_cast<uint8_t>(as_between(v, 0, 255)); }

// The optional start and end, from argument `first` on, of something with that length.
struct Range {
  Range(Arguments a, size_t first, size_t length)
      : start(a.has(first) ? as_between(a[first], 0, length) : 0),
        end(a.has(first + 1) ? as_between(a[first + 1], start, length) : length) {}

  size_t size() const { return end - start; }

  // Where it may be copied to, in something with that length.
  size_t destination(Value at, size_t length) const {
    if (size() > length)
      fail("the destination is too short: it needs a length of", fixnum(static_cast<int64_t>(size())));
    return as_between(at, 0, length - size());
  }

  size_t start, end;
};

inline Value natural(size_t n) { return fixnum(static_cast<int64_t>(n)); }

// The list of element(i) for each i in the range.
template <class Element>
Value make_list(Thread& t, size_t start, size_t end, Element element) {
  Root list(t, kNil);
  while (end > start) {
    const Value first = element(--end);
    list = t.cons(first, list);
  }
  return list;
}

}  // namespace jackdaw::vm
