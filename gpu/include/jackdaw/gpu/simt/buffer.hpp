// Memory that a context owns: Buffer on the device, Staging pinned on the host.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

#include <utility>
#include <vector>

namespace jackdaw::gpu {

// Starts with no defined value. It may be destroyed while queued work still uses it, and allocating from
// memory that the context has used before is cheap. If allocation fails, it is empty and the context says
// why.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Context& context, size_t count) : context_(&context) {
    if (void* memory = context.allocate(count, sizeof(T))) span_ = {static_cast<T*>(memory), count};
  }
  Buffer(Context& context, std::span<const T> items) : Buffer(context, items.size()) {
    context.upload(span_, items);
  }
  Buffer(Buffer&& other) noexcept : context_(other.context_), span_(std::exchange(other.span_, {})) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(context_, other.context_);
    std::swap(span_, other.span_);
    return *this;
  }
  ~Buffer() {
    if (!span_.empty()) context_->release(span_.data(), span_.size_bytes());
  }

  static Buffer zeroed(Context& context, size_t count) {
    Buffer buffer(context, count);
    context.fill_bytes(buffer.span(), 0);
    return buffer;
  }

  size_t size() const { return span_.size(); }
  Span<T> span() const { return span_; }
  operator Span<T>() const { return span_; }
  operator Span<const T>() const { return span_; }

  // Waits. Empty if the context has failed.
  std::vector<T> to_host() const {
    if (span_.empty()) return {};
    std::vector<T> items(size());
    context_->download(items, span_);
    if (!context_->ok()) items.clear();
    return items;
  }

 private:
  Context* context_ = nullptr;
  Span<T> span_;
};

// Pinned host memory, whose copies run at the bus's full speed while the host goes on. With two of these the
// host fills one while the other is sent. Slow to allocate: keep them.
class Staging {
 public:
  Staging(Context& context, size_t bytes);
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  // Waits for this buffer's copies, and for no later work. Empty if the context has failed.
  template <class T = std::byte>
  std::span<T> host() {
    return settle() ? std::span<T>(static_cast<T*>(memory_), bytes_ / sizeof(T)) : std::span<T>();
  }

  // Fills `to` from the bytes at `offset`. Call host() again before touching them.
  template <class T>
  void upload(Span<T> to, size_t offset = 0) {
    start(Context::Direction::upload, to.data(), to.size_bytes(), offset);
  }
  // Copies `from` to the bytes at `offset`, where host() finds them.
  template <class T>
  void download(Span<T> from, size_t offset = 0) {
    start(Context::Direction::download, const_cast<std::remove_const_t<T>*>(from.data()), from.size_bytes(),
          offset);
  }

 private:
  bool settle();
  void start(Context::Direction, void* on_device, size_t bytes, size_t offset);

  Context& context_;
  void* memory_ = nullptr;
  void* event_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace jackdaw::gpu
