// Printing data of any depth, with labels for cycles.
#include "vm/runtime/printer.hpp"

#include <utf8proc.h>

#include <map>

#include "vm/runtime/collections.hpp"
#include "vm/runtime/numbers.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

// What one step may append without making room first.
constexpr size_t kStepBytes = 256;

// Its first field is its entries, a vector with raw bytes, which no program can make. Their first is the
// size.
bool is_table(Value record) {
  const Value first = slot_count(record) > 1 ? load(slots(record)[1]) : 0;
  return is(first, Type::Vector) && byte_count(first) > 0;
}

bool is_compound(Value v) {
  if (is(v, Type::Record)) return !is_table(v);
  return is_pair(v) || is(v, Type::Vector) || is(v, Type::Values) || is(v, Type::Condition);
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
  Printer(Thread& t, Buffer& out, Style style) : t_(t), out_(out), style_(style), pending_(t), numbers_(t) {}

  void run(Value value, size_t limit) {
    const Root root(t_, value);
    if (is_compound(root) && (style_ == Style::WriteShared || !is_tree(root, limit))) find_labels(root);
    make_room(t_, out_, out_.size() > kStepBytes ? kStepBytes : 0);
    begin(root);
    while (!pending_.empty() && out_.size() <= limit) {
      t_.poll();
      make_room(t_, out_, kStepBytes);
      step();
    }
    if (out_.size() <= limit) return;
    if (limit == kMaxLength) check_length(out_.size());
    while (limit > 0 && (out_[limit] & 0xc0) == 0x80) --limit;
    out_.replace(limit, Buffer::npos, "...");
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
      const Root object(t_, v);
      for (size_t i = jd_slot_count(object_of(v)); i-- > 0; ++steps, t_.poll()) {
        if (const Value child = jd_load(object_of(object), i); is_compound(child)) {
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
      if (visits_.size() == visits_.capacity())
        LongWork(t_, visits_.size()), visits_.reserve(2 * visits_.size());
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

  // `at` is the next slot, or one of the negative constants, which say what `v` is.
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
    if (is(v, Type::Condition)) {
      out_ += "#<error-object ";
      postpone(load(slots(v)[2]), kIrritants);
      return postpone(load(slots(v)[1]), kWhole);
    }
    out_ += is_pair(v) ? "(" : is(v, Type::Vector) ? "#(" : "#<values ";
    postpone(v, is_pair(v) ? kFirstOfList : 0);
  }

  void step() {
    const int64_t at = fixnum_value(pending_.pop());
    const Value v = pending_.pop();
    if (at == kWhole) return begin(v);
    if (at == kIrritants) return step_irritants(v);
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

  void step_irritants(Value rest) {
    if (rest == kNil) return out_.push_back('>');
    const bool goes_on = is_pair(rest) && !is_labelled(rest);
    out_ += goes_on ? " " : " . ";
    postpone(goes_on ? cdr(rest) : kNil, kIrritants);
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

  // Of appending text for that many elements, with any copying of the buffer.
  size_t cost(size_t count) const {
    return 4 * count + (out_.size() + 8 * count > out_.capacity() ? out_.size() : 0);
  }

  void append(std::string_view text) {
    const LongWork work(t_, cost(text.size()));
    out_ += text;
  }

  void print_symbol(Value symbol) {
    const Buffer name = copy_name(t_, symbol);
    if (style_ == Style::Display || !(LongWork(t_, name.size()), needs_bars(name))) return append(name);
    print_quoted(name, '|');
  }

  void print_bytevector(Value v) {
    const std::string_view raw = raw_bytes(v);
    const LongWork work(t_, cost(raw.size()), {v});
    out_ += "#u8(";
    for (size_t i = 0; i < raw.size(); ++i)
      out_.append(i ? " " : "").append(std::to_string(static_cast<uint8_t>(raw[i])));
    out_ += ')';
  }

  void print_quoted(std::string_view utf8, char quote) {
    const LongWork work(t_, cost(utf8.size()));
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
      append(number_to_string(t_, v, 10));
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
        if (style_ != Style::Display) return print_quoted(to_utf8(t_, v), '"');
        return append_utf8(t_, out_, Text(v), 0, Text(v).size());
      case Type::Symbol:
        return print_symbol(v);
      case Type::Bytevector:
        return print_bytevector(v);
      case Type::RecordType:
        out_.append("#<record-type ").append(record_name(v));
        break;
      case Type::Record:
        out_.append("#<hash-table of size ").append(std::to_string(fixnum_value(slots(slots(v)[1])[0])));
        break;
      default:
        out_.append("#<").append(jd_type_name(t_.runtime.heap, jd_type_of(object_of(v))));
        if (is(v, Type::Port))  // programs tell ports apart by how they print
          out_.append(" ").append(std::to_string(jd_identity_hash(t_.mutator, object_of(v)) % 1'000'000'000));
    }
    out_ += '>';
  }

  static constexpr int64_t kFirstOfList = -1, kRestOfList = -2, kIrritants = -3, kWhole = -4;

  Thread& t_;
  Buffer& out_;
  Style style_;
  ValueStack pending_;
  ObjectNumbers numbers_;
  BlockVector<Visit> visits_;
  std::map<size_t, size_t> labels_;
  bool has_labels_ = false;
};

}  // namespace

void print(Thread& t, Buffer& out, Value value, Style style, size_t limit) {
  Printer(t, out, style).run(value, limit);
}

}  // namespace jackdaw::vm
