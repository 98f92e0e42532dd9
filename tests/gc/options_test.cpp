// The option table: what it reads, what it refuses, and that options take effect.
#include "gc/options/options.hpp"

#include <cstdlib>

#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

Options parse(const std::string& text) { return Options::parse("", text); }

std::string error_of(const std::string& options) {
  jd_heap* heap = jd_heap_create(options.c_str());
  jd_heap_destroy(heap);
  return heap ? "no error" : jd_last_error();
}

// Sets JACKDAW_GC for a scope.
struct Variable {
  explicit Variable(const char* text) { setenv("JACKDAW_GC", text, 1); }
  ~Variable() { unsetenv("JACKDAW_GC"); }
};

TEST(Options, ValuesAreReadAsPeopleTypeThem) {
  for (const char* size :
       {"1536m", "1536M", "1.5g", "1.5 GB", "1.5GiB", "1572864k", "1610612736", "1610612736b"})
    EXPECT_EQ(parse(std::string("max-heap=") + size).max_heap, 1536 * MiB) << size;
  for (const char* time : {"2.5ms", "2500us", "0.0025s", "2.5 MS"})
    EXPECT_DOUBLE_EQ(parse(std::string("pause-goal=") + time).pause_goal_ms, 2.5) << time;
  EXPECT_EQ(parse("").pause_goal_ms, 0.5);
  EXPECT_FALSE(parse(parse("pause-goal=none,workers=1").to_string()).has_pause_goal());
  const Options spaced = parse(" workers = 2 ,,\tseed=0x10,\r\nworkers=3,\n");
  EXPECT_EQ(spaced.workers, 3U);
  EXPECT_EQ(spaced.seed, 16U);
}

TEST(Options, AnErrorNamesTheOptionAndTheValue) {
  for (const auto& [name, value] : std::initializer_list<std::pair<std::string, std::string>>{
           {"max-heap", "12x"},   {"max-heap", "-1g"}, {"max-heap", "512"},
           {"max-heap", "9000t"}, {"max-heap", "nan"}, {"max-heap", ""},
           {"nursery", "1k"},     {"pause-goal", "5"}, {"pause-goal", "0ms"},
           {"workers", "0"},      {"workers", "2.5"},  {"workers", "1025"},
           {"wake", "some"},      {"verify", "yes"},   {"gpu", "cuda"},
           {"stress", "-1"},      {"seed", "1e99"},    {"log", ""},
           {"ref-mask", "0x"},    {"queue-size", "0"}, {"max-heap", "1g workers=2"}}) {
    const std::string item = std::string(name).append("=").append(value);
    EXPECT_THAT(error_of(item), testing::AllOf(HasSubstr("'" + name + "'"), HasSubstr("'" + value + "'")));
  }
  EXPECT_THAT(error_of("workers=2,max_heap=1g"), HasSubstr("unknown heap option 'max_heap'"));
  EXPECT_THAT(error_of("verify"), HasSubstr("'verify' needs one of off, on"));
  EXPECT_THAT(error_of(std::string(100'000, 'x')), HasSubstr("unknown heap option"));
}

TEST(Options, ThoseThatContradictEachOtherAreRefused) {
  EXPECT_THAT(error_of("min-heap=8t"), HasSubstr("memory that this process may use"));
  EXPECT_THAT(error_of("min-heap=2g,max-heap=1g"), HasSubstr("'min-heap' (2g) is above 'max-heap' (1g)"));
  EXPECT_THAT(error_of("ref-mask=1,ref-tag=2"), HasSubstr("'ref-tag'"));
  EXPECT_THAT(error_of("ref-mask=0xf"), HasSubstr("'ref-mask'"));
  EXPECT_THAT(error_of("address-mask=0xffffffff"), HasSubstr("'address-mask'"));
}

TEST(Options, TheVariableGivesDefaultsButNeverTags) {
  {
    const Variable variable("workers=3,max-heap=64m");
    const TestHeap heap("max-heap=32m");
    EXPECT_EQ(heap.stats().workers, 3U);
    EXPECT_EQ(heap.stats().max_heap_bytes, 32 * MiB);
  }
  for (const char* text : {"ref-mask=1", "ref-tag=0", "address-mask=1", "wrokers=2", "workers=x"}) {
    const Variable variable(text);
    EXPECT_THAT(error_of(""), HasSubstr("in JACKDAW_GC"));
  }
}

TEST(Options, ThoseInForceMakeTheSameHeapAgain) {
  const TestHeap first("max-heap=100000k,pause-goal=300us,steal=best-of-2,ref-mask=3,ref-tag=1");
  const std::string text = jd_heap_options(first.heap);
  EXPECT_THAT(text, testing::AllOf(HasSubstr("pause-goal=0.3ms"), HasSubstr("steal=best-of-2")));
  EXPECT_EQ(jd_heap_options(TestHeap(text).heap), text);
  for (const char* extreme : {"workers=1,pause-goal=1e-9us", "workers=1,pause-goal=86400s"})
    EXPECT_EQ(parse(parse(extreme).to_string()).pause_goal_ms, parse(extreme).pause_goal_ms);
}

TEST(Options, NurseryFixesTheAllocationBetweenCollections) {
  RepeatableHeap heap("nursery=2m");
  heap.churn(100 * MiB);
  EXPECT_NEAR(heap.stats().minor_count, 50, 1);
  EXPECT_EQ(heap.stats().nursery_bytes, 2 * MiB);
  EXPECT_NEAR(heap.stats().allocated_bytes, 100 * MiB, 1 * MiB);
}

TEST(Options, ALowerPauseGoalGivesASmallerNursery) {
  const auto nursery_for = [](const char* goal) {
    RepeatableHeap heap(std::string("pause-goal=") + goal);
    // A tenth survives. If all did, the nursery would be tenured, and its size would say nothing of the goal.
    for (size_t i = 0; i < 30'000; ++i) {
      heap.try_push(0, 1, 100);
      heap.make(0, 900);
    }
    return heap.stats().nursery_bytes;
  };
  EXPECT_LT(nursery_for("200us"), nursery_for("10s"));
}

TEST(Options, StressCollectsAtEveryNthAllocationAndMovesAll) {
  TestHeap heap("stress=10");
  heap.roots[0] = jd_ref(heap.make_number(1));
  for (int i = 0; i < 9; ++i) heap.make(0);
  for (int round = 0; round < 20; ++round) {
    const jd_object* before = heap.at(0);
    for (int i = 0; i < 10; ++i) heap.make(0);
    EXPECT_NE(heap.at(0), before);
    EXPECT_EQ(jd_header_of(before), poison);
  }
  EXPECT_EQ(collections(heap.stats()), 21U);
}

TEST(Options, SmallCollectionsWakeWorkersOnlyIfAsked) {
  const auto took_part = [](const char* wake) {
    TestHeap heap(std::string("workers=4,wake=") + wake);
    uint64_t workers = 0;
    jd_on_pause(
        heap.heap, [](const jd_pause* pause, void* out) { *static_cast<uint64_t*>(out) = pause->workers; },
        &workers);
    heap.make_array(0, 100, [&](size_t i) { return heap.make_number(i); });
    heap.collect(JD_MINOR);
    return workers;
  };
  EXPECT_EQ(took_part("lazy"), 1U);
  EXPECT_GT(took_part("all"), 1U);
}

}  // namespace
}  // namespace jackdaw::test
