// What a visit does in a minor collection: forward the object, copy it, and update the slot.
//
// A worker installs the forwarding pointer first, as claims.hpp allows, and copies afterwards. Others need
// only the new address, and only the winner scans the object, so nobody reads a copy before the trace is
// over.
//
// An object is promoted if it has survived before, or if the slot that leads to it is in an old object. The
// second rule saves copying twice what an old structure has adopted, and leaves few slots to remember. A long
// object that stays where it is shares the fate of its region instead. Without the second rule, a remembered
// slot is traced like a root, and stays remembered in case its object stays young.
//
// Slots are updated with release stores, since a cycle's marker may be reading an old one. It finds the copy
// outside its snapshot, or marked.
#pragma once

#include <cstring>

#include "gc/evacuate/claims.hpp"
#include "gc/evacuate/deferred_copies.hpp"
#include "gc/evacuate/lanes.hpp"
#include "gc/evacuate/long_survivors.hpp"
#include "gc/evacuate/to_space.hpp"
#include "gc/evacuate/undo.hpp"
#include "gc/trace/drain.hpp"

namespace jackdaw {

// The rare paths of one worker's copying, which keeps them out of the Copier and the Copier in registers.
struct CopyWorker {
  CopyWorker(Context& shared, Claims& all_claims, DeferredCopies& all_deferred, LongSurvivors& all_long,
             CopyLimit& copy_limit, unsigned worker)
      : context(shared),
        claims(all_claims),
        deferred(all_deferred),
        long_survivors(all_long),
        limit(copy_limit),
        id(worker) {}

  Context& context;
  Claims& claims;
  DeferredCopies& deferred;
  LongSurvivors& long_survivors;
  CopyLimit& limit;
  unsigned id;
  ToSpace to_space{context.space};
  Lanes lanes{context.scheduler, to_space};
  UndoLog log;
  size_t contended_copies = 0, turns = 0;
  bool remembered_slots_promote = true;

  [[gnu::noinline]] void remember(const jd_value* slot) { context.space.remembered().add(slot); }

  [[gnu::noinline]] void copy_body(Word* to, const Word* from, size_t slots, size_t words) {
    if (words >= tuning::long_words) long_survivors.count(id, from, words);
    if (slots != 0 || !deferred.defer(id, from, words))
      std::memcpy(to + 1, from + 1, (words - 1) * word_bytes);
  }

  // For a long object that is forwarded to itself, and the edge that led to it.
  [[gnu::noinline]] void keep(Task edge, Word* object, Word header) {
    long_survivors.count(id, object, small_object_words(header));
    long_survivors.keep(id, object, header);
    if ((edge & task::in_old_object) && (header & JD_HEADER_YOUNG)) remember(task::slot(edge));
  }

  // For an edge to an object that cannot move.
  [[gnu::noinline]] void link_in_place(Task edge, Word header) {
    if ((edge & task::in_old_object) && LargeSpace::stays_young(header)) remember(task::slot(edge));
  }

  // Claims a young object that cannot move by making it say old. True for the one worker that does.
  [[gnu::noinline]] static bool claim_in_place(Word* object) {
    return std::atomic_ref(*object).fetch_and(aged(~Word{0}), std::memory_order_relaxed) & JD_HEADER_YOUNG;
  }
};

enum class Undoable { no, yes };

template <Undoable undoable>
class Copier {
 public:
  static constexpr jd_collection kind = JD_MINOR;
  static constexpr PausePhase phase = PausePhase::copy;
  static constexpr Activity activity = Activity::copying;
  static constexpr bool has_cards = true;

  Copier(const Reservation& reservation, CopyWorker& worker)
      : decoder_(reservation.decoder()),
        shapes_(ShapeMask::of(decoder_)),
        base_(reservation.base()),
        generations_(reservation.generations()),
        claims_(worker.claims.data()),
        mine_(claim::owned_by(worker.id)),
        worker_(&worker) {}

  static jd_value load(const jd_value& slot) { return slot; }
  const jd_decoder& decoder() const { return decoder_; }
  size_t decode(jd_value value) const { return jd_decode(&decoder_, value); }
  bool wants(size_t word) const {
    return word < decoder_.words && generations_[word / region_words] == Generation::young;
  }
  static Task task_for(Task slot, size_t) { return slot; }
  size_t target(Task task) const { return jd_decode_any_tag(&decoder_, *task::slot(task)); }

