// `jackdaw-bench pauses --offload`: its heaps, its counts on the emulator, and its verdicts.
#include <gmock/gmock.h>

#include "bench/pauses/forest.hpp"
#include "bench/pauses/offload.hpp"

namespace jackdaw::bench {
namespace {

TEST(OffloadBench, EachShapeKeepsTheSizeAskedForAlive) {
  for (const OldShape& shape : kOldShapes) {
    if (shape.links == OldShape::forest) continue;
    OldHeap heap("gpu=off", shape, kMinLiveMib);
    for (const Change& change : shape.changes)
      EXPECT_NEAR(heap.next_pause(change).live_bytes, kMinLiveMib * kMiB, kMinLiveMib * kMiB / 50.0)
          << shape.name;
  }
}

TEST(OffloadBench, TheForestsOwnCollectionsMoveItsSurvivors) {
  Forest forest("gpu=off,workers=1,nursery=4m", kMinLiveMib);  // no clock decides what is promoted
  const jd_pause pause = forest.next_pause(kReplaced[0]);
  EXPECT_STREQ(pause.cause, "allocation");
  EXPECT_GT(pause.work.copied_bytes, pause.live_bytes / 4);
}

TEST(OffloadBench, TheEmulatorGivesWorkAndNoTime) {
  Settings settings;
  settings.gc = {"gpu=emulated"};
  settings.filters = {"/array/8m/10%-copied"};
  settings.repeat = 1;
  settings.complete();
  Result result;
  measure_offload(settings, {}, result);
  ASSERT_EQ(result.runs.size(), 1U);
  ASSERT_EQ(result.runs[0].error, "");
  EXPECT_THAT(result.runs[0].figures, testing::Each(testing::Key(testing::Not(testing::EndsWith("_ms")))));
  EXPECT_NEAR(result.runs[0].figures.at("sent_percent"), 9.5,
              0.2);  // 10 bytes a slot, and 3 slots in 4 words
}

TEST(OffloadBench, TheGpuWinsFromTheLeastSizeAboveWhichItNeverLoses) {
  const std::vector<size_t> sizes{64, 256, 1024, 4096};
  Result result;
  result.series = {own_series("gpu=on"), {"gpu=off", "CPU", ""}};
  const auto add = [&](const std::string& shape, const std::vector<double>& gpu_ms) {
    for (size_t i = 0; i < gpu_ms.size(); ++i)
      for (const Series& series : result.series) {
        bench::Run& run = result.runs.emplace_back();
        run.name = "offload/" + shape + "/" + std::to_string(sizes[i]) + "m/1%";
        run.series = series.name;
        run.figures["pause_ms"] = series.is_peer() ? 10 : gpu_ms[i];
      }
  };
  add("tree", {9, 11, 9, 5});
  add("list", {9, 9, 11});
  EXPECT_THAT(describe_crossovers(result, sizes),
              testing::ElementsAre("tree, 1%: Jackdaw gpu=on wins from 1024 MiB on.",
                                   "list, 1%: Jackdaw gpu=on loses at 1024 MiB, the largest size timed."));
}

}  // namespace
}  // namespace jackdaw::bench
