// Each invariant of cycles, undo and tenure, with its breach planted for the verifier to name.
#include "gc/heap/verify.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

// Root 0 is an old array of numbers, of which a cycle has freed every fourth.
struct Scene : SteppedHeap {
  static constexpr size_t count = 20'000;

  Scene() : SteppedHeap("verify=on") {
    make_array(0, count, [&](size_t i) { return make_number(i); });
    collect(JD_FULL);
    for (size_t i = 0; i < count; i += 4) store(0, i, nullptr);
    run_cycle();
  }

  Word* old_object(size_t slot = 1) const { return words_of(at(0, slot)); }
  Word* hole() const {
    const Span region = space.reservation.region(space.reservation.region_of(old_object()));
    return space.holes.first_in(region).top;
  }

  // Leaves root 1 old, with a stale header.
  void tenure() {
    roots[1] = jd_ref(make(100));
    const HeapLock lock(*heap);
    heap->retire_all(MutatorState::of(m));
    space.eden = {};
    heap->tenure.promote_nursery();
    heap->publish_barrier();
  }

  void verify_at(Cycle::Milestone milestone) const { verify_milestone(*heap, milestone); }

  Space& space = heap->space;
};

void expect_abort(const char* message, const std::function<void(Scene&)>& breach) {
  const auto play = [&] {
    Scene scene;
    breach(scene);
    scene.verify("after the breach");
  };
  EXPECT_DEATH(play(), message);
}

TEST(CycleInvariants, TheSceneItselfIsSound) {
  Scene scene;
  scene.tenure();
  ASSERT_TRUE(is_young(scene.at(1)));
  scene.verify("with a stale header");
  scene.run_cycle();
  EXPECT_FALSE(is_young(scene.at(1)));
  scene.expect_intact();
}

TEST(CycleInvariants, AtTheSnapshotNothingIsYoungOrRemembered) {
  expect_abort("at a snapshot: something is young", [](Scene& s) {
    s.make(1);
    s.verify_at(Cycle::Milestone::snapshot);
  });
  expect_abort("at a snapshot: a slot is remembered", [](Scene& s) {
    s.space.remembered().add(jd_slots(s.at(0)));
    s.verify_at(Cycle::Milestone::snapshot);
  });
}

TEST(CycleInvariants, NewObjectsInTheSnapshotsMemoryAreMarked) {
  for (const size_t slots : {2, 5000})
    expect_abort("was not marked first", [&](Scene& s) {
      s.roots[2] = jd_ref(s.make_pinned(slots));
      s.start_cycle();
      s.roots[1] = jd_ref(s.make_pinned(slots));
      s.space.marks.of(words_of(s.at(1))) = 0;
    });
}

TEST(CycleInvariants, AnOverwriteWithoutTheBarrierIsNamed) {
  expect_abort("at the end of marking: slot 0 of the node .* marking has missed", [](Scene& s) {
    s.start_cycle();
    s.roots[1] = jd_ref(s.make(1));
    s.store(1, 0, s.at(0, 1));
    s.heap->store_audit->note({jd_slots(s.at(0)) + 1, 1});  // which would name it first
    jd_slots(s.at(0))[1] = some_immediate;
    s.finish_cycle();
  });
  expect_abort("stores are not watched", [](Scene& s) {
    s.start_cycle();
    s.m->watch_stores = 0;
  });
}

TEST(CycleInvariants, NoMarkIsClearedBeforeTheSweepAndNoneIsLeftAfterIt) {
  expect_abort("marking has missed", [](Scene& s) {
    s.start_cycle();
    s.step(SIZE_MAX);
    s.space.marks.of(s.old_object()) = 0;
    s.finish_cycle();
  });
  expect_abort("a large object that died young has lost its mark", [](Scene& s) {
    s.start_cycle();
    const Word* dead = words_of(s.make(5000));
    s.collect(JD_MINOR);
    s.space.marks.of(dead) = 0;
  });
  expect_abort("after a sweep: a region's marks", [](Scene& s) {
    s.start_cycle();
    s.run_to(CyclePhase::sweeping);
    s.step(SIZE_MAX);
    s.space.marks.of(s.hole()) = make_mark(0, 2);
    s.finish_cycle();
  });
}

