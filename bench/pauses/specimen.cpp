#include "bench/pauses/specimen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "bench/lab/figures.hpp"
#include "bench/lab/latency.hpp"
#include "bench/pauses/pause_record.hpp"
#include "bench/pauses/walk.hpp"

namespace jackdaw::bench {
namespace {

uint64_t collections(const Heap& heap) {
  const jd_stats stats = heap.stats();
  return stats.minor_count + stats.full_count;
}

void record(const jd_pause* pause, void* context) {
  Run& run = *static_cast<Run*>(context);
  run.pauses.emplace_back(to_pause(*pause)).start_ms = 0;  // the run is this one pause
  run.figures = {{"pause_ms", pause->pause_ms},
                 {"pause_cpu_ms", pause->cpu_ms},
                 {"workers", pause->workers},
                 {"steal_attempts", pause->work.steal_attempts},
                 {"steal_successes", pause->work.steal_successes},
                 {"contended_copies", pause->work.contended_copies},
                 {"deferred_copies", pause->work.deferred_copies},
                 {"chain_steps", pause->work.chain_steps}};
}

}  // namespace

Specimen::Specimen(Heap& heap, Mutator& mutator, const Blueprint& blueprint)
    : mutator_(mutator.get()),
      blueprint_(blueprint),
      types_{heap.define_type("pair"), heap.define_type("other pair"), heap.define_type("entry"),
             heap.define_type("vector"), heap.define_type("bytes")} {
  const uint64_t collections_before = collections(heap);
  std::vector<jd_object*> objects(blueprint.size());  // not roots: none is read if anything has moved
  for (const NodeId node : blueprint.allocations) {
    const Form form = blueprint.form_of(node);
    jd_object* object = jd_allocate(mutator_, type_of(form), form.slots(), form.raw_bytes());
    if (!object) throw OutOfMemory();
    if (node < 0) continue;
    objects[node] = object;
    if (form.raw_bytes() > 0) std::memset(jd_raw(object), node & UINT8_MAX, form.raw_bytes());
  }
  if (collections(heap) != collections_before)
    throw std::runtime_error(
        "a collection ran while the shape was being built; the nursery must hold it all");

  for (NodeId node = 0; node < blueprint.size(); ++node)
    for (size_t slot = 0; slot < blueprint.forms[node].slots(); ++slot)
      if (const NodeId target = blueprint.link(node, slot); target != kNull)
        jd_store(mutator_, objects[node], slot, jd_ref(objects[target]));
  for (const NodeId root : blueprint.roots) roots_.push_back(jd_ref(objects[root]));
  jd_push_frame(mutator_, &frame_, roots_.data(), roots_.size());
}

bool Specimen::has_contents_of(jd_object* object, NodeId node) const {
  const Form form = blueprint_.forms[node];
  if (jd_type_of(object) != type_of(form) || jd_slot_count(object) != form.slots() ||
      jd_raw_size(object) != form.raw_bytes())
    return false;
  const auto* raw = static_cast<const uint8_t*>(jd_raw(object));
  return std::all_of(raw, raw + form.raw_bytes(), [&](uint8_t byte) { return byte == (node & UINT8_MAX); });
}

void Specimen::check() const {
  std::vector<jd_value> found(blueprint_.size());
  std::vector<NodeId> reached;
  const auto leads_to = [&](jd_value value, NodeId node) {
    if (node == kNull || value == 0) return node == kNull && value == 0;
    if (found[node] == 0) {
      found[node] = value;
      reached.push_back(node);
    }
    return found[node] == value;
  };
  for (size_t root = 0; root < roots_.size(); ++root)
    if (!leads_to(roots_[root], blueprint_.roots[root]))
      throw std::runtime_error("the collection damaged a root");
  for (size_t next = 0; next < reached.size(); ++next) {
    const NodeId node = reached[next];
    jd_object* object = jd_deref(found[node]);
    bool intact = has_contents_of(object, node);
    for (size_t slot = 0; intact && slot < jd_slot_count(object); ++slot)
      intact = leads_to(jd_load(object, slot), blueprint_.link(node, slot));
    if (!intact) throw std::runtime_error(fmt::format("the collection damaged node {}", node));
  }
}

double Specimen::time_walk() const {
  struct Objects {
    const uint32_t* followed;
    size_t met = 0;

    static size_t slots(jd_value object) { return jd_slot_count(jd_deref(object)); }
    jd_value follow(jd_value object, size_t slot) {
      const jd_value target = jd_load(jd_deref(object), slot);
      if (target == 0) return 0;
      const size_t bit = met++;
      if (followed[bit / 32] >> bit % 32 & 1) return target;
      return 0;
    }
  } objects{blueprint_.followed.data()};

  int64_t visited = 0;
  const int64_t start = now_ns();
  for (const jd_value root : roots_) visited += walk(objects, blueprint_.slot_order, root, jd_value{0});
  const int64_t end = now_ns();
  if (visited != blueprint_.walked) throw std::runtime_error("a walk lost its way");
  return (end - start) / 1e6;
}

Run time_pause(const std::string& options, const Blueprint& warm_up, const Blueprint& blueprint,
               jd_collection kind, int age) {
  Run run;
  Heap heap(options);
  Mutator mutator(heap);
  {
    const Specimen rehearsal(heap, mutator, warm_up);
    mutator.collect(kind);
  }
  mutator.collect(JD_FULL);

  const Specimen specimen(heap, mutator, blueprint);
  for (int i = 0; i < age; ++i) mutator.collect(JD_MINOR);
  const double walk_before_ms = specimen.time_walk();
  jd_on_pause(heap.get(), record, &run);
  mutator.collect(kind);
  jd_on_pause(heap.get(), nullptr, nullptr);
  if (run.pauses.size() != 1 || (run.pauses[0].kind == "minor") != (kind == JD_MINOR))
    throw std::runtime_error("the heap ran another collection than the one asked for");
  add_walks(run, walk_before_ms, specimen.time_walk());
  specimen.check();
  run.flags = jd_heap_options(heap.get());
  return run;
}

}  // namespace jackdaw::bench
