// gc_soak SECONDS FIRST_SEED runs random scenarios, one seed after another: see scripts/soak.
//
// Each runs in a process of its own, so that a crash, a sanitizer's report or a hang still gets its seed.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "gc/base/error.hpp"
#include "gc/heap/heap.hpp"
#include "gc/os/clock.hpp"
#include "tests/gc/model/random.hpp"
#include "tests/gc/model/scenario.hpp"
#include "tests/gc/sanitizers.hpp"
#include "tests/gc/soak/naps.hpp"
#include "tests/gc/soak/refusals.hpp"

namespace jackdaw::soak {
namespace {

constexpr unsigned seconds_until_hung = 300;

// Counts from the last step, since a whole scenario with verify=on under TSan can take longer.
void restart_watchdog() { alarm(seconds_until_hung); }

volatile std::sig_atomic_t interrupted = 0;

void on_interruption(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
}

struct Trial {
  model::Scenario scenario;
  bool emulated;
  unsigned refusal_odds;
  bool naps;
};

struct Totals {
  uint64_t scenarios, minor_collections, full_collections, cycles, undone_copies, evacuated_bytes,
      objects_checked, heaps_refused;
};

Trial random_trial(uint64_t seed) {
  model::Random random(seed ^ 0x50a4);
  const bool cycling = random.one_in(2);
  model::Scenario scenario = (cycling ? model::cycling_scenario : model::random_scenario)(seed);
  scenario.before_step = restart_watchdog;
  if (!cycling && random.one_in(10)) scenario.steps *= 8;
  if (random.one_in(cycling ? 20 : 2)) scenario.options += ",verify=on";
  // The sanitizers' own locks do not survive a fork beside other threads, and TSan cannot follow fibers.
  const bool emulated =
      !test::thread_sanitized && scenario.largest_shape <= 10'000 && random.one_in(cycling ? 50 : 8);
  if (emulated) {
    scenario.options += ",gpu=emulated";
    scenario.steps /= cycling ? 20 : 4;  // its collections take a hundred times as long
  }
  scenario.forks = random.one_in(2) && !test::thread_sanitized &&
                   !(test::sanitized && (emulated || scenario.mutators > 1));
  // A fiber's stack has no room for a signal.
  return {scenario, emulated, random.one_of({0U, 0U, 0U, 20U, 60U}), !emulated && random.one_in(2)};
}

// What the kernel has in the heap's range must be within what the heap has counted. A huge page may reach
// beyond the last object of each part, and a large hole keeps a page at each end.
void check_resident_size(jd_heap* heap) {
  heap->committer.stop_thread();
  const HeapLock lock(*heap);
  const Space& space = heap->space;
  std::vector<unsigned char> pages(space.reservation.words() * word_bytes / page_bytes());
  if (mincore(space.reservation.base(), pages.size() * page_bytes(), pages.data()) != 0)
    fatal("mincore failed");
  const size_t resident =
      std::ranges::count_if(pages, [](unsigned char page) { return page & 1; }) * page_bytes();
  size_t allowed = space.committed_bytes() + 2 * huge_page_bytes;
  space.large.for_each([&](const Word*) { allowed += 2 * page_bytes(); });
  if (resident > allowed) fatal("%zu bytes are resident, but the accounts allow for %zu", resident, allowed);
}

void run_trial(const Trial& trial, Totals& totals) {
  const int64_t mapped_before = mapped_bytes();
  if (trial.naps) start_napping();
  refuse_one_in(trial.refusal_odds, trial.scenario.seed);
  if (jd_heap* heap = jd_heap_create(trial.scenario.heap_options().c_str())) {
    const model::Outcome outcome = model::run_on(heap, trial.scenario);
    if (!outcome.failure.empty()) fatal("%s", outcome.failure.c_str());
    if (!test::sanitized && !trial.emulated && trial.refusal_odds == 0) check_resident_size(heap);
    jd_heap_destroy(heap);
    totals.cycles += outcome.stats.cycles;
    totals.undone_copies += outcome.stats.undone_copies;
    totals.evacuated_bytes += outcome.stats.work.evacuated_bytes;
    totals.minor_collections += outcome.stats.minor_count;
    totals.full_collections += outcome.stats.full_count;
    totals.objects_checked += outcome.objects_checked;
  } else {
    if (trial.refusal_odds == 0 || !*jd_last_error()) fatal("no heap: %s", jd_last_error());
    ++totals.heaps_refused;
  }
  if (mapped_bytes() != mapped_before) fatal("%" PRId64 " bytes stay mapped", mapped_bytes() - mapped_before);
  ++totals.scenarios;
}

bool passes(uint64_t seed, Totals& totals) {
  const Trial trial = random_trial(seed);
  if (fork() == 0) {
    on_interruption(SIG_DFL);
    restart_watchdog();
    run_trial(trial, totals);
    std::exit(0);
  }
  int status = -1;
  wait(&status);
  if (status != 0)
    std::printf("%s with seed %" PRIu64 " (%s): %u mutators, %s\n", interrupted ? "Stopped" : "FAILED", seed,
                !WIFSIGNALED(status)          ? "see above"
                : WTERMSIG(status) == SIGALRM ? "it hangs"
                                              : strsignal(WTERMSIG(status)),
                trial.scenario.mutators, trial.scenario.heap_options().c_str());
  return status == 0;
}

}  // namespace
}  // namespace jackdaw::soak

int main(int argc, char** argv) {
  using namespace jackdaw;
  if (argc != 3) {
    std::fputs("usage: gc_soak SECONDS FIRST_SEED\n", stderr);
    return 2;
  }
  const double start_ms = now_ms(), end_ms = start_ms + 1000 * std::strtod(argv[1], nullptr);
  auto& totals = *static_cast<soak::Totals*>(
      mmap(nullptr, sizeof(soak::Totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

  soak::on_interruption([](int) { soak::interrupted = 1; });  // so that the totals are still printed
  uint64_t seed = std::strtoull(argv[2], nullptr, 10);
  bool passed = true;
  do {
    passed = soak::passes(seed++, totals);
  } while (passed && !soak::interrupted && now_ms() < end_ms);

  std::printf("%" PRIu64 " scenarios passed in %.0f s: %" PRIu64 " minor and %" PRIu64
              " full collections, %" PRIu64 " cycles, %" PRIu64 " copies undone, %" PRIu64
              " MiB evacuated, %" PRIu64 " objects compared, %" PRIu64 " heaps refused cleanly\n",
              totals.scenarios, (now_ms() - start_ms) / 1000, totals.minor_collections,
              totals.full_collections, totals.cycles, totals.undone_copies, totals.evacuated_bytes / MiB,
              totals.objects_checked, totals.heaps_refused);
  return passed ? 0 : 1;
}
