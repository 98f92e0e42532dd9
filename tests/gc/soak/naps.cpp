#include "tests/gc/soak/naps.hpp"

#include <pthread.h>
#include <sys/time.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "gc/base/arithmetic.hpp"

namespace jackdaw::soak {
namespace {

constexpr uint64_t longest_nap_ns = 2'000'000;

std::atomic<uint64_t> naps{0};

void nap(int /*signal*/) {
  const int saved = errno;
  const timespec length{
      0, static_cast<long>(mix(naps.fetch_add(1, std::memory_order_relaxed)) % longest_nap_ns)};
  nanosleep(&length, nullptr);
  errno = saved;
}

}  // namespace

void start_napping() {
  struct sigaction action{};
  action.sa_handler = nap;
  action.sa_flags = SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  const itimerval every_tick{.it_interval = {0, 1}, .it_value = {0, 1}};
  setitimer(ITIMER_PROF, &every_tick, nullptr);
}

// The linker's --wrap gives these their names. The heap's threads would otherwise block the signal.
int set_real_mask(pthread_attr_t* attributes, const sigset_t* mask) asm("__real_pthread_attr_setsigmask_np");
int set_mask(pthread_attr_t* attributes, const sigset_t* mask) asm("__wrap_pthread_attr_setsigmask_np");

int set_mask(pthread_attr_t* attributes, const sigset_t* mask) {
  sigset_t rest = *mask;
  sigdelset(&rest, SIGPROF);
  return set_real_mask(attributes, &rest);
}

}  // namespace jackdaw::soak
