// HotSpot's unified log, from Java 17 on. A line is written when its event ends, after any decorators:
//
//   [0.061s][info][gc] GC(2) Pause Young (Allocation Failure) 300M->96M(1050M) 51.950ms
//   [0.061s][info][safepoint] Safepoint "ParallelCollectForAllocation", ... Total: 52011034 ns
//
// A safepoint's total runs from the stop request until the mutators are released, like a pause of Jackdaw's.
// So the safepoints are the pauses if the log has them, and the lines before each only describe it.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <stdexcept>
#include <utility>

#include "bench/lab/text.hpp"
#include "bench/logs/lines.hpp"

namespace jackdaw::bench {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// As in 2030-01-31T12:00:00.123+0100.
std::optional<double> parse_date_ms(std::string_view text) {
  std::tm date{};
  int ms = 0, zone = 0;
  if (text.size() != std::string_view("2030-01-31T12:00:00.123+0100").size() ||
      std::sscanf(std::string(text).c_str(), "%4d-%2d-%2dT%2d:%2d:%2d.%3d%5d", &date.tm_year, &date.tm_mon,
                  &date.tm_mday, &date.tm_hour, &date.tm_min, &date.tm_sec, &ms, &zone) != 8)
    return std::nullopt;
  date.tm_year -= 1900;
  --date.tm_mon;
  const int zone_minutes = zone / 100 * 60 + zone % 100;
  return (timegm(&date) - zone_minutes * 60) * 1e3 + ms;
}

struct Decorated {
  std::string_view message;
  std::optional<double> ms, uptime_ms;
};

// Decorators come in a fixed order, in which the better clocks are the later ones.
Decorated undecorate(std::string_view line) {
  Decorated found{.message = line, .ms = {}, .uptime_ms = {}};
  size_t first = line.find('[');
  while (first > 0 && first != std::string_view::npos && line[first - 1] == '\x1b')
    first = line.find('[', first + 1);
  if (first == std::string_view::npos) return found;
  for (line.remove_prefix(first); line.starts_with('[') && contains(line, "]");
       line = found.message = after(line, "]")) {
    std::string_view field = trim(line.substr(1, line.find(']') - 1), " ");
    if (const auto date = parse_date_ms(field)) found.ms = date;
    const std::optional<double> number = take_number(field);
    if (number && field == "s") found.ms = found.uptime_ms = *number * 1e3;
    if (number && field == "ms" && !found.uptime_ms) found.ms = number;
    if (number && field == "ns") found.ms = *number / 1e6;
  }
  found.message = trim(found.message, " ");
  return found;
}

// The last word of a message that is a time. A terminal's colour codes may follow it.
std::optional<double> length_ms(std::string_view message) {
  std::optional<double> length;
  while (!(message = after(message, " ")).empty()) {
    if (const auto ms = take_number(message, "ms")) length = ms;
    if (const auto seconds = take_number(message, "s")) length = *seconds * 1e3;
  }
  return length;
}

// From "Young (Normal) (G1 Evacuation Pause) 15M->14M(96M) 7.379ms".
Pause describe(std::string_view text) {
  Pause pause;
  std::string_view sizes = after(text, "->");
  pause.live_bytes = take_number(sizes, "M(").value_or(0) * kMiB;
  pause.committed_bytes = take_number(sizes, "M)").value_or(0) * kMiB;
  text = text.substr(0, text.rfind(' ', std::min(text.find("->"), text.rfind("ms"))));
  const size_t details = std::min(text.find(" ("), text.size());
  const std::string_view name = text.substr(0, details);
  pause.kind = name == "Young" ? "minor" : lower_case(name);
  pause.cause = contains(text, "System.gc()") ? "explicit" : trim(text.substr(details), " ");
  if (pause.cause.starts_with('(') && pause.cause.ends_with(')') && !contains(pause.cause, ") ("))
    pause.cause = pause.cause.substr(1, pause.cause.size() - 2);
  return pause;
}

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path) {
    collections_.writer = safepoints_.writer = kHotSpot;
  }

  void read(const LogLine& line) {
    const Decorated decorated = undecorate(line.text);
    std::string_view message = decorated.message;
    if (message.starts_with("Using ") &&
        starts_with_any(after(message, " "), {"G1", "Serial", "Parallel", "Shenandoah", "The Z"}))
      collector_ = after(message, " ");
    else if (!starts_with_any(message, {"Safepoint \"", "GC(", "Allocation Stall (", "Relocation Stall ("}))
      return;
    set_clock(decorated);

    if (message.starts_with("Safepoint \"")) return read_safepoint(message, line);
    const std::optional<double> length = length_ms(message);
    if (!length && !line.has_ending && contains(message, "Pause")) note_cut_off(collections_, path_, line);
    if (!length) return;
    if (!message.starts_with("GC(")) {
      described_.stall_ms += *length;
      stall_ms_ += *length;
      return;
    }
    message = after(message, ") ");
    if (starts_with_any(message, {"Y: ", "y: ", "O: "})) message.remove_prefix(3);  // ZGC's generations
    if (message.starts_with("Pause ")) return read_collection(after(message, " "), *length);
    if (starts_with_any(message, {"Concurrent Mark Cycle", "Major Collection", "Concurrent marking"}) &&
        !starts_with_any(message, {"Concurrent marking roots", "Concurrent marking (Young"}))
      cycles_.push_back({now_ms_ - *length, now_ms_, 0, 0});
  }

  std::optional<Log> finish() {
    if (!has_lines_) return std::nullopt;
    const bool by_safepoints = !safepoints_.pauses.empty();
    Log log = std::move(by_safepoints ? safepoints_ : collections_);
    if (log.pauses.empty() && collector_.starts_with("The Z"))
      throw std::runtime_error(path_ + " holds no pauses: ZGC logs them with -Xlog:gc* or -Xlog:safepoint");
    if (by_safepoints && !collections_.pauses.empty()) {
      double sum = 0;
      for (const Pause& pause : collections_.pauses) sum += pause.pause_ms;
      log.notes.push_back(fmt::format(
          "The pauses of {} are its safepoints. Within them, its {} lines of \"Pause\" add up to {:.3f} ms.",
          path_, collections_.pauses.size(), sum));
    }
    if (!log.pauses.empty()) {
      log.pauses.back().stall_ms += by_safepoints ? described_.stall_ms : stall_ms_;
      if (log.origin_ms) log.origin_ms = std::min(*log.origin_ms, log.pauses.front().start_ms);
    }
    if (log.origin_ms) log.cycles = std::move(cycles_);
    return log;
  }

 private:
  void set_clock(const Decorated& line) {
    now_ms_ = line.ms.value_or(now_ms_);
    if (std::exchange(has_lines_, true)) return;
    collections_.origin_ms = safepoints_.origin_ms =
        line.ms ? std::optional(*line.ms - line.uptime_ms.value_or(0)) : std::nullopt;
  }

  void read_collection(std::string_view text, double length) {
    Pause pause = describe(text);
    if (described_.kind != "full" || pause.kind == "full") {
      const double stall_ms = described_.stall_ms;
      described_ = pause;
      described_.stall_ms = stall_ms;
    }
    pause.start_ms = now_ms_ - length;
    pause.pause_ms = length;
    pause.stall_ms = std::exchange(stall_ms_, 0);
    add_in_turn(collections_, std::move(pause));
  }

  void read_safepoint(std::string_view message, const LogLine& line) {
    std::string_view total = after(message, "Total: "), reaching = after(message, "Reaching safepoint: ");
    const std::optional<double> total_ns = take_number(total, " ns");
    if (!total_ns && !line.has_ending) return note_cut_off(safepoints_, path_, line);
    if (!total_ns) throw std::runtime_error("a safepoint lacks its \"Total\"");
    const std::string_view name = after(message, "\"").substr(0, after(message, "\"").find('"'));
    Pause pause = std::exchange(described_, {});
    pause.pause_ms = *total_ns / 1e6;
    pause.start_ms = now_ms_ - pause.pause_ms;
    pause.safepoint_ms = take_number(reaching, " ns").value_or(0) / 1e6;
    if (pause.kind.empty()) {
      const bool collects =
          starts_with_any(name, {"Parallel", "G1", "Serial", "GenCollect", "Shenandoah", "ZMark", "ZRelocate",
                                 "XMark", "XRelocate", "CollectForMetadata"});
      pause.kind = collects ? name : kOtherSafepoint;
      if (!collects) pause.cause = name;
    }
    add_in_turn(safepoints_, std::move(pause));
  }

  const std::string& path_;
  Log collections_, safepoints_;
  std::vector<Cycle> cycles_;
  Pause described_;      // by the lines since the last safepoint's
  double stall_ms_ = 0;  // since the last collection's line
  std::string collector_;
  bool has_lines_ = false;
  double now_ms_ = 0;
};

}  // namespace

std::optional<Log> parse_hotspot_log(std::string_view text, const std::string& path) {
  Reader reader(path);
  for_each_line(text, path, [&](const LogLine& line) { reader.read(line); });
  return reader.finish();
}

}  // namespace jackdaw::bench
