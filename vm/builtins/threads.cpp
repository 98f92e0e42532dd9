// What SRFI 18 is built on: OS threads, one monitor, a way to sleep until woken, and an atomic swap.
#include <thread>
#include <utility>

#include "vm/builtins/checks.hpp"
#include "vm/interpreter/interpreter.hpp"
#include "vm/runtime/numbers.hpp"

namespace jackdaw::vm {
namespace {

// Takes a pair of thunks. The new thread runs the car, puts the result in its place, and runs the cdr.
Value spawn(Thread& t, Arguments a) {
  Value* slot = jd_handle_new(t.mutator, a[0]);
  if (!slot) throw std::bad_alloc();
  std::shared_ptr<Value> handle(slot, [heap = t.runtime.heap](Value* freed) { jd_handle_free(heap, freed); });
  const Parked parked(t);
  return fixnum(Thread::start(t.runtime, [handle = std::move(handle)](Thread& child) mutable {
    const Root steps(child, *std::exchange(handle, nullptr));
    const Value result = run(child, car(steps));
    child.store(steps, 0, result);
    run(child, cdr(steps));
  }));
}

// A thread that was terminated meanwhile has lost its mutexes, and must change nothing more.
Value enter_monitor(Thread& t, Arguments) {
  lock_parked(t, t.runtime.monitor);
  t.in_monitor = true;
  if (t.is_terminated()) throw Termination{};
  return kUnspecified;
}

Value leave_monitor(Thread& t, Arguments) {
  t.in_monitor = false;
  t.runtime.monitor.unlock();
  return kUnspecified;
}

// Outside the monitor meanwhile. A wake-up that comes before the sleep is not lost.
Value wait_in_monitor(Thread& t, Arguments a) {
  leave_monitor(t, a);
  t.sleep(a[0] == kFalse ? HUGE_VAL : to_double(a[0]));
  t.poll();
  return enter_monitor(t, a);
}

// A thread that is still starting has yet to look at what it would be woken for.
template <bool kTerminates>
Value signal_thread(Thread& t, Arguments a) {
  const std::lock_guard lock(t.runtime.threads_mutex);
  const auto entry = t.runtime.threads.find(fixnum_value(a[0]));
  if (entry == t.runtime.threads.end() || !entry->second) return kUnspecified;
  if (kTerminates) entry->second->request(Thread::kTerminate);
  entry->second->wake();
  return kUnspecified;
}

// (%swap-first-field! record old new) gives what the field held, and stores if that was `old`. The heap has
// no atomic store with a barrier, so a lock that the address picks makes the two one step. No object moves
// while a thread holds or awaits it.
Value swap_first_field(Thread& t, Arguments a) {
  struct alignas(64) SpinLock {
    std::atomic_flag is_held;
  };
  static SpinLock locks[61];
  std::atomic_flag& is_held = locks[a[0] / sizeof(Value) % std::size(locks)].is_held;
  while (is_held.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  const Value held = __atomic_load_n(slots(a[0]) + 1, __ATOMIC_ACQUIRE);
  if (held == a[1]) t.store(a[0], 1, a[2]);
  is_held.clear(std::memory_order_release);
  return held;
}

Value post_failure(Thread& t, Arguments a) {
  std::string report(as_utf8(t, a[0]));
  const std::lock_guard lock(t.runtime.threads_mutex);
  t.runtime.failures[t.id] = std::move(report);
  return kUnspecified;
}

Value withdraw_failure(Thread& t, Arguments a) {
  const std::lock_guard lock(t.runtime.threads_mutex);
  if (is_fixnum(a[0])) t.runtime.failures.erase(fixnum_value(a[0]));
  return kUnspecified;
}

Value yield(Thread& t, Arguments) {
  const Parked parked(t);
  std::this_thread::yield();
  return kUnspecified;
}

constexpr Builtin kThreadBuiltins[] = {
    {"%spawn", 1, 1, spawn},
    {"%thread-id", 0, 0, [](Thread& t, Arguments) { return fixnum(t.id); }},
    {"%enter-monitor", 0, 0, enter_monitor},
    {"%leave-monitor", 0, 0, leave_monitor},
    {"%wait", 1, 1, wait_in_monitor},
    {"%wake", 1, 1, signal_thread<false>},
    {"%terminate", 1, 1, signal_thread<true>},
    {"%swap-first-field!", 3, 3, swap_first_field},
    {"%post-failure", 1, 1, post_failure},
    {"%withdraw-failure", 1, 1, withdraw_failure},
    {"%end-thread", 0, 0, [](Thread&, Arguments) -> Value { throw Termination{}; }},
    {"thread-yield!", 0, 0, yield},
};

}  // namespace

std::span<const Builtin> thread_builtins() { return kThreadBuiltins; }

}  // namespace jackdaw::vm
