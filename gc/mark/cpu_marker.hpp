// Marks on the CPU's workers. Whoever marked first, this also finishes the marks that ephemerons and
// finalizers add.
#pragma once

#include "gc/mark/marker.hpp"
#include "gc/trace/tracer.hpp"

namespace jackdaw {

// What a visit does in a full collection. marks.hpp says why it needs no atomic operation.
class MarkVisitor {
 public:
  static constexpr jd_collection kind = JD_FULL;
  static constexpr const char* phase = "mark";
  static constexpr Activity activity = Activity::marking;
  static constexpr bool has_cards = false;

  explicit MarkVisitor(const Space& space)
      : decoder_(space.reservation.decoder()), base_(space.reservation.base()), marks_(space.marks.data()) {}

  size_t decode(jd_value value) const { return jd_decode(&decoder_, value); }
  bool wants(size_t word) const { return word < decoder_.words; }
  static Task task_for(Task, size_t word) { return word; }
  static size_t target(Task task) { return task; }

  void prefetch(Edge edge) const {
    __builtin_prefetch(marks_ + edge.word / 2);
    __builtin_prefetch(base_ + edge.word);
    __builtin_prefetch(base_ + edge.word + 2);
  }

  const Word* object(size_t word) const { return base_ + word; }

  template <class Scan>
  [[gnu::always_inline]] Next visit(const Edge edge, Scan scan) const {
    Mark& mark = marks_[edge.word / 2];
    if (load_relaxed(mark)) return Next::repeat;
    const Word* object = base_ + edge.word;
    const Word header = *object;
    return with_shape(header, [&](Shape shape) __attribute__((always_inline)) {
      if (shape.slots != JD_SLOTS_ESCAPE) [[likely]] {
        store_relaxed(mark, make_mark(edge.word, shape.words));
      } else {  // too long to scan twice
        if (std::atomic_ref(mark).exchange(make_mark(edge.word, SIZE_MAX), std::memory_order_relaxed))
          return Next::repeat;
        shape.slots = jd_header_slots(object, header);
      }
      return scan({{shape.slots, shape.slots + 1}, object + 1, task::at(object + 1)});
    });
  }

  bool survives(jd_value& value) const { return !wants(decode(value)) || marks_[decode(value) / 2]; }
  MarkVisitor alone() const { return *this; }
  static void between_turns() {}
  static void before_resting() {}
  static bool do_deferred_work() { return false; }

 private:
  jd_decoder decoder_;
  const Word* base_;
  Mark* marks_;
};

class CpuMarker final : public Marker {
 public:
  explicit CpuMarker(Context& context)
      : tracer_(context, {context.space.regions.used_count() * region_bytes, context.space.used_bytes() / 4},
                [&space = context.space](unsigned) { return MarkVisitor(space); }) {}

  bool mark(std::span<const Slots> roots) override {
    for (const Slots range : roots) tracer_.add_roots(range);
    tracer_.run();
    return true;
  }

  Trace& trace() { return tracer_; }

 private:
  Tracer<MarkVisitor> tracer_;
};

}  // namespace jackdaw
