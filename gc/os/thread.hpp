// Starts the library's own threads, so that they take nothing over from whichever host thread needs them
// first, and keeps the library's writes from raising signals.
#pragma once

#include <pthread.h>

#include <csignal>
#include <optional>

#include "gc/os/limits.hpp"

namespace jackdaw {

// An idle thread runs only on a CPU that nothing else wants, and cannot leave that class again.
enum class Priority { normal, idle };

struct ThreadSettings {
  const char* name;
  const CpuSet& cpus;
  Priority priority = Priority::normal;
  size_t stack_bytes = 512 << 10;  // nothing in the collector recurses
};

// The thread blocks all signals. Empty if the system refuses.
std::optional<pthread_t> start_thread(const ThreadSettings& settings, void* (*main)(void*), void* argument);

// While this lasts, a write to a closed pipe or past the limit on file sizes fails without a signal.
class QuietWrites {
 public:
  QuietWrites();
  QuietWrites(const QuietWrites&) = delete;
  QuietWrites& operator=(const QuietWrites&) = delete;
  ~QuietWrites();

 private:
  sigset_t mask_before_{}, ours_{};
};

}  // namespace jackdaw
