// The verifier names each kind of misuse, and each kind of corruption that is planted for it.
#undef NDEBUG  // for the check in jd_load

#include <csignal>
#include <thread>

#include "gc/heap/heap.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Root 0 is old and root 1 young, with two slots each. `stale` is where the old one used to be.
struct Scene : TestHeap {
  Scene() : TestHeap("verify=on") {
    stale = make(2);
    roots[0] = jd_ref(stale);
    collect(JD_MINOR);
    collect(JD_MINOR);
    roots[1] = jd_ref(make(2));
  }
  jd_object* stale;
};

void expect_abort(const char* message, const std::function<void(Scene&)>& misuse) {
  const auto play = [&] {
    Scene scene;
    misuse(scene);
    scene.collect(JD_MINOR);
  };
  EXPECT_DEATH(play(), message);
}

TEST(Misuse, TheSceneItselfIsSound) { Scene().expect_intact(); }

TEST(Misuse, AnyStoreWithoutTheBarrier) {
  constexpr const char* message = "slot 1 of the .* has changed .* without the write barrier";
  expect_abort(message, [](Scene& s) { jd_slots(s.at(0))[1] = some_immediate; });
  expect_abort(message, [](Scene& s) { jd_slots(s.at(0))[1] = s.roots[0]; });
  expect_abort(message, [](Scene& s) {
    s.store(1, 1, s.at(0));
    s.collect(JD_MINOR);
    jd_slots(s.at(1))[1] = 0;
    s.roots[1] = 0;
  });
  const auto after_the_last_pause = [] { jd_slots(Scene().at(0))[1] = some_immediate; };
  EXPECT_DEATH(after_the_last_pause(), message);
}

TEST(Misuse, ABarrierForARawSlot) {
  expect_abort("jd_store: slot 0 of a closure is raw", [](Scene& s) {
    jd_store(s.m, jd_allocate(s.m, jd_define_layout(s.heap, "closure", 1), 2, 0), 0, 0);
  });
}

TEST(Misuse, ACrashAfterAStaleReadIsExplained) {
  if (sanitized) GTEST_SKIP() << "the sanitizer handles the fault";
  expect_abort("this crash follows a read through a stale reference",
               [](Scene& s) { s.roots[2] = jd_slots(jd_deref(jd_slots(s.stale)[0]))[1]; });
#ifdef __x86_64__
  expect_abort("this crash follows a read through a stale reference", [](Scene& s) {
    asm volatile("xchg %0, %%rbp; mov (%%rbp), %%rbp" : "+a"(jd_slots(s.stale)[0]));  // raises SIGBUS
  });
#endif
  Scene().expect_intact();
  for (const int signal : {SIGSEGV, SIGBUS}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    EXPECT_EQ(action.sa_handler, SIG_DFL);
  }
}

TEST(Misuse, AStaleReference) {
  expect_abort("a root holds .* stale reference", [](Scene& s) { s.roots[2] = jd_ref(s.stale); });
  expect_abort("slot 1 of the node .* stale reference",
               [](Scene& s) { jd_slots(s.at(1))[1] = jd_ref(s.stale); });
  expect_abort("jd_store: the value .* stale", [](Scene& s) { s.store(0, 0, s.stale); });
  expect_abort("jd_store: the object .* stale", [](Scene& s) { jd_store(s.m, s.stale, 0, 0); });
  expect_abort("jd_load: .* stale", [](Scene& s) { jd_load(s.stale, 0); });
  expect_abort("jd_pin: .* stale", [](Scene& s) { jd_pin(s.m, s.stale); });
  expect_abort("jd_handle_new: .* stale", [](Scene& s) { jd_handle_new(s.m, jd_ref(s.stale)); });
  expect_abort("jd_ephemeron: .* stale", [](Scene& s) { jd_ephemeron(s.m, jd_ref(s.stale), 0); });
}

TEST(Misuse, AReferenceToADeadObjectThatNeverMoved) {
  for (const size_t slots : {2, 5000})
    for (const jd_collection kind : {JD_MINOR, JD_FULL})
      expect_abort("jd_store: the value .* stale", [&](Scene& s) {
        s.roots[2] = jd_ref(s.make_pinned(slots));
        const jd_object* dead = s.make_pinned(slots);
        s.collect(kind);
        s.store(0, 0, dead);
      });
}

TEST(Misuse, StressShowsAnAllocationInsideAStore) {
  const auto play = [] {
    TestHeap heap("stress=1,verify=on");
    heap.roots[0] = jd_ref(heap.make(1));
    for (int i = 0; i < 5; ++i) heap.make(0);
    jd_object* evaluated_first = heap.at(0);
    jd_store(heap.m, evaluated_first, 0, jd_ref(heap.make(0)));
  };
  EXPECT_DEATH(play(), "jd_store: the object .* stale");
}

