// (jackdaw gc) and ephemerons.
#include <map>
#include <utility>

#include "vm/builtins/checks.hpp"
#include "vm/inspect/snapshot.hpp"
#include "vm/runtime/finalization.hpp"
#include "vm/runtime/numbers.hpp"
#include "vm/runtime/symbols.hpp"

namespace jackdaw::vm {
namespace {

Value collect(Thread& t, Arguments a) {
  const std::string_view kind = is(a[0], Type::Symbol) ? symbol_name(a[0]) : "";
  if (kind != "minor" && kind != "full") fail("expected minor or full, but got", a[0]);
  const jd_collection collection = kind == "minor" ? JD_MINOR : JD_FULL;
  t.trim_stack();
  t.sample(Activity::Scheme);
  jd_collect(t.mutator, collection);
  t.sample(Activity::Collector);
  collect_finalizable(t);
  tidy_symbols(t);
  return kUnspecified;
}

Value statistics(Thread& t, Arguments) {
  jd_stats s;
  jd_heap_stats(t.runtime.heap, &s, sizeof s);
  const std::pair<const char*, uint64_t> counts[] = {
      {"minor-count", s.minor_count},
      {"full-count", s.full_count},
      {"cycles", s.cycles},
      {"live-bytes", s.live_bytes},
      {"committed-bytes", s.committed_bytes},
      {"allocated-bytes", s.allocated_bytes},
      {"copied-bytes", s.work.copied_bytes},
      {"promoted-bytes", s.work.promoted_bytes},
      {"max-heap-bytes", s.max_heap_bytes},
      {"nursery-bytes", s.nursery_bytes},
      {"external-bytes", s.external_bytes},
      {"root-slots", s.work.root_slots},
      {"remembered-slots", s.work.remembered_slots},
      {"ephemeron-steps", s.work.ephemeron_steps},
      {"workers", s.workers},
      {"parks", t.parks},
      {"longest-scrub-bytes", sizeof(Value) * t.longest_scrub},
      {"profile-samples", t.runtime.profiler ? t.runtime.profiler->time_samples.load() : 0}};
  const std::pair<const char*, double> times[] = {{"total-pause-ms", s.total_pause_ms},
                                                  {"max-pause-ms", s.max_pause_ms},
                                                  {"last-pause-ms", s.last_pause_ms},
                                                  {"assist-ms", static_cast<double>(s.assist_ns) / 1e6},
                                                  {"stall-ms", static_cast<double>(s.stall_ns) / 1e6}};
  ValueStack entries(t);
  const auto add = [&](const char* name, Value value) {
    const Root saved(t, value);
    const Value key = intern(t, name);
    entries.push(t.cons(key, saved));
  };
  for (const auto& [name, count] : counts) add(name, natural(count));
  for (const auto& [name, ms] : times) add(name, make_flonum(t, ms));
  return entries.pop_list(t);
}

struct Census {
  struct Row {
    std::string name;
    size_t objects = 0, bytes = 0;
  };

  // Records are told apart by their type's name, which is a symbol and so an odd key.
  void count(jd_object* object) {
    const jd_type type = jd_type_of(object);
    const Value name = static_cast<Type>(type) == Type::Record ? slots(jd_load(object, 0))[0] : 0;
    Row& row = rows[name ? name : fixnum(type)];
    if (row.objects++ == 0) row.name = name ? symbol_name(name) : jd_type_name(heap, type);
    row.bytes += jd_size_of(object);
  }

  jd_heap* heap;
  std::map<Value, Row> rows = {};
  bool is_whole = true;
};

Value census(Thread& t, Arguments) {
  Census found{t.runtime.heap};
  t.scrub();
  const auto visit = [](jd_object* object, void* context) {  // no exception may pass through a pause
    try {
      static_cast<Census*>(context)->count(object);
    } catch (const std::bad_alloc&) {
      static_cast<Census*>(context)->is_whole = false;
    }
  };
  jd_walk(t.mutator, visit, &found);
  if (!found.is_whole) throw std::bad_alloc();
  std::multimap<size_t, const Census::Row*, std::greater<>> sorted;
  for (const auto& [key, row] : found.rows) sorted.emplace(row.bytes, &row);
  ValueStack entries(t);
  for (const auto& [bytes, row] : sorted) {
    const Root counts(t, t.cons(natural(row->objects), t.cons(natural(bytes), kNil)));
    const Value name = intern(t, row->name);
    entries.push(t.cons(name, counts));
  }
  return entries.pop_list(t);
}

Value watch(Thread& t, Arguments a) {
  if (!is_procedure(a[1])) fail_type("a procedure", a[1]);
  register_finalizer(t, a[0], a[1]);
  return kUnspecified;
}

Value take_finalizer(Thread& t, Arguments) {
  if (const Value due = take_due_finalizer(t); due != kFalse) return due;
  collect_finalizable(t);
  return take_due_finalizer(t);
}

// Gives #f once it is broken.
template <size_t kPart>
Value ephemeron_part(Thread&, Arguments a) {
  const jd_object* ephemeron = object_of(expect(a[0], Type::Ephemeron, "an ephemeron"));
  Value part = kFalse;
  const bool is_whole =
      jd_ephemeron_get(ephemeron, kPart == 0 ? &part : nullptr, kPart == 1 ? &part : nullptr);
  return kPart == 2 ? boolean(!is_whole) : part;
}

constexpr Builtin kHeapBuiltins[] = {
    {"%collect", 1, 1, collect},
    {"gc-stats", 0, 0, statistics},
    {"heap-census", 0, 0, census},
    {"write-heap-snapshot", 1, 1,
     [](Thread& t, Arguments a) { return write_snapshot(t, as_path(t, a[0])), kUnspecified; }},
    {"register-finalizer!", 2, 2, watch},
    {"%take-finalizer", 0, 0, take_finalizer},
    {"make-ephemeron", 2, 2, [](Thread& t, Arguments a) { return t.ephemeron(a[0], a[1]); }},
    {"ephemeron?", 1, 1, [](Thread&, Arguments a) { return boolean(is(a[0], Type::Ephemeron)); }},
    {"ephemeron-key", 1, 1, ephemeron_part<0>},
    {"ephemeron-datum", 1, 1, ephemeron_part<1>},
    {"ephemeron-broken?", 1, 1, ephemeron_part<2>},
    {"reference-barrier", 1, 1, [](Thread&, Arguments) { return kUnspecified; }},
};

}  // namespace

std::span<const Builtin> heap_builtins() { return kHeapBuiltins; }

}  // namespace jackdaw::vm
