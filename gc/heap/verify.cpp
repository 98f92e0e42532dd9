// The verifier's checks of the whole heap.
#include "gc/heap/verify.hpp"

#include <algorithm>
#include <cinttypes>
#include <vector>

#include "gc/base/error.hpp"

namespace jackdaw {
namespace {

// Finds all that the roots reach. Each `visit` says what is wrong with a reference, or gives null.
class Walk {
 public:
  enum class Via { root, clean_stack, clean_global, slot, key, value, weak_entry };
  struct Reference {
    Via via;
    const Word* holder;
    const jd_value* slot;
    Word* object;
  };
  using Visit = FunctionRef<const char*(const Reference&)>;

  // Nothing has been freed before the sweep, so an ephemeron with a white key may still be followed. What
  // native stacks hit depends on the young bits, which an undo does not restore.
  enum class Omit { nothing, white_keys, native_stacks };

  Walk(jd_heap& heap, const char* when, Visit visit, Omit omit)
      : heap_(heap), reservation_(heap.space.reservation), when_(when), visit_(visit), omit_(omit) {}

  // Returns the objects.
  std::vector<Word*> run() {
    jd_heap& heap = heap_;
    heap.roots.stacks.for_each([&](const jd_stack& stack) { check_stack(stack); });
    heap.roots.globals.for_each_clean([&](Slots slots) {
      for (const jd_value& slot : slots) reach(Via::clean_global, nullptr, slot);
    });
    using Hits = AmbiguousRoots::Hits;
    const Hits hits = heap.cycle.phase() <= CyclePhase::preparing ? Hits::all : Hits::alive;
    const RootSet* roots = heap.roots.gather(JD_FULL, omit_ == Omit::native_stacks ? Hits::none : hits);
    if (!roots) fatal("verify, %s: the system refused memory", when_);
    const auto reach_roots = [&](Slots range) {
      for (const jd_value& root : range) reach(Via::root, nullptr, root);
    };
    std::ranges::for_each(roots->slots, reach_roots);
    heap.weak.finalizers.for_each_queued(JD_FULL, reach_roots);
    for (size_t next = 0; next < found_.size(); ++next) scan(found_[next]);
    return std::move(found_);
  }

 private:
  void reach(Via via, const Word* holder, const jd_value& slot) {
    Word* object = reservation_.object_of(slot);
    if (!object) return;
    const char* fault = fault_of(heap_, object);
    if (!fault) fault = visit_({via, holder, &slot, object});
    if (fault && !holder) fatal("verify, %s: a root holds %#" PRIx64 ", %s", when_, slot, fault);
    if (fault)
      fatal("verify, %s: slot %td of the %s at %p holds %#" PRIx64 ", %s", when_, &slot - holder - 1,
            heap_.types.name_or_default(jd_header_type(*holder)), static_cast<const void*>(holder), slot,
            fault);

    const size_t index = reservation_.index_of(object),
                 large_start = reservation_.region_count() * region_words;
    IndexSet& seen = index < large_start ? seen_small_ : seen_large_;
    const size_t key =
        index < large_start ? index : (index - large_start) * word_bytes / tuning::large_granule_bytes;
    if (seen.contains(key)) return;
    seen.insert(key);
    found_.push_back(object);
  }

  bool passes_over(jd_value weak) const {
    return omit_ == Omit::white_keys && heap_.space.snapshot.is_white(reservation_.word_of(weak));
  }

  void scan(Word* object) {
    for (const jd_value& slot : reservation_.traced_slots(object)) reach(Via::slot, object, slot);
    if (heap_.types.is(Types::weak_array, object))
      for (const jd_value& entry : WeakArray::of(object).entries())
        if (!passes_over(entry)) reach(Via::weak_entry, object, entry);
    if (!Ephemeron::is_one(*object)) return;
    const Ephemeron& ephemeron = Ephemeron::of(object);
    if (ephemeron.cleared || passes_over(ephemeron.key)) return;
    reach(Via::key, object, ephemeron.key);
    reach(Via::value, object, ephemeron.value);
  }

  void check_stack(const jd_stack& stack) {
    if (stack.base > stack.top) fatal("verify, %s: a stack's top is below its base", when_);
    for (const jd_value& slot : Stacks::clean_part(stack)) reach(Via::clean_stack, nullptr, slot);
  }

