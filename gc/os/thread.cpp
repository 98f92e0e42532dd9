#include "gc/os/thread.hpp"

#include <link.h>
#include <sched.h>

#include <cerrno>
#include <span>

namespace jackdaw {
namespace {

// The C library cuts every module's thread-local data from each thread's stack.
size_t thread_local_bytes() {
  size_t bytes = 0;
  const auto add = [](dl_phdr_info* module, size_t, void* sum) {
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum))
      if (segment.p_type == PT_TLS) *static_cast<size_t*>(sum) += segment.p_memsz + segment.p_align;
    return 0;
  };
  dl_iterate_phdr(add, &bytes);
  return bytes;
}

// Read once, at loading: the loader's lock may be held by a stopped thread, or lost in a fork.
const size_t stack_overhead_bytes = thread_local_bytes();

}  // namespace

std::optional<pthread_t> start_thread(const ThreadSettings& settings, void* (*main)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, settings.stack_bytes + stack_overhead_bytes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_t thread{};
  const bool started = pthread_attr_setsigmask_np(&attributes, &all_signals) == 0 &&
                       pthread_create(&thread, &attributes, main, argument) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) return std::nullopt;

  pthread_setname_np(thread, settings.name);
  pthread_setaffinity_np(thread, sizeof settings.cpus, settings.cpus.data());
  const sched_param no_priority{};
  if (settings.priority == Priority::idle) pthread_setschedparam(thread, SCHED_IDLE, &no_priority);
  return thread;
}

QuietWrites::QuietWrites() {
  sigemptyset(&ours_);
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&ours_, signal);
  pthread_sigmask(SIG_BLOCK, &ours_, &mask_before_);
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : {SIGPIPE, SIGXFSZ})
    if (sigismember(&pending, signal)) sigdelset(&ours_, signal);  // the host's
}

QuietWrites::~QuietWrites() {
  const int saved = errno;
  const timespec at_once{};
  while (sigtimedwait(&ours_, nullptr, &at_once) > 0) {
  }
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
  errno = saved;
}

}  // namespace jackdaw
