// Input and output.
#include <unistd.h>

#include "vm/builtins/checks.hpp"
#include "vm/reader/reader.hpp"
#include "vm/runtime/printer.hpp"

namespace jackdaw::vm {
namespace {

constexpr int kTextIn = Port::kInput | Port::kTextual, kTextOut = Port::kOutput | Port::kTextual;
constexpr int kBytesIn = Port::kInput | Port::kBinary, kBytesOut = Port::kOutput | Port::kBinary;

bool has_traits(Value v, int traits) { return is(v, Type::Port) && (port_of(v).traits & traits) == traits; }

Port& as_port(Value v, int traits) {
  if (!has_traits(v, traits))
    fail_type(std::string(traits & Port::kTextual  ? "a textual "
                          : traits & Port::kBinary ? "a binary "
                          : traits                 ? "an "
                                                   : "a ") +
                  (traits & Port::kInput    ? "input port"
                   : traits & Port::kOutput ? "output port"
                                            : "port"),
              v);
  return port_of(v);
}

// `parameterize` binds a standard port under its number.
Value current_port(Thread& t, Shared which) {
  for (Value rest = t.state[kParameters]; rest != kNil; rest = cdr(rest)) {
    if (car(car(rest)) == fixnum(static_cast<int>(which))) return cdr(car(rest));
  }
  return __atomic_load_n(&t.runtime[which], __ATOMIC_ACQUIRE);
}

// The open port in an optional argument, locked. Make it before taking any view of another argument.
class Using {
 public:
  Using(Thread& t, Arguments a, size_t index, int traits)
      : object_(t, a.has(index) ? a[index]
                                : current_port(t, traits & Port::kInput ? Shared::Input : Shared::Output)),
        port_(as_port(object_, traits)),
        lock_(t, port_.mutex) {
    if (!port_.is_open) fail("the port is closed");
  }
  Port* operator->() const { return &port_; }
  Port& operator*() const { return port_; }

