#include "bench/pauses/offload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <span>

#include "bench/lab/machine.hpp"
#include "bench/pauses/forest.hpp"
#include "bench/report/grid.hpp"

namespace jackdaw::bench {
namespace {

constexpr const char* kCpuFamily = "CPU";

std::string case_name(const OldShape& shape, size_t live_mib, const Change& change) {
  return fmt::format("offload/{}/{}m/{}", shape.name, live_mib, change.name);
}

struct Side {
  Series series;
  std::string options;
  std::string marker;  // of a pause that ran where it should; empty if the heap may choose
};

// The CPU gets the first series' other options. It has no part in a run on the emulator.
std::vector<Side> choose_sides(const Settings& settings) {
  std::vector<Side> sides;
  for (const std::string& gc : settings.gc) {
    const std::string options = join_options("gpu=on", gc), resolved = jd_heap_options(Heap(options).get());
    const auto is = [&](const char* use) {
      return resolved.find(fmt::format("gpu={},", use)) != std::string::npos;
    };
    if (!is("on") && !is("auto") && !is("emulated"))
      throw UsageError(
          "--offload times gpu=off by itself: --gc may only say gpu=on, gpu=auto or gpu=emulated");
    sides.push_back({own_series(gc.empty() ? options : gc), options,
                     is("on")     ? "gpu"
                     : is("auto") ? ""
                                  : "emulated"});
  }
  if (std::ranges::count(sides, "emulated", &Side::marker) != std::ssize(sides))
    sides.push_back({{"gpu=off", kCpuFamily, jd_version()}, sides[0].options + ",gpu=off", "cpu"});
  return sides;
}

std::unique_ptr<TimedHeap> build(const std::string& options, const OldShape& shape, size_t live_mib) {
  if (shape.links == OldShape::forest) return std::make_unique<Forest>(options, live_mib);
  return std::make_unique<OldHeap>(options, shape, live_mib);
}

Run take_sample(TimedHeap& heap, const Side& side, const Change& change) {
  const auto start = std::chrono::steady_clock::now();
  const jd_pause pause = heap.next_pause(change);
  const std::chrono::duration<double, std::milli> whole = std::chrono::steady_clock::now() - start;
  if (!side.marker.empty() &&
      (pause.marker != side.marker || !std::string_view(pause.marker_reason).starts_with("gpu=")))
    throw std::runtime_error(pause.marker_reason);
  Run run;
  run.flags = heap.options();
  if (side.marker != "emulated") {
    run.figures = {{"pause_ms", pause.pause_ms},
                   {"pause_cpu_ms", pause.cpu_ms},
                   {"change_ms", whole.count() - pause.pause_ms}};
    for (const jd_phase& phase : std::span(pause.phases, pause.phase_count))
      run.figures[std::string(phase.name) + "_ms"] = phase.ms;
  }
  if (side.marker == "cpu") return run;
  run.figures["sent_percent"] = 100.0 * pause.work.gpu_sent_bytes / pause.live_bytes;
  run.figures["received_percent"] = 100.0 * pause.work.gpu_received_bytes / pause.live_bytes;
  run.figures["launches"] = pause.work.gpu_launches;
  return run;
}

// Each side builds its heap once, for all its samples.
void measure_size(const Settings& settings, const std::vector<Side>& sides, const OldShape& shape,
                  size_t live_mib, Result& result) {
  const std::string workers = fmt::format("workers={}", settings.workers);
  std::vector<std::unique_ptr<TimedHeap>> heaps(sides.size());
  for (const Change& change : shape.changes) {
    const std::string name = case_name(shape, live_mib, change);
    if (!settings.wants_case(name)) continue;
    std::vector<Contender> contenders;
    contenders.reserve(sides.size());
    for (size_t i = 0; i < sides.size(); ++i)
      contenders.push_back({sides[i].series, [&, i] {
                              if (!heaps[i])
                                heaps[i] = build(join_options(workers, sides[i].options), shape, live_mib);
                              return take_sample(*heaps[i], sides[i], change);
                            }});
    interleave(result, "Full collections of an old heap", name, contenders, settings.repeat);
  }
}

bool fits(size_t heap_mib, Result& result) {
  try {
    require_memory(heap_mib);
    return true;
  } catch (const UsageError& error) {
    note(result, std::string("A size is left out: ") + error.what() + '.');
    return false;
  }
}

}  // namespace

std::vector<std::string> describe_crossovers(const Result& result, const std::vector<size_t>& live_mib) {
  std::vector<std::string> lines;
  for (const Grid& grid : arrange(result))
    for (const Series& own : grid.own_series())
      for (const OldShape& shape : kOldShapes)
        for (const Change& change : shape.changes) {
          std::string verdict;
          for (const size_t mib : live_mib | std::views::reverse) {
            const auto ratio = grid.ratio(case_name(shape, mib, change), kCpuFamily, own, "pause_ms");
            if (!ratio) continue;
            if (ratio->value() > 1) verdict = fmt::format("wins from {} MiB on", mib);
            if (verdict.empty()) verdict = fmt::format("loses at {} MiB, the largest size timed", mib);
            if (ratio->value() <= 1) break;
          }
          if (!verdict.empty())
            lines.push_back(fmt::format("{}, {}: {} {}.", shape.name, change.name, own.name, verdict));
        }
  return lines;
}

void measure_offload(const Settings& settings, std::vector<size_t> live_mib, Result& result) {
  const std::vector<Side> sides = choose_sides(settings);
  const bool emulated = std::ranges::count(sides, "emulated", &Side::marker) != 0;
  if (emulated) note(result, "The emulator counts work. Its time says nothing of a GPU's, and is left out.");
  if (live_mib.empty())
    live_mib = emulated ? std::vector{kMinLiveMib} : std::vector<size_t>{16, 64, 256, 1024, 4096, 8192};
  std::ranges::sort(live_mib);

  for (const OldShape& shape : kOldShapes)
    for (const size_t mib : live_mib)
      if (mib <= shape.most_mib && fits(sides.size() * TimedHeap::memory_mib(mib), result))
        measure_size(settings, sides, shape, mib, result);
  for (const std::string& line : describe_crossovers(result, live_mib)) note(result, line);
}

}  // namespace jackdaw::bench