  jd_heap& heap_;
  const Reservation& reservation_;
  const char* when_;
  Visit visit_;
  Omit omit_;
  IndexSet seen_small_{0}, seen_large_{0};
  std::vector<Word*> found_;
};

std::vector<Word*> walk(jd_heap& heap, const char* when, Walk::Visit visit,
                        Walk::Omit omit = Walk::Omit::nothing) {
  return Walk(heap, when, visit, omit).run();
}

bool lies_in_a_hole(const Space& space, const Word* word) {
  const RegionIndex region = space.reservation.region_of(word);
  return region < space.regions.extent() && space.holes.is_listed(region) && space.holes.is_free(word);
}

bool is_in_map(const jd_heap& heap, const Word* object) {
  if (!heap.options.is_conservative()) return true;
  const Word* last = object + object_words(object) - 1;
  return heap.space.object_around(last).object == object;
}

const char* fault_of_young(const Space& space, const Walk::Reference& reference) {
  switch (reference.via) {
    case Walk::Via::root:
    case Walk::Via::weak_entry:
      return nullptr;
    case Walk::Via::clean_stack:
      return "a young object below its stack's clean mark. Lower `clean` before writing below it";
    case Walk::Via::clean_global:
      return "a young object in a global that was written without jd_global_set";
    case Walk::Via::slot:
      return space.reservation.is_young(reference.holder) || space.remembered().contains(reference.slot)
                 ? nullptr
                 : "a young object that was stored without the write barrier. Use jd_store";
    default:
      return Ephemeron::of(reference.holder).recent
                 ? nullptr
                 : "a young object, but minor collections pass this ephemeron over";
  }
}

void expect(bool holds, const char* when, const char* otherwise) {
  if (!holds) fatal("verify, %s: %s", when, otherwise);
}

void verify_regions(const Space& space, const char* when) {
  size_t young = 0, pinned = 0, used = 0, hole_bytes = 0;
  for (RegionIndex region = 0; region < space.regions.extent(); ++region) {
    const RegionKind kind = space.regions.kind(region);
    young += kind == RegionKind::eden || kind == RegionKind::survivor;
    pinned += kind == RegionKind::pinned;
    used += kind != RegionKind::free;
    expect(!space.snapshot.is_marking() || !space.snapshot.covers(region * region_words) ||
               kind >= RegionKind::old,
           when, "a region of the snapshot is no longer old");
    if (!space.holes.is_listed(region)) continue;
    expect(kind == RegionKind::old, when, "a region that is not old is listed for its holes");
    hole_bytes += space.holes.usable_bytes(region);
  }
  expect(young == space.young_regions.size() && pinned == space.pinned.region_count() &&
             used <= space.regions.used_count() && hole_bytes == space.holes.bytes(),
         when, "the accounts differ from the region table");
}

// Tenure walks them.
void verify_young_spans(const Space& space, const char* when) {
  for (Span rest : space.young_spans) {
    while (rest.top < rest.end && says_young(rest.top)) rest.top += small_object_words(header_of(rest.top));
    expect(rest.top == rest.end, when,
           "the young objects do not lie side by side. A write may have overrun one");
  }
}

void for_each_remembered(const Space& space, FunctionRef<void(const jd_value*)> visit) {
  for (const Span memory : space.extents())
    space.remembered().for_each_card(
        memory, [&](RememberedSet::Card card) { space.remembered().for_each_slot(card, visit); });
}

}  // namespace

std::vector<Word*> verify_heap(jd_heap& heap, const char* when) {
  const Space& space = heap.space;
  const bool has_marks = heap.cycle.phase() > CyclePhase::preparing;
  const auto fault = [&](const Walk::Reference& reference) -> const char* {
    const Word* object = reference.object;
    if (space.reservation.is_young(object)) {
      if (const char* found = fault_of_young(space, reference)) return found;
      if (space.snapshot.is_marking() && space.snapshot.is_white(space.reservation.index_of(object)))
        return "a new object in memory of the snapshot that was not marked first";
    } else if (says_young(object) && !heap.tenure.will_relabel(object)) {
      return "a young object in a region that the write barrier takes for old";
    }
    if (!has_marks && space.marks.of(object)) return "an object whose mark was not cleared";
    if (heap.options.pads_objects() && space.reservation.index_of(object) % 2 != 0)
      return "an object that is not aligned. A JIT must leave odd sizes to jd_allocate_slow";
    if (!is_in_map(heap, object)) return "an object that a native stack could not hold";
    return lies_in_a_hole(space, object) ? "an object that lies in a listed hole" : nullptr;
  };
  std::vector<Word*> objects = walk(heap, when, fault);

  verify_regions(space, when);
  verify_young_spans(space, when);
  for (const Word* object : space.large.marked_new())
    expect(!space.snapshot.is_marking() || space.marks.of(object), when,
           "a large object that died young has lost its mark");
  for_each_remembered(space, [&](const jd_value* slot) {
    const RegionIndex region = space.reservation.region_of(slot);
    const bool old = region >= space.regions.extent() || space.regions.kind(region) >= RegionKind::old;
    expect(old && !lies_in_a_hole(space, slot), when, "a remembered slot lies in no old object");
  });
  for (const auto& mutator : heap.safepoints.mutators()) {
    expect(heap.barrier.stale_words == 0 || mutator->skip_barrier == 0, when,
           "a mutator skips the barrier while tenured objects still say young");
    expect(heap.cycle.phase() != CyclePhase::marking || mutator->watch_stores, when,
           "a mutator's stores are not watched while a cycle marks");
  }
  return objects;
}

void verify_milestone(jd_heap& heap, Cycle::Milestone milestone) {
  const Space& space = heap.space;
  const auto missed = [&](const Walk::Reference& reference) -> const char* {
    const size_t word = space.reservation.index_of(reference.object);
    if (!space.snapshot.covers(word) || is_black(space.marks.data()[word / 2])) return nullptr;
    return "an object that marking has missed. Overwrite references only with jd_store";
  };
  const auto expect_no_holes_kept = [&](const char* when) {
    expect(!heap.minor.has_old_spans(), when, "a worker has kept a hole");
  };
  switch (milestone) {
    case Cycle::Milestone::snapshot:
      expect_no_holes_kept("at a snapshot");
      if (heap.cycle.left_young_objects()) break;
      expect(space.young_regions.empty() && space.large.young_bytes() == 0, "at a snapshot",
             "something is young");
      for_each_remembered(space,
                          [&](const jd_value*) { expect(false, "at a snapshot", "a slot is remembered"); });
      break;
    case Cycle::Milestone::marked:
      walk(heap, "at the end of marking", missed, Walk::Omit::white_keys);
      break;
    case Cycle::Milestone::cleared:
      walk(heap, "when clearing ends", missed);
      break;
    case Cycle::Milestone::sweeping:
      expect(!heap.tenure.will_relabel_snapshot(), "when sweeping starts",
             "a region would be swept before it is relabelled");
      expect_no_holes_kept("when sweeping starts");
      walk(heap, "when sweeping starts", missed);
      break;
    case Cycle::Milestone::swept:
      for (RegionIndex region = 0; region < space.regions.extent(); ++region)
        expect(space.marks.is_clear(region), "after a sweep", "a region's marks were not cleared");
  }
}

uint64_t digest_graph(jd_heap& heap) {
  uint64_t digest = 0;
  const auto add = [&](const Walk::Reference& reference) -> const char* {
    const uintptr_t from = reference.holder ? reinterpret_cast<uintptr_t>(reference.slot) : 0;
    digest += mix(mix(from) + *reference.slot) ^ (aged(*reference.object) & ~LargeSpace::aged_flag);
    return nullptr;
  };
  walk(heap, "around a copy", add, Walk::Omit::native_stacks);
  return digest;
}

void verify_undone(jd_heap& heap, uint64_t digest_before) {
  constexpr const char* when = "after an undo";
  for (const Span span : heap.space.young_spans)
    for (const Word* object = span.top; object < span.end; object += small_object_words(*object))
      expect(!(*object & JD_HEADER_FORWARDED), when, "a header is still forwarded");
  expect(digest_graph(heap) == digest_before, when, "the graph has changed");
}

}  // namespace jackdaw
