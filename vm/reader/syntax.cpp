// Making syntax, and showing it in messages.
#include "vm/reader/syntax.hpp"

#include <algorithm>

#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

using Kind = Syntax::Kind;

void append_immediate(std::string& out, Value v) {
  if (is_char(v)) return append_utf8(out += "#\\", char_value(v));
  if (is_fixnum(v))
    out += std::to_string(fixnum_value(v));
  else if (is_small_flonum(v))
    out += std::to_string(decode_flonum(v));
  else
    out += v == kNil ? "()" : v == kTrue ? "#t" : v == kFalse ? "#f" : "#<object>";
}

// Each level adds a character, so `limit` bounds the depth too.
void append_text(std::string& out, const Syntax* syntax, size_t limit) {
  if (out.size() > limit) return;
  if (syntax->kind == Kind::Immediate) return append_immediate(out, syntax->value);
  if (syntax->kind == Kind::Vector) return append_text(out += '#', syntax->car, limit);
  if (syntax->is_pair()) {
    for (char before = '('; syntax->is_pair() && out.size() <= limit; syntax = syntax->cdr, before = ' ')
      append_text(out += before, syntax->car, limit);
    if (!syntax->is_nil()) append_text(out += " . ", syntax, limit);
    out += ')';
  } else if (syntax->kind == Kind::String) {
    out.append("\"").append(syntax->text).append("\"");
  } else {
    out += syntax->is_identifier() || syntax->kind == Kind::Number ? syntax->text : "#<object>";
  }
}

}  // namespace

Arena::~Arena() {
  for (const auto& [object, destroy] : cleanups_) destroy(object);
}

std::string_view Arena::copy(std::string_view text) {
  char* copied = static_cast<char*>(allocate(text.size() + 1));
  copied[text.copy(copied, text.size())] = 0;
  return {copied, text.size()};
}

Syntax* Arena::node(Kind kind, Location where) { return make<Syntax>(kind, false, where.line, where.file); }

Syntax* Arena::immediate(Value value, Location where) {
  Syntax* syntax = node(Kind::Immediate, where);
  syntax->value = value;
  return syntax;
}

Syntax* Arena::atom(Kind kind, std::string_view text, Location where) {
  Syntax* syntax = node(kind, where);
  syntax->text = copy(text);
  if (kind == Kind::Symbol) syntax->value = std::hash<std::string_view>()(text);
  return syntax;
}

Syntax* Arena::cons(const Syntax* car, const Syntax* cdr, Location where) {
  static constexpr Syntax kEmptyList{.value = kNil};
  return make<Syntax>(Kind::Pair, false, where.line, where.file, car, cdr ? cdr : &kEmptyList);
}

const Syntax* Arena::list(const Forms& elements, Location where, const Syntax* tail) {
  for (size_t i = elements.size(); i-- > 0;) tail = cons(elements[i], tail, where);
  return tail ? tail : immediate(kNil, where);
}

const Syntax* split_list(const Syntax* list, Forms& elements) {
  const Syntax* mark = nullptr;
  for (size_t length = 1; list->is_pair(); list = list->cdr, ++length) {
    if (list == mark) fail_syntax("only a literal may be circular", list);
    if (std::has_single_bit(length)) mark = list;
    elements.push_back(list->car);
  }
  return list;
}

std::string to_text(const Syntax* syntax, size_t limit) {
  std::string text;
  append_text(text, syntax, limit);
  if (text.size() > limit) text.replace(limit, std::string::npos, "...");
  return text;
}

void fail_syntax(std::string_view message, const Syntax* form) {
  fail(ErrorKind::Syntax, std::string(message) + ": " + to_text(form), form->where());
}

}  // namespace jackdaw::vm