  // An object that straddles two lines is as common as one that does not.
  void prefetch(Edge edge) const {
    __builtin_prefetch(base_ + edge.word, 1);
    __builtin_prefetch(base_ + edge.word + 2);
  }

  const Word* object(size_t word) const { return base_ + word; }

  // A copy that may be undone is too short for lanes to pay.
  Turn take_turn(TraceWorker& worker) const {
    if constexpr (undoable == Undoable::yes)
      return drain<Watch::off>(*this, worker);
    else
      return worker_->lanes.take_turn(*this, worker);
  }

  template <class Scan>
  [[gnu::always_inline]] Next visit(const Edge edge, Scan scan) const {
    return visit(edge, scan, worker_->to_space);
  }

  // `room` is the worker's to-space, or a lane's.
  template <class Scan, class Room>
  [[gnu::always_inline]] Next visit(const Edge edge, Scan scan, Room& room) const {
    Word* from = base_ + edge.word;
    const Word header = load_acquire(*from);
    if (!(header & JD_HEADER_YOUNG)) {  // forwarded, or claimed where it is
      if (header & JD_HEADER_FORWARDED) return relink(edge.task, from, header);
      worker_->link_in_place(edge.task, header);
      return Next::repeat;
    }

    Claim claim = load_acquire(claims_[edge.word / region_words]);
    if (claim::holder(claim) != mine_ && claim::holder(claim) != claim::shared) [[unlikely]] {
      if (claim == claim::in_place) {
        worker_->link_in_place(edge.task, header);
        if (!CopyWorker::claim_in_place(from)) return Next::repeat;
        const size_t slots = jd_header_slots(from, header);
        const Task first = task::at(from + 1, LargeSpace::stays_young(header) ? 0 : task::in_old_object);
        return scan(Visit{{slots, slots + 1}, from + 1, first}.after(layouts().raw_slots(header, slots)));
      }
      claim = worker_->claims.acquire(edge.word / region_words, worker_->id);
    }

    static_assert(claim::promotes == 1 && task::in_old_object == 1 && ToSpace::survivor == 0);
    return with_shape(header, shapes_, [&](Shape shape) __attribute__((always_inline)) {
      const bool stays = shape.words >= tuning::long_words && (claim & claim::keeps);
      // These are 0 or 1, so that no branch depends on them.
      const size_t region_promotes = claim & claim::promotes, from_old = edge.task & task::in_old_object;
      const size_t promoted = region_promotes | (stays ? 0 : from_old);
      const size_t destination = promoted * worker_->to_space.old_span_for(shape.words);
      Span& span = stays ? worker_->to_space.spans[destination] : room.room_for(destination, shape.words);
      Word* to = stays ? from : span.top;
      const Word forwarding = reinterpret_cast<Word>(to) | JD_HEADER_FORWARDED;
      if (claim::holder(claim) == mine_) {
        store_release(*from, forwarding);
      } else {
        Word found = header;
        if (!std::atomic_ref(*from).compare_exchange_strong(found, forwarding, std::memory_order_acq_rel))
            [[unlikely]]
          return relink(edge.task, from, found);
        ++worker_->contended_copies;
      }
      const Word new_header = header - promoted * JD_HEADER_YOUNG;
      if (stays) {
        worker_->keep(edge.task, from, new_header);
      } else {
        span.top = to + shape.words;
        __builtin_prefetch(to + tuning::copy_ahead_words, 1);
        *to = new_header;
        copy_body(to, from, shape);
        update(edge.task, from, to, UndoLog::Forwarded::by_this_worker);
      }
      const Visit whole{stays ? Shape{shape.slots, shape.slots + 1, shape.is_plain} : shape, from + 1,
                        task::at(to + 1) + promoted};
      return scan(whole.after(shape.is_plain ? 0 : layouts().raw_slots(header, shape.slots)));
    });
  }

