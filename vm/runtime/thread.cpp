// Starting threads, their slow paths into the heap, and scrubbing their frames.
#include "vm/runtime/thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <future>

namespace jackdaw::vm {
namespace {

struct Launch {
  Runtime& runtime;
  int64_t id;
  std::function<void(Thread&)> body;
  StackMemory memory = {};
  std::optional<std::promise<bool>> attached = {};  // if the starter waits to hear that
};

// A stack that has been shallow for this long shrinks. So a program that recurses deep again and again does
// not pay for page faults each time.
constexpr std::chrono::seconds kTrimDelay{1};

[[noreturn]] void fail_memory() { fail(ErrorKind::Resource, "out of memory"); }

// Register 0 keeps the frame's code alive: if it does not hold the procedure, it gets the code itself.
void scrub_frame(Value* frame, int registers, uint64_t live, Value code) {
  const uint64_t in_use = registers < kTrackedRegisters ? (uint64_t{1} << registers) - 1 : ~uint64_t{0};
  for (uint64_t dead = in_use & ~live; dead != 0; dead &= dead - 1) frame[std::countr_zero(dead)] = 0;
  if (!(live & 1)) frame[0] = code;
}

}  // namespace

void fail_stack_overflow() {
  fail(ErrorKind::StackOverflow,
       "recursion is deeper than the limit of " + std::to_string(kMaxStackWords >> 17) + " MiB of frames");
}

LongWork::Long::Long(Thread& thread, const std::array<Value, 4>& objects)
    : mutator(thread.mutator), pinned(objects) {
  for (const Value object : pinned) {
    if (is_reference(object)) jd_pin(mutator, object_of(object));
  }
  parked.emplace(thread);
}

LongWork::Long::~Long() {
  parked.reset();
  for (const Value object : pinned) {
    if (is_reference(object)) jd_unpin(mutator, object_of(object));
  }
}

void grow_buffer(Thread& t, Buffer& buffer, size_t more) {
  const LongWork work(t, buffer.size());
  buffer.reserve(buffer.size() + more);
}

Thread::Thread(Runtime& shared, int64_t thread_id, StackMemory& memory)
    : runtime(shared), id(thread_id), memory_(memory) {
  mutator = jd_attach(runtime.heap);
  if (!mutator) fail(ErrorKind::Resource, jd_last_error());
  stack_.base = stack_.clean = stack_.top = memory_.base();
  oldest_frame = stack_.base + 1;
  jd_add_stack(mutator, &stack_);
  jd_push_frame(mutator, &state_frame_, state, kThreadStates);
  sem_init(&wakeups_, 0, 0);

  const std::lock_guard lock(runtime.threads_mutex);
  runtime.threads[id] = this;
  reset_limit();
  if (runtime.finished) request(kTerminate);
}

Thread::~Thread() {
  if (in_monitor) runtime.monitor.unlock();
  {
    const std::lock_guard lock(runtime.threads_mutex);
    runtime.threads[id] = nullptr;
  }
  fp = nullptr;
  scrub_frames();
  if (declared_words_ > 0)
    jd_adjust_external(mutator, -static_cast<int64_t>(sizeof(Value) * declared_words_));
  jd_detach(mutator);
  sem_destroy(&wakeups_);
}

// Where address space is short, the new thread may be unable to attach. That is its starter's error.
int64_t Thread::start(Runtime& runtime, std::function<void(Thread&)> body) {
  std::unique_lock lock(runtime.threads_mutex);
  if (runtime.threads.size() >= kMaxThreads)
    fail(ErrorKind::Resource, "too many threads: the limit is " + std::to_string(kMaxThreads));
  if (!runtime.threads.empty()) runtime.threaded = frees_aside = true;
  const int64_t id = runtime.next_thread_id++;
  std::unique_ptr<Launch> launch(new Launch{runtime, id, std::move(body)});
  std::future<bool> attached;
  if (address_space_limit() != SIZE_MAX) attached = launch->attached.emplace().get_future();
  runtime.threads[id] = nullptr;

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, native_stack_bytes());
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  sigset_t blocked;  // Ctrl-C and Ctrl-Z go to the first thread, which may be the REPL's
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  if (runtime.threaded) sigaddset(&blocked, SIGINT), sigaddset(&blocked, SIGTSTP);
  pthread_attr_setsigmask_np(&attributes, &blocked);
  pthread_t handle;
  const int failure = pthread_create(&handle, &attributes, run, launch.get());
  pthread_attr_destroy(&attributes);
  if (failure)
    runtime.threads.erase(id);
  else
    std::ignore = launch.release();
  lock.unlock();
  if (failure || (attached.valid() && !attached.get()))
    fail(ErrorKind::Resource, "the system refused another thread");
  return id;
}

