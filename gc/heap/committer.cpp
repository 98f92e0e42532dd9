#include "gc/heap/committer.hpp"

#include <algorithm>

namespace jackdaw {

Committer::Committer(Context& context, const Policy& policy, Mutex& heap_lock)
    : options_(context.options),
      space_(context.space),
      pool_(context.scheduler.pool),
      policy_(policy),
      lock_(heap_lock),
      has_thread_(pool_.size() > 1),
      thread_({"jackdaw-memory", options_.limits.affinity},
              [this] {
                if (commit_next()) return true;
                if (has_memory_to_release()) release_some();
                return has_memory_to_release();
              }),
      first_group_is_small_(options_.min_heap == 0) {
  if (first_group_is_small_) forbid_huge_pages(space_.reservation.base(), huge_page_bytes);
  commit_tables(space_.extents()[0]);
}

// A small heap may never need its marks and plans.
void Committer::commit_tables(Span memory) const {
  const Reservation& reservation = space_.reservation;
  if (reservation.index_of(memory.end) * word_bytes < tuning::warm_tables_bytes) return;
  if (reservation.index_of(memory.top) * word_bytes < tuning::warm_tables_bytes)
    memory.top = reservation.base();
  for (const SideTable* table : {&space_.marks.table(), &std::as_const(space_.plans_and_holes)}) {
    if (has_released_.load(std::memory_order_relaxed)) table->allow_huge(memory);
    table->commit(memory);
  }
}

bool Committer::commit_next() {
  uint64_t first = 0;
  if (groups_.take({&first, 1}) == 0) return groups_.size() != 0;
  const Reservation& reservation = space_.reservation;
  const Span group{
      reservation.region(first).top,
      reservation.region(std::min<size_t>(first + group_regions, reservation.region_count())).top};
  ++committing_;
  if (first_group_is_small_.exchange(false)) make_huge_pages(reservation.base(), huge_page_bytes);
  if (has_released_.load(std::memory_order_relaxed)) allow_huge_pages(group.top, group.words() * word_bytes);
  commit_pages(group.top, group.words() * word_bytes);
  commit_tables(group);
  --committing_;
  return true;
}

bool Committer::needs_queued_groups(size_t needed_regions) const {
  return groups_.size() + committing_ >
         saturating_minus(space_.regions.warm_count(), needed_regions) / group_regions;
}

bool Committer::is_behind() const {
  return committing_ != 0 && needs_queued_groups(policy_.regions_to_warm(0));
}

Committer::Jobs Committer::queue_ahead() {
  const bool helped = has_thread_ && space_.committed_bytes() >= tuning::helper_heap_bytes;
  if (helped) pool_.start_threads();

  const size_t needed = policy_.regions_to_warm(0);
  const size_t wanted = helped ? std::min(policy_.regions_to_warm(policy_.nursery_left()),
                                          needed + tuning::warm_ahead_bytes / region_bytes)
                               : needed;
  const size_t queued_before = groups_.size();
  while (groups_.size() < groups_.capacity()) {
    const Span group = space_.warm_up(wanted);
    if (!group.top) break;
    const uint64_t first = space_.reservation.region_of(group.top);
    groups_.push({&first, 1});
  }
  const bool releases = plan_room_for_regions(saturating_minus(wanted, space_.regions.warm_count()));
  return {.wake_thread = helped && (releases || groups_.size() > queued_before),
          .commit = needs_queued_groups(needed)};
}

// At `max-heap`, free large blocks make way before a pause needs the regions.
bool Committer::plan_room_for_regions(size_t count) {
  const size_t bytes = round_up(count * region_bytes, huge_page_bytes), large = space_.large.warm_bytes();
  const size_t excess = saturating_minus(space_.committed_bytes() + bytes, options_.max_heap);
  if (count == 0 || excess == 0 || large < excess + huge_page_bytes || has_memory_to_release()) return false;
  large_bytes_to_keep_ = large - excess;
  is_releasing_.store(true, std::memory_order_relaxed);
  return true;
}

void Committer::carry_out(Jobs jobs) {
  if (jobs.wake_thread) wake_thread();
  if (jobs.commit) commit_next();
}

// Once it has begun it goes on down to what the policy keeps, but it does not begin for a little.
bool Committer::plan_release() {
  size_t spare = saturating_minus(space_.committed_bytes(), options_.min_heap);
  const auto plan = [&](size_t& to_keep, size_t warm, size_t needed) {
    needed = std::max(needed, saturating_minus(warm, spare));
    const size_t slack = to_keep == keep_all
                             ? needed / 4 + std::min(needed + huge_page_bytes, tuning::release_slack_bytes)
                             : 0;
    to_keep = warm > needed + slack ? needed : keep_all;
    spare -= saturating_minus(warm, to_keep);
  };
  const Policy::FreeBytes wanted = policy_.free_bytes_to_keep();
  plan(large_bytes_to_keep_, space_.large.warm_bytes(), wanted.large);
  plan(region_bytes_to_keep_, space_.warm_region_bytes(), wanted.regions);
  const bool due = large_bytes_to_keep_ != keep_all || region_bytes_to_keep_ != keep_all;
  is_releasing_.store(due, std::memory_order_relaxed);
  return due;
}

bool Committer::plan_room_for_large(size_t bytes) {
  const size_t excess = saturating_minus(space_.committed_bytes() + bytes, options_.max_heap);
  if (excess < tuning::release_bytes || space_.large.has_warm_block(bytes)) return false;
  const size_t large = space_.large.warm_bytes();
  large_bytes_to_keep_ = saturating_minus(large, excess);
  region_bytes_to_keep_ = saturating_minus(space_.warm_region_bytes(), saturating_minus(excess, large));
  is_releasing_.store(true, std::memory_order_relaxed);
  return true;
}

std::optional<Space::Leaving> Committer::choose_memory() {
  if (const size_t excess = saturating_minus(space_.large.warm_bytes(), large_bytes_to_keep_))
    return space_.begin_large_release(std::min(excess, tuning::release_bytes));
  const size_t excess = saturating_minus(space_.warm_region_bytes(), region_bytes_to_keep_);
  if (excess < huge_page_bytes) return std::nullopt;
  const size_t bytes = std::min(round_down(excess, huge_page_bytes), tuning::release_bytes);
  const auto whole = space_.begin_region_release(bytes, RegionPool::Groups::keep_whole);
  return whole || excess < tuning::release_slack_bytes
             ? whole
             : space_.begin_region_release(bytes, RegionPool::Groups::split);
}

void Committer::finish_release() {
  spin_until([&] { return !is_in_kernel_.load(std::memory_order_acquire); });
  if (leaving_) space_.end_release(*std::exchange(leaving_, std::nullopt));
}

void Committer::release_some() {
  std::unique_lock guard(lock_);
  if (is_in_kernel_) {  // another thread is returning memory
    guard.unlock();
    sched_yield();
    return;
  }
  finish_release();
  const std::optional<Space::Leaving> leaving = leaving_ = choose_memory();
  if (!leaving) {
    large_bytes_to_keep_ = region_bytes_to_keep_ = keep_all;
    is_releasing_.store(false, std::memory_order_relaxed);
    return;
  }
  for (uint64_t first = 0; groups_.size() != 0;) groups_.take({&first, 1});  // they may be among it
  is_in_kernel_ = has_released_ = true;
  guard.unlock();
  space_.release(*leaving);
  is_in_kernel_.store(false, std::memory_order_release);
  guard.lock();
  if (!is_in_kernel_) finish_release();
}

}  // namespace jackdaw