TEST(CycleInvariants, NothingAliveOrRememberedLiesInAHole) {
  expect_abort("lies in a listed hole",
               [](Scene& s) { s.space.holes.set_bits({s.old_object(), s.old_object() + 2}); });
  expect_abort("a remembered slot lies in no old object",
               [](Scene& s) { s.space.remembered().add(s.hole()); });
  expect_abort("no hole is listed twice",
               [](Scene& s) { s.space.holes.list_if_roomy(s.space.reservation.region_of(s.hole())); });
  expect_abort("not old is listed", [](Scene& s) {
    const Word* young = words_of(s.make(0));
    s.space.holes.add({const_cast<Word*>(young) + 1024, const_cast<Word*>(young) + 2048});
  });
}

TEST(CycleInvariants, WorkersGiveUpTheirHolesWhenThePhaseChanges) {
  for (const Cycle::Milestone milestone : {Cycle::Milestone::snapshot, Cycle::Milestone::sweeping})
    expect_abort("a worker has kept a hole", [&](Scene& s) {
      s.store(0, 0, s.make_number(0));
      s.collect(JD_MINOR);
      s.verify_at(milestone);
    });
}

TEST(CycleInvariants, TheSnapshotCoversOnlyRegionsThatStayOld) {
  expect_abort("a region of the snapshot is no longer old", [](Scene& s) {
    s.start_cycle();
    s.space.snapshot.set_kind(s.space.reservation.region_of(words_of(s.make(0))), RegionKind::old);
  });
}

TEST(CycleInvariants, StaleHeadersAreListedAndNoMutatorSkipsTheBarrierMeanwhile) {
  expect_abort("takes for old", [](Scene& s) {
    s.tenure();
    *s.old_object() |= JD_HEADER_YOUNG;
  });
  expect_abort("skips the barrier", [](Scene& s) {
    s.tenure();
    s.m->skip_barrier = JD_HEADER_YOUNG;
  });
  expect_abort("swept before it is relabelled", [](Scene& s) {
    s.tenure();
    s.space.snapshot.take(s.space.regions.kinds(), s.space.large.extent());
    s.verify_at(Cycle::Milestone::sweeping);
  });
}

TEST(CycleInvariants, YoungObjectsLieSideBySide) {
  expect_abort("side by side", [](Scene& s) {
    *words_of(s.make(1)) = jd_header_make(node_type, 100, 0);
    const HeapLock lock(*s.heap);
    s.heap->retire_all(MutatorState::of(s.m));
  });
}

TEST(CycleInvariants, KeysAreClearedBeforeAnyIsRevivedAndObjectsAreQueuedOnlyOnceTraced) {
  const auto dying_key = [](Scene& s) {
    s.roots[2] = jd_ref(s.make(1));
    jd_finalize_later(s.m, s.at(2));
    s.roots[1] = jd_ref(jd_ephemeron(s.m, s.roots[2], 0));
    s.collect(JD_FULL);
    const jd_value key = std::exchange(s.roots[2], 0);
    s.start_cycle();
    s.run_to(CyclePhase::clearing);
    s.step(SIZE_MAX);
    return key;
  };
  expect_abort("when clearing ends: .* marking has missed", [&](Scene& s) {
    dying_key(s);
    Ephemeron::of(words_of(s.at(1))).cleared = false;
    s.finish_cycle();
  });
  expect_abort("when clearing ends: a root .* marking has missed", [&](Scene& s) {
    s.heap->weak.finalizers.old_queue.push_back(dying_key(s));
    s.finish_cycle();
  });
}

TEST(CycleInvariants, AnUndoLeavesNoForwardedHeaderAndTheSameGraph) {
  expect_abort("a header is still forwarded", [](Scene& s) {
    Word* garbage = words_of(s.make(1));
    const HeapLock lock(*s.heap);
    s.heap->retire_all(MutatorState::of(s.m));
    *garbage |= JD_HEADER_FORWARDED;
    verify_undone(*s.heap, digest_graph(*s.heap));
  });
  expect_abort("the graph has changed", [](Scene& s) {
    const uint64_t digest = digest_graph(*s.heap);
    std::swap(jd_slots(s.at(0))[1], jd_slots(s.at(0))[2]);
    verify_undone(*s.heap, digest);
  });
}

TEST(CycleInvariants, TheAccountsMatchTheRegionTable) {
  expect_abort("the accounts differ", [](Scene& s) { s.space.young_regions.push_back(0); });
}

}  // namespace
}  // namespace jackdaw::test