void* Thread::run(void* argument) {
  std::unique_ptr<Launch> launch(static_cast<Launch*>(argument));
  Runtime& runtime = launch->runtime;
  const int64_t id = launch->id;
  const auto give_up = [&](const char* message) {  // on an error that could not be raised in Scheme
    if (launch->attached) return launch->attached->set_value(false);
    std::fprintf(stderr, "jackdaw: error: %s\n", message);
    runtime.finish(1);
  };
  begin_native_stack();
  try {
    Thread thread(runtime, id, launch->memory);
    if (launch->attached) launch->attached->set_value(true);
    launch->attached.reset();
    launch->body(thread);
  } catch (const Termination&) {  // NOLINT(bugprone-empty-catch): its work is to get here
  } catch (const Error& error) {
    give_up(error.message.c_str());
  } catch (const std::bad_alloc&) {
    give_up("out of memory");
  }
  launch.reset();
  const std::lock_guard lock(runtime.threads_mutex);
  runtime.threads.erase(id);
  runtime.threads_changed.notify_all();
  return nullptr;
}

void Thread::scrub_callers() {
  Value* frame = fp;
  while (frame != oldest_frame && !(frame[-1] & kScrubbed)) {
    const Instruction* call = caller_of(frame);
    frame[-1] |= kScrubbed;
    frame -= call->a;
    scrub_frame(frame, call->a - 1, call->site().live_after, call->site().code);
  }
  stack_.clean = std::min(stack_.clean, frame - 1);
  longest_scrub = std::max<size_t>(longest_scrub, fp - frame);
}

void Thread::scrub_frames() {
  if (!fp) {
    stack_.top = stack_.clean = stack_.base;
    return;
  }
  if (pc) scrub_frame(fp, pc->site().registers, pc->site().live_before, pc->site().code);
  stack_.top = fp + (pc ? pc->site().registers : argument_count + 1);
  state[kCallerCode] = !pc && tail_caller ? tail_caller->site().code : 0;
  scrub_callers();
}

void Thread::scrub() {
  scrub_frames();
  if (memory_.words() <= StackMemory::kKeptWords) return;
  const auto now = std::chrono::steady_clock::now();
  if (!is_stack_oversized()) was_deep_ = now;
  if (now - was_deep_ > kTrimDelay) trim_stack();
}

bool Thread::is_stack_oversized() const {
  return memory_.words() > std::max(StackMemory::kKeptWords, 4 * (stack_.top - stack_.base + slack()));
}

void Thread::trim_stack() {
  scrub_frames();
  if (!is_stack_oversized()) return;
  const size_t words = 2 * (stack_.top - stack_.base + slack());
  jd_park(mutator);
  memory_.shrink(words);
  jd_unpark(mutator);
  stack_resized();
}

// Frames hold no address of another, so they may move.
void Thread::grow_stack(size_t words) {
  const size_t frame = fp - stack_.base, top = stack_.top - stack_.base, clean = stack_.clean - stack_.base;
  if (frame + words >= kMaxStackWords) fail_stack_overflow();
  if (!memory_.grow(frame + words + slack() + 1))
    fail(ErrorKind::StackOverflow,
         "out of memory, in a recursion with " + std::to_string(frame >> 17) + " MiB of frames");
  stack_.base = memory_.base();
  stack_.top = stack_.base + top;
  stack_.clean = stack_.base + clean;
  oldest_frame = stack_.base + 1;
  fp = stack_.base + frame;
  was_deep_ = std::chrono::steady_clock::now();
  stack_resized();
}

