#include "gc/evacuate/long_survivors.hpp"

#include <algorithm>
#include <utility>

namespace jackdaw {

LongSurvivors::LongSurvivors(Context& context)
    : context_(context),
      space_(context.space),
      workers_(context.workers.size()),
      has_any_(space_.reservation.region_count()) {}

bool LongSurvivors::should_keep(RegionIndex region, Claim claim, size_t young_bytes) const {
  if (context_.options.stress != 0 || space_.candidates.was_emptied(region)) return false;
  const double density = density_[age_of(region)];
  if (density >= tuning::density_to_promote) return true;
  return !(claim & claim::promotes) && density >= tuning::density_to_age &&
         space_.free_bytes() >= tuning::room_to_age * young_bytes;
}

void LongSurvivors::count(unsigned worker, const Word* from, size_t words) {
  const RegionIndex region = space_.reservation.region_of(from);
  if (!load_relaxed(has_any_[region])) store_relaxed(has_any_[region], 1);
  workers_[worker].words[age_of(region)] += words;
}

void LongSurvivors::restore_headers() {
  size_t objects = 0;
  for (const Worker& worker : workers_) objects += worker.kept.size();
  if (objects == 0) return;
  const size_t grain = objects < tuning::items_per_helper ? workers_.size() : 1;
  context_.for_each(Activity::copying, workers_.size(), grain, [&](size_t index) {
    Worker& worker = workers_[index];
    for (size_t i = 0; i < worker.kept.size(); ++i) {
      __builtin_prefetch(worker.kept[std::min(i + tuning::items_ahead, worker.kept.size() - 1)].object, 1);
      *worker.kept[i].object = worker.kept[i].header;
    }
  });
}

void LongSurvivors::measure_density(std::span<const RegionIndex> from_space) {
  for (size_t age = 0; age < density_.size(); ++age) {
    size_t words = 0;
    for (Worker& worker : workers_) words += std::exchange(worker.words[age], 0);
    if (words == 0) continue;
    const auto regions = std::ranges::count_if(
        from_space, [&](RegionIndex region) { return has_any_[region] && age_of(region) == age; });
    density_[age] = static_cast<double>(words) / static_cast<double>(regions * region_words);
  }
}

void LongSurvivors::finish(Vector<RegionIndex>& from_space, Claims& claims) {
  restore_headers();
  measure_density(from_space);
  std::erase_if(from_space, [&](RegionIndex region) {
    const Claim claim = claims.data()[region];
    if (!std::exchange(has_any_[region], 0) || !(claim & claim::keeps)) return false;
    claims.set(region, claim::in_place);
    space_.objects.clear(region);
    if (claim & claim::promotes)
      space_.promote_region(region);
    else
      space_.young_regions.push_back(region);
    return true;
  });
  jd_work& work = context_.pause.work;
  for (Worker& worker : workers_) {
    for (const auto [object, header] : worker.kept) {
      const Span kept{object, object + small_object_words(header)};
      work.kept_bytes += kept.words() * word_bytes;
      if (header & JD_HEADER_YOUNG) {
        space_.add_young_span(kept);
      } else {
        work.promoted_bytes += kept.words() * word_bytes;
        space_.add_old_span(kept);
      }
    }
    worker.kept.clear();
  }
}

void LongSurvivors::undo(std::span<const RegionIndex> from_space) {
  restore_headers();
  for (const RegionIndex region : from_space) has_any_[region] = 0;
  for (Worker& worker : workers_) {
    worker.kept.clear();
    worker.words = {};
  }
}

}  // namespace jackdaw
