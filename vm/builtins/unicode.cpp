// Character classes and case, from utf8proc's tables.
#include <utf8proc.h>

#include "vm/builtins/checks.hpp"
#include "vm/builtins/unicode_properties.hpp"

namespace jackdaw::vm {
namespace {

using Chars = std::basic_string<char32_t, std::char_traits<char32_t>, BlockAllocator<char32_t>>;

constexpr char32_t kSharpS = 0xdf, kDottedI = 0x130, kCombiningDot = 0x307, kSigma = 0x3a3,
                   kFinalSigma = 0x3c2;

utf8proc_category_t category(char32_t c) { return utf8proc_category(static_cast<int32_t>(c)); }
constexpr bool is_ascii(char32_t c) { return c < 0x80; }
bool is_digit(char32_t c) { return is_ascii(c) ? c >= '0' && c <= '9' : category(c) == UTF8PROC_CATEGORY_ND; }

// utf8proc gives the sharp s a capital that Unicode does not.
char32_t upcase(char32_t c) {
  if (is_ascii(c)) return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
  return c == kSharpS ? c : utf8proc_toupper(static_cast<int32_t>(c));
}
char32_t downcase(char32_t c) {
  if (is_ascii(c)) return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  return utf8proc_tolower(static_cast<int32_t>(c));
}
char32_t foldcase(char32_t c) {
  if (is_ascii(c)) return downcase(c);
  const std::u32string folded = fold_case(c);
  return folded.size() == 1 ? folded[0] : c == kDottedI ? c : downcase(c);
}

bool is_in(std::span<const char32_t> bounds, char32_t c) {
  return !is_ascii(c) && (std::ranges::upper_bound(bounds, c) - bounds.begin()) % 2 != 0;
}
bool is_upper(char32_t c) { return category(c) == UTF8PROC_CATEGORY_LU || is_in(kAlsoUppercase, c); }
bool is_lower(char32_t c) { return category(c) == UTF8PROC_CATEGORY_LL || is_in(kAlsoLowercase, c); }
bool is_cased(char32_t c) { return is_upper(c) || is_lower(c) || category(c) == UTF8PROC_CATEGORY_LT; }
bool is_alphabetic(char32_t c) {
  if (is_ascii(c)) return upcase(c) != downcase(c);
  const auto kind = category(c);
  return (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO) || kind == UTF8PROC_CATEGORY_NL ||
         is_in(kAlsoAlphabetic, c);
}
bool is_whitespace(char32_t c) {
  if (is_ascii(c)) return c == ' ' || (c >= '\t' && c <= '\r');
  return c == 0x85 || (category(c) >= UTF8PROC_CATEGORY_ZS && category(c) <= UTF8PROC_CATEGORY_ZP);
}
bool is_case_ignorable(char32_t c) {
  const auto kind = category(c);
  return kind == UTF8PROC_CATEGORY_MN || kind == UTF8PROC_CATEGORY_ME || kind == UTF8PROC_CATEGORY_CF ||
         kind == UTF8PROC_CATEGORY_LM || kind == UTF8PROC_CATEGORY_SK ||
         std::u32string_view(U"'.:·‘’").find(c) != std::u32string_view::npos;
}

// As a number, in the order of utf8proc_category_t.
Value category_number(Thread&, Arguments a) { return fixnum(category(as_char(a[0]))); }

// Unicode keeps decimal digits in runs from 0 to 9.
Value digit_value(Thread&, Arguments a) {
  const char32_t c = as_char(a[0]);
  if (!is_digit(c)) return kFalse;
  char32_t zero = c;
  while (is_digit(zero - 1)) --zero;
  return fixnum((c - zero) % 10);
}

// Whether the nearest character that counts, going that way from `at`, has a case.
bool cased_beside(const Text& text, size_t at, int direction) {
  for (at += direction; at < text.size(); at += direction) {
    if (!is_case_ignorable(text[at])) return is_cased(text[at]);
  }
  return false;
}

// A small letter that folds to several characters has their capitals for its own.
void append_upper(Chars& out, const Text& text, size_t at) {
  if (is_ascii(text[at]) || is_upper(text[at])) return out.push_back(upcase(text[at]));
  for (const char32_t c : fold_case(text[at])) out.push_back(upcase(c));
}

void append_lower(Chars& out, const Text& text, size_t at) {
  const bool is_final = text[at] == kSigma && cased_beside(text, at, -1) && !cased_beside(text, at, 1);
  out.push_back(is_final ? kFinalSigma : downcase(text[at]));
  if (text[at] == kDottedI) out.push_back(kCombiningDot);
}

void append_folded(Chars& out, const Text& text, size_t at) {
  if (is_ascii(text[at])) return out.push_back(downcase(text[at]));
  out += fold_case(text[at]);
}

template <void kAppend(Chars&, const Text&, size_t)>
Value convert_string(Thread& t, Arguments a) {
  const size_t length = as_text(a[0]).size();
  Chars out;
  out.reserve(length);
  {
    const Text text(a[0]);
    const LongWork work(t, 4 * length, {text.holder()});
    for (size_t i = 0; i < length; ++i) kAppend(out, text, i);
  }
  return make_string(t, out);
}

template <bool kTest(char32_t)>
Value test(Thread&, Arguments a) {
  return boolean(kTest(as_char(a[0])));
}

template <char32_t kConvert(char32_t)>
Value convert(Thread&, Arguments a) {
  return character(kConvert(as_char(a[0])));
}

constexpr Builtin kUnicodeBuiltins[] = {
    {"char-alphabetic?", 1, 1, test<is_alphabetic>},
    {"char-numeric?", 1, 1, test<is_digit>},
    {"char-whitespace?", 1, 1, test<is_whitespace>},
    {"char-upper-case?", 1, 1, test<is_upper>},
    {"char-lower-case?", 1, 1, test<is_lower>},
    {"char-upcase", 1, 1, convert<upcase>},
    {"char-downcase", 1, 1, convert<downcase>},
    {"char-foldcase", 1, 1, convert<foldcase>},
    {"%char-category", 1, 1, category_number},
    {"digit-value", 1, 1, digit_value},
    {"string-upcase", 1, 1, convert_string<append_upper>},
    {"string-downcase", 1, 1, convert_string<append_lower>},
    {"string-foldcase", 1, 1, convert_string<append_folded>},
};

}  // namespace

std::span<const Builtin> unicode_builtins() { return kUnicodeBuiltins; }

}  // namespace jackdaw::vm
