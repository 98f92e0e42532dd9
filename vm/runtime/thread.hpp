// A Scheme thread: a mutator, and a stack of frames.
//
// A function that takes a Thread may collect, so a Value that is needed after it must be in a Root. Functions
// root their own arguments.
//
// Registers are not cleared as they die. Instead, before anything that may collect, the thread scrubs its
// frames: it zeroes the registers that the compiler found dead. So no root is stale, and a dead variable
// keeps nothing alive. A flag in a frame's return address says that all older frames are scrubbed and have
// not run since; it ends the walk, and tells the heap how much of the stack is clean.
#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "vm/runtime/instruction.hpp"
#include "vm/runtime/limits.hpp"
#include "vm/runtime/memory.hpp"
#include "vm/runtime/runtime.hpp"
#include "vm/runtime/stack_memory.hpp"

namespace jackdaw::vm {

// The thread's roots outside its stack. vm/lib/ knows some by number.
enum ThreadState {
  kWinds,       // the active dynamic-winds, innermost first
  kHandlers,    // the exception handlers, likewise
  kParameters,  // an association list
  kRest,        // the newest Frame that is older than the stack's, or #f
  kRestWords,   // the size of all such frames
  kSelf,        // the SRFI 18 thread, or #f
  kCallerCode,  // keeps `tail_caller` alive
  kThreadStates
};

inline constexpr Value kScrubbed = 4;
inline const Instruction* caller_of(const Value* fp) {
  return to_address<const Instruction>(fp[-1] & ~kScrubbed);
}

class Thread {
 public:
  enum Request { kInterrupt = 1, kTerminate = 2, kRecheck = 4, kSample = 8 };
  bool is_terminated() const { return requests_ & kTerminate; }

  // Runs `body` on a new OS thread, and returns that thread's id. A mutator parks meanwhile.
  static int64_t start(Runtime&, std::function<void(Thread&)> body);

  // The interpreter says where it is before it calls anything that may collect or throw.
  void save(const Instruction* at, Value* frame) { pc = at, fp = frame; }
  void save_arguments(Value* frame, size_t count, const Instruction* tail_call = nullptr) {
    pc = nullptr, fp = frame, argument_count = count, tail_caller = tail_call;
  }

  // A zeroed object. Throws when the heap is full.
  Value allocate(Type type, size_t slots, size_t raw_bytes = 0) {
    const jd_object* object = jd_try_allocate(mutator, static_cast<jd_type>(type), slots, raw_bytes);
    return object ? reference(object, type) : allocate_by(jd_allocate_slow, type, slots, raw_bytes);
  }
  // The caller must write every raw byte.
  Value allocate_unfilled(Type type, size_t slots, size_t raw_bytes) {
    const jd_object* object = jd_try_allocate(mutator, static_cast<jd_type>(type), slots, raw_bytes);
    return object ? reference(object, type) : allocate_by(jd_allocate_unfilled, type, slots, raw_bytes);
  }
  Value allocate_pinned(Type type, size_t slots, size_t raw_bytes = 0) {
    return allocate_by(jd_allocate_pinned, type, slots, raw_bytes);
  }
  Value ephemeron(Value key, Value value);

  Value cons(Value first, Value rest) {
    const jd_object* pair = jd_try_allocate(mutator, static_cast<jd_type>(Type::Pair), 2, 0);
    if (!pair) return make(Type::Pair, {first, rest});
    jd_slots(pair)[0] = first;
    jd_slots(pair)[1] = rest;
    return reference(pair, Type::Pair);
  }
  Value make(Type, std::initializer_list<Value> few_slots);

  // Does not collect.
  void store(Value object, size_t slot, Value value) const {
    jd_store(mutator, object_of(object), slot, value);
  }

  // A long loop calls poll(), which lets a pause begin and throws if a request has come.
  bool should_poll() const { return jd_should_poll(mutator) || !limit.load(std::memory_order_relaxed); }
  void poll() {
    if (should_poll()) poll_slowly();
  }
  void poll_slowly();
  void let_pause() {  // and serves no request
    if (jd_should_poll(mutator)) pause();
  }
  void serve_requests();

  // Answers a profiler, if one has asked. That is what the thread has been doing.
  void sample(Activity activity) {
    if (requests_.load(std::memory_order_relaxed) & kSample) [[unlikely]]
      take_sample(activity);
  }

  // Comes before any call into the heap that collects.
  void scrub();
  void scrub_callers();

  // These two may be called from any thread, or from a signal handler.
  void request(Request);
  void wake() { sem_post(&wakeups_); }

  // Until woken, or until `deadline` in seconds of the Unix epoch. May return early.
  void sleep(double deadline);

  // Sees to it that a frame may start that far above the newest. The stack may move, and `fp` with it.
  void reserve_stack(size_t words) {
    if (fp + words >= stack_end()) grow_stack(words);
  }

  // Gives back the memory of a stack that was once deep.
  void trim_stack();

  // Calls check that their frame is in a window of the stack, which ends at `limit`. Otherwise the thread
  // scrubs, and moves the window. So however deep a recursion goes, a pause waits for few frames.
  static constexpr size_t kWindowWords = 8192;
  bool may_enter(const Value* frame) const {
    return from_address(limit.load(std::memory_order_relaxed)) - from_address(frame) <
           sizeof(Value) * kWindowWords;
  }
  void follow_stack();

