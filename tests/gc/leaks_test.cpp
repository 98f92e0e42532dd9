// Every byte has an account, goes back when it is dead, and running out is an error.
#include <sys/resource.h>

#include <cstring>

#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

const std::array<std::string, 2> goals{"pause-goal=500us", "pause-goal=none"};

// Replaces each of `live_bytes` of finalizable objects so many times. False if it runs out.
bool churn_finalizable(TestHeap& heap, size_t live_bytes, size_t bytes, size_t turns) {
  const size_t count = live_bytes / bytes;
  heap.roots[0] = jd_ref(heap.make(count));
  for (size_t i = 0; i < turns * count; ++i) {
    jd_object* object = jd_allocate(heap.m, node_type, 0, bytes - 8);
    if (!object) return false;
    heap.store(0, i % count, object);
    jd_finalize_later(heap.m, object);
    while (jd_next_finalizable(heap.m)) {
    }
  }
  return true;
}

TEST(Leaks, WhatFinalizationRevivesDoesNotRaiseTheLimit) {
  for (const std::string& goal : goals) {
    RepeatableHeap heap(goal + ",nursery=2m");
    ASSERT_TRUE(churn_finalizable(heap, 32 * MiB, KiB, sanitized ? 8 : 30));
    // Cycles let a small heap grow further, and each round of garbage takes two.
    const size_t most = goal == unhurried ? 4 * 32 * MiB : 32 * MiB + 2 * tuning::busy_old_growth_bytes;
    EXPECT_LT(heap.heap->space.regions.extent() * region_bytes, most) << goal;
  }
}

TEST(FalseOrFatalOutOfMemory, FinalizableObjectsFillTheHeapAsOthersDo) {
  for (const std::string& goal : goals)
    for (const size_t bytes : {KiB, 200 * KiB}) {
      RepeatableHeap heap("max-heap=32m," + goal);
      EXPECT_TRUE(churn_finalizable(heap, 32 * MiB / 100 * 81, bytes, 4)) << goal << ", " << bytes;
    }
}

TEST(FalseOrFatalOutOfMemory, LargeObjectsSlideTogetherWhenNoHoleIsLongEnough) {
  constexpr size_t max_heap = 128 * MiB;
  RepeatableHeap heap("max-heap=128m,verify=on");
  heap.roots[0] = jd_ref(heap.make(max_heap / (16 * KiB)));
  jd_object *pinned = heap.make_pinned(1, 20000), *held = heap.make(1, 20000);
  heap.roots[1] = jd_ref(pinned);
  jd_pin(heap.m, held);
  size_t live = 0, count = 0, moved = 0;
  for (size_t bytes = 16 * KiB; bytes <= max_heap / 16; bytes *= 2) {
    for (; live + bytes <= max_heap / 10 * 8; live += bytes, ++count) {
      jd_object* object = jd_allocate(heap.m, node_type, 2, bytes);
      ASSERT_NE(object, nullptr) << bytes << " bytes beside " << live;
      number_in(object) = jd_ref(object);
      static_cast<uint64_t*>(jd_raw(object))[bytes / 8 - 1] = bytes;
      jd_store(heap.m, object, 0, jd_ref(object));
      heap.store(0, count, object);
    }
    heap.roots[2] = jd_ref(jd_ephemeron(heap.m, jd_load(heap.at(0), count - 1), 0));
    size_t kept = 0;  // one for each stretch of twice the size
    for (size_t slot = 0, last_stretch = 0; slot < count; ++slot) {
      jd_object* object = heap.at(0, slot);
      ASSERT_EQ(jd_load(object, 0), jd_ref(object));
      ASSERT_EQ(static_cast<uint64_t*>(jd_raw(object))[jd_raw_size(object) / 8 - 1], jd_raw_size(object));
      moved += number_in(object) != jd_ref(object);
      heap.store(0, slot, nullptr);
      if (std::exchange(last_stretch, jd_ref(object) / (2 * bytes)) != jd_ref(object) / (2 * bytes))
        heap.store(0, kept++, object);
      else
        live -= jd_raw_size(object);
    }
    count = kept;
  }
  EXPECT_GT(moved, 0U);
  EXPECT_EQ(heap.at(1), pinned);
  EXPECT_EQ(jd_raw_size(held), 20000U);
}

