// The bookkeeping that both back ends share: the first error, limits on memory and on waits, counters,
// injected failures, and keeping a forked child away from its parent's device.
#include <jackdaw/gpu/simt/buffer.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "gpu/simt/device.hpp"

namespace jackdaw::gpu {
namespace {

constexpr size_t relay_bytes = size_t{1} << 20;  // takes several times as long to copy as a wait costs

// A wait spins at first, as CUDA's own do. Past this, a nap's delay is a small part of it.
constexpr Duration longest_spin = std::chrono::milliseconds(5);
constexpr Duration nap = std::chrono::microseconds(100);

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

struct alignas(256) Context::Mailbox {
  std::byte value[mailbox_bytes];
  uint32_t alarm;
};

Context::Context(const ContextOptions& options) : options_(options), process_(getpid()) {
  record(options.backend == Backend::cuda
             ? internal::open_cuda_device(options, device_, info_)
             : internal::open_emulated_device(options, counters_, device_, info_));
  void* memory = nullptr;
  const bool relays = options.wait_limit != forever;
  if (ok()) record(device_->allocate_pinned(memory, sizeof(Mailbox) + (relays ? relay_bytes : 0)));
  if (ok()) {
    mailbox_ = new (memory) Mailbox{};
    if (relays) relay_ = reinterpret_cast<std::byte*>(mailbox_ + 1);
  } else {
    device_.reset();
  }
}

Context::~Context() {
  if (reachable() && wait_for(nullptr)) {
    device_->release_pinned(mailbox_);
  } else {
    // Any CUDA call is undefined in a forked child, even one that frees. On a hung device it would block.
    std::ignore = device_.release();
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

bool Context::busy() { return reachable() && device_->busy(nullptr); }

// Says whether the work ended within the limits. An overdue device gets no more time.
bool Context::poll(void* event) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (Clock::time_point last = start; device_->busy(event);) {
    const Clock::time_point now = Clock::now();
    const Duration spent = now - std::exchange(last, now);
    Duration left = wait_left_.load(std::memory_order_relaxed);
    if (overdue_ || left <= spent || now - start >= options_.wait_limit) return false;
    // If this fails, another thread has just set a new total, which stands.
    wait_left_.compare_exchange_strong(left, left - spent, std::memory_order_relaxed);
    if (now - start > longest_spin) std::this_thread::sleep_for(nap);
  }
  return true;
}

// Waits for `event`, or for all work if it is null. Says whether the device is done with that work, even if
// it failed.
bool Context::wait_for(void* event) {
  overdue_ = options_.wait_limit != forever && !poll(event);
  if (overdue_) {
    fail(Error::timed_out, "it did not answer in time");
  } else {
    record(event != nullptr ? device_->wait_for_event(event) : device_->wait());
  }
  return !overdue_;
}

const Status& Context::wait() {
  // Wait after a failure too: the caller may be about to free what an earlier copy still uses.
  if ((usable() || reachable()) && wait_for(nullptr)) {
    const auto raised = static_cast<Error>(std::exchange(mailbox_->alarm, 0));
    if (raised != Error::none) fail(raised, describe_alarm(raised));
  }
  return status_;
}

Status Context::recover() {
  wait();
  return reachable() && !overdue_ ? std::exchange(status_, {}) : status_;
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
  if (!reachable() || overdue_) return;
  record(device_->trim());
  memory_held_ = memory_in_use_;
}

// Whether the context may hold `bytes` in all. Fails if not.
bool Context::fits_share(size_t bytes) {
  if (options_.tenancy != Tenancy::guest || !usable()) return ok();
  size_t free_bytes = 0;
  record(device_->free_memory(free_bytes));
  const size_t available = free_bytes + memory_held_;
  if (bytes > available / 2) {
    fail(Error::out_of_memory, "out of device memory: " + std::to_string(bytes) +
                                   " bytes are over half of the " + std::to_string(available) +
                                   " that others leave");
  }
  return ok();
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
  const size_t bytes = count * item_bytes;
  if (memory_in_use_ + bytes > memory_held_ && !fits_share(memory_in_use_ + bytes)) return nullptr;
  void* memory = nullptr;
  record(device_->allocate(memory, bytes));
  if (!ok()) return nullptr;
  memory_in_use_ += bytes;
  memory_held_ = std::max(memory_held_, memory_in_use_);
  peak_memory_ = std::max(peak_memory_, memory_in_use_);
  return memory;
}

void Context::release(void* memory, size_t bytes) {
  memory_in_use_ -= bytes;
  if (overdue_) overdue_ = busy();  // Freeing is queued, and must not pass for the work that hung.
  if (reachable()) device_->release(memory, bytes);
}

void Context::transfer(Direction direction, void* to, size_t room, const void* from, size_t bytes) {
  if (bytes == 0 || !require(bytes <= room, "a copy does not fit its destination")) return;
  if (!begin_call(Error::device_failure, "a copy")) return;
  if (direction == Direction::upload) counters_.bytes_uploaded += bytes;
  if (direction == Direction::download) counters_.bytes_downloaded += bytes;
  record(device_->copy(to, from, bytes));
}

// CUDA's copies of pageable memory block, and one that timed out would outlive the caller's buffer.
void Context::transfer_and_wait(Direction direction, void* to, size_t room, const void* from, size_t bytes) {
  if (relay_ == nullptr || bytes == 0 || bytes > room) {
    transfer(direction, to, room, from, bytes);
    wait();
    return;
  }
  const bool up = direction == Direction::upload;
  for (size_t done = 0; done < bytes && usable(); done += relay_bytes) {
    const size_t some = std::min(relay_bytes, bytes - done);
    std::byte* target = static_cast<std::byte*>(to) + done;
    const std::byte* source = static_cast<const std::byte*>(from) + done;
    if (up) std::memcpy(relay_, source, some);
    transfer(direction, up ? target : relay_, some, up ? relay_ : source, some);
    if (wait().ok() && !up) std::memcpy(target, relay_, some);
  }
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
  // Memory that a hung device may yet write is not freed.
  if (bytes_ == 0 || !context_.reachable() || !context_.wait_for(nullptr)) return;
  if (event_ != nullptr) context_.device_->release_event(event_);
  context_.device_->release_pinned(memory_);
}

bool Staging::settle() {
  if (context_.usable() && event_ != nullptr) context_.wait_for(event_);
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
