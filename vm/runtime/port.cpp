// Buffering between ports and descriptors, and deleting the ports that die.
#include "vm/runtime/port.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "vm/runtime/collections.hpp"
#include "vm/runtime/finalization.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kBufferBytes = 32768;
// What a descriptor counts for: a few hundred dead ones bring on a collection.
constexpr size_t kDescriptorBytes = 4 * kBufferBytes;

bool drain_or_report(Port& port) {
  if (port.drain()) return true;
  std::fprintf(stderr, "jackdaw: error: cannot write %s: %s\n", port.where.file, std::strerror(errno));
  return false;
}

// Never deleted, because threads may outlive main.
Port& closed_port() {
  static Port& closed = []() -> Port& {
    Port& port = *new Port(Port::kInput | Port::kOutput | Port::kTextual | Port::kBinary, "");
    port.is_open = false;
    return port;
  }();
  return closed;
}

// Removes it from the runtime's ports.
std::unique_ptr<Port> take_port(Thread& t, const Port& port) {
  const Lock lock(t, t.runtime.ports_mutex);
  auto& ports = t.runtime.ports;
  ports.back()->index = port.index;
  std::swap(ports[port.index], ports.back());
  std::unique_ptr<Port> taken = std::move(ports.back());
  ports.pop_back();
  return taken;
}

}  // namespace

Port::Port(int port_traits, int descriptor, std::string_view path)
    : traits(port_traits), descriptor_(descriptor) {
  set_name(path);
  spill_at_ = descriptor == STDERR_FILENO || isatty(descriptor) ? 0 : kBufferBytes;
}

Port::~Port() {
  drain();
  if (descriptor_ > STDERR_FILENO) ::close(descriptor_);
}

void check_path(std::string_view path) {
  if (path.find('\0') != std::string_view::npos)
    fail(ErrorKind::File, "a file's name cannot hold a null character");
}

std::unique_ptr<Port> Port::open(Thread& t, const std::string& path, int traits) {
  check_path(path);
  int descriptor = -1;
  const auto open = [&] {
    const Parked parked(t);
    descriptor =
        ::open(path.c_str(), O_CLOEXEC | (traits & kInput ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC), 0666);
    return descriptor >= 0;
  };
  if (!retry_opening(t, open)) fail_file("open", path);
  auto port = std::make_unique<Port>(traits, descriptor, path);
  const bool is_seekable = lseek(descriptor, 0, SEEK_CUR) == 0;  // looking at a pipe could block
  if (traits == (kInput | kTextual) && is_seekable && port->available(t).starts_with(kByteOrderMark))
    port->skip(kByteOrderMark.size());
  return port;
}

std::unique_ptr<Port> Port::open_source(Thread& t, const std::string& path) {
  return open(t, path, kInput | kTextual)->read_whole(t);
}

std::unique_ptr<Port> Port::read_whole(Thread& t) {
  const Parked parked(t);
  while (fill(t)) {
    if (buffer_.size() > kMaxSourceBytes)
      fail(ErrorKind::File,
           name_ + " is above the limit of " + std::to_string(kMaxSourceBytes >> 20) + " MiB of source");
  }
  if (buffer_.starts_with(kByteOrderMark)) position_ = kByteOrderMark.size();
  auto source = std::make_unique<Port>(traits, std::move(buffer_.erase(0, position_)));
  source->set_name(name_);
  return source;
}

bool Port::fill(Thread& t) {
  while (fill_once(t)) {
    if (std::exchange(skips_newline_, false)) skip_newline();
    if (position_ < buffer_.size()) return true;
  }
  return false;
}

void Port::skip_newline() {
  skips_newline_ = position_ == buffer_.size() && descriptor_ >= 0;
  if (position_ < buffer_.size() && buffer_[position_] == '\n') ++position_, after_return_ = false;
}

bool Port::fill_once(Thread& t) {
  if (descriptor_ < 0) return false;
  buffer_.erase(0, position_);
  position_ = 0;
  const size_t kept = buffer_.size();
  if (editor) {
    buffer_ += editor(t);
    return buffer_.size() > kept;
  }
  for (;;) {
    char chunk[kBufferBytes];
    const Parked parked(t);
    const ssize_t count = read(descriptor_, chunk, sizeof chunk);
    if (count >= 0) return buffer_.append(chunk, count).size() > kept;
    if (errno != EINTR) fail_file("read", where.file);
    t.serve_requests();
  }
}

int32_t Port::decode(Thread& t, bool consume) {
  const size_t length = char_length();
  while (buffer_.size() - position_ < length && fill(t)) continue;
  std::string_view rest = std::string_view(buffer_).substr(position_);
  const int32_t c = take_char(rest);
  if (consume || c < 0) position_ = buffer_.size() - rest.size();
  if (c < 0) fail(ErrorKind::Read, "invalid UTF-8", where);
  after_return_ &= !consume;
  return c;
}

