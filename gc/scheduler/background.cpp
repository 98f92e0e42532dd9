#include "gc/scheduler/background.hpp"

namespace jackdaw {

// A second caller does not wait for the first, which wakes the thread anyway.
bool Background::start() {
  if (state_.fetch_or(starting) & (starting | quitting)) return state_ & started;
  const auto main = [](void* self) -> void* {
    static_cast<Background*>(self)->serve();
    return nullptr;
  };
  const std::optional<pthread_t> thread = start_thread(settings_, main, this);
  if (thread) thread_ = *thread;
  state_ ^= thread ? started : starting;
  return thread.has_value();
}

bool Background::wake() {
  if (!(state_ & started) && !start()) return false;
  if (!(state_.fetch_or(wanted) & (wanted | running))) state_.wake();
  return true;
}

void Background::await(uint32_t flags) {
  state_ |= flags;
  state_.await([&](uint32_t state) { return !(state & running) && (state & halting || !(state & wanted)); });
  state_ &= ~(flags | wanted);
}

bool Background::sleep(double ms) {
  const double end_ms = now_ms() + ms;
  for (uint32_t state = state_; !(state & quitting); state = state_) {
    const auto left_ns = static_cast<long>((end_ms - now_ms()) * 1e6);
    if (left_ns <= 0) return true;
    const timespec left{left_ns / 1'000'000'000, left_ns % 1'000'000'000};
    state_.sleep_if(state, &left);
  }
  return false;
}

void Background::stop() {
  if (!(state_.fetch_or(quitting) & started)) return;
  state_.wake();
  pthread_join(thread_, nullptr);
  state_ = quitting;
}

void Background::serve() {
  for (uint32_t state = state_; !(state & quitting); state = state_) {
    if ((state & (wanted | halting)) != wanted) {
      state_.sleep_if(state);
    } else if (state_.compare_exchange_strong(state, state ^ (wanted | running))) {
      if (step_()) state_ |= wanted;
      if (state_.fetch_and(~running) & awaited) state_.wake();
      // The scheduler gives even an idle thread a whole time slice now and then.
      if (settings_.priority == Priority::idle) sched_yield();
    }
  }
}

}  // namespace jackdaw
