// Go's gctrace. A line is a cycle: a pause, the concurrent marking, and another pause. The second CPU time is
// the mutators' assists.
//
//   gc 3 @0.159s 2%: 0.049+19+0.021 ms clock, 0.098+6.4/1.4/18+0.043 ms cpu, 52->59->30 MB, 52 MB goal, 2 P

#include <stdexcept>

#include "bench/lab/text.hpp"
#include "bench/logs/lines.hpp"

namespace jackdaw::bench {
namespace {

// What follows "gc NUMBER @". The program's own output, or a logger's prefix, may come first.
std::optional<std::string_view> find_trace(std::string_view line) {
  while (!(line = after(line, "gc ")).empty())
    if (take_number(line, " @")) return line;
  return std::nullopt;
}

bool add_cycle(Log& log, std::string_view line) {
  const auto start_s = take_number(line, "s ");
  std::string_view clock = after(line, ": "), cpu = after(after(line, "ms clock, "), "+");
  std::string_view sizes = after(after(line, "->"), "->");
  const auto first = take_number(clock, "+"), marking = take_number(clock, "+");
  const auto second = take_number(clock, " ms clock"), assist = take_number(cpu, "/");
  const auto live_mib = take_number(sizes, " MB, "), goal_mib = take_number(sizes, " MB goal");
  if (!start_s || !first || !marking || !second || !assist || !live_mib || !goal_mib) return false;

  Pause pause{.start_ms = *start_s * 1e3,
              .pause_ms = *first,
              .kind = "sweep termination",
              .cause = contains(sizes, "(forced)") ? "explicit" : "allocation"};
  add_in_turn(log, pause);
  const double start_ms = log.pauses.back().start_ms;
  pause.start_ms = start_ms + *first + *marking;
  pause.pause_ms = *second;
  pause.kind = "mark termination";
  pause.assist_ms = *assist;
  pause.live_bytes = *live_mib * kMiB;
  pause.committed_bytes = *goal_mib * kMiB;
  add_in_turn(log, pause);
  log.cycles.push_back({start_ms, pause.end_ms(), pause.live_bytes, pause.committed_bytes});
  return true;
}

}  // namespace

std::optional<Log> parse_go_log(std::string_view text, const std::string& path) {
  Log log;
  log.writer = kGo;
  size_t broken = 0;
  for_each_line(text, path, [&](const LogLine& line) {
    const auto trace = find_trace(line.text);
    if (!trace || add_cycle(log, *trace)) return;
    if (line.has_ending)
      ++broken;
    else
      note_cut_off(log, path, line);
  });
  if (log.pauses.empty()) return std::nullopt;
  // The runtime writes a line in many pieces, so the program's own output can land in one.
  if (broken > 0)
    log.notes.push_back(
        path + " has cycles whose lines are broken, and are left out: " + std::to_string(broken) + '.');
  return log;
}

}  // namespace jackdaw::bench
