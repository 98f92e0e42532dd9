// The bookkeeping that both back ends share: the first error, the memory limit, counters, injected failures,
// and keeping a forked child away from its parent's device.
#include <jackdaw/gpu/simt/buffer.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "gpu/simt/device.hpp"

namespace jackdaw::gpu {
namespace {

constinit const internal::KernelRecord* all_kernels = nullptr;

const char* describe_alarm(Error error) {
  switch (error) {
    case Error::key_out_of_range:
      return "a key is not below the stated range";
    case Error::duplicate_key:
      return "keys that should be distinct are not";
    case Error::bad_list:
      return "the list has a cycle, a link out of range, or nodes that its head does not reach";
    case Error::bad_edge:
      return "an edge names a vertex that the graph does not have";
    case Error::bad_root:
      return "a root names a vertex that the graph does not have";
    default:
      return "a kernel refused its input";
  }
}

}  // namespace

struct Context::Mailbox {
  std::byte value[mailbox_bytes];
  uint32_t alarm;
};

Context::Context(const ContextOptions& options) : options_(options), process_(getpid()) {
  record(options.backend == Backend::cuda
             ? internal::open_cuda_device(options, device_, info_)
             : internal::open_emulated_device(options, counters_, device_, info_));
  void* memory = nullptr;
  if (ok()) record(device_->allocate_pinned(memory, sizeof(Mailbox)));
  if (ok()) {
    mailbox_ = new (memory) Mailbox{};
  } else {
    device_.reset();
  }
}

Context::~Context() {
  if (reachable()) {
    device_->wait();
    device_->release_pinned(mailbox_);
  } else {
    std::ignore = device_.release();  // Any CUDA call is undefined in a forked child, even one that frees.
  }
}

bool Context::reachable() const { return device_ != nullptr && getpid() == process_; }

bool Context::usable() {
  if (ok() && !reachable()) fail(Error::forked, "the device belongs to the parent of this forked process");
  return ok();
}

bool Context::begin_call(Error injected, const char* what) {
  if (usable() && ++counters_.device_calls == failing_call_) {
    fail(injected, std::string("injected failure of ") + what);
  }
  return ok();
}

void Context::record(Status status) {
  if (ok()) status_ = std::move(status);
}

void Context::fail(Error error, std::string_view message) { record({error, std::string(message)}); }

bool Context::require(bool condition, std::string_view message) {
  if (!condition) fail(Error::bad_argument, message);
  return ok();
}

Alarm Context::alarm() const { return Alarm(mailbox_ != nullptr ? &mailbox_->alarm : nullptr); }

const Status& Context::wait() {
  // Wait after a failure too: the caller may be about to free what an earlier copy still uses.
  if (usable() || reachable()) {
    record(device_->wait());
    const auto raised = static_cast<Error>(std::exchange(mailbox_->alarm, 0));
    if (raised != Error::none) fail(raised, describe_alarm(raised));
  }
  return status_;
}

Status Context::recover() {
  wait();
  return reachable() ? std::exchange(status_, {}) : status_;
}

void Context::preload() {
  if (backend() != Backend::cuda) return;
  for (const auto* kernel = all_kernels; kernel != nullptr && usable(); kernel = kernel->next) {
    if (kernel->warm_up != nullptr) {
      kernel->warm_up(*this);
    } else {
      record(device_->load(kernel->device_entry));
    }
  }
  wait();
}

void Context::trim() {
  wait();
  if (reachable()) record(device_->trim());
}

void* Context::allocate(size_t count, size_t item_bytes) {
  if (count == 0 || !begin_call(Error::out_of_memory, "an allocation")) return nullptr;
  const size_t room = std::min(options_.memory_limit, info_.memory_bytes) - memory_in_use_;
  if (count > room / item_bytes) {
    fail(Error::out_of_memory, "out of device memory: " + std::to_string(count) + " items of " +
                                   std::to_string(item_bytes) + " bytes do not fit the " +
                                   std::to_string(room) + " bytes left");
    return nullptr;
  }
  void* memory = nullptr;
  record(device_->allocate(memory, count * item_bytes));
  if (!ok()) return nullptr;
  memory_in_use_ += count * item_bytes;
  peak_memory_ = std::max(peak_memory_, memory_in_use_);
  return memory;
}

void Context::release(void* memory, size_t bytes) {
  memory_in_use_ -= bytes;
  if (reachable()) device_->release(memory);
}

void Context::transfer(Direction direction, void* to, size_t room, const void* from, size_t bytes) {
  if (bytes == 0 || !require(bytes <= room, "a copy does not fit its destination")) return;
  if (!begin_call(Error::device_failure, "a copy")) return;
  if (direction == Direction::upload) counters_.bytes_uploaded += bytes;
  if (direction == Direction::download) counters_.bytes_downloaded += bytes;
  record(device_->copy(to, from, bytes));
}

void Context::read_bytes(void* to, const void* from, size_t bytes) {
  transfer(Direction::download, mailbox_->value, mailbox_bytes, from, bytes);
  if (wait().ok()) std::memcpy(to, mailbox_->value, bytes);
}

void Context::fill(void* to, size_t bytes, uint8_t byte) {
  if (bytes > 0 && begin_call(Error::device_failure, "a fill")) record(device_->fill(to, bytes, byte));
}

Staging::Staging(Context& context, size_t bytes) : context_(context) {
  if (bytes == 0 || !context.begin_call(Error::out_of_memory, "a pinned allocation")) return;
  context.record(context.device_->allocate_pinned(memory_, bytes));
  if (context.ok()) bytes_ = bytes;
}

Staging::~Staging() {
  if (bytes_ == 0 || !context_.reachable()) return;
  if (event_ != nullptr) {
    context_.device_->wait_for_event(event_);
    context_.device_->release_event(event_);
  }
  context_.device_->release_pinned(memory_);
}

bool Staging::settle() {
  if (context_.usable() && event_ != nullptr) context_.record(context_.device_->wait_for_event(event_));
  return context_.ok();
}

void Staging::start(Context::Direction direction, void* on_device, size_t bytes, size_t offset) {
  if (!context_.require(offset <= bytes_ && bytes <= bytes_ - offset, "a copy overruns its staging buffer")) {
    return;
  }
  void* on_host = static_cast<std::byte*>(memory_) + offset;
  const bool up = direction == Context::Direction::upload;
  context_.transfer(direction, up ? on_device : on_host, bytes, up ? on_host : on_device, bytes);
  if (context_.usable()) context_.record(context_.device_->record_event(event_));
}

namespace internal {

KernelRecord::KernelRecord(const void* entry, void (*warm)(Context&)) noexcept
    : device_entry(entry), warm_up(warm), next(std::exchange(all_kernels, this)) {}

uint32_t Access::resident_blocks(Context& context, const Launch& launch) {
  uint32_t blocks = 0;
  if (context.usable()) context.record(context.device_->resident_blocks(launch, blocks));
  return std::max(blocks, 1U);
}

void Access::launch(Context& context, const Launch& launch, size_t blocks, Residency residency) {
  if (blocks == 0) return;
  context.require(blocks <= INT32_MAX, "a grid has more than 2^31 - 1 blocks");
  context.require(launch.shared_bytes <= context.info_.shared_bytes,
                  "a kernel needs more shared memory than the device has");
  if (residency == Residency::whole_grid) {
    context.require(blocks <= resident_blocks(context, launch), "a resident grid does not fit the device");
  }
  if (!context.begin_call(Error::device_failure, "a launch")) return;
  ++context.counters_.launches;
  context.record(context.device_->launch(launch, blocks, residency));
}

void Access::launch_foreign(Context& context, int (*start)(void*, void*), void* closure) {
  if (!context.begin_call(Error::device_failure, "a launch")) return;
  ++context.counters_.launches;
  context.record(context.device_->launch_foreign(start, closure));
}

}  // namespace internal
}  // namespace jackdaw::gpu
