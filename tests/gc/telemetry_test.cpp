// What a heap tells about itself: the log, the trace, the callback, the statistics, the walk and the census.
#include <atomic>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <thread>

#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

using nlohmann::json;

// Three pauses of different causes, with 1,000 numbers and their array alive.
void pause_three_times(TestHeap& heap) {
  heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
  while (heap.stats().minor_count == 0) heap.churn(64 * KiB);
  heap.collect(JD_FULL);
  jd_adjust_external(heap.m, 1 * GiB);
  heap.make(0);
}

TEST(Log, HasOneObjectForEachPause) {
  const Folder folder;
  folder.write("a log.jsonl", "an earlier run\n");
  TestHeap heap(unhurried + ",log=" + folder / "a log.jsonl");
  pause_three_times(heap);

  std::vector<std::string> pauses;
  double end_ms = 0, total_ms = 0;
  std::istringstream lines(read_file(folder / "a log.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    const json pause = json::parse(line);
    pauses.push_back(pause["kind"].get<std::string>() + " " + pause["cause"].get<std::string>());
    EXPECT_EQ(pause["schema"].get<int>(), 1);
    EXPECT_EQ(pause["marker"].get<std::string>(), "cpu");
    EXPECT_EQ(pause["live_bytes"].get<int>(), 1000 * 16 + 8008);
    for (const char* field :
         {"safepoint_ms", "cpu_ms", "workers", "copied_bytes", "steal_attempts", "steal_successes"})
      EXPECT_GE(pause.at(field).get<double>(), 0) << field;

    double phases_ms = 0;
    for (const json& phase : pause["phases"]) phases_ms += phase.get<double>();
    const double start_ms = pause["start_ms"], pause_ms = pause["pause_ms"];
    EXPECT_GT(phases_ms, 0);
    EXPECT_LE(phases_ms, pause_ms + 0.001);
    EXPECT_GE(start_ms + 0.001, std::exchange(end_ms, start_ms + pause_ms));
    total_ms += pause_ms;
  }
  EXPECT_THAT(pauses, testing::ElementsAre("minor allocation", "full explicit", "minor external"));
  EXPECT_NEAR(heap.stats().total_pause_ms, total_ms, 0.001);
}

TEST(Trace, HasATrackForEachWorkerWhoseSpansDoNotOverlap) {
  const Folder folder;
  std::string unfinished;
  {
    TestHeap heap(unhurried + ",wake=all,workers=3,trace=" + folder / "trace.json");
    pause_three_times(heap);
    unfinished = read_file(folder / "trace.json");
  }
  const json events = json::parse(read_file(folder / "trace.json"));
  EXPECT_EQ(json::parse(unfinished + "]").size(), events.size());

  std::set<std::string> names;
  std::map<int, double> ends;
  for (const json& event : events) {
    if (event["ph"] == "M") {
      names.insert(event["args"]["name"].get<std::string>());
      continue;
    }
    if (event["ph"] == "C") continue;
    names.insert(event["name"].get<std::string>());
    const double start = event["ts"], duration = event["dur"];
    EXPECT_GE(duration, 0);
    EXPECT_GE(start + 1e-6, std::exchange(ends[event["tid"].get<int>()], start + duration));
  }
  EXPECT_THAT(names, testing::IsSupersetOf(
                         {"pauses", "minor", "full", "worker 0", "worker 2", "copying", "marking"}));
}

TEST(Trace, HasTheFactsOfTheLogThePhasesOfCyclesAndTheNamesOfThreads) {
  const Folder folder;
  std::thread([&] {
    pthread_setname_np(pthread_self(), "a \"server\"");
    SteppedHeap heap("log=" + folder / "log" + ",trace=" + folder / "trace");
    heap.make_array(0, 1000, [&](size_t i) { return heap.make_number(i); });
    heap.start_cycle();
    heap.finish_cycle();
  }).join();

  std::istringstream lines(read_file(folder / "log"));
  std::map<int, std::string> tracks;
  std::vector<std::string> cycle_phases;
  std::string line;
  for (const json& event : json::parse(read_file(folder / "trace"))) {
    if (event["name"] == "thread_name") {
      tracks[event["tid"]] = event["args"]["name"];
    } else if (event["name"] == "bytes") {
      EXPECT_EQ(event["args"]["committed"], json::parse(line)["committed_bytes"]);
    } else if (event["name"] == "minor") {
      ASSERT_TRUE(std::getline(lines, line));
      EXPECT_EQ(event["args"], json::parse(line));
    } else if (event["ph"] == "X" && tracks[event["tid"]] == "cycles") {
      cycle_phases.push_back(event["name"]);
    }
  }
  EXPECT_FALSE(std::getline(lines, line));
  EXPECT_THAT(cycle_phases, testing::ElementsAre("marking", "sweeping"));
  EXPECT_THAT(tracks, testing::Contains(testing::Pair(testing::_, HasSubstr("mutator a \"server\" ("))));
}

TEST(Log, AFileThatCannotBeMadeFailsTheHeap) {
  const Folder folder;
  for (const std::string option : {"log", "trace"}) {
    EXPECT_EQ(jd_heap_create((option + "=" + folder / "missing/file").c_str()), nullptr);
    EXPECT_THAT(jd_last_error(),
                testing::AllOf(HasSubstr(option), HasSubstr("missing/file"), HasSubstr("No such")));
  }
}

TEST(Log, AFullDiskGivesOneMessageAndTheHeapGoesOn) {
  for (const std::string option : {"log", "trace"}) {
    testing::internal::CaptureStderr();
    TestHeap heap(option + "=/dev/full");
    pause_three_times(heap);
    heap.expect_intact();
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "jackdaw: cannot write '/dev/full', so it ends here: No space left on device\n");
  }
}

