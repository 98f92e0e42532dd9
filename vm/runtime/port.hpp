// Ports. A Port lives outside the heap, holds UTF-8 or bytes, and is deleted once its object has died.
// Its methods touch no Value, and park around whatever may block. The caller holds `mutex`.
#pragma once

#include <functional>
#include <string>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

class Port {
 public:
  enum Traits { kInput = 1, kOutput = 2, kTextual = 4, kBinary = 8 };
  static constexpr int kEnd = -1;

  // On memory, starting with `contents`.
  Port(int port_traits, Buffer contents) : traits(port_traits), buffer_(std::move(contents)) {}
  // On a descriptor, which it closes unless it is a standard one.
  Port(int port_traits, int descriptor, std::string_view path);
  Port(const Port&) = delete;
  ~Port();

  // Opens a file to read, or to replace. Text may start with a byte-order mark. If no descriptor is free, it
  // collects, since dead ports may hold them.
  static std::unique_ptr<Port> open(Thread&, const std::string& path, int traits);

  // Reads a file of text whole, so that it can be rewound.
  static std::unique_ptr<Port> open_source(Thread&, const std::string& path);
  std::unique_ptr<Port> read_whole(Thread&);
  void rewind() { position_ = 0, where.line = 1, folds_case = after_return_ = false; }

  int peek_byte(Thread& t) {
    return position_ < buffer_.size() || fill(t) ? uint8_t(buffer_[position_]) : kEnd;
  }
  int read_byte(Thread& t) {
    const int byte = peek_byte(t);
    position_ += byte != kEnd;
    return byte;
  }

  int32_t peek_char(Thread& t) {
    const int byte = peek_byte(t);
    return byte < 0x80 ? byte : decode(t, false);
  }
  int32_t read_char(Thread& t) {
    const int byte = peek_byte(t);
    if (byte >= 0x80) return decode(t, true);
    position_ += byte != kEnd;
    where.line += byte == '\r' || (byte == '\n' && !after_return_);
    after_return_ = byte == '\r';
    return byte;
  }

  // Reads what is buffered, up to the first character that is not ASCII or that ends a line.
  std::string_view read_plain(size_t most);

  // Some of what can be read without waiting again; empty at the end.
  std::string_view available(Thread&);
  void skip(size_t bytes) { position_ += bytes; }
  bool has_byte(Thread&);  // these two say whether it can be read without waiting
  bool has_char(Thread&);

  // After a return: drops a newline if that comes next, and does not wait to see.
  void skip_newline();
  void discard_input() { position_ = buffer_.size(); }

  // To write, make room in output(), append to it and then call wrote().
  Buffer& output() { return buffer_; }
  void wrote(Thread& t) {
    if (buffer_.size() >= spill_at_) spill(t);
  }
  void flush(Thread&);
  void close(Thread&);
  void set_name(std::string_view name) { where.file = name_.assign(name).c_str(); }
  bool is_in_memory() const { return is_in_memory_; }

  // Tells the heap how much memory the port holds, so that dead ports bring a collection forward.
  void declare_size(Thread&, size_t bytes);

  // Writes what is buffered without parking. False, with errno set, on failure.
  bool drain();

  const int traits;
  std::mutex mutex;
  std::atomic<bool> is_open = true;
  Location where{nullptr, 1};  // its file is the name, which a port on a string lacks
  bool folds_case = false;
  bool inside_datum = false;  // the reader has begun one
  size_t index = 0;           // in Runtime::ports

  // If set, gives the next line in place of the descriptor: empty at the end.
  std::function<std::string(Thread&)> editor;

 private:
  bool fill(Thread&);
  bool fill_once(Thread&);
  bool has_bytes(Thread&, size_t count);
  size_t char_length() const { return std::countl_one(static_cast<uint8_t>(buffer_[position_])); }
  void spill(Thread&);
  int32_t decode(Thread&, bool consume);

  std::string name_;
  int descriptor_ = -1;
  Buffer buffer_;
  size_t position_ = 0;
  size_t spill_at_ = 4096;
  size_t declared_ = 0;
  bool is_in_memory_ = descriptor_ < 0;
  bool after_return_ = false;
  bool skips_newline_ = false;
};

void check_path(std::string_view);

Value make_port(Thread&, std::unique_ptr<Port>);
inline Port& port_of(Value port) { return *to_address<Port>(slots(port)[0]); }

// Flushes, closes and frees the Port of an object that has died.
void delete_port(Thread&, Value port);

// Calls `open` again after a collection, if it fails with errno saying that no descriptor is free.
bool retry_opening(Thread&, const std::function<bool()>& open);

// Flushes every output port, and reports failures on standard error.
enum class BusyPorts { Skip, Await };
bool flush_ports(Runtime&, BusyPorts);

}  // namespace jackdaw::vm
