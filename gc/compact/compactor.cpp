#include "gc/compact/compactor.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "gc/object/shape.hpp"

namespace jackdaw {
namespace {

// Updates slots in batches. Noting a slot takes no branch on what it holds, and the lookups of a batch then
// overlap.
class SlotUpdater {
 public:
  using Batch = std::array<jd_value*, tuning::update_batch_slots + JD_SLOTS_ESCAPE>;

  SlotUpdater(const Plan& plan, Batch& batch)
      : relocate_(plan.relocator()), batch_(batch), next_(batch.data()) {}

  // At most JD_SLOTS_ESCAPE times between two calls of catch_up.
  void note(jd_value* slot, jd_value value) {
    *next_ = slot;
    next_ += jd_decode_any_tag(&relocate_.decoder, value) < relocate_.decoder.words;
  }

  void catch_up() {
    if (next_ >= batch_.data() + tuning::update_batch_slots) finish();
  }

  void update(Slots slots) {
    for (jd_value& slot : slots) note(&slot, slot);
    catch_up();
  }

  void finish() { update_all(relocate_, {batch_.data(), std::exchange(next_, batch_.data())}); }

 private:
  // Stores only what changes, so that memory which is merely read stays clean.
  [[gnu::noinline]] static void update_all(const Relocator relocate, std::span<jd_value*> slots) {
    if (!has_one_tag(relocate.decoder))
      slots = slots.first(std::ranges::partition(slots,
                                                 [&](const jd_value* slot) {
                                                   return jd_decode(&relocate.decoder, *slot) <
                                                          relocate.decoder.words;
                                                 })
                              .begin() -
                          slots.begin());
    for (jd_value* slot : slots)
      if (relocate.moves_it(*slot)) *slot = relocate.moved(*slot);
  }

  const Relocator relocate_;
  Batch& batch_;
  jd_value** next_;
};

// Objects may overlap their own copies, which lie lower, so each is copied upward from its start.
[[gnu::flatten]] void move_region(const Space& space, const Plan& plan, RegionIndex source) {
  SlotUpdater::Batch batch;
  SlotUpdater updater(plan, batch);
  const Move& move = plan.move(source);
  Word* base = space.reservation.base();
  Word *to = base + destination_of(move, 0), *split = base + (move.first + move.split);
  space.marks.for_each_object(source, [&](const Word* from) {
    if (to == split) [[unlikely]] {
      to = base + destination_of(move, move.split);
      split = nullptr;
    }
    const Word header = *from;
    with_shape(header, {}, [&](Shape shape) {
      to[0] = aged(header);
      size_t word = 1;
      for (const size_t raw_slots = shape.raw_slots(space.reservation.layouts, header); word <= raw_slots;
           ++word)
        to[word] = from[word];
      for (; word <= shape.slots; ++word) updater.note(to + word, to[word] = from[word]);
      if (shape.words - word > 2)
        std::memmove(to + word, from + word, (shape.words - word) * word_bytes);
      else
        for (; word < shape.words; ++word) store_relaxed(to[word], from[word]);  // atomic only to stay a loop
      to += shape.words;
    });
    updater.catch_up();
  });
  updater.finish();
}

void update_listed(const Plan& plan, size_t area) {
  const Relocator relocate = plan.relocator();
  const Slots slots = plan.to_update.areas[area];
  for (const uint16_t offset : plan.to_update.of(area)) slots[offset] = relocate(slots[offset]);
}

// For the `index`th of the regions that stay.
[[gnu::flatten]] void update_region(const Space& space, const Plan& plan, size_t index) {
  const RegionIndex region = plan.staying[index];
  const bool young = space.reservation.generation(region) != Generation::old;
  if (plan.sources.empty() && !young) return;
  if (!plan.to_update.areas.empty() && !young) return update_listed(plan, index);
  SlotUpdater::Batch batch;
  SlotUpdater updater(plan, batch);
  space.marks.for_each_object(region, [&](Word* object) {
    const Word header = *object;
    if (young) make_old(object);
    with_shape(header, {}, [&](Shape shape) {
      updater.update(
          Slots(object + 1, shape.slots).subspan(shape.raw_slots(space.reservation.layouts, header)));
    });
  });
  updater.finish();
}

void update_ranges(const Plan& plan, std::span<const Slots> ranges) {
  SlotUpdater::Batch batch;
  SlotUpdater updater(plan, batch);
  for (const Slots range : ranges)
    for (size_t first = 0; first < range.size(); first += tuning::update_batch_slots)
      updater.update(range.subspan(first, std::min(tuning::update_batch_slots, range.size() - first)));
  updater.finish();
}

// Cuts long ranges and groups short ones, into jobs of about a region each.
Vector<Vector<Slots>> slot_jobs(std::span<const Slots> ranges) {
  Vector<Vector<Slots>> jobs;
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
  Vector<std::atomic<bool>> occupied(space.regions.extent());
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
  const size_t listed = std::max(regions, moving + plan.to_update.areas.size());
  context.for_each(Activity::compacting, listed + jobs.size(), tuning::regions_per_helper, [&](size_t index) {
    if (index < moving) {
      move_source(plan.sources[index]);
    } else if (index < regions) {
      update_region(space, plan, index - moving);
      space.marks.clear(plan.staying[index - moving]);
    } else if (index < listed) {
      update_listed(plan, index - moving);
    } else {
      update_ranges(plan, jobs[index - listed]);
    }
  });
}

}  // namespace jackdaw
