#include "bench/report/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/lab/text.hpp"
#include "bench/logs/log.hpp"
#include "bench/report/table.hpp"

namespace jackdaw::bench {
namespace {

constexpr double kLargeShare = 0.4;      // of a pause, for one part to be blamed
constexpr double kManyRoots = 10'000;    // fewer take too little time, so a long scan has another cause
constexpr double kMostMsPerRoot = 5e-4;  // a few cache misses
constexpr double kShortPauseMs = 1;      // needs no remedy
constexpr double kCrowdedShare = 0.6;    // of the heap: one that sizes itself leaves as much room as is alive
constexpr double kNearPeak = 0.9;        // of the heap's greatest size
constexpr double kCostlyShare = 0.02;    // of the run, spent on collection by the mutators
constexpr size_t kLeastCrowdedTimes = 2;  // once may be a heap that is about to grow

// The advice for whichever collector wrote the log.
std::string advice(const Run& run, const char* jackdaw, const char* hotspot, const char* go) {
  const auto writer = run.got.find("log");
  if (writer == run.got.end()) return jackdaw;
  return writer->second == kHotSpot ? hotspot : writer->second == kGo ? go : jackdaw;
}

std::string more_memory(const Run& run) {
  return advice(run, "Raise max-heap to at least twice the live data.", "Raise -Xmx.",
                "Raise GOMEMLIMIT or GOGC.");
}

std::string mib(double bytes) { return format_number(bytes / kMiB) + " MiB"; }

double phase_ms(const Pause& pause, const std::string& name) {
  return pause.phases.contains(name) ? pause.phases.at(name) : 0;
}

bool is_requested(const Pause& pause) { return pause.cause == "explicit" || pause.cause == "walk"; }

Finding late_thread(const Pause& pause, const Run& run) {
  const std::string who = pause.late_thread.empty() ? "a thread" : "the thread " + pause.late_thread;
  return {
      "late",
      fmt::format("It waited {} ms for {} to stop at a safepoint.", format_number(pause.safepoint_ms), who),
      advice(run,
             "That thread did not park or poll, or had no CPU: call jd_park around blocking calls, and "
             "jd_poll in long loops.",
             "-XX:+SafepointTimeout names such a thread.", "")};
}

// Some logs charge roots to the tracing. There they are to blame if they rival the objects in number.
bool is_spent_on_roots(const Pause& pause, double work_ms) {
  if (pause.root_slots > 0 && pause.root_slots < kManyRoots) return false;
  return phase_ms(pause, "roots") > kLargeShare * work_ms ||
         (pause.root_slots > pause.traced_objects / 2 &&
          pause.root_slots * kMostMsPerRoot > kLargeShare * work_ms);
}

Finding many_roots(const Pause& pause) {
  return {"roots",
          pause.root_slots > 0
              ? fmt::format("It scanned {:.0f} roots.", pause.root_slots)
              : fmt::format("It spent {} ms on roots.", format_number(phase_ms(pause, "roots"))),
          "Each pause reads every frame and handle: keep such references in a heap object, a jd_global or a "
          "jd_stack."};
}

Finding requested(const Pause& pause, const Run& run) {
  if (pause.cause == "walk")
    return {"walk", "The program asked for a walk, a census or a snapshot, which takes a full collection.",
            "Do that only when a long pause does no harm."};
  const std::string kind = pause.kind == "full" || pause.kind == "minor" ? pause.kind + ' ' : "";
  return {"explicit " + kind, fmt::format("The program asked for it: it was an explicit {}collection.", kind),
          advice(run, "Remove the call of jd_collect, or make it when the program is idle.",
                 "Remove the call of System.gc(), or pass -XX:+ExplicitGCInvokesConcurrent.",
                 "Remove the call of runtime.GC.")};
}

Finding unrequested_full(const Pause& pause, const Run& run) {
  const std::string alive = pause.live_bytes > 0 ? ", with " + mib(pause.live_bytes) + " alive" : "";
  if (pause.cause == "fragmentation")
    return {"fragmentation", "The free memory was in pieces too small to use" + alive + '.',
            more_memory(run)};
  if (pause.cause == "external")
    return {"external", "Memory declared with jd_adjust_external had grown" + alive + '.',
            "Release such memory without waiting for finalization."};
  if (pause.cause == "shrink")
    return {"shrink", "The heap looked for memory to give back" + alive + '.',
            "A min-heap of its size stops that."};
  return {
      "full", "The old generation was full, and was collected with the program stopped" + alive + '.',
      advice(run,
             "Cycles do that beside the program, unless pause-goal is none or max-heap leaves them no room.",
             "Raise -Xmx, or choose a concurrent collector.", "")};
}

Finding ordinary(const Pause& pause, const Run& run) {
  if (pause.kind == kOtherSafepoint)
    return {"other", "It was no collection, but the operation " + pause.cause + '.', ""};
  if (pause.cause == "stress") return {"stress", "The option stress asked for it.", "Leave that to tests."};
  if (pause.undone)
    return {"undone", "More survived than it could copy by its deadline, so the copy was undone.",
            "A lower pause-goal brings the deadline forward."};
  const auto longest =
      std::ranges::max_element(pause.phases, {}, [](const auto& phase) { return phase.second; });
  if (longest != pause.phases.end() && (longest->first != "copy" || pause.copied_bytes == 0))
    return {
        longest->first,
        fmt::format("Its longest phase was {}, with {} ms.", longest->first, format_number(longest->second)),
        longest->first == "weak" ? "That grows with the ephemerons, weak arrays and finalizable objects."
                                 : ""};
  if (pause.kind != "minor") return {"unknown", "The log gives no reason for its length.", ""};
  return {"survivors",
          pause.copied_bytes > 0
              ? "It copied " + mib(pause.copied_bytes) + " of young objects that were alive."
              : "Such a pause grows with the young objects that are alive.",
          advice(run, "A lower pause-goal, or a smaller nursery, leaves fewer to copy.",
                 "A lower -XX:MaxGCPauseMillis, or a smaller -Xmn, leaves fewer to copy.", "")};
}

double figure_or_zero(const Run& run, const std::string& name) {
  return run.figures.contains(name) ? run.figures.at(name) : 0;
}

bool is_costly_to_mutators(const Run& run) {
  return figure_or_zero(run, "assist_ms") + figure_or_zero(run, "stall_ms") >
         kCostlyShare * figure_or_zero(run, "total_ms");
}

}  // namespace

std::vector<Finding> diagnose(const Pause& pause, const Run& run) {
  std::vector<Finding> found;
  const double work_ms = pause.pause_ms - pause.safepoint_ms;
  if (pause.safepoint_ms > kLargeShare * pause.pause_ms) found.push_back(late_thread(pause, run));
  if (work_ms >= kLargeShare * pause.pause_ms) {
    if (is_spent_on_roots(pause, work_ms)) found.push_back(many_roots(pause));
    if (is_requested(pause))
      found.push_back(requested(pause, run));
    else if (pause.kind == "full" && pause.cause != "stress")
      found.push_back(unrequested_full(pause, run));
    if (pause.cpu_ms > 0 && pause.cpu_ms < (1 - kLargeShare) * work_ms)
      found.push_back({"descheduled",
                       fmt::format("The collector ran for only {} ms of it.", format_number(pause.cpu_ms)),
                       "Most likely it waited for a CPU: leave it a core, or lower workers."});
  }
  if (found.empty()) found.push_back(ordinary(pause, run));
  if (pause.pause_ms < kShortPauseMs)
    for (Finding& finding : found) finding.remedy.clear();
  return found;
}

// A log does not state the heap's limit. It shows as old collections that free little, and yet leave the heap
// no larger.
std::optional<Finding> diagnose_heap_size(const Run& run) {
  std::vector<Cycle> collections = is_costly_to_mutators(run) ? run.cycles : std::vector<Cycle>();
  double peak = 0;
  for (const Pause& pause : run.pauses) {
    if (pause.kind == "full" && !is_requested(pause) && pause.cause != "stress")
      collections.push_back({pause.start_ms, pause.end_ms(), pause.live_bytes, pause.committed_bytes});
    if (pause.live_bytes < pause.committed_bytes) peak = std::max(peak, pause.committed_bytes);
  }
  std::erase_if(collections, [&](const Cycle& one) {
    return one.committed_bytes < kNearPeak * peak || one.live_bytes <= kCrowdedShare * one.committed_bytes ||
           one.committed_bytes == 0;
  });
  if (collections.size() < kLeastCrowdedTimes) return std::nullopt;
  const Cycle& fullest = *std::ranges::max_element(collections, {}, &Cycle::live_bytes);
  return Finding{
      "heap",
      fmt::format("The heap is too small: {} collections of the old generation left it crowded, with "
                  "up to {} alive in {}.",
                  collections.size(), mib(fullest.live_bytes), mib(fullest.committed_bytes)),
      more_memory(run)};
}

std::optional<Finding> diagnose_stalls(const Run& run) {
  const double assist_ms = figure_or_zero(run, "assist_ms"), stall_ms = figure_or_zero(run, "stall_ms");
  if (assist_ms + stall_ms == 0) return std::nullopt;
  const Pause& worst = *std::ranges::max_element(run.pauses, {}, &Pause::stall_ms);
  std::vector<std::string> facts;
  if (stall_ms > 0)
    facts.push_back(
        fmt::format("Mutators were stalled for {} ms, of which {} ms fell between two pauses near {:.3f} s.",
                    format_number(stall_ms), format_number(worst.stall_ms), worst.start_ms / 1e3));
  if (assist_ms > 0)
    facts.push_back(
        fmt::format("Mutators spent {} ms in assists, on the collector's work.", format_number(assist_ms)));
  Finding finding{"stalls", join(facts, " "), ""};
  if (is_costly_to_mutators(run) || worst.stall_ms > kShortPauseMs)
    finding.remedy = "A spare core lessens that, and so does more room to allocate in: " +
                     advice(run, "raise min-heap.", "raise -Xmx.", "raise GOMEMLIMIT or GOGC.");
  return finding;
}

}  // namespace jackdaw::bench