TEST(Callback, SeesEachPauseOnceAndMayReadTheStatistics) {
  struct Seen {
    jd_heap* heap;
    uint64_t calls = 0, copied_bytes = 0;  // not atomic: calls never overlap
  };
  TestHeap heap("nursery=64k");
  Seen seen{heap.heap};
  const auto count = [](const jd_pause* pause, void* context) {
    Seen& so_far = *static_cast<Seen*>(context);
    jd_stats stats;
    jd_heap_stats(so_far.heap, &stats, sizeof stats);
    EXPECT_EQ(collections(stats), ++so_far.calls);
    EXPECT_EQ(stats.last_pause_ms, pause->pause_ms);
    so_far.copied_bytes += pause->work.copied_bytes;
  };
  jd_on_pause(heap.heap, count, &seen);
  heap.on_threads(3, [](Attached& thread, unsigned) {
    for (int i = 0; i < 3000; ++i) thread.roots[0] = jd_ref(thread.make(100));
  });
  EXPECT_GT(seen.calls, 50U);
  EXPECT_EQ(seen.copied_bytes, heap.stats().work.copied_bytes);

  jd_on_pause(heap.heap, nullptr, nullptr);
  heap.collect(JD_FULL);
  EXPECT_EQ(seen.calls + 1, collections(heap.stats()));
}

TEST(Statistics, ServeCallersBuiltWithOtherVersionsOfTheStruct) {
  TestHeap heap;
  heap.collect(JD_MINOR);
  std::vector<uint64_t> words(100, 7);
  jd_heap_stats(heap.heap, reinterpret_cast<jd_stats*>(words.data()), 16);
  EXPECT_THAT(std::vector(words.begin(), words.begin() + 3), testing::ElementsAre(1, 0, 7));
  jd_heap_stats(heap.heap, reinterpret_cast<jd_stats*>(words.data()), 800);
  EXPECT_EQ(words.back(), 0U);
}

TEST(Walk, VisitsEachLiveObjectOnce) {
  TestHeap heap;
  heap.make_array(0, 300, [&](size_t i) {
    heap.make_pinned(0, i % 2 ? 8 : 20000);
    if (i == 150) heap.collect(JD_FULL);
    jd_object* object = i % 3 ? heap.make(0, i % 3 == 1 ? 8 : 20000) : heap.make_pinned(0, 8);
    number_in(object) = i;
    return object;
  });
  std::multiset<uint64_t> numbers;
  const auto visit = [](jd_object* object, void* seen) {
    static_cast<std::multiset<uint64_t>*>(seen)->insert(jd_raw_size(object) ? number_in(object) : 300);
  };
  jd_walk(heap.m, visit, &numbers);
  const std::vector<size_t> expected = shuffled(301);
  EXPECT_TRUE(numbers == std::multiset<uint64_t>(expected.begin(), expected.end()));
}

TEST(Census, CountsByTypeWithTheMostBytesFirst) {
  TestHeap heap;
  const jd_type string = jd_define_type(heap.heap, "string");
  heap.make_array(0, 10, [&](size_t) { return jd_allocate(heap.m, string, 0, 992); });
  heap.roots[1] = jd_ref(jd_ephemeron(heap.m, 0, 0));
  jd_allocate(heap.m, jd_define_type(heap.heap, "dead"), 0, 0);

  jd_census_row rows[3] = {};
  ASSERT_EQ(jd_census(heap.m, rows, 2), 3U);
  EXPECT_THAT(rows[0], testing::FieldsAre(string, testing::StrEq("string"), 10, 10'000));
  EXPECT_THAT(rows[1], testing::FieldsAre(node_type, testing::StrEq("node"), 1, 88));
  EXPECT_EQ(rows[2].objects, 0U);
  EXPECT_EQ(jd_census(heap.m, nullptr, 0), 3U);
}

}  // namespace
}  // namespace jackdaw::test
