#include "gc/evacuate/evacuation.hpp"

#include <vector>

namespace jackdaw {

// When free regions are scarce, holes that promotion passes over are of no use. If it fills them instead,
// only the nursery needs regions, and a few will do.
size_t Evacuation::unneeded_bytes(SizeClass size_class, size_t room_bytes) const {
  const Holes::Account& account = space_.holes.account(size_class);
  const size_t needed = std::min(room_bytes, 2 * std::max(account.taken_bytes, account.taken_before_bytes));
  const size_t spare = saturating_minus(account.bytes, needed), lacking = space_.lacking_bytes();
  if (lacking == 0) return std::min(account.sparse_bytes, spare);
  if (!space_.holes_will_do()) return account.bytes / 2;
  const size_t share = times(lacking, ratio(account.bytes, space_.holes.bytes()));
  return std::min(account.bytes / 2, std::max(spare, share));
}

size_t Evacuation::unneeded_bytes(size_t room_bytes) const {
  size_t bytes = 0;
  for (const SizeClass size_class : all_size_classes) bytes += unneeded_bytes(size_class, room_bytes);
  return bytes;
}

// Either much memory would go back, or free regions are running out.
bool Evacuation::is_worth_a_cycle(size_t room_bytes) const {
  const size_t bytes = unneeded_bytes(room_bytes);
  const bool shrinks =
      space_.old_bytes() > options_.min_heap &&
      bytes > std::max(space_.old_bytes() / tuning::fragmented_divisor, tuning::release_slack_bytes);
  const bool makes_room =
      bytes > std::max(space_.free_bytes(), options_.max_heap / tuning::headroom_divisor) &&
      !space_.holes_will_do();
  return !last_one_failed_ && (shrinks || makes_room);
}

void Evacuation::begin(size_t room_bytes) {
  last_one_failed_ = false;
  is_wanted_ = is_worth_a_cycle(room_bytes);
}

void Evacuation::choose_candidates(size_t room_bytes) try {
  Holes& holes = space_.holes;
  next_ = emptied_ = 0;
  const bool stressed = options_.stress != 0;
  if (!stressed && !is_wanted_ && space_.lacking_bytes() == 0 &&
      unneeded_bytes(room_bytes) <
          std::max(space_.old_bytes() / tuning::evacuated_divisor, tuning::least_evacuated_bytes))
    return;

  std::vector<RegionIndex> regions;
  for (const SizeClass size_class : all_size_classes) {
    // The sparsest go first, so it finds how sparse a region must be for those to have enough.
    std::array<size_t, tuning::sparseness_bins + 1> bytes_by_bin{};
    const auto bin_of = [&](RegionIndex region) {
      return holes.usable_bytes(region) * tuning::sparseness_bins / region_bytes;
    };
    holes.for_each_region(
        size_class, [&](RegionIndex region) { bytes_by_bin[bin_of(region)] += holes.usable_bytes(region); });
    size_t wanted = stressed ? holes.account(size_class).bytes : unneeded_bytes(size_class, room_bytes);
    size_t last_bin = tuning::sparseness_bins;
    while (last_bin > 0 && wanted > bytes_by_bin[last_bin]) wanted -= bytes_by_bin[last_bin--];
    holes.for_each_region(size_class, [&](RegionIndex region) {
      if (bin_of(region) < last_bin || (bin_of(region) == last_bin && wanted == 0)) return;
      if (bin_of(region) == last_bin) wanted = saturating_minus(wanted, holes.usable_bytes(region));
      if (regions.size() < tuning::most_candidates) regions.push_back(region);
    });
  }
  if (regions.empty() || !space_.candidates.open(regions)) return;
  for (const RegionIndex region : regions) holes.unlist(region);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): this cycle evacuates nothing
}

// Its own slots are scanned when its objects are copied.
size_t Evacuation::make_young(size_t number) {
  const RegionIndex region = space_.candidates.region(number);
  const Span whole = space_.reservation.region(region);
  space_.candidates.empty(region);
  space_.demote_region(region);
  space_.remembered().clear(whole);
  size_t words = 0;
  for (Span rest = whole; rest.words() != 0;) {
    const Span hole = space_.holes.first_in(rest), objects{rest.top, hole.top};
    __builtin_prefetch(hole.end, 1);
    for (Word* object = objects.top; object < objects.end; object += small_object_words(*object))
      *object |= JD_HEADER_YOUNG;
    space_.add_young_span(objects);
    words += objects.words();
    rest.top = hole.end;
  }
  return words * word_bytes;
}

size_t Evacuation::take_batch(size_t most_regions) {
  Candidates& candidates = space_.candidates;
  Holes& holes = space_.holes;
  const size_t first = next_, most_effort = options_.stress ? 0
                                                            : times(tuning::evacuated_per_ms,
                                                                    std::min(options_.pause_goal_ms, 1e3));
  std::array<size_t, tuning::largest_batch_regions> batch{};
  most_regions = std::min(most_regions, batch.size());
  size_t bytes = 0, effort = 0, regions = 0, skipped_slots = 0;
  for (; !is_done() && next_ - first < tuning::regions_per_pause &&
         skipped_slots < tuning::skipped_slots_per_pause;
       ++next_) {
    const RegionIndex region = candidates.region(next_);
    if (holes.usable_bytes(region) == region_bytes) {
      candidates.empty(region);
      space_.regions.give_back(region);
      ++emptied_;
      continue;
    }
    if (candidates.is_vetoed(next_)) {
      candidates.leave_in_place(region);
      holes.list_if_roomy(region);
      // Its list goes back to the system by the page.
      skipped_slots += round_up(std::min(candidates.slot_count(next_), tuning::slots_per_candidate),
                                page_bytes() / word_bytes);
      continue;
    }
    const size_t live_words = (region_bytes - holes.usable_bytes(region)) / word_bytes;
    effort +=
        tuning::evacuated_region_effort + candidates.slot_count(next_) + live_words / tuning::words_per_step;
    if (regions == most_regions || (regions != 0 && effort > most_effort)) break;
    bytes += make_young(next_);
    batch[regions++] = next_;
  }
  emptied_ += batch_regions_ = regions;

  for (const size_t number : std::span(batch).first(regions)) {
    candidates.for_each_slot(number, [&](const jd_value* slot) {
      const Word* target = space_.reservation.object_of(*slot);
      if (target && space_.reservation.region_of(target) == candidates.region(number))
        barrier_.remember_in_pause(slot);
    });
  }
  candidates.release_lists(first, next_);
  return bytes;
}

void Evacuation::cut_short() {
  was_cut_short_ = true;
  space_.candidates.veto_all();
}

void Evacuation::end() {
  const bool did_little =
      space_.candidates.is_open() ? emptied_ < divide_up(space_.candidates.count(), 2) : is_wanted_;
  last_one_failed_ = !std::exchange(was_cut_short_, false) && did_little;
  space_.candidates.close();
  next_ = 0;
}

}  // namespace jackdaw
