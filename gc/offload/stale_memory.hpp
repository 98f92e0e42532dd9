// Knows which parts of the heap the mirror lacks.
//
// Young objects change with no barrier, so they are always stale, and only a full pause sends them. Old
// memory goes stale in three ways: a mutator stores into it; a minor collection updates a remembered slot; or
// a minor collection promotes an object. Most stores go to the log, which may be sent at any time. For the
// rest a backlog has a bit for each slot, and a list of spans.
//
// A bit may be set before its slot changes, so only a pause can know that the change has happened. There are
// therefore two backlogs. Mutators and pauses add to the open one, and a pause may seal it by swapping the
// two. The refresh empties the sealed one, after the log, whose values may be older. It reads the heap while
// others write, but whatever they write is recorded anew, and so is sent again.
#pragma once

#include <array>
#include <vector>

#include "gc/offload/store_log.hpp"
#include "gc/space/space.hpp"

namespace jackdaw {

// How many words a mirror needs, from the start of each part of the reservation.
struct Extent {
  size_t small = 0, large = 0;
};

// At most a card of stale words.
struct Piece {
  const Word* start;
  size_t words;
  RememberedSet*
      among;  // if set, the words are this set's slots of the card, and are yet to be counted or taken
  const Word* values;  // where to read them: at `start`, or in a copy
};

// For memory whose words are to be read at `values`.
void add_pieces(Span memory, const Word* values, std::vector<Piece>& pieces);

// Copies words that other threads may be writing, as the refresh does.
void copy_unsettled(const Word* from, size_t count, Word* to);

class StaleMemory final : public PromotionListener {
 public:
  // At first every old object is stale.
  explicit StaleMemory(const Space& space);

  // For the barrier. Sealing changes the first.
  RememberedSet& written() { return open_->slots; }
  const RememberedSet& written() const { return open_->slots; }
  StoreLog& log() { return log_; }

  // ---- In a pause ----
  void became_old(Span memory) noexcept override;
  void large_became_old(Word* object) noexcept override;
  void before_full();
  void after_full();  // one that the mirror has followed

  // No refresh may be running.
  void seal();

  // The last call of a pause.
  void expect_remembered_slots_to_change();

  // Covers all that is in use now, and all that has been since the last full collection.
  Extent measure();

  // Without single slots. No refresh may be running.
  size_t backlog_words() const;

  // Whether what was last sealed has yet to be taken. No refresh may be running.
  bool has_sealed() const { return has_sealed_; }
  std::span<const Span> open_spans() const { return open_->spans; }

  // ---- For the refresh ----
  // Empties the sealed backlog into `pieces`, and returns an extent that covers them.
  Extent take_sealed(std::vector<Piece>& pieces);

 private:
  struct Backlog {
    explicit Backlog(const Reservation& reservation) : slots(reservation) {}
    RememberedSet slots;
    Vector<Span> spans;
    Extent extent;
  };

  void add_regions(FunctionRef<bool(RegionIndex)> wanted);

  const Space& space_;
  StoreLog log_{space_.reservation};
  std::array<Backlog, 2> backlogs_;
  Backlog *open_ = &backlogs_[0], *sealed_ = &backlogs_[1];
  bool has_sealed_ = false;
  Extent extent_;
};

}  // namespace jackdaw
