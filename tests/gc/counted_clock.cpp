#include "tests/gc/counted_clock.hpp"

#include <cstdint>
#include <ctime>
#include <optional>

namespace jackdaw::test {
namespace {

constexpr int64_t second_ns = 1'000'000'000;
constexpr int64_t tick_ns = 8000;  // about what a copy or a step does between two readings

thread_local std::optional<int64_t> counted_ns;

}  // namespace

CountedClock::CountedClock() { counted_ns = second_ns; }
CountedClock::~CountedClock() { counted_ns.reset(); }

// The linker's --wrap gives these their names.
int read_real_clock(clockid_t clock, timespec* time) asm("__real_clock_gettime");
int read_clock(clockid_t clock, timespec* time) asm("__wrap_clock_gettime");

int read_clock(clockid_t clock, timespec* time) {
  if (!counted_ns || clock != CLOCK_MONOTONIC) return read_real_clock(clock, time);
  const int64_t ns = *counted_ns += tick_ns;
  *time = {ns / second_ns, ns % second_ns};
  return 0;
}

}  // namespace jackdaw::test