  // Takes the cards on top of the stack together, so that the misses on sparse ones overlap.
  size_t expand_cards(TaskStack& stack) const {
    RememberedSet& remembered = worker_->context.space.remembered();
    std::array<RememberedSet::Card, tuning::cards_at_once> cards{};
    size_t count = 0, lines = 0;
    for (; count < cards.size() && lines < cards.size() && stack.size() != 0 && task::is_card(stack.top[-1]);
         ++count) {
      const Task task = *--stack.top;
      remembered.prefetch(
          cards[count] = {task::slot(task::first(task)), static_cast<uint8_t>(task::count(task))});
      lines += std::popcount(cards[count].lines);
    }

    stack.reserve(lines * RememberedSet::line_slots);
    Task *const first = stack.top, *end = first;
    while (count > 0)
      remembered.take_slots(cards[--count], [&](jd_value* slot) {
        __builtin_prefetch(slot, 1);
        *end++ = task::at(slot, task::in_old_object);
      });

    Task* top = first;
    for (const Task task : std::span(first, end)) {
      const size_t word = decode(*task::slot(task));
      if (wants(word) && worker_->remembered_slots_promote) {
        *top++ = task;
      } else if (wants(word)) {
        *top++ = task - task::in_old_object;
        worker_->remember(task::slot(task));
      } else if (word < decoder_.words && generations_[word / region_words] == Generation::to_space) {
        worker_->remember(task::slot(task));  // this collection had remembered it anew
      }
    }
    stack.top = top;
    return end - first;
  }

  bool survives(jd_value& value) const {
    const size_t word = decode(value);
    if (!wants(word)) return true;
    const Word header = base_[word];
    if (!(header & JD_HEADER_FORWARDED)) return !(header & JD_HEADER_YOUNG);
    value += header - JD_HEADER_FORWARDED - reinterpret_cast<Word>(base_ + word);
    return true;
  }

  // It takes the shared regions for its own, and so needs no compare-and-swap there.
  Copier alone() const {
    Copier copy = *this;
    copy.mine_ = claim::shared;
    return copy;
  }
  bool before_turn() const {
    worker_->claims.answer(worker_->id);
    if constexpr (undoable == Undoable::no) return true;
    if (!worker_->log.make_room_for_turn()) worker_->limit.give_up();
    return worker_->limit.allows_turn(worker_->turns++);
  }
  bool abandoned() const { return worker_->limit.is_passed(); }
  Overflow* overflow() const { return undoable == Undoable::yes ? &worker_->limit : nullptr; }
  static bool recover(TaskStack&) { return false; }
  void before_resting() const {
    if (worker_->context.scheduler.pool.invited() != 0) worker_->claims.release(worker_->id);
  }
  bool do_deferred_work() const { return worker_->deferred.copy_some(worker_->id); }

 private:
  const Layouts& layouts() const { return worker_->context.space.reservation.layouts; }

  // For a survivor at its new address.
  bool stays_young(size_t word) const {
    const Generation generation = generations_[word / region_words];
    return generation == Generation::to_space ||
           (generation == Generation::young &&
            !(load_relaxed(claims_[word / region_words]) & claim::promotes));
  }

  // Leaves the tag bits as they are.
  [[gnu::always_inline]] void update(Task edge, const Word* from, const Word* to,
                                     UndoLog::Forwarded forwarded) const {
    jd_value& slot = *task::slot(edge);
    const jd_value before = slot;
    if constexpr (undoable == Undoable::yes) worker_->log.add(&slot, before, forwarded);
    store_release(slot, before + (to - from) * word_bytes);
  }

  [[gnu::always_inline]] Next relink(Task task, const Word* from, Word forwarding) const {
    const auto* to = reinterpret_cast<const Word*>(forwarding - JD_HEADER_FORWARDED);
    update(task, from, to, UndoLog::Forwarded::by_another);
    if ((task & task::in_old_object) && stays_young(to - base_)) worker_->remember(task::slot(task));
    return Next::repeat;
  }

  // Two moves that overlap cover a range of sizes with no loop.
  [[gnu::always_inline]] void copy_body(Word* to, const Word* from, Shape shape) const {
    const size_t words = shape.words;
    const auto both_ends = [&](size_t count) __attribute__((always_inline)) {
      std::memcpy(to + 1, from + 1, count * word_bytes);
      std::memcpy(to + words - count, from + words - count, count * word_bytes);
    };
    if (words <= 3)
      both_ends(1);
    else if (words <= 5)
      both_ends(2);
    else if (words <= 9)
      both_ends(4);
    else if (words <= 17)
      both_ends(8);
    else
      worker_->copy_body(to, from, shape.slots, words);
  }

  jd_decoder decoder_;
  ShapeMask shapes_;
  Word* base_;
  const Generation* generations_;
  const Claim* claims_;
  Claim mine_;
  CopyWorker* worker_;
};

}  // namespace jackdaw
