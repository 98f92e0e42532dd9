#include "bench/workloads/memory/memory.h"

#include <cinttypes>
#include <cstdio>
#include <stdexcept>

#include "bench/workloads/programs/runner.hpp"

namespace jackdaw::bench {
namespace {

jd_heap* heap;

void on_pause(const jd_pause* pause, void* /*context*/) {
  const auto to_ns = [](double ms) { return static_cast<int64_t>(ms * 1e6); };
  report_pause(to_ns(pause->pause_ms), to_ns(pause->safepoint_ms), pause->live_bytes,
               pause->kind == JD_MINOR ? "minor" : "full");
  for (size_t i = 0; i < pause->phase_count; ++i)
    report_phase(to_ns(pause->phases[i].ms), pause->phases[i].name);
  std::printf("@detail %" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64 " %s\n", to_ns(pause->cpu_ms),
              to_ns(pause->assist_ms), to_ns(pause->stall_ms), pause->committed_bytes, pause->cause);
  if (const jd_cycle* cycle = pause->cycle)
    std::printf("@cycle %" PRId64 " %" PRIu64 "\n", to_ns(pause->start_ms - cycle->start_ms),
                cycle->live_bytes);
}

}  // namespace

std::string start_memory(size_t heap_mib, int workers, const std::string& options) {
  const std::string size = std::to_string(heap_mib) + "m";
  const std::string defaults =
      "min-heap=" + size + ",max-heap=" + size + ",workers=" + std::to_string(workers);
  heap = jd_heap_create((options.empty() ? defaults : defaults + ',' + options).c_str());
  if (!heap) throw std::runtime_error(jd_last_error());
  jd_define_type(heap, "object");
  jd_on_pause(heap, on_pause, nullptr);
  return jd_heap_options(heap);
}

mutator* attach_thread() {
  mutator* m = jd_attach(heap);
  if (!m) throw std::runtime_error(jd_last_error());
  return m;
}

void detach_thread(mutator* m) { jd_detach(m); }

void collect_everything(mutator* m) { jd_collect(m, JD_FULL); }

}  // namespace jackdaw::bench