TEST(Misuse, AStoreWithoutTheBarrier) {
  expect_abort("slot 1 of the node .* without the write barrier",
               [](Scene& s) { jd_slots(s.at(0))[1] = s.roots[1]; });
}

TEST(Misuse, ASlotOutOfRange) {
  expect_abort("jd_store: slot 2 is out of range for a node with 2",
               [](Scene& s) { s.store(1, 2, nullptr); });
  expect_abort("jd_load: slot 2 is out of range", [](Scene& s) { s.at(1, 2); });
  expect_abort("jd_copy_slots: slot 2 is out of range",
               [](Scene& s) { jd_copy_slots(s.m, s.at(0), 1, s.at(1), 0, 2); });
  expect_abort("jd_copy_slots: .* out of range",
               [](Scene& s) { jd_copy_slots(s.m, s.at(0), 1, s.at(1), 1, SIZE_MAX); });
}

TEST(Misuse, AThreadThatIsNotAttachedOrIsParked) {
  expect_abort("jd_allocate: this thread is not attached",
               [](Scene& s) { std::thread([&] { s.make(0); }).join(); });
  expect_abort("jd_collect: .* not attached", [](Scene&) { jd_collect(nullptr, JD_FULL); });
  expect_abort("ended while it was attached", [](Scene& s) { std::thread(jd_attach, s.heap).join(); });
  expect_abort("jd_collect: this thread is parked", [](Scene& s) { jd_park(s.m); });
  expect_abort("jd_unpark: this thread is not parked", [](Scene& s) { jd_unpark(s.m); });
}

TEST(Misuse, TheWrongKindOfArgument) {
  expect_abort("jd_unpin: .* not pinned", [](Scene& s) { jd_unpin(s.m, s.at(0)); });
  expect_abort("not an ephemeron", [](Scene& s) { jd_ephemeron_set_value(s.m, s.at(0), 0); });
  expect_abort("not an ephemeron", [](Scene& s) { jd_ephemeron_get(s.at(0), nullptr, nullptr); });
  expect_abort("not a type", [](Scene& s) { jd_allocate(s.m, JD_MAX_TYPE + 1, 0, 0); });
  expect_abort("not an object of this heap", [](Scene& s) { jd_identity_hash(s.m, TestHeap().make(0)); });
  expect_abort("jd_handle_free: .* freed twice", [](Scene& s) {
    jd_value* handle = jd_handle_new(s.m, 0);
    for (int i = 0; i < 2; ++i) jd_handle_free(s.heap, handle);
  });
}

TEST(Misuse, CollectingWhileParkedIsCaughtWithoutTheVerifier) {
  const auto play = [] {
    TestHeap heap;
    jd_park(heap.m);
    heap.churn(64 * MiB);
  };
  EXPECT_DEATH(play(), "this thread is parked");
}

TEST(Misuse, ABrokenStack) {
  jd_value slots[2] = {};
  jd_stack all_clean{slots, slots + 2, slots + 2}, upside_down{slots + 2, slots, slots};
  expect_abort("below its stack's clean mark", [&](Scene& s) {
    jd_add_stack(s.m, &all_clean);
    slots[1] = s.roots[1];
  });
  expect_abort("top is below its base", [&](Scene& s) { jd_add_stack(s.m, &upside_down); });
}

TEST(Corruption, IsCaughtInEachStructure) {
  expect_abort("points inside one", [](Scene& s) { s.roots[2] = s.roots[1] + 8; });
  expect_abort("no object", [](Scene& s) { *words_of(s.at(0)) |= JD_HEADER_YOUNG; });
  expect_abort("no object",
               [](Scene& s) { *words_of(s.at(1)) |= Word{JD_SLOTS_ESCAPE} << JD_HEADER_SLOTS_SHIFT; });
  expect_abort("mark was not cleared",
               [](Scene& s) { s.heap->space.marks.of(words_of(s.at(0))) = make_mark(0, 3); });
  expect_abort("takes for old", [](Scene& s) {
    Reservation& reservation = s.heap->space.reservation;
    reservation.set_generation(reservation.region_of(words_of(s.at(1))), Generation::old);
  });
  expect_abort("pass this ephemeron over", [](Scene& s) {
    s.roots[2] = jd_ref(jd_ephemeron(s.m, s.roots[1], 0));
    s.verify("before");
    Ephemeron::of(words_of(s.at(2))).recent = false;
  });
}

}  // namespace
}  // namespace jackdaw::test
