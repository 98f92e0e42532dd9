// Printing data of any depth, with labels for cycles.
#include "vm/runtime/printer.hpp"

#include <utf8proc.h>

#include <unordered_map>

#include "vm/runtime/collections.hpp"
#include "vm/runtime/numbers.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

bool is_compound(Value v) {
  return is_pair(v) || is(v, Type::Vector) || is(v, Type::Record) || is(v, Type::Values);
}

bool is_graphic(char32_t c) {
  if (c < 0x80) return c > ' ' && c < 0x7f;
  const auto category = utf8proc_category(static_cast<int32_t>(c));
  return category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS;
}

bool needs_bars(std::string_view name) {
  Value ignored = 0;
  if (name.empty() || name == "." || name[0] == '#' || (name[0] >= '0' && name[0] <= '9')) return true;
  for (const size_t length : {name.size(), size_t{6}}) {  // nothing may start like +inf.0
    if (is_number_text(name.substr(0, length), ignored)) return true;
  }
  while (!name.empty()) {
    const int32_t c = take_char(name);
    if (c >= 'a' && c <= 'z') continue;
    if (!is_graphic(c) || std::u32string_view(U"()[]{}\"';`,|\\").find(c) != std::u32string_view::npos)
      return true;
  }
  return false;
}

class Printer {
 public:
  Printer(Thread& t, std::string& out, Style style)
      : t_(t), out_(out), style_(style), pending_(t), numbers_(t) {}

  void run(Value value, size_t limit) {
    const Root root(t_, value);
    if (is_compound(root) && (style_ == Style::WriteShared || !is_tree(root, limit))) find_labels(root);
    begin(root);
    while (!pending_.empty() && out_.size() <= limit) {
      t_.poll();
      step();
    }
    if (out_.size() <= limit) return;
    if (limit == kMaxLength) check_length(out_.size());
    while (limit > 0 && (out_[limit] & 0xc0) == 0x80) --limit;
    out_.replace(limit, std::string::npos, "...");
  }

 private:
  enum Visit : uint8_t { kOpen, kClosed, kLabelled };

  // Whether a plain walk ends within `most` steps. It needs no table: a walk that never ends goes down one
  // path round and round, which Brent's method notices by a mark at each depth that is a power of two.
  bool is_tree(Value root, size_t most) {
    ValueStack marks(t_), stack(t_);  // the second has each object with its depth
    stack.push(root);
    stack.push(fixnum(1));
    for (size_t steps = 0; !stack.empty() && steps < most; t_.poll()) {
      const auto depth = static_cast<uint64_t>(fixnum_value(stack.pop()));
      const Value v = stack.pop();
      while (marks.size() > static_cast<size_t>(std::bit_width(depth - 1))) marks.pop();
      if (!marks.empty() && marks.top() == v) return false;
      if (std::has_single_bit(depth)) marks.push(v);
      const jd_object* object = object_of(v);
      for (size_t i = jd_slot_count(object); i-- > 0; ++steps) {
        if (const Value child = jd_load(object, i); is_compound(child)) {
          stack.push(child);
          stack.push(fixnum(static_cast<int64_t>(depth) + 1));
        }
      }
    }
    return stack.empty();
  }

  // Depth first. The stack holds, for each open object, its number, itself and the next slot.
  void find_labels(Value root) {
    for (visit(root); !pending_.empty();) {
      t_.poll();
      const size_t next = fixnum_value(pending_.top());
      const jd_object* object = object_of(pending_[pending_.size() - 2]);
      if (next < jd_slot_count(object)) {
        pending_.top() += fixnum(1);
        visit(jd_load(object, next));
        continue;
      }
      pending_.pop(), pending_.pop();
      if (Visit& state = visits_[fixnum_value(pending_.pop())]; state == kOpen) state = kClosed;
    }
  }

  void visit(Value v) {
    if (!is_compound(v)) return;
    const size_t number = numbers_(v);
    if (number == visits_.size()) {
      visits_.push_back(kOpen);
      pending_.push(fixnum(static_cast<int64_t>(number)));
      postpone(v, 0);
    } else if (visits_[number] == kOpen || style_ == Style::WriteShared) {
      visits_[number] = kLabelled;
      has_labels_ = true;
    }
  }

  bool is_labelled(Value v) {
    if (!has_labels_) return false;
    const size_t number = numbers_(v);
    return number < visits_.size() && visits_[number] == kLabelled;
  }

  // `at` is the next slot, or says that `v` is a list or the rest of one.
  void postpone(Value v, int64_t at) {
    pending_.push(v);
    pending_.push(fixnum(at));
  }

