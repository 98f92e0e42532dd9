#include "gc/full/compactor.hpp"

#include <cstring>
#include <vector>

namespace jackdaw {
namespace {

// Stores only what changes, so that memory which is merely read stays clean.
void update_slots(const Relocator& relocate, Slots slots) {
  for (jd_value& slot : slots)
    if (const jd_value moved = relocate(slot); moved != slot) slot = moved;
}

// Objects may overlap their own copies, which lie lower, so each is copied upward from its start.
void move_region(const Space& space, const Plan& plan, RegionIndex source) {
  const Relocator relocate = plan.relocator();
  const Move move = plan.move(source);
  Word* base = space.reservation.base();
  uint32_t offset = 0;
  space.marks.for_each_object(source, [&](const Word* from) {
    const Word header = *from;
    const size_t slots = jd_header_slots_field(header), words = small_object_words(header);
    Word* to = base + destination_of(move, offset);
    offset += words;
    to[0] = aged(header);
    size_t word = 1;
    for (; word <= slots; ++word) to[word] = relocate(from[word]);
    if (words - word > 8)
      std::memmove(to + word, from + word, (words - word) * word_bytes);
    else
      for (; word < words; ++word) store_relaxed(to[word], from[word]);  // atomic only to stay a loop
  });
}

void update_region(const Space& space, const Plan& plan, RegionIndex region) {
  const bool young = space.reservation.youth()[region] != Youth::old;
  if (plan.sources.empty() && !young) return;
  const Relocator relocate = plan.relocator();
  space.marks.for_each_object(region, [&](Word* object) {
    const Word header = *object;
    if (young) *object = aged(header);
    update_slots(relocate, {object + 1, jd_header_slots_field(header)});
  });
}

// Cuts long ranges and groups short ones, into jobs of about a region each.
std::vector<std::vector<Slots>> slot_jobs(std::span<const Slots> ranges) {
  std::vector<std::vector<Slots>> jobs;
  size_t room = 0;
  for (Slots range : ranges) {
    while (!range.empty()) {
      if (room == 0) {
        jobs.emplace_back();
        room = region_words;
      }
      const size_t count = std::min(room, range.size());
      jobs.back().push_back(range.first(count));
      range = range.subspan(count);
      room -= count;
    }
  }
  return jobs;
}

}  // namespace

void compact(Context& context, const Plan& plan, std::span<const Slots> other_slots) {
  const Space& space = context.space;
  std::vector<std::atomic<bool>> occupied(space.regions.extent());
  for (const RegionIndex source : plan.sources) occupied[source].store(true, std::memory_order_relaxed);

  const auto move_source = [&](RegionIndex source) {
    for (const uint32_t offset : {0U, plan.live_words[source] - 1}) {
      const size_t destination = destination_of(plan.move(source), offset) / region_words;
      spin_until(
          [&] { return destination == source || !occupied[destination].load(std::memory_order_acquire); });
    }
    move_region(space, plan, source);
    occupied[source].store(false, std::memory_order_release);
    space.marks.clear(source);
  };

  const auto jobs = slot_jobs(plan.sources.empty() ? std::span<const Slots>() : other_slots);
  const size_t moving = plan.sources.size(), regions = moving + plan.staying.size();
  context.for_each(Activity::compacting, regions + jobs.size(), tuning::regions_per_helper,
                   [&](size_t index) {
                     if (index < moving) {
                       move_source(plan.sources[index]);
                     } else if (index < regions) {
                       update_region(space, plan, plan.staying[index - moving]);
                       space.marks.clear(plan.staying[index - moving]);
                     } else {
                       for (const Slots slots : jobs[index - regions]) update_slots(plan.relocator(), slots);
                     }
                   });
}

}  // namespace jackdaw
