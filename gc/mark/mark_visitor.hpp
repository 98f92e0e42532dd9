// What a visit does when it marks: the whole heap in a full collection, or a cycle's snapshot beside running
// mutators. marks.hpp says why it needs no atomic operation.
//
// In a cycle a slot is loaded with acquire. Whoever stored a new object there had marked its memory first, if
// that lies in the snapshot, so the marker never looks inside one.
#pragma once

#include "gc/trace/drain.hpp"

namespace jackdaw {

enum class Marking { whole_heap, snapshot };

// Turns the tasks of a stack that cannot grow into grey objects.
class GreyOverflow final : public Overflow {
 public:
  GreyOverflow(Space& space, Marking marking) : space_(space), marking_(marking) {}

  void take(std::span<const Task> tasks) override {
    space_.candidates.veto_all();  // the slots of a range will not be listed
    for (const Task task : tasks) {
      if (task::count(task) == 0) keep(task);
      for (const jd_value& slot : Slots(task::slot(task::first(task)), task::count(task)))
        keep(space_.reservation.word_of(load_acquire(slot)));
    }
  }

  // Says whether it pushed any.
  bool recover(TaskStack& stack) const {
    if (space_.greys.empty()) return false;
    return stack.push_batch(GreyObjects::most_taken,
                            [&](auto room) { return space_.greys.take_unlisted(room); });
  }

 private:
  void keep(size_t word) {
    const bool wanted =
        marking_ == Marking::snapshot ? space_.snapshot.covers(word) : word < space_.reservation.words();
    if (wanted && !is_black(load_relaxed(space_.marks.data()[word / 2]))) space_.greys.add_unlisted(word);
  }

  Space& space_;
  Marking marking_;
};

template <Marking marking>
class MarkVisitor {
 public:
  static constexpr jd_collection kind = JD_FULL;
  static constexpr PausePhase phase = PausePhase::mark;
  static constexpr Activity activity = Activity::marking;
  static constexpr bool has_cards = false;

  MarkVisitor(Space& space, TraceWorker& worker, GreyOverflow& overflow)
      : decoder_(space.reservation.decoder()),
        shapes_(ShapeMask::of(decoder_)),
        base_(space.reservation.base()),
        layouts_(&space.reservation.layouts),
        marks_(space.marks.data()),
        snapshot_(space.snapshot.kinds()),
        candidates_(&space.candidates),
        marked_words_(&worker.marked_words),
        overflow_(&overflow) {}

  static jd_value load(const jd_value& slot) {
    return marking == Marking::snapshot ? load_acquire(slot) : slot;
  }
  const jd_decoder& decoder() const { return decoder_; }
  size_t decode(jd_value value) const { return jd_decode(&decoder_, value); }
  bool wants(size_t word) const {
    return word < decoder_.words &&
           (marking == Marking::whole_heap || snapshot_[word / region_words] != RegionKind::free);
  }
  Task task_for(Task slot, size_t word) const {
    if (marking == Marking::snapshot && snapshot_[word / region_words] == RegionKind::candidate) [[unlikely]]
      candidates_->list_slot(task::slot(slot), word);
    return word;
  }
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
    if (is_black(load_relaxed(mark))) return Next::repeat;
    const Word* object = base_ + edge.word;
    const Word header = header_of(object);
    return with_shape(header, shapes_, [&](Shape shape) __attribute__((always_inline)) {
      if (shape.slots != JD_SLOTS_ESCAPE) [[likely]] {
        store_relaxed(mark, make_mark(edge.word, shape.words));
      } else {  // too long to scan twice
        if (is_black(
                std::atomic_ref(mark).exchange(make_mark(edge.word, SIZE_MAX), std::memory_order_relaxed)))
          return Next::repeat;
        shape = {jd_header_slots(object, header), object_words(object)};
      }
      *marked_words_ += shape.words;
      const Visit whole{{shape.slots, shape.slots + 1, shape.is_plain}, object + 1, task::at(object + 1)};
      return scan(whole.after(shape.raw_slots(*layouts_, header)));
    });
  }

  bool survives(jd_value& value) const {
    return !wants(decode(value)) || load_relaxed(marks_[decode(value) / 2]);
  }
  MarkVisitor alone() const { return *this; }
  Turn take_turn(TraceWorker& worker) const { return drain<Watch::off>(*this, worker); }
  static bool before_turn() { return true; }
  static bool abandoned() { return false; }
  Overflow* overflow() const { return overflow_; }
  bool recover(TaskStack& stack) const { return overflow_->recover(stack); }
  static void before_resting() {}
  static bool do_deferred_work() { return false; }

 private:
  jd_decoder decoder_;
  ShapeMask shapes_;
  const Word* base_;
  const Layouts* layouts_;
  Mark* marks_;
  const RegionKind* snapshot_;
  Candidates* candidates_;
  size_t* marked_words_;
  GreyOverflow* overflow_;
};

}  // namespace jackdaw
