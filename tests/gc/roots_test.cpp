// What each kind of root costs a pause, and who may add and remove it.
#include <jackdaw/heap.hpp>

#include "gc/heap/heap.hpp"
#include "tests/gc/model/random.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

struct Coroutine {
  explicit Coroutine(jd_mutator* mutator) { jd_add_stack(mutator, &stack); }
  jd_value slot = 0;
  jd_stack stack{&slot, &slot, &slot + 1};
};

TEST(Stacks, AnyThreadMayRemoveOne) {
  TestHeap heap;
  auto coroutine = std::make_unique<Coroutine>(heap.m);
  heap.on_threads(1, [&](Attached& thread, unsigned) { jd_remove_stack(thread.m, &coroutine->stack); });
  coroutine.reset();
  EXPECT_EQ(heap.collect(JD_FULL).root_slots, heap.roots.size());
}

TEST(Stacks, DetachingDropsThoseThatRunAndKeepsThoseThatAreSuspended) {
  TestHeap heap("verify=on");
  std::deque<Coroutine> coroutines;
  heap.on_threads(1, [&](Attached& thread, unsigned) {
    for (uint64_t i = 0; i < 2; ++i) {
      const jd_value number = jd_ref(thread.make_number(i));
      coroutines.emplace_back(thread.m).slot = number;
    }
    jd_suspend_stack(thread.m, &coroutines[1].stack, nullptr, 0);
  });
  EXPECT_EQ(heap.collect(JD_FULL).traced_objects, 2U);  // the number, and what holds it
  jd_resume_stack(heap.m, &coroutines[1].stack, nullptr, 0);
  EXPECT_EQ(number_in(jd_deref(coroutines[1].slot)), 1U);
}

