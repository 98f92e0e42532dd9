// Starting threads, their slow paths into the heap, and scrubbing their frames.
#include "vm/runtime/thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>

namespace jackdaw::vm {
namespace {

struct Launch {
  Runtime& runtime;
  int64_t id;
  std::function<void(Thread&)> body;
};

[[noreturn]] void fail_memory() { fail(ErrorKind::Resource, "out of memory"); }

// Register 0 keeps the frame's code alive: if it does not hold the procedure, it gets the code itself.
void scrub_frame(Value* frame, int registers, uint64_t live, Value code) {
  const uint64_t in_use = registers < kTrackedRegisters ? (uint64_t{1} << registers) - 1 : ~uint64_t{0};
  for (uint64_t dead = in_use & ~live; dead != 0; dead &= dead - 1) frame[std::countr_zero(dead)] = 0;
  if (!(live & 1)) frame[0] = code;
}

}  // namespace

Thread::Thread(Runtime& shared, int64_t thread_id) : runtime(shared), id(thread_id) {
  mutator = jd_attach(runtime.heap);
  if (!mutator) fail(ErrorKind::Resource, jd_last_error());
  stack_.base = stack_.clean = stack_.top = memory_.base();
  oldest_frame = stack_.base + 1;
  limit = oldest_frame + kMaxStackWords;
  jd_add_stack(mutator, &stack_);
  jd_push_frame(mutator, &state_frame_, state, kThreadStates);
  sem_init(&wakeups_, 0, 0);

  const std::lock_guard lock(runtime.threads_mutex);
  runtime.threads[id] = this;
  if (runtime.finished) request(kTerminate);
}

Thread::~Thread() {
  if (in_monitor) runtime.monitor.unlock();
  {
    const std::lock_guard lock(runtime.threads_mutex);
    runtime.threads[id] = nullptr;
  }
  fp = nullptr;
  scrub();
  jd_detach(mutator);
  sem_destroy(&wakeups_);
}

int64_t Thread::start(Runtime& runtime, std::function<void(Thread&)> body) {
  const std::lock_guard lock(runtime.threads_mutex);
  if (runtime.threads.size() >= kMaxThreads)
    fail(ErrorKind::Resource, "too many threads: the limit is " + std::to_string(kMaxThreads));
  if (!runtime.threads.empty()) runtime.threaded = true;
  auto* launch = new Launch{runtime, runtime.next_thread_id, std::move(body)};

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kNativeStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  sigset_t blocked;  // Ctrl-C goes to the REPL's thread, which unblocks it
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  if (runtime.threaded) sigaddset(&blocked, SIGINT);
  pthread_attr_setsigmask_np(&attributes, &blocked);
  pthread_t handle;
  const int failure = pthread_create(&handle, &attributes, run, launch);
  pthread_attr_destroy(&attributes);
  if (failure) {
    delete launch;
    fail(ErrorKind::Resource, "the system refused another thread");
  }
  runtime.threads[runtime.next_thread_id] = nullptr;
  return runtime.next_thread_id++;
}

void* Thread::run(void* argument) {
  std::unique_ptr<Launch> launch(static_cast<Launch*>(argument));
  Runtime& runtime = launch->runtime;
  const int64_t id = launch->id;
  try {
    Thread thread(runtime, id);
    launch->body(thread);
  } catch (const Termination&) {  // NOLINT(bugprone-empty-catch): its work is to get here
  } catch (const Error& error) {  // one that could not be raised in Scheme
    std::fprintf(stderr, "jackdaw: error: %s\n", error.message.c_str());
    runtime.finish(1);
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
}

void Thread::scrub() {
  if (!fp) {
    stack_.top = stack_.clean = stack_.base;
    return;
  }
  if (pc) scrub_frame(fp, pc->site().registers, pc->site().live_before, pc->site().code);
  stack_.top = fp + (pc ? pc->site().registers : argument_count + 1);
  scrub_callers();
  memory_.note_top(stack_.top);
}

void Thread::trim_stack() { memory_.trim(fp + argument_count + 1); }

Value Thread::allocate_by(decltype(&jd_allocate_pinned) allocator, Type type, size_t slots,
                          size_t raw_bytes) {
  scrub();
  const jd_object* object = allocator(mutator, static_cast<jd_type>(type), slots, raw_bytes);
  if (!object) fail_memory();
  return reference(object, type);
}

Value Thread::ephemeron(Value key, Value value) {
  scrub();
  const jd_object* object = jd_ephemeron(mutator, key, value);
  if (!object) fail_memory();
  return reference(object, Type::Ephemeron);
}

Value Thread::make(Type type, std::initializer_list<Value> few_slots) {
  Value saved[4];
  std::ranges::copy(few_slots, saved);
  jd_frame frame;
  jd_push_frame(mutator, &frame, saved, few_slots.size());
  jd_object* object = jd_try_allocate(mutator, static_cast<jd_type>(type), few_slots.size(), 0);
  if (!object) {
    scrub();
    object = jd_allocate(mutator, static_cast<jd_type>(type), few_slots.size(), 0);
  }
  jd_pop_frame(mutator, &frame);
  if (!object) fail_memory();
  for (size_t i = 0; i < few_slots.size(); ++i) jd_slots(object)[i] = saved[i];
  return reference(object, type);
}

void Thread::poll_slowly() {
  if (jd_should_poll(mutator)) {
    scrub();
    jd_poll(mutator);
  }
  serve_requests();
}

// The limit is restored before the requests are read, and request() writes them in the other order, so none
// is missed. One to terminate stands for good.
void Thread::serve_requests() {
  if (in_monitor || limit.load()) return;
  limit = oldest_frame + kMaxStackWords;
  const int requests = requests_.fetch_and(kTerminate);
  if (requests & kTerminate) throw Termination{};
  if (requests & kInterrupt) fail(ErrorKind::Interrupt, "interrupted");
}

void Thread::request(Request what) {
  requests_ |= what;
  limit = nullptr;
  wake();
}

void Thread::sleep(double deadline) {
  const Parked parked(*this);
  double seconds = 0;
  const double fraction = std::modf(deadline > 0 ? std::min(deadline, 1e15) : 0, &seconds);
  const timespec until{static_cast<time_t>(seconds), static_cast<long>(fraction * 1e9)};
  sem_timedwait(&wakeups_, &until);
}

}  // namespace jackdaw::vm
