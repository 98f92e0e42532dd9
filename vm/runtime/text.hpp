// Strings, symbols and UTF-8.
//
// A string holds a byte per character while all are Latin-1. Storing any other gives it a WideText, for good;
// so a Text that was taken before that stays within bounds, whatever other threads do.
#pragma once

#include <string>
#include <string_view>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// A view of a string's characters, stale after anything that collects.
class Text {
 public:
  explicit Text(Value string) : size_(fixnum_value(slots(string)[0])) {
    const Value wide = load(slots(string)[1]);
    wide_ = wide != 0;
    holder_ = wide_ ? wide : string;
    data_ = wide_ ? slots(wide) : slots(string) + 2;
  }

  size_t size() const { return size_; }
  bool is_wide() const { return wide_; }
  Value holder() const { return holder_; }  // the object to pin, for LongWork
  uint8_t* narrow() const { return static_cast<uint8_t*>(data_); }
  char32_t* wide() const { return static_cast<char32_t*>(data_); }
  char32_t operator[](size_t i) const { return wide_ ? wide()[i] : narrow()[i]; }

  // `c` must fit: see widen.
  void set(size_t i, char32_t c) const {
    if (wide_)
      wide()[i] = c;
    else
      narrow()[i] = static_cast<uint8_t>(c);
  }

 private:
  size_t size_;
  void* data_;
  Value holder_;
  bool wide_;
};

constexpr bool needs_wide(char32_t c) { return c > 0xff; }

Value allocate_string(Thread&, size_t length, bool wide);  // the caller sets every character
Value make_string(Thread&, std::u32string_view);
Value make_string(Thread&, std::string_view utf8);  // a bad byte becomes U+FFFD
void widen(Thread&, Value string);

// The ranges may overlap, and the characters must fit.
void copy_text(Thread&, const Text& to, size_t at, const Text& from, size_t start, size_t count);

// Returns how many bytes it took.
size_t encode_char(char32_t, char (&out)[4]);

template <class String>
void append_utf8(String& out, char32_t c) {
  if (c < 0x80) return out.push_back(static_cast<char>(c));
  char encoded[4];
  out.append(encoded, encode_char(c, encoded));
}
void append_utf8(Thread&, Buffer& out, const Text&, size_t start, size_t end);
Buffer to_utf8(Thread&, Value string);

// Takes one character off the front of `utf8`, which is not empty; or one byte, giving -1, if it is invalid.
int32_t take_char(std::string_view& utf8);

// How many bytes come before the first invalid one.
size_t valid_prefix(std::string_view utf8);

// Unicode's full case folding, which may give several characters.
std::u32string fold_case(char32_t);

// Stale after anything that collects.
inline std::string_view symbol_name(Value symbol) { return raw_bytes(slots(symbol)[1]); }
Buffer copy_name(Thread&, Value symbol);

// The one symbol of that name. `name` must not lie in the heap. A symbol that nothing reaches is collected.
Value intern(Thread&, std::string_view name);

struct CharName {
  std::string_view name;
  char32_t code;
};
inline constexpr CharName kCharNames[] = {{"alarm", 7},    {"backspace", 8}, {"delete", 127}, {"escape", 27},
                                          {"newline", 10}, {"null", 0},      {"return", 13},  {"space", 32},
                                          {"tab", 9},      {"nul", 0}};

}  // namespace jackdaw::vm
