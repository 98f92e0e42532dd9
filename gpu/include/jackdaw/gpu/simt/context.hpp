// A context owns one device's stream and memory, and remembers the first thing that went wrong.
//
// Work runs in the order given, and most calls return before it has run. After a failure every call does
// nothing, so a caller queues a whole job and checks once, with wait(). Until wait() has returned ok, results
// mean nothing. One thread at a time may use a context; it need not be the thread that made it.
#pragma once

#include <jackdaw/gpu/simt/atomic.hpp>
#include <jackdaw/gpu/simt/span.hpp>
#include <jackdaw/gpu/simt/status.hpp>

#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <string_view>

namespace jackdaw::gpu {

enum class Backend { cuda, emulated };

using Duration = std::chrono::nanoseconds;
inline constexpr Duration forever = Duration::max();

// How a context treats the device's other users, in this process and in others.
enum class Tenancy {
  // Works in CUDA's primary context, beside the program's own CUDA code, and may take all memory.
  owner,
  // Works in a CUDA context of its own, which cudaDeviceReset leaves alone and the destructor gives back.
  // Never takes more memory than it leaves free, nor a device that admits only one process.
  guest,
};

struct ContextOptions {
  Backend backend = Backend::cuda;
  int device = 0;                  // CUDA's number for it
  size_t memory_limit = SIZE_MAX;  // on all Buffers together
  uint64_t seed = 1;               // of the emulator's schedule
  uint32_t emulated_blocks = 4;    // how many blocks the emulator keeps resident
  Tenancy tenancy = Tenancy::owner;
  // A longer wait fails with Error::timed_out. With a limit, the device never touches the caller's memory:
  // upload and download go through a pinned buffer.
  Duration wait_limit = forever;
};

struct DeviceInfo {
  std::string name;
  uint32_t multiprocessors = 0;
  uint32_t shared_bytes = 0;  // the most that a block may have
  size_t memory_bytes = 0;
};

// Running totals of work.
struct Counters {
  uint64_t device_calls = 0;  // allocations, copies, fills and launches
  uint64_t launches = 0;
  uint64_t bytes_uploaded = 0;
  uint64_t bytes_downloaded = 0;
  uint64_t atomics = 0;      // read-modify-writes outside shared memory; the emulator only
  uint64_t words_moved = 0;  // 32-bit words that kernels read or wrote through a Span; the emulator only
};

// How a kernel reports bad input. The kernel must still end, and later ones must stay within their buffers.
class Alarm {
 public:
  explicit Alarm(uint32_t* word) : word_(word) {}
  // An earlier kernel's error stays, as it is the cause of what follows.
  JACKDAW_DEVICE void raise(Error error) const {
    if (atomic_load(*word_) == 0) atomic_store(*word_, static_cast<uint32_t>(error));
  }

 private:
  uint32_t* word_;  // in pinned host memory, so that checking it costs no copy
};

namespace internal {
class Device;
struct Launch;
struct Access;
}  // namespace internal

class Context {
 public:
  // Check status() next: with no usable device it is Error::no_device, and says why.
  explicit Context(const ContextOptions& options = {});
  // Every Buffer and Staging must be gone by now. A device that is still busy after a timeout is leaked, with
  // all that it may yet write.
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  Backend backend() const { return options_.backend; }
  const DeviceInfo& info() const { return info_; }
  const Counters& counters() const { return counters_; }
  size_t memory_in_use() const { return memory_in_use_; }
  size_t peak_memory() const { return peak_memory_; }

  // What is known so far, without waiting.
  const Status& status() const { return status_; }
  bool ok() const { return status_.ok(); }
  // Waits for all work so far.
  const Status& wait();
  // Waits, then forgets the failure and returns it. A device that is missing, lost or still hung fails again.
  Status recover();
  // Whether queued work has yet to end, without waiting.
  bool busy();
  // For a context with a wait limit: all waits from now on, and one in progress, may take so long together.
  // Any thread may call this at any time.
  void limit_total_wait(Duration total) { wait_left_.store(total, std::memory_order_relaxed); }
  // Fails with Error::out_of_memory if a guest now holds more memory than others have left free.
  void check_share() { fits_share(memory_held_); }
  // Records a failure, unless there is one already.
  void fail(Error error, std::string_view message);
  // Fails with Error::bad_argument unless `condition` holds. Returns ok().
  bool require(bool condition, std::string_view message);
  Alarm alarm() const;