 private:
  Root object_;
  Port& port_;
  Lock lock_;
};

Value char_or_eof(int32_t c) { return c == Port::kEnd ? kEof : character(c); }
Value byte_or_eof(int byte) { return byte == Port::kEnd ? kEof : fixnum(byte); }

template <int kTraits>
Value open_file(Thread& t, Arguments a) {
  return make_port(t, Port::open(t, as_path(t, a[0]), kTraits));
}

Value open_memory(Thread& t, int traits, Buffer contents) {
  return make_port(t, std::make_unique<Port>(traits, std::move(contents)));
}

template <int kTraits>
Value get_output(Thread& t, Arguments a) {
  Port& port = as_port(a[0], kTraits);
  if (!port.is_in_memory()) fail_type("a port that writes to memory", a[0]);
  const Lock lock(t, port.mutex);
  return kTraits == kTextOut ? make_string(t, port.output()) : make_bytevector(t, port.output());
}

template <int kTraits>
Value close_port(Thread& t, Arguments a) {
  Port& port = as_port(a[0], kTraits);
  const Lock lock(t, port.mutex);
  port.close(t);
  return kUnspecified;
}

template <int kTraits>
Value is_port(Thread&, Arguments a) {
  return boolean(has_traits(a[0], kTraits));
}

template <int kTraits>
Value is_open(Thread&, Arguments a) {
  return boolean(as_port(a[0], 0).is_open && has_traits(a[0], kTraits));
}

// It leaves room for one more character.
void append(Thread& t, Buffer& buffer, std::string_view part) {
  make_room(t, buffer, part.size() + 4);
  buffer += part;
}

Value read_line(Thread& t, Arguments a) {
  const Using port(t, a, 0, kTextIn);
  if (port->peek_char(t) == Port::kEnd) return kEof;
  for (Buffer line;; t.poll()) {
    append(t, line, port->read_plain(kMaxLength));
    check_length(line.size());
    const int32_t c = port->read_char(t);
    if (c == '\r') port->skip_newline();
    if (c == Port::kEnd || c == '\n' || c == '\r') return make_string(t, line);
    append_utf8(line, c);
  }
}

Value read_string(Thread& t, Arguments a) {
  const size_t count = as_length(a[0]);
  const Using port(t, a, 1, kTextIn);
  Buffer text;
  for (size_t left = count; left > 0 && port->peek_byte(t) != Port::kEnd; t.poll()) {
    const std::string_view plain = port->read_plain(left);
    append(t, text, plain);
    if (plain.empty()) append_utf8(text, port->read_char(t));
    left -= std::max<size_t>(plain.size(), 1);
  }
  return count > 0 && text.empty() ? kEof : make_string(t, text);
}

Buffer read_bytes(Thread& t, Port& port, size_t count) {
  Buffer bytes;
  for (; bytes.size() < count && !port.available(t).empty(); t.poll()) {
    const std::string_view part = port.available(t).substr(0, count - bytes.size());
    append(t, bytes, part);
    port.skip(part.size());
  }
  return bytes;
}

Value read_bytevector(Thread& t, Arguments a) {
  const size_t count = as_length(a[0]);
  const Buffer bytes = read_bytes(t, *Using(t, a, 1, kBytesIn), count);
  return count > 0 && bytes.empty() ? kEof : make_bytevector(t, bytes);
}

Value read_into(Thread& t, Arguments a) {
  const Range range(a, 2, byte_count(as_bytevector(a[0])));
  const Buffer got = read_bytes(t, *Using(t, a, 1, kBytesIn), range.size());
  char* destination = reinterpret_cast<char*>(bytes(a[0])) + range.start;
  const LongWork work(t, got.size(), {a[0]});
  got.copy(destination, got.size());
  return range.size() > 0 && got.empty() ? kEof : natural(got.size());
}

Value read_datum(Thread& t, Arguments a) {
  Arena arena;
  const Syntax* syntax = read_syntax(t, *Using(t, a, 0, kTextIn), arena);
  return syntax ? to_datum(t, syntax) : kEof;
}

// Calls `append_to` with the buffer of the port in that optional argument.
template <class Append>
Value write(Thread& t, Arguments a, size_t index, int traits, Append append_to) {
  const Using port(t, a, index, traits);
  make_room(t, port->output(), 4);
  append_to(port->output());
  port->wrote(t);
  return kUnspecified;
}

template <Style kStyle>
Value write_datum(Thread& t, Arguments a) {
  return write(t, a, 1, kTextOut, [&](Buffer& out) { print(t, out, a[0], kStyle); });
}

Value write_string(Thread& t, Arguments a) {
  const Range range(a, 2, as_text(a[0]).size());
  return write(t, a, 1, kTextOut,
               [&](Buffer& out) { append_utf8(t, out, Text(a[0]), range.start, range.end); });
}

Value write_bytevector(Thread& t, Arguments a) {
  const Range range(a, 2, byte_count(as_bytevector(a[0])));
  return write(t, a, 1, kBytesOut,
               [&](Buffer& out) { append_bytes(t, out, a[0], range.start, range.size()); });
}

Value file_exists(Thread& t, Arguments a) {
  const std::string path = as_path(t, a[0]);
  const Parked parked(t);
  return boolean(access(path.c_str(), F_OK) == 0);
}

Value delete_file(Thread& t, Arguments a) {
  const std::string path = as_path(t, a[0]);
  const Parked parked(t);
  if (unlink(path.c_str()) != 0) fail_file("delete", path);
  return kUnspecified;
}

constexpr Builtin kPortBuiltins[] = {
    {"%current-port", 1, 1,
     [](Thread& t, Arguments a) { return current_port(t, static_cast<Shared>(fixnum_value(a[0]))); }},
    {"%set-standard-port!", 2, 2,
     [](Thread& t, Arguments a) {
       __atomic_store_n(&t.runtime[static_cast<Shared>(fixnum_value(a[0]))], a[1], __ATOMIC_RELEASE);
       return kUnspecified;
     }},
    {"port?", 1, 1, is_port<0>},
    {"input-port?", 1, 1, is_port<Port::kInput>},
    {"output-port?", 1, 1, is_port<Port::kOutput>},
    {"textual-port?", 1, 1, is_port<Port::kTextual>},
    {"binary-port?", 1, 1, is_port<Port::kBinary>},
    {"input-port-open?", 1, 1, is_open<Port::kInput>},
    {"output-port-open?", 1, 1, is_open<Port::kOutput>},
    {"close-port", 1, 1, close_port<0>},
    {"close-input-port", 1, 1, close_port<Port::kInput>},
    {"close-output-port", 1, 1, close_port<Port::kOutput>},
    {"open-input-file", 1, 1, open_file<kTextIn>},
    {"open-output-file", 1, 1, open_file<kTextOut>},
    {"open-binary-input-file", 1, 1, open_file<kBytesIn>},
    {"open-binary-output-file", 1, 1, open_file<kBytesOut>},
    {"open-input-string", 1, 1,
     [](Thread& t, Arguments a) { return open_memory(t, kTextIn, as_utf8(t, a[0])); }},
    {"open-output-string", 0, 0, [](Thread& t, Arguments) { return open_memory(t, kTextOut, ""); }},
    {"open-input-bytevector", 1, 1,
     [](Thread& t, Arguments a) {
       const size_t count = byte_count(as_bytevector(a[0]));
       Buffer contents;
       append_bytes(t, contents, a[0], 0, count);
       return open_memory(t, kBytesIn, std::move(contents));
     }},
    {"open-output-bytevector", 0, 0, [](Thread& t, Arguments) { return open_memory(t, kBytesOut, ""); }},
    {"get-output-string", 1, 1, get_output<kTextOut>},
    {"get-output-bytevector", 1, 1, get_output<kBytesOut>},
    {"read-char", 0, 1,
     [](Thread& t, Arguments a) { return char_or_eof(Using(t, a, 0, kTextIn)->read_char(t)); }},
    {"peek-char", 0, 1,
     [](Thread& t, Arguments a) { return char_or_eof(Using(t, a, 0, kTextIn)->peek_char(t)); }},
    {"char-ready?", 0, 1,
     [](Thread& t, Arguments a) { return boolean(Using(t, a, 0, kTextIn)->has_char(t)); }},
    {"read-u8", 0, 1,
     [](Thread& t, Arguments a) { return byte_or_eof(Using(t, a, 0, kBytesIn)->read_byte(t)); }},
    {"peek-u8", 0, 1,
     [](Thread& t, Arguments a) { return byte_or_eof(Using(t, a, 0, kBytesIn)->peek_byte(t)); }},
    {"u8-ready?", 0, 1,
     [](Thread& t, Arguments a) { return boolean(Using(t, a, 0, kBytesIn)->has_byte(t)); }},
    {"read-line", 0, 1, read_line},
    {"read-string", 1, 2, read_string},
    {"read-bytevector", 1, 2, read_bytevector},
    {"read-bytevector!", 1, 4, read_into},
    {"read", 0, 1, read_datum},
    {"display", 1, 2, write_datum<Style::Display>},
    {"write", 1, 2, write_datum<Style::Write>},
    {"write-simple", 1, 2, write_datum<Style::Write>},
    {"write-shared", 1, 2, write_datum<Style::WriteShared>},
    {"newline", 0, 1,
     [](Thread& t, Arguments a) { return write(t, a, 0, kTextOut, [](Buffer& out) { out += '\n'; }); }},
    {"write-char", 1, 2,
     [](Thread& t, Arguments a) {
       return write(t, a, 1, kTextOut, [&](Buffer& out) { append_utf8(out, as_char(a[0])); });
     }},
    {"write-u8", 1, 2,
     [](Thread& t, Arguments a) {
       return write(t, a, 1, kBytesOut, [&](Buffer& out) { out += static_cast<char>(as_byte(a[0])); });
     }},
    {"write-string", 1, 4, write_string},
    {"write-bytevector", 1, 4, write_bytevector},
    {"flush-output-port", 0, 1,
     [](Thread& t, Arguments a) { return Using(t, a, 0, Port::kOutput)->flush(t), kUnspecified; }},
    {"file-exists?", 1, 1, file_exists},
    {"delete-file", 1, 1, delete_file},
};

}  // namespace

std::span<const Builtin> port_builtins() { return kPortBuiltins; }

}  // namespace jackdaw::vm