// Each adds one listed object to the chain in root 0, and is false when out of memory.
const std::array<bool (*)(TestHeap&), 3> listers{
    [](TestHeap& heap) {
      const jd_object* made = jd_ephemeron(heap.m, some_immediate, heap.roots[0]);
      return made && (heap.roots[0] = jd_ref(made));
    },
    [](TestHeap& heap) { return heap.try_push(0, 1) && (jd_finalize_later(heap.m, heap.at(0)), true); },
    [](TestHeap& heap) { return heap.try_push(0, 1) && (jd_pin(heap.m, heap.at(0)), true); }};

TEST(Leaks, WeakListsAndPinsCountTowardMaxHeap) {
  if (sanitized) GTEST_SKIP() << "shadow memory stays resident";
  for (const auto add : listers) {
    const auto body = [&] {
      const size_t before = resident_bytes();
      RepeatableHeap heap("max-heap=48m");
      while (add(heap)) {
      }
      EXPECT_GT(heap.stats().list_bytes, 8 * MiB);
      EXPECT_LT(process_status("VmHWM") * KiB - before, 48 * MiB + 48 * MiB / 10 + 8 * MiB);
    };
    EXPECT_IN_CHILD(body);
  }
}

TEST(Leaks, WeakListsGoBack) {
  for (const auto add : std::span(listers).first(2)) {
    RepeatableHeap heap;
    for (int i = 0; i < 200'000; ++i) ASSERT_TRUE(add(heap));
    heap.roots[0] = 0;
    heap.collect(JD_FULL);
    while (jd_next_finalizable(heap.m)) {
    }
    EXPECT_EQ(heap.stats().list_bytes, 0U);
  }
}

TEST(Leaks, RegionsThatPinsHeldGoBackUnasked) {
  for (const std::string& goal : goals) {
    RepeatableHeap heap(goal + ",nursery=4m");  // what the heap keeps grows with the nursery
    std::vector<jd_object*> pinned;
    while (pinned.size() < 400) {
      heap.churn(region_bytes);
      jd_pin(heap.m, pinned.emplace_back(heap.make(0)));
    }
    heap.collect(JD_FULL);
    for (jd_object* object : pinned) jd_unpin(heap.m, object);
    ASSERT_GT(heap.stats().committed_bytes, 100 * MiB);
    for (int rounds = 0; rounds < 2000 && heap.stats().committed_bytes > 64 * MiB; ++rounds)
      heap.churn(16 * MiB);
    EXPECT_LE(heap.stats().committed_bytes, 64 * MiB);
  }
}

TEST(Leaks, ShortLivedLargeObjectsThatOverlapDieYoung) {
  for (const std::string& goal : goals)
    for (const size_t bytes : {40 * KiB, 3 * MiB, 4000 * KiB, 4200 * KiB, 32 * MiB}) {
      RepeatableHeap heap(goal);
      for (int request = 0; request < 100; ++request) {
        for (const size_t root : {0, 1})
          heap.roots[root] = jd_ref(jd_allocate_unfilled(heap.m, node_type, 0, bytes));
        heap.make(2);
        heap.roots = {};
      }
      EXPECT_EQ(heap.stats().work.promoted_bytes, 0U) << goal << ", " << bytes;
      EXPECT_LE(collections(heap.stats()), 200U / 3) << goal << ", " << bytes;
    }
}

TEST(Leaks, ShortLivedFinalizableObjectsDieYoung) {
  for (const std::string& goal : goals)
    for (const size_t bytes : {KiB, 32 * KiB}) {
      RepeatableHeap heap(goal);
      for (size_t done = 0; done < 64 * MiB; done += bytes) {
        jd_finalize_later(heap.m, heap.make(0, bytes));
        while (jd_next_finalizable(heap.m)) {
        }
      }
      EXPECT_LT(heap.stats().work.promoted_bytes, 64 * MiB / 5) << goal << ", " << bytes;
    }
}

TEST(Leaks, OutsideMemoryStaysWithinTheContainer) {
  for (const std::string& goal : goals) {
    Options options = Options::parse(goal, "");
    options.resolve({.cpus = 1, .ram_bytes = 64 * GiB, .cgroup_bytes = 1 * GiB});
    const CountedClock clock;
    const auto small = std::make_unique<jd_heap>(options);
    small->idle_timer.stop();
    Attached heap(small.get());
    heap.make_array(1, 100'000, [&](size_t i) { return heap.make_number(i); });  // too much for a full pause
    heap.roots[0] = jd_ref(heap.make(300));
    constexpr int64_t owned = 3 * MiB / 2;
    for (size_t i = 0; i < 10'000; ++i) {
      heap.store(0, i % 300, heap.make(0));
      jd_finalize_later(heap.m, heap.at(0, i % 300));
      jd_adjust_external(heap.m, owned);
      while (jd_next_finalizable(heap.m)) jd_adjust_external(heap.m, -owned);
      ASSERT_LT(heap.stats().external_bytes, 1 * GiB) << goal;
    }
  }
}

TEST(HiddenWaits, MemoryGoesBackAfterThePauseAndTheNextOneReportsTheTime) {
  RepeatableHeap heap;
  heap.make_array(0, 64, [&](size_t) { return heap.make(0, MiB); });
  heap.roots[0] = 0;
  jd_pause last{};
  jd_on_pause(
      heap.heap, [](const jd_pause* pause, void* copy) { *static_cast<jd_pause*>(copy) = *pause; }, &last);
  while (heap.stats().committed_bytes > 32 * MiB) heap.collect(JD_FULL);
  EXPECT_GT(last.committed_bytes, 32 * MiB);
  heap.collect(JD_MINOR);
  EXPECT_GT(last.assist_ms, 0);
}

// While it lasts, the system gives no more address space, and malloc has nothing left.
class Famine {
 public:
  Famine() {
    getrlimit(RLIMIT_AS, &before_);
    const rlimit limit{process_status("VmSize") * KiB, before_.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
    for (size_t bytes = MiB; bytes >= sizeof(void*); bytes = bytes > KiB ? bytes / 2 : bytes - 8)
      while (auto* block = static_cast<void**>(std::malloc(bytes))) *block = std::exchange(hoard_, block);
  }
  Famine(const Famine&) = delete;
  Famine& operator=(const Famine&) = delete;
  ~Famine() {
    while (hoard_) std::free(std::exchange(hoard_, *static_cast<void**>(hoard_)));
    setrlimit(RLIMIT_AS, &before_);
  }

 private:
  rlimit before_{};
  void* hoard_ = nullptr;
};

// A chain that leaves a task behind at each link, weak objects in no order, and much to sweep.
void build_what_needs_memory_to_collect(TestHeap& heap) {
  for (size_t i = 0; i < 100'000; ++i) {
    jd_object* link = heap.make(2);
    jd_store(heap.m, link, 0, std::exchange(heap.roots[0], jd_ref(link)));
    heap.store(0, 1, heap.make(0, 1100));
  }
  heap.make_array(2, 2001, [&](size_t i) { return heap.make_number(i); });
  const std::vector<size_t> order = shuffled(2000);
  heap.make_array(1, 2000, [&](size_t i) {
    jd_finalize_later(heap.m, heap.make_pinned(0, 2000));
    heap.make(0, 20'000);
    return jd_ephemeron(heap.m, jd_load(heap.at(2), order[i]), jd_load(heap.at(2), order[i] + 1));
  });
  heap.roots[2] = jd_load(heap.at(2), 0);
}

TEST(RefusedMemory, EveryKindOfCollectionGoesOnWithoutIt) {
  if (sanitized) GTEST_SKIP() << "the sanitizers need terabytes of address space";
  for (const int kind : {JD_MINOR + 0, JD_FULL + 0, -1}) {
    const auto body = [&] {
      SteppedHeap heap("nursery=512m,min-heap=400m");
      build_what_needs_memory_to_collect(heap);
      const uint64_t checksum = heap.checksum();
      {
        const Famine famine;
        if (kind < 0)
          heap.heap->cycle.start(Cause::stress), heap.finish_cycle();
        else
          jd_collect(heap.m, static_cast<jd_collection>(kind));
        jd_collect(heap.m, JD_FULL);
      }
      heap.expect_intact(checksum);
      size_t finalized = 0;
      while (jd_next_finalizable(heap.m)) ++finalized;
      EXPECT_EQ(finalized, 2000U);
    };
    EXPECT_IN_CHILD(body) << kind;
  }
}

TEST(RefusedMemory, ACallThatCannotFailMakesALaterAllocationFail) {
  if (sanitized) GTEST_SKIP() << "the sanitizers need terabytes of address space";
  for (const auto add : listers) {
    const auto body = [&] {
      RepeatableHeap heap("min-heap=256m");
      {
        const Famine famine;
        while (add(heap)) {
        }
      }
      EXPECT_THAT(jd_last_error(), HasSubstr("the system refused"));
      heap.expect_intact();
      heap.churn(8 * MiB);
    };
    EXPECT_IN_CHILD(body);
  }
}

}  // namespace
}  // namespace jackdaw::test