  // Loads every kernel in the program now. CUDA would load each at its first launch, in milliseconds.
  void preload();
  // Gives the memory of freed Buffers back to the driver. Until then it is kept for the next ones.
  void trim();
  // Makes the nth device call from now fail, counting from 1 as Counters::device_calls does. 0 disarms.
  void inject_failure(uint64_t nth) { failing_call_ = nth == 0 ? 0 : counters_.device_calls + nth; }

  // Each copies all of `from` to the start of `to`. Host memory may be reused as soon as they return, because
  // upload and download wait. For copies that overlap with the host's work, see Staging.
  template <class T>
  void upload(Span<T> to, std::span<const Same<T>> from) {
    transfer_and_wait(Direction::upload, to.data(), to.size_bytes(), from.data(), from.size_bytes());
  }
  template <class T>
  void download(std::span<std::remove_const_t<T>> to, Span<T> from) {
    transfer_and_wait(Direction::download, to.data(), to.size_bytes(), from.data(), from.size_bytes());
  }
  template <class T>
  void copy(Span<T> to, Span<const Same<T>> from) {
    transfer(Direction::within, to.data(), to.size_bytes(), from.data(), from.size_bytes());
  }

  // Waits for one small value. After a failure it is all zeros.
  template <class T>
  std::remove_const_t<T> read(Span<T> from, size_t index = 0) {
    static_assert(sizeof(T) <= mailbox_bytes);
    std::remove_const_t<T> value{};
    if (require(index < from.size(), "read past the end of a buffer")) {
      read_bytes(&value, from.data() + index, sizeof(T));
    }
    return value;
  }

  // Sets every byte.
  template <class T>
  void fill_bytes(Span<T> to, uint8_t byte) {
    fill(to.data(), to.size_bytes(), byte);
  }

 private:
  template <class T>
  friend class Buffer;
  friend class Staging;
  friend struct internal::Access;

  enum class Direction { upload, download, within };
  static constexpr size_t mailbox_bytes = 128;
  struct Mailbox;

  bool reachable() const;
  bool usable();
  bool begin_call(Error injected, const char* what);
  void record(Status status);
  bool wait_for(void* event);
  bool poll(void* event);
  bool fits_share(size_t bytes);

  void* allocate(size_t count, size_t item_bytes);
  void release(void* memory, size_t bytes);
  void transfer(Direction, void* to, size_t room, const void* from, size_t bytes);
  void transfer_and_wait(Direction, void* to, size_t room, const void* from, size_t bytes);
  void read_bytes(void* to, const void* from, size_t bytes);
  void fill(void* to, size_t bytes, uint8_t byte);

  ContextOptions options_;
  DeviceInfo info_;
  Counters counters_;
  Status status_;
  std::unique_ptr<internal::Device> device_;
  Mailbox* mailbox_ = nullptr;
  std::byte* relay_ = nullptr;  // pinned, and only with a wait limit
  std::atomic<Duration> wait_left_{forever};
  bool overdue_ = false;  // a wait has timed out, and the device has not been seen idle since
  size_t memory_in_use_ = 0;
  size_t memory_held_ = 0;  // the most in use since the last trim, which the pool keeps
  size_t peak_memory_ = 0;
  uint64_t failing_call_ = 0;
  int process_;
};

namespace internal {

// One kernel with its arguments, in the form that each back end starts.
struct Launch {
  const void* device_entry;  // null if nvcc did not compile the kernel
  void (*emulated_entry)(const void* kernel);
  const void* kernel;
  uint32_t threads;
  uint32_t shared_bytes;
};

enum class Residency { any, whole_grid };

// Puts a kernel on the list that Context::preload walks. A few stores, and no call to CUDA.
struct KernelRecord {
  explicit KernelRecord(const void* entry, void (*warm)(Context&) = nullptr) noexcept;
  const void* device_entry;
  void (*warm_up)(Context&);  // runs, and so loads, kernels that we cannot name
  const KernelRecord* next;
};

// What launch.hpp and the library's sources need of a context, and its users do not.
struct Access {
  static uint32_t resident_blocks(Context&, const Launch&);
  static void launch(Context&, const Launch&, size_t blocks, Residency);
  // Counts a launch that `start` makes by itself on the context's CUDA stream. It returns a cudaError_t.
  static void launch_foreign(Context&, int (*start)(void* stream, void* closure), void* closure);
};

}  // namespace internal
}  // namespace jackdaw::gpu
