// Finalizers, and what they must find intact.
//
// A Watch, in a doubly linked list from a root, has an ephemeron that keeps a Finalizer for as long as its
// object lives. Then the heap revives both. It also revives the ports and symbols that only such an object
// reaches, and cannot tell them from dead ones. So a walk from the Finalizers finds them, and they are
// spared.
#include "vm/runtime/finalization.hpp"

#include "vm/runtime/collections.hpp"
#include "vm/runtime/port.hpp"
#include "vm/runtime/symbols.hpp"

namespace jackdaw::vm {
namespace {

enum FinalizerSlot { kObject, kProcedure, kLink };  // to its Watch; once it is due, to the next Finalizer
enum WatchSlot { kEphemeron, kNewer, kOlder };

// The walk may stray into live data. If it takes more steps than this for each candidate, all are spared; so
// they can pile up only in proportion to that data. An open file is worth a walk of any length.
constexpr size_t kStepsEach = 64, kLeastSteps = 10'000;

void make_due(Thread& t, Value finalizer) {
  const Value watch = slots(finalizer)[kLink], newer = slots(watch)[kNewer], older = slots(watch)[kOlder];
  if (older != kNil) t.store(older, kNewer, newer);
  if (newer != kNil)
    t.store(newer, kOlder, older);
  else
    t.runtime[Shared::Watches] = older;
  t.store(finalizer, kLink, kNil);
  if (t.runtime[Shared::FirstDue] == kNil)
    t.runtime[Shared::FirstDue] = finalizer;
  else
    t.store(t.runtime[Shared::LastDue], kLink, finalizer);
  t.runtime[Shared::LastDue] = finalizer;
}

// The objects that one reaches, except through global variables, which live anyway.
class Walk {
 public:
  explicit Walk(Thread& t) : t_(t), seen_(t), pending_(t) {}

  // False if the steps ran out.
  bool run(Value start, size_t steps) {
    for (visit(start); !pending_.empty();) {
      const Root object(t_, pending_.pop());
      Value parts[2] = {};
      if (is(object, Type::Ephemeron)) jd_ephemeron_get(object_of(object), parts, parts + 1);
      for (const Value part : parts) visit(part);
      for (size_t i = 0; i < jd_slot_count(object_of(object)); ++i, t_.poll()) {
        if (steps-- == 0) return false;
        visit(__atomic_load_n(jd_slots(object_of(object)) + i, __ATOMIC_ACQUIRE));
      }
    }
    return true;
  }

  bool has_seen(Value object) {
    const size_t count = seen_.size();
    return seen_(object) < count;
  }

 private:
  void visit(Value v) {
    if (is_reference(v) && !(is(v, Type::Box) && slot_count(v) > 1) && !has_seen(v)) pending_.push(v);
  }

  Thread& t_;
  ObjectNumbers seen_;
  ValueStack pending_;
};

// Ports and symbols from the heap's queue. Any that is left at the end, as after an error, is spared.
struct Candidates : ValueStack {
  explicit Candidates(Thread& t) : ValueStack(t), mutator(t.mutator) {}
  ~Candidates() {
    while (!empty()) spare(pop());
  }
  void spare(Value object) const { jd_finalize_later(mutator, object_of(object)); }

  jd_mutator* mutator;
};

// Leaves the candidates that are dead. No finalizer can start meanwhile.
void take_dead(Thread& t, Candidates& candidates) {
  const Lock lock(t, t.runtime.finalizers_mutex);
  Root first_due(t, kNil);
  bool has_open_file = false;
  for (;; t.poll()) {
    candidates.push(0), candidates.pop();  // so that the next push cannot fail
    const jd_object* object = jd_next_finalizable(t.mutator);
    if (!object) break;
    const Value dead = reference(object, Type::Finalizer);
    if (is(dead, Type::Finalizer)) {
      make_due(t, dead);
      if (first_due == kNil) first_due = dead;
      continue;
    }
    candidates.push(dead);
    has_open_file |= is(dead, Type::Port) && !port_of(dead).is_in_memory() && port_of(dead).is_open;
  }
  if (first_due == kNil || candidates.empty()) return;

  Walk walk(t);
  const bool is_complete =
      walk.run(first_due, has_open_file ? SIZE_MAX : kLeastSteps + kStepsEach * candidates.size());
  for (size_t i = candidates.size(); i-- > 0; t.poll()) {
    if (is_complete && !walk.has_seen(candidates[i])) continue;
    std::swap(candidates[i], candidates.top());
    candidates.spare(candidates.pop());
  }
}

}  // namespace

void register_finalizer(Thread& t, Value object, Value procedure) {
  const Root finalizer(t, t.make(Type::Finalizer, {object, procedure, kNil}));
  guard_symbols(t);
  const Root watch(t, t.make(Type::Watch, {t.ephemeron(slots(finalizer)[kObject], finalizer), kNil, kNil}));
  const Lock lock(t, t.runtime.finalizers_mutex);
  const Value older = std::exchange(t.runtime[Shared::Watches], watch);
  t.store(watch, kOlder, older);
  if (older != kNil) t.store(older, kNewer, watch);
  t.store(finalizer, kLink, watch);
  jd_finalize_later(t.mutator, object_of(finalizer));
}

void collect_finalizable(Thread& t) {
  Candidates candidates(t);
  take_dead(t, candidates);
  for (; !candidates.empty(); t.poll()) {
    const Root dead(t, candidates.pop());
    if (is(dead, Type::Port))
      delete_port(t, dead);
    else if (!forget_symbol(t, dead))
      candidates.spare(dead);
  }
}

Value take_due_finalizer(Thread& t) {
  const Lock lock(t, t.runtime.finalizers_mutex);
  const Value first = t.runtime[Shared::FirstDue];
  if (first == kNil) return kFalse;
  t.runtime[Shared::FirstDue] = slots(first)[kLink];
  if (first == t.runtime[Shared::LastDue]) t.runtime[Shared::LastDue] = kNil;
  t.store(first, kLink, kNil);
  return first;
}

}  // namespace jackdaw::vm
