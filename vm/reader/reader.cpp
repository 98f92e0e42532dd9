// The reader: R7RS's lexical syntax, with the data that are still open on an explicit stack.
#include "vm/reader/reader.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "vm/runtime/numbers.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

using Kind = Syntax::Kind;

constexpr char32_t kByteOrderMark = 0xfeff, kNoBreakSpace = 0xa0;

bool is_space(int32_t c) {
  return c == ' ' || (c >= '\t' && c <= '\r') || c == kByteOrderMark || c == kNoBreakSpace;
}
bool is_line_end(int32_t c) { return c == '\n' || c == '\r' || c == Port::kEnd; }
bool is_digit(int32_t c) { return c >= '0' && c <= '9'; }

bool is_delimiter(int32_t c) {
  if (c > '|') return is_space(c);
  return is_space(c) || c == Port::kEnd || c == '(' || c == ')' || c == '"' || c == ';' || c == '|' ||
         c == '[' || c == ']';
}

std::string folded(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    for (const char32_t c : fold_case(take_char(text))) append_utf8(out, c);
  }
  return out;
}

// The character with that hexadecimal code, or -1.
int32_t from_hex(std::string_view digits) {
  uint32_t code = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, 16);
  return error == std::errc() && end == digits.end() && is_scalar(code) ? static_cast<int32_t>(code) : -1;
}

class Reader {
 public:
  Reader(Thread& t, Port& port, Arena& arena)
      : t_(t),
        port_(port),
        arena_(arena),
        file_(port.where.file ? arena.copy(port.where.file).data() : nullptr) {}

  const Syntax* read() {
    for (;;) {
      port_.inside_datum = !open_.empty();
      while (is_space(peek())) next();
      start_ = {file_, port_.where.line};
      if (peek() == Port::kEnd) {
        if (open_.empty()) return nullptr;
        const auto list = std::ranges::find_if(open_, [](const Open& open) { return open.closer != 0; });
        start_ = (list == open_.end() ? open_.back() : *list).where;
        error(list == open_.end() ? "the text ends where a datum is needed"
                                  : "this parenthesis is never closed");
      }
      port_.inside_datum = true;
      const Syntax* datum = token(next());
      while (datum && !open_.empty()) datum = deliver(datum);
      if (datum) return datum;
    }
  }

 private:
  // A datum that has begun. Its parts so far are in `parts_`, from `first` on.
  struct Open {
    enum What : uint8_t { kList, kVector, kBytevector, kPrefix, kComment, kLabel } what;
    char closer;
    size_t first;
    Location where;
    size_t dot = 0;             // the index in `parts_` after a dot, if there was one
    Syntax* pending = nullptr;  // a prefix's symbol, or a label's placeholder
  };

  int32_t peek() { return port_.peek_char(t_); }
  int32_t next() { return port_.read_char(t_); }
  bool take(int32_t c) { return peek() == c && next() == c; }
  [[noreturn]] void error(const std::string& message) const { fail(ErrorKind::Read, message, start_); }

  std::nullptr_t open(Open::What what, char closer = 0, Syntax* pending = nullptr) {
    open_.push_back({what, closer, parts_.size(), start_, 0, pending});
    return nullptr;
  }

  std::nullptr_t prefix(std::string_view name) { return open(Open::kPrefix, 0, arena_.symbol(name, start_)); }

  // A whole datum, or null if the token only opens one or is a comment.
  const Syntax* token(int32_t c) {
    switch (c) {
      case '(':
        return open(Open::kList, ')');
      case '[':
        return open(Open::kList, ']');
      case ')':
      case ']':
        return close(static_cast<char>(c));
      case '\'':
        return prefix("quote");
      case '`':
        return prefix("quasiquote");
      case ',':
        return prefix(take('@') ? "unquote-splicing" : "unquote");
      case ';':
        return skip_line();
      case '"':
        return arena_.atom(Kind::String, quoted('"'), start_);
      case '|':
        return arena_.symbol(quoted('|'), start_);
      case '#':
        return after_hash();
      default:
        if (c < ' ') error("a control character stands outside any string: is this UTF-8 text?");
        return number_or_symbol(word(c));
    }
  }