std::string_view Port::read_plain(size_t most) {
  const std::string_view rest = std::string_view(buffer_).substr(position_, std::min(most, kBufferBytes));
  const size_t count =
      std::ranges::find_if(rest, [](uint8_t byte) { return byte >= 0x80 || byte == '\n' || byte == '\r'; }) -
      rest.begin();
  position_ += count;
  after_return_ &= count == 0;
  return rest.substr(0, count);
}

std::string_view Port::available(Thread& t) {
  peek_byte(t);
  return std::string_view(buffer_).substr(position_, kBufferBytes);
}

// The end of the input counts too.
bool Port::has_bytes(Thread& t, size_t count) {
  while (descriptor_ >= 0 && buffer_.size() - position_ < count) {
    if (pollfd request{descriptor_, POLLIN, 0}; ::poll(&request, 1, 0) <= 0) return false;
    if (editor || !fill_once(t)) break;
    if (std::exchange(skips_newline_, false)) skip_newline();
  }
  return true;
}

bool Port::has_byte(Thread& t) { return has_bytes(t, 1); }

bool Port::has_char(Thread& t) {
  return has_byte(t) && (position_ == buffer_.size() || has_bytes(t, char_length()));
}

bool Port::drain() {
  if (descriptor_ < 0 || !(traits & kOutput)) return true;
  size_t done = 0;
  while (done < buffer_.size()) {
    const ssize_t count = write(descriptor_, buffer_.data() + done, buffer_.size() - done);
    if (count < 0 && errno != EINTR) break;
    done += std::max<ssize_t>(count, 0);
  }
  const bool complete = done == buffer_.size();
  buffer_.clear();
  return complete;
}

void Port::flush(Thread& t) {
  if (descriptor_ < 0 || buffer_.empty()) return;
  const Parked parked(t);
  if (!drain()) fail_file("write", where.file);
}

void Port::spill(Thread& t) {
  if (descriptor_ >= 0) return flush(t);
  check_length(buffer_.size());
  declare_size(t, buffer_.capacity());
  spill_at_ = std::min(kMaxLength, buffer_.capacity()) + 1;
}

void Port::close(Thread& t) {
  if (!is_open.exchange(false) || descriptor_ < 0) return;
  declare_size(t, 0);
  const Parked parked(t);
  bool complete = drain();
  if (descriptor_ > STDERR_FILENO) complete &= ::close(descriptor_) == 0;
  descriptor_ = -1;
  position_ = 0;
  Buffer().swap(buffer_);
  if (!complete) fail_file("write", where.file);
}

void Port::declare_size(Thread& t, size_t bytes) {
  jd_adjust_external(t.mutator, static_cast<int64_t>(bytes - declared_));
  declared_ = bytes;
}

Value make_port(Thread& t, std::unique_ptr<Port> port) {
  collect_finalizable(t);
  const Root object(t, t.make(Type::Port, {from_address(port.get())}));
  port->declare_size(t, sizeof(Port) + (port->is_in_memory() ? port->output().size() : kDescriptorBytes));
  const Lock lock(t, t.runtime.ports_mutex);
  port->index = t.runtime.ports.size();
  t.runtime.ports.push_back(std::move(port));
  jd_finalize_later(t.mutator, object_of(object));
  return object;
}

// It stays listed until it has been flushed, so that the program's end waits for that.
void delete_port(Thread& t, Value object) {
  Port& port = port_of(object);
  t.store(object, 0, from_address(&closed_port()));
  port.declare_size(t, 0);
  if (!port.is_in_memory()) {
    const Parked parked(t);
    const std::lock_guard lock(port.mutex);
    drain_or_report(port);
  }
  const std::unique_ptr<Port> taken = take_port(t, port);
}

bool retry_opening(Thread& t, const std::function<bool()>& open) {
  if (open()) return true;
  if (errno != EMFILE && errno != ENFILE) return false;
  const Unparked unparked(t);
  t.scrub();
  jd_collect(t.mutator, JD_FULL);
  collect_finalizable(t);
  return open();
}

bool flush_ports(Runtime& runtime, BusyPorts busy) {
  const std::lock_guard lock(runtime.ports_mutex);
  bool complete = true;
  for (const auto& port : runtime.ports) {
    if (!(port->traits & Port::kOutput) || port->is_in_memory()) continue;
    std::unique_lock unused(port->mutex, std::try_to_lock);
    if (!unused && busy == BusyPorts::Await) unused.lock();
    if (unused) complete &= drain_or_report(*port);
  }
  return complete;
}

}  // namespace jackdaw::vm
