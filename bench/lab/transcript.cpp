#include "bench/lab/transcript.hpp"

#include <sstream>
#include <stdexcept>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

class Line {
 public:
  explicit Line(const std::string& text) : words_(text) {}

  template <class T>
  T next() {
    T value{};
    if (!(words_ >> value)) throw std::runtime_error("cannot read the line '" + words_.str() + "'");
    return value;
  }
  double next_ms() { return next<double>() / 1e6; }
  std::string rest() {
    std::string text;
    std::getline(words_ >> std::ws, text);
    return text;
  }

 private:
  std::istringstream words_;
};

}  // namespace

Run parse_transcript(const std::string& transcript, Log log) {
  Run run;
  run.pauses = std::move(log.pauses);
  run.cycles = std::move(log.cycles);
  double start_ms = 0;
  double end_ms = -1;
  for (const std::string& text : split(transcript, '\n')) {
    if (!text.starts_with('@')) continue;
    Line line(text);
    const auto fact = line.next<std::string>();
    if (fact == "@window") {
      start_ms = line.next_ms();
      end_ms = line.next_ms();
    } else if (fact == "@pause") {
      run.pauses.push_back(
          {line.next_ms(), line.next_ms(), line.next_ms(), line.next<double>(), line.rest(), {}});
    } else if (fact == "@phase" && !run.pauses.empty()) {
      const double ms = line.next_ms();
      run.pauses.back().phases[line.rest()] += ms;
    } else if (fact == "@detail" && !run.pauses.empty()) {
      Pause& pause = run.pauses.back();
      for (double* ms : {&pause.cpu_ms, &pause.assist_ms, &pause.stall_ms}) *ms = line.next_ms();
      pause.committed_bytes = line.next<double>();
      pause.cause = line.rest();
    } else if (fact == "@cycle" && !run.pauses.empty()) {
      const Pause& pause = run.pauses.back();
      run.cycles.push_back(
          {pause.start_ms - line.next_ms(), pause.end_ms(), line.next<double>(), pause.committed_bytes});
    } else if (fact == "@latency") {
      const double bound = line.next_ms();
      run.latency[bound] += line.next<uint64_t>();
    } else if (fact == "@figure") {
      const auto name = line.next<std::string>();
      run.figures[name] = line.next<double>();
    } else if (fact == "@flags") {
      run.flags = line.rest();
    } else if (fact == "@got") {
      const auto name = line.next<std::string>();
      run.got[name] = line.rest();
    } else if (text.starts_with("@memory AnonHugePages:") || text.starts_with("@memory ShmemPmdMapped:")) {
      line.next<std::string>();
      run.figures["huge_pages_mib"] += line.next<double>() / 1024;
    } else if (fact == "@exhausted") {
      throw HeapTooSmall();
    }
  }
  if (end_ms < start_ms) throw std::runtime_error("the program ended without reporting its time");
  std::erase_if(run.pauses,
                [&](const Pause& pause) { return pause.start_ms < start_ms || pause.start_ms > end_ms; });
  std::erase_if(run.cycles,
                [&](const Cycle& cycle) { return cycle.end_ms < start_ms || cycle.start_ms > end_ms; });
  count_from(start_ms, run);
  run.figures["total_ms"] = end_ms - start_ms;
  return run;
}

Run read_transcript(const Finished& finished, Log log) {
  Run run = parse_transcript(finished.output, std::move(log));
  run.figures["peak_rss_mib"] = finished.peak_rss_mib;
  return run;
}

}  // namespace jackdaw::bench