void Thread::stack_resized() {
  const size_t before = std::exchange(declared_words_, memory_.words());
  jd_adjust_external(mutator, static_cast<int64_t>(sizeof(Value) * (declared_words_ - before)));
  reset_limit();
}

// The limit is written before the requests are read, and request() writes them in the other order, so none
// is missed.
void Thread::reset_limit() {
  limit = std::min(stack_end() - 1, (fp ? fp : oldest_frame) + kWindowWords / 2);
  if (requests_ != 0) limit = nullptr;
}

// The first touch of a huge page is slow too, so it is made ahead of the frames, and parked.
void Thread::follow_stack() {
  if (runtime.threaded.load(std::memory_order_relaxed) && fp > oldest_frame + kWindowWords / 2) {
    const Parked parked(*this);
    if (stack_.top + kWindowWords < stack_end()) stack_.top[kWindowWords] = 0;
  }
  reset_limit();
}

// A call stands for at least the kilobyte that the heap hands out at a time.
Value Thread::allocate_by(decltype(&jd_allocate_pinned) allocator, Type type, size_t slots,
                          size_t raw_bytes) {
  scrub();
  if (const size_t outside = large_block_bytes.load(std::memory_order_relaxed);
      outside > 8 * kLargeBlock && outside > memory_limit() / 16)
    check_room(sizeof(Value) * slots + raw_bytes + 1024);
  if (runtime.profiler) runtime.profiler->before_allocation(*this), sample(Activity::Scheme);
  const jd_object* object = allocator(mutator, static_cast<jd_type>(type), slots, raw_bytes);
  if (!object) fail_memory();
  if (runtime.profiler) {
    sample(Activity::Collector);
    runtime.profiler->after_allocation(*this, reference(object, type));
  }
  return reference(object, type);
}

Value Thread::ephemeron(Value key, Value value) {
  const Root saved_key(*this, key), saved_value(*this, value);
  scrub();
  const jd_object* object = jd_ephemeron(mutator, saved_key, saved_value);
  if (!object) fail_memory();
  return reference(object, Type::Ephemeron);
}

Value Thread::make(Type type, std::initializer_list<Value> few_slots) {
  Value saved[4];
  std::ranges::copy(few_slots, saved);
  jd_frame frame;
  jd_push_frame(mutator, &frame, saved, few_slots.size());
  struct Pop {
    ~Pop() { jd_pop_frame(mutator, frame); }
    jd_mutator* mutator;
    jd_frame* frame;
  } const pop{mutator, &frame};
  const Value object = allocate(type, few_slots.size());
  std::copy_n(saved, few_slots.size(), jd_slots(object_of(object)));
  return object;
}

void Thread::take_sample(Activity activity) {
  requests_ &= ~kSample;
  reset_limit();
  runtime.profiler->sample(*this, activity);
}

void Thread::pause() {
  scrub();
  sample(Activity::Scheme);
  jd_poll(mutator);
  sample(Activity::Collector);
}

void Thread::poll_slowly() {
  sample(Activity::Scheme);
  let_pause();
  serve_requests();
}

// A request to terminate stands for good.
void Thread::serve_requests() {
  if (in_monitor || limit.load()) return;
  const int requests = requests_.fetch_and(kTerminate | kSample);
  reset_limit();
  if (requests & kTerminate) throw Termination{};
  if (requests & kInterrupt) fail(ErrorKind::Interrupt, "interrupted");
}

void Thread::request(Request what) {
  requests_ |= what;
  limit = nullptr;
  if (what == kInterrupt || what == kTerminate) wake();
}

void Thread::sleep(double deadline) {
  trim_stack();
  const Parked parked(*this);
  double seconds = 0;
  const double fraction = std::modf(deadline > 0 ? std::min(deadline, 1e15) : 0, &seconds);
  const timespec until{static_cast<time_t>(seconds), static_cast<long>(fraction * 1e9)};
  sem_timedwait(&wakeups_, &until);
}

}  // namespace jackdaw::vm