  // Gives a finished datum to the innermost open one. Returns that, if it is finished too.
  const Syntax* deliver(const Syntax* datum) {
    const Open outer = open_.back();
    if (outer.closer) {
      if (outer.dot && parts_.size() > outer.dot) error("only one datum may follow a dot");
      parts_.push_back(datum);
      return nullptr;
    }
    open_.pop_back();
    if (outer.what == Open::kComment) return nullptr;
    if (outer.what == Open::kPrefix) return arena_.list({outer.pending, datum}, outer.where);
    if (datum == outer.pending) error("a label cannot stand for itself");
    // A second label for a datum forwards to it, since a copy would be another object.
    if (datum->kind == Kind::Object || datum->shared) return outer.pending->car = datum;
    *outer.pending = *datum;
    outer.pending->shared = true;
    return outer.pending;
  }

  const Syntax* close(char closer) {
    if (open_.empty() || open_.back().closer != closer) error(std::string("unexpected ") + closer);
    const Open list = open_.back();
    open_.pop_back();
    if (list.what == Open::kBytevector) return bytevector(list);
    const Syntax* result = nullptr;
    if (list.dot) {
      if (parts_.size() == list.dot) error("a datum must follow a dot");
      result = parts_.back();
      parts_.pop_back();
    }
    for (; parts_.size() > list.first; parts_.pop_back())
      result = arena_.cons(parts_.back(), result, list.where);
    if (!result) result = arena_.immediate(kNil, list.where);
    if (list.what == Open::kList) return result;
    Syntax* vector = arena_.node(Kind::Vector, list.where);
    vector->car = result;
    return vector;
  }

  const Syntax* bytevector(const Open& list) {
    std::string contents;
    for (size_t i = list.first; i < parts_.size(); ++i) {
      const Value byte = parts_[i]->value;
      if (parts_[i]->kind != Kind::Immediate || !is_fixnum(byte) || byte > fixnum(255))
        error("a bytevector cannot hold " + to_text(parts_[i]));
      contents += static_cast<char>(fixnum_value(byte));
    }
    parts_.resize(list.first);
    return arena_.atom(Kind::Bytevector, contents, list.where);
  }

  const std::string& word(int32_t first) {
    text_.clear();
    for (append_utf8(text_, first); !is_delimiter(peek());) append_utf8(text_, next());
    return text_;
  }

  const Syntax* number(std::string_view text) {
    Value immediate = kUnbound;
    if (!is_number_text(text, immediate)) return nullptr;
    return immediate == kUnbound ? arena_.atom(Kind::Number, text, start_)
                                 : arena_.immediate(immediate, start_);
  }

  const Syntax* number_or_symbol(std::string_view text) {
    if (text == ".") {
      if (open_.empty() || open_.back().what != Open::kList || open_.back().dot ||
          open_.back().first == parts_.size())
        error("unexpected dot");
      open_.back().dot = parts_.size();
      return nullptr;
    }
    if (const Syntax* value = number(text)) return value;
    return port_.folds_case ? arena_.symbol(folded(text), start_) : arena_.symbol(text, start_);
  }

  const Syntax* after_hash() {
    if (take('(')) return open(Open::kVector, ')');
    if (take(';')) return open(Open::kComment);
    if (take('|')) return skip_block_comment();
    if (take('\\')) return arena_.immediate(character(char_literal()), start_);
    if (is_digit(peek())) return label();
    if (take('!')) return directive();
    const std::string text = folded(word('#'));
    if (text == "#t" || text == "#true") return arena_.immediate(kTrue, start_);
    if (text == "#f" || text == "#false") return arena_.immediate(kFalse, start_);
    if (text == "#u8" && take('(')) return open(Open::kBytevector, ')');
    if (const Syntax* value = number(text)) return value;
    error("unknown syntax " + text_);
  }