  void begin(Value v) {
    if (!is_compound(v)) return print_atom(v);
    if (is_labelled(v)) {
      const auto [label, is_new] = labels_.emplace(numbers_(v), labels_.size());
      out_.append("#").append(std::to_string(label->second)).append(is_new ? "=" : "#");
      if (!is_new) return;
    }
    if (is(v, Type::Record)) {
      out_.append("#<").append(record_name(slots(v)[0]));
      return postpone(v, 1);
    }
    out_ += is_pair(v) ? "(" : is(v, Type::Vector) ? "#(" : "#<values ";
    postpone(v, is_pair(v) ? kFirstOfList : 0);
  }

  void step() {
    const int64_t at = fixnum_value(pending_.pop());
    const Value v = pending_.pop();
    if (at < 0) return step_list(v, at);
    if (static_cast<size_t>(at) == slot_count(v)) return out_.push_back(is(v, Type::Vector) ? ')' : '>');
    if (at > 0) out_ += ' ';
    postpone(v, at + 1);
    begin(load(slots(v)[at]));
  }

  void step_list(Value rest, int64_t at) {
    if (rest == kNil) return out_.push_back(')');
    const bool goes_on = at == kFirstOfList || (is_pair(rest) && !is_labelled(rest));
    if (at != kFirstOfList) out_ += goes_on ? " " : " . ";
    postpone(goes_on ? cdr(rest) : kNil, kRestOfList);
    begin(goes_on ? car(rest) : rest);
  }

  static std::string_view record_name(Value type) {
    const std::string_view name = symbol_name(slots(type)[0]);
    return name.size() > 2 && name.front() == '<' && name.back() == '>' ? name.substr(1, name.size() - 2)
                                                                        : name;
  }

  void print_char(char32_t c) {
    if (style_ == Style::Display) return append_utf8(out_, c);
    out_ += "#\\";
    const auto* named = std::ranges::find(kCharNames, c, &CharName::code);
    if (named != std::end(kCharNames))
      out_ += named->name;
    else if (is_graphic(c))
      append_utf8(out_, c);
    else
      out_.append("x").append(number_to_string(t_, fixnum(c), 16));
  }

  void print_quoted(std::string_view utf8, char quote) {
    out_ += quote;
    while (!utf8.empty()) {
      const int32_t c = take_char(utf8);
      if (c == quote || c == '\\')
        out_ += {'\\', static_cast<char>(c)};
      else if (c == ' ' || is_graphic(c))
        append_utf8(out_, c);
      else if (const size_t i = std::u32string_view(U"\a\b\t\n\r").find(c); i != std::u32string_view::npos)
        out_ += {'\\', "abtnr"[i]};
      else
        out_.append("\\x").append(number_to_string(t_, fixnum(c), 16)).append(";");
    }
    out_ += quote;
  }

  void print_atom(Value v) {
    static constexpr const char* kConstants[] = {"#f", "#t", "()", "#<unspecified>", "#<eof>", "#<unbound>"};
    if (is_char(v)) return print_char(char_value(v));
    if (is_number(v)) {
      out_ += number_to_string(t_, v, 10);
    } else if (is_procedure(v)) {
      out_.append("#<procedure ").append(entry_of(v)->site().procedure).append(">");
    } else if (is_object(v)) {
      print_object(v);
    } else {
      out_ += kConstants[v >> 8];
    }
  }

  void print_object(Value v) {
    switch (type_of(v)) {
      case Type::String:
        if (style_ != Style::Display) return print_quoted(to_utf8(v), '"');
        return append_utf8(out_, Text(v), 0, Text(v).size());
      case Type::Symbol:
        if (style_ != Style::Display && needs_bars(symbol_name(v))) return print_quoted(symbol_name(v), '|');
        out_ += symbol_name(v);
        return;
      case Type::Bytevector:
        out_ += "#u8(";
        for (size_t i = 0; i < byte_count(v); ++i)
          out_.append(i ? " " : "").append(std::to_string(bytes(v)[i]));
        return out_.push_back(')');
      case Type::RecordType:
        out_.append("#<record-type ").append(record_name(v));
        break;
      case Type::Condition:
        out_ += "#<error-object ";
        if (is(slots(v)[1], Type::String)) print_quoted(to_utf8(slots(v)[1]), '"');
        break;
      default:
        out_.append("#<").append(jd_type_name(t_.runtime.heap, jd_type_of(object_of(v))));
    }
    out_ += '>';
  }

  static constexpr int64_t kFirstOfList = -1, kRestOfList = -2;

  Thread& t_;
  std::string& out_;
  Style style_;
  ValueStack pending_;
  ObjectNumbers numbers_;
  std::vector<Visit> visits_;
  std::unordered_map<size_t, size_t> labels_;
  bool has_labels_ = false;
};

}  // namespace

void print(Thread& t, std::string& out, Value value, Style style, size_t limit) {
  Printer(t, out, style).run(value, limit);
}

}  // namespace jackdaw::vm
