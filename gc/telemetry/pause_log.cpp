#include "gc/telemetry/pause_log.hpp"

#include <fmt/format.h>

namespace jackdaw {

std::string to_json(const PauseRecord& pause) {
  fmt::memory_buffer line;
  const auto out = fmt::appender(line);
  fmt::format_to(
      out,
      R"({{"schema":{},"kind":"{}","cause":"{}","start_ms":{:.4f},"pause_ms":{:.4f},"safepoint_ms":{:.4f},)"
      R"("cpu_ms":{:.4f},"marker":"{}","phases":{{)",
      PauseLog::schema, pause.kind == JD_MINOR ? "minor" : "full", pause.cause, pause.start_ms,
      pause.pause_ms, pause.safepoint_ms, pause.cpu_ms, pause.marker);
  for (size_t i = 0; i < pause.phase_count; ++i)
    fmt::format_to(out, R"({}"{}":{:.4f})", i ? "," : "", pause.phases[i].name, pause.phases[i].ms);
  line.push_back('}');

  const jd_work& work = pause.work;
  for (const auto& [name, count] : {std::pair{"workers", pause.workers},
                                    {"live_bytes", pause.live_bytes},
                                    {"committed_bytes", pause.committed_bytes},
                                    {"copied_bytes", work.copied_bytes},
                                    {"kept_bytes", work.kept_bytes},
                                    {"promoted_bytes", work.promoted_bytes},
                                    {"evacuated_bytes", work.evacuated_bytes},
                                    {"traced_objects", work.traced_objects},
                                    {"root_slots", work.root_slots},
                                    {"remembered_slots", work.remembered_slots},
                                    {"steal_attempts", work.steal_attempts},
                                    {"steal_successes", work.steal_successes},
                                    {"deferred_copies", work.deferred_copies},
                                    {"contended_copies", work.contended_copies},
                                    {"chain_splitters", work.chain_splitters}})
    fmt::format_to(out, R"(,"{}":{})", name, count);
  if (pause.kind == JD_FULL) fmt::format_to(out, R"(,"marker_reason":{})", json_string(pause.marker_reason));
  if (pause.kind == JD_FULL ? pause.gpu_memory_bytes != 0 : work.gpu_launches != 0)
    for (const auto& [name, count] : {std::pair{"gpu_sent_bytes", work.gpu_sent_bytes},
                                      {"gpu_refreshed_bytes", work.gpu_refreshed_bytes},
                                      {"gpu_received_bytes", work.gpu_received_bytes},
                                      {"gpu_launches", work.gpu_launches},
                                      {"gpu_sweeps", work.gpu_sweeps},
                                      {"gpu_spills", work.gpu_spills},
                                      {"gpu_memory_bytes", pause.gpu_memory_bytes}})
      fmt::format_to(out, R"(,"{}":{})", name, count);
  fmt::format_to(out, R"(,"assist_ms":{:.4f},"stall_ms":{:.4f},"tenured":{},"undone":{},"cycle_phase":"{}")",
                 pause.assist_ms, pause.stall_ms, pause.tenured, pause.undone, pause.cycle_phase);
  if (const jd_cycle* cycle = pause.cycle)
    fmt::format_to(
        out, R"(,"cycle":{{"marker":"{}","cause":"{}","start_ms":{:.4f},"cpu_ms":{:.4f},"live_bytes":{}}})",
        cycle->marker, cycle->cause, cycle->start_ms, cycle->cpu_ms, cycle->live_bytes);
  if (*pause.last_thread) fmt::format_to(out, R"(,"last_thread":{})", json_string(pause.last_thread));
  line.push_back('}');
  return fmt::to_string(line);
}

void PauseLog::write(const PauseRecord& pause) {
  if (file_.is_open()) file_.write(to_json(pause) + '\n');
}

}  // namespace jackdaw