TEST(Stacks, ALongOneWithNoCleanMarkDoesNotHoldUpASnapshot) {
  SteppedHeap heap("verify=on");
  std::vector<jd_value> slots(50'000);
  jd_stack stack{slots.data(), nullptr, slots.data() + slots.size()};
  jd_add_stack(heap.m, &stack);
  for (jd_value& slot : slots) slot = jd_ref(heap.make(0));
  EXPECT_EQ(heap.start_cycle(), 1U);
  heap.finish_cycle();
  EXPECT_EQ(heap.stats().live_bytes, slots.size() * 16);
}

TEST(Stacks, OneWithNoCleanMarkMayBeWrittenAnywhere) {
  SteppedHeap heap("verify=on");
  Coroutine coroutine(heap.m);
  coroutine.stack.clean = nullptr;
  const std::array<std::function<void()>, 4> stages{[&] { heap.collect(JD_MINOR); },
                                                    [&] { heap.run_cycle(); }, [&] { heap.collect(JD_FULL); },
                                                    [&] {
                                                      jd_suspend_stack(heap.m, &coroutine.stack, nullptr, 0);
                                                      heap.collect(JD_FULL);
                                                      jd_resume_stack(heap.m, &coroutine.stack, nullptr, 0);
                                                    }};
  for (uint64_t i = 0; i < 2 * stages.size(); ++i) {
    coroutine.slot = jd_ref(heap.make_number(i));
    stages.at(i % stages.size())();
    EXPECT_EQ(number_in(jd_deref(coroutine.slot)), i);
    EXPECT_EQ(coroutine.stack.clean, nullptr);
  }
}

TEST(RootsOnDemand, AreListedOnceInEachPauseAndFollowTheirObjects) {
  RepeatableHeap heap("verify=on");  // a nursery that was tenured would leave them where they are
  struct Native {
    std::array<jd_value, 4> words{};  // the even ones are references
    size_t calls = 0;
  } native;
  const auto list = [](jd_root_list* roots, void* context) {
    auto& stack = *static_cast<Native*>(context);
    ++stack.calls;
    for (const size_t word : {0, 2, 2}) jd_list_roots(roots, &stack.words.at(word), 1);
  };
  jd_on_roots(heap.m, list, &native);
  for (const size_t word : {0, 2})
    native.words.at(word) = native.words.at(word + 1) = jd_ref(heap.make_number(word));
  heap.churn(32 * MiB);
  heap.on_threads(1, [](Attached& thread, unsigned) { thread.collect(JD_FULL); });
  for (const size_t word : {0, 2}) {
    EXPECT_EQ(number_in(jd_deref(native.words.at(word))), word);
    EXPECT_NE(native.words.at(word), native.words.at(word + 1));
  }
  EXPECT_EQ(native.calls, collections(heap.stats()));
}

TEST(IdleRoots, SuspendedStacksAndOldGlobalsCostAMinorPauseNothing) {
  SteppedHeap heap("verify=on");
  std::deque<Coroutine> coroutines;
  std::vector<jd_global*> globals;
  for (uint64_t i = 0; i < 20'000; ++i) {
    const jd_value number = jd_ref(heap.make_number(i));
    coroutines.emplace_back(heap.m).slot = number;
    jd_suspend_stack(heap.m, &coroutines.back().stack, nullptr, 0);
    globals.push_back(jd_global_new(heap.m, jd_ref(heap.make_number(i))));
  }
  for (int i = 0; i < 2; ++i) heap.collect(JD_MINOR);
  EXPECT_EQ(heap.collect(JD_MINOR).root_slots, heap.roots.size());
  EXPECT_EQ(heap.heap->roots.stacks.find_written(), 0U);

  // They trade objects while a snapshot is copied a part at a time.
  model::Random random(1);
  heap.heap->cycle.start(Cause::stress);
  size_t pauses = 0;
  for (; heap.phase() == CyclePhase::preparing; heap.pause(), ++pauses)
    for (int trades = 0; trades < 100; ++trades) {
      Coroutine& coroutine = coroutines[random.below(coroutines.size())];
      jd_global*& global = globals[random.below(globals.size())];
      jd_resume_stack(heap.m, &coroutine.stack, nullptr, 0);
      coroutine.stack.clean = coroutine.stack.base;
      const jd_value traded = std::exchange(coroutine.slot, jd_global_get(global));
      jd_suspend_stack(heap.m, &coroutine.stack, nullptr, 0);
      if (trades % 2)
        jd_global_set(heap.m, global, traded);
      else
        jd_global_free(heap.heap, std::exchange(global, jd_global_new(heap.m, traded)));
    }
  EXPECT_GT(pauses, 2U);
  heap.finish_cycle();
  heap.run_cycle();
  EXPECT_EQ(heap.stats().live_bytes, 60'000U * 16);  // each stack has a number, and an object that holds it
}

// Freeing the empty chunk would put the other in its place, which the snapshot has passed.
TEST(IdleRoots, GlobalsReachTheSnapshotWhenAChunkBeforeThemEmpties) {
  SteppedHeap heap("verify=on,stress=1000000000");  // a pause copies one chunk
  std::vector<jd_global*> first_chunk;
  jd_global* last = jd_global_new(heap.m, 0);
  const size_t one_chunk = heap.stats().list_bytes;
  while (heap.stats().list_bytes == one_chunk)
    first_chunk.push_back(std::exchange(last, jd_global_new(heap.m, 0)));
  jd_global_set(heap.m, last, jd_ref(heap.make_number(7)));
  jd_global_set(heap.m, first_chunk[0], jd_ref(heap.make_number(8)));
  for (jd_global* global : first_chunk) jd_global_free(heap.heap, global);
  EXPECT_GT(heap.start_cycle(), 1U);
  heap.finish_cycle();
  EXPECT_EQ(number_in(jd_deref(jd_global_get(last))), 7U);
}

TEST(IdleRoots, FreedHandlesCostNothingAndGiveTheirMemoryBack) {
  TestHeap heap;
  std::vector<jd_value*> handles(100'000);
  for (jd_value*& handle : handles) handle = jd_handle_new(heap.m, some_immediate);
  const size_t bytes = heap.stats().list_bytes;
  for (size_t i = 0; i < handles.size(); ++i)
    if (i % 1000 != 0) jd_handle_free(heap.heap, handles[i]);
  EXPECT_EQ(heap.collect(JD_MINOR).root_slots, heap.roots.size() + 100);
  EXPECT_LT(heap.stats().list_bytes, bytes / 3);
}

TEST(IdleRoots, AGlobalThatIsWrittenBehindItsBarrierIsNamed) {
  const auto play = [] {
    TestHeap heap("verify=on");
    *reinterpret_cast<jd_value*>(jd_global_new(heap.m, 0)) = jd_ref(heap.make(0));
    heap.collect(JD_MINOR);
  };
  EXPECT_DEATH(play(), "written without jd_global_set");
}

TEST(IdleRoots, ACppGlobalFollowsItsObject) {
  Heap heap("stress=1,verify=on");
  Mutator mutator(heap);
  const jd_type type = heap.define_type("cell");
  Global global(mutator, mutator.allocate(type, 0, 8));
  for (size_t bytes = 9; bytes < 200; ++bytes) {
    EXPECT_EQ(mutator.raw_size(global.get(mutator)), bytes - 1);
    global.set(mutator, mutator.allocate(type, 0, bytes));
    mutator.collect(JD_MINOR);
  }
}

TEST(AddressMaps, MatchAPlainMap) {
  ListAccount account{0};
  AddressMap map(account);
  std::map<const void*, int64_t> plain;
  model::Random random(1);
  for (const unsigned odds_of_adding : {3, 1, 0})
    for (int i = 0; i < 60'000; ++i) {
      const auto* key = reinterpret_cast<const void*>(8 + 8 * random.below(6000));
      const int64_t* found = map.find(key);
      ASSERT_EQ(found ? *found : 0, plain.contains(key) ? plain[key] : 0);
      if (random.below(4) < odds_of_adding)
        map.find_or_add(key) = ++plain[key];
      else if (plain.erase(key))
        map.erase(key);
    }
  EXPECT_EQ(map.size(), plain.size());
  EXPECT_LE(account, AddressMap::parts * 8 * sizeof(AddressMap::Entry));
}

}  // namespace
}  // namespace jackdaw::test