  // It is null while a request waits.
  std::atomic<Value*> limit;
  const Instruction* pc = nullptr;  // null when the newest frame holds only a procedure and its arguments
  Value* fp = nullptr;              // null outside the interpreter
  size_t argument_count = 0;
  const Instruction* tail_caller = nullptr;  // while `pc` is null: the tail call that made the frame, if any
  Value* oldest_frame;
  Value state[kThreadStates] = {kNil, kNil, kNil, kFalse, 0, kFalse, 0};

  Runtime& runtime;
  jd_mutator* mutator;
  const int64_t id;
  const char* native_stack = nullptr;   // where the interpreter was entered
  size_t parks = 0, longest_scrub = 0;  // the second in words. Tests read them
  bool in_monitor = false;              // requests wait while it is held

 private:
  friend class Parked;
  friend class Unparked;

  Thread(Runtime&, int64_t thread_id, StackMemory&);
  ~Thread();
  static void* run(void* launch);
  Value allocate_by(decltype(&jd_allocate_pinned) allocator, Type, size_t slots, size_t raw_bytes);

  // Past the end there is room for two frames of any size, so calls need not know the size of theirs.
  size_t slack() const { return 2 * runtime.largest_frame + 8; }
  Value* stack_end() const {
    return memory_.base() + std::min(memory_.words() - std::min(slack(), memory_.words()), kMaxStackWords);
  }
  void grow_stack(size_t words);
  void stack_resized();
  void reset_limit();
  void pause();
  void take_sample(Activity);
  void scrub_frames();
  bool is_stack_oversized() const;

  StackMemory& memory_;
  size_t declared_words_ = 0;
  std::chrono::steady_clock::time_point was_deep_;
  jd_stack stack_{};
  jd_frame state_frame_{};
  std::atomic<int> requests_ = 0;
  int parked_ = 0;
  sem_t wakeups_{};
};

// A scope in which the thread touches no Value, so that pauses need not wait for it. Scopes nest.
class Parked {
 public:
  explicit Parked(Thread& thread) : thread_(thread) {
    if (thread_.parked_++ > 0) return;
    ++thread_.parks;
    thread_.scrub();
    jd_park(thread_.mutator);
  }
  Parked(const Parked&) = delete;
  ~Parked() {
    if (--thread_.parked_ == 0) jd_unpark(thread_.mutator);
  }

 private:
  Thread& thread_;
};

// A scope in which the thread may use the heap, whether or not it is inside a Parked one.
class Unparked {
 public:
  explicit Unparked(Thread& thread) : thread_(thread), depth_(std::exchange(thread.parked_, 0)) {
    if (depth_ > 0) jd_unpark(thread_.mutator);
  }
  Unparked(const Unparked&) = delete;
  ~Unparked() {
    thread_.parked_ = depth_;
    if (depth_ > 0) jd_park(thread_.mutator);
  }

 private:
  Thread& thread_;
  int depth_;
};

// A scope for work on the raw bytes of up to four objects, and on memory outside the heap. If it takes many
// steps, the objects are pinned and the thread parks, so that no pause waits for it. Take any views before.
// All other Values are stale afterwards.
class LongWork {
 public:
  // At a few nanoseconds each, these take some tens of microseconds.
  static constexpr size_t kBriefSteps = 16384;

  LongWork(Thread& thread, size_t steps, std::array<Value, 4> objects = {}) : is_long_(steps > kBriefSteps) {
    if (is_long_) [[unlikely]]
      new (&long_) Long(thread, objects);
  }
  LongWork(const LongWork&) = delete;
  ~LongWork() {
    if (is_long_) [[unlikely]]
      long_.~Long();
  }

 private:
  struct Long {
    Long(Thread&, const std::array<Value, 4>&);
    Long(const Long&) = delete;
    ~Long();

    jd_mutator* mutator;
    std::array<Value, 4> pinned;
    std::optional<Parked> parked;
  };

  bool is_long_;
  union {  // std::optional would clear it, which is much of what brief work costs
    Long long_;
  };
};

// Lets the buffer take that many more bytes without being copied.
void grow_buffer(Thread&, Buffer&, size_t more);
inline void make_room(Thread& t, Buffer& buffer, size_t more) {
  if (buffer.size() + more > buffer.capacity()) grow_buffer(t, buffer, more);
}

[[noreturn]] void fail_stack_overflow();

// Takes a mutex whose holder may collect: a thread that has to wait for it parks.
inline void lock_parked(Thread& thread, std::mutex& mutex) {
  if (mutex.try_lock()) return;
  const Parked parked(thread);
  mutex.lock();
}

class Lock {
 public:
  Lock(Thread& thread, std::mutex& mutex)
      : mutex_(thread.runtime.threaded.load(std::memory_order_relaxed) ? &mutex : nullptr) {
    if (mutex_) lock_parked(thread, mutex);
  }
  Lock(const Lock&) = delete;
  ~Lock() {
    if (mutex_) mutex_->unlock();
  }

 private:
  std::mutex* mutex_;
};

// A Value in a C++ scope that follows its object.
class Root {
 public:
  Root(Thread& thread, Value value) : mutator_(thread.mutator), value_(value) {
    jd_push_frame(mutator_, &frame_, &value_, 1);
  }
  Root(const Root&) = delete;
  ~Root() { jd_pop_frame(mutator_, &frame_); }

  operator Value() const { return value_; }
  Root& operator=(Value value) {
    value_ = value;
    return *this;
  }

 private:
  jd_mutator* mutator_;
  jd_frame frame_;
  Value value_;
};

}  // namespace jackdaw::vm