  std::nullptr_t directive() {
    if (start_.line == 1 && (peek() == '/' || peek() == ' ')) return skip_line();
    const std::string text = folded(word('!'));
    if (text != "!fold-case" && text != "!no-fold-case" && text != "!r7rs")
      error("unknown directive #" + text_);
    port_.folds_case = text == "!fold-case";
    return nullptr;
  }

  const Syntax* label() {
    std::string number;
    while (is_digit(peek())) number += static_cast<char>(next());
    number.erase(0, std::min(number.find_first_not_of('0'), number.size() - 1));
    if (take('=')) {
      if (open_.empty() || open_.back().what != Open::kLabel)  // labels in a row share one placeholder
        open(Open::kLabel, 0, arena_.node(Kind::Object, start_));
      labels_[number] = open_.back().pending;
      return nullptr;
    }
    if (!take('#')) error("a label needs = or # after #" + number);
    if (!labels_.contains(number)) error("the label #" + number + "# is not defined");
    return labels_[number]->labelled();
  }

  char32_t char_literal() {
    const int32_t first = next();
    if (first == Port::kEnd) error("the text ends inside a character");
    if (is_delimiter(first) || is_delimiter(peek())) return first;
    const std::string name = port_.folds_case ? folded(word(first)) : word(first);
    const auto* named = std::ranges::find(kCharNames, name, &CharName::name);
    if (named != std::end(kCharNames)) return named->code;
    const int32_t code = first == 'x' || first == 'X' ? from_hex(name.substr(1)) : -1;
    if (code < 0) error("unknown character #\\" + name);
    return code;
  }

  // Any line ending inside reads as a newline, except from a string, which no editor has saved.
  const std::string& quoted(char quote) {
    text_.clear();
    for (int32_t c; (c = next()) != quote;) {
      if (c == Port::kEnd) error(std::string("this ") + quote + " is never closed");
      if (c == '\r' && file_) take(c = '\n');
      if (c == '\\')
        escape();
      else
        append_utf8(text_, c);
    }
    return text_;
  }

  void escape() {
    const Location where = port_.where;
    int32_t c = next();
    if (const size_t i = std::u32string_view(U"abtnr\"\\|").find(c); i != std::u32string_view::npos)
      return text_.push_back("\a\b\t\n\r\"\\|"[i]);
    if (c == 'x' || c == 'X') {
      std::string digits;
      while (!is_delimiter(peek())) append_utf8(digits, next());
      if (!take(';') || from_hex(digits) < 0) fail(ErrorKind::Read, "bad escape \\x" + digits, where);
      return append_utf8(text_, from_hex(digits));
    }
    std::string shown = "\\";
    if (c != Port::kEnd) append_utf8(shown, c);
    while (c == ' ' || c == '\t') c = next();
    if (!is_line_end(c)) fail(ErrorKind::Read, "unknown escape " + shown, where);
    if (c == '\r') take('\n');
    while (take(' ') || take('\t')) continue;
  }

  std::nullptr_t skip_line() {
    while (!is_line_end(peek())) next();
    return nullptr;
  }

  std::nullptr_t skip_block_comment() {
    for (size_t depth = 1; depth > 0;) {
      const int32_t c = next();
      if (c == Port::kEnd) error("this #| is never closed");
      depth += c == '#' && take('|');
      depth -= c == '|' && take('#');
    }
    return nullptr;
  }

  Thread& t_;
  Port& port_;
  Arena& arena_;
  const char* file_;
  Location start_;  // of the token
  std::string text_;
  BlockVector<Open> open_;
  Forms parts_;
  std::unordered_map<std::string, Syntax*> labels_;
};

}  // namespace

const Syntax* read_syntax(Thread& t, Port& port, Arena& arena) {
  const Parked parked(t);
  return Reader(t, port, arena).read();
}

Forms read_all(Thread& t, Port& port, Arena& arena) {
  const Parked parked(t);
  Reader reader(t, port, arena);
  Forms forms;
  while (const Syntax* form = reader.read()) forms.push_back(form);
  return forms;
}

}  // namespace jackdaw::vm
