#include "gc/mark/device_marks.hpp"

namespace jackdaw {
namespace {

size_t large_groups(const DeviceResult& result) {
  return divide_up(result.large.size(), tuning::large_objects_per_sweep);
}

}  // namespace

void DeviceMarks::start(std::shared_ptr<DeviceJob> job, WeakObjects weak) {
  job_ = std::move(job);
  weak_ = weak;
  outcome_ = DeviceOutcome::none;
  if (!job_) return;
  had_holes_.assign(job_->use == DeviceJob::Use::trial ? space_.snapshot.region_count() : 0, false);
  for (RegionIndex region = 0; region < had_holes_.size(); ++region)
    had_holes_[region] = space_.holes.is_listed(region);
  stage_ = Stage::waiting;
}

const DeviceResult* DeviceMarks::result() const {
  const bool is_sound = outcome_ == DeviceOutcome::used || outcome_ == DeviceOutcome::matched;
  return job_ && is_sound ? &job_->result() : nullptr;
}

void DeviceMarks::drop() {
  if (job_) job_->withdraw();
  job_.reset();
  stage_ = Stage::over;
}

void DeviceMarks::begin_pass(Stage stage) {
  const DeviceResult& result = job_->result();
  items_ = space_.snapshot.region_count() + large_groups(result) +
           (stage == Stage::merging ? result.candidates.size() : 0);
  next_item_ = 0;
  items_left_ = items_;
  stage_ = items_ != 0 ? stage : Stage::over;
}

bool DeviceMarks::begin_comparing() {
  if (!awaits_cpu()) return false;
  outcome_ = DeviceOutcome::matched;
  begin_pass(Stage::comparing);
  return true;
}

bool DeviceMarks::look_at_job() {
  if (job_->state() == DeviceJob::State::pending && now_ms() < job_->deadline_ms) return false;
  if (Stage waiting = Stage::waiting; !stage_.compare_exchange_strong(waiting, Stage::looking)) return false;
  job_->withdraw();
  if (job_->state() == DeviceJob::State::failed) {
    outcome_ = DeviceOutcome::failed;
    stage_ = Stage::over;
  } else if (job_->use == DeviceJob::Use::trial) {
    stage_ = Stage::awaiting_cpu;
  } else {
    outcome_ = DeviceOutcome::used;
    marker_.skip_roots(job_->result().live_words);
    begin_pass(Stage::merging);
  }
  return true;
}

// The marks lack the objects' lengths, which only a region that the CPU sweeps itself has to look up.
void DeviceMarks::merge_region(RegionIndex region) const {
  if (job_->result().summaries[region].objects == 0) return;
  Mark* marks = space_.marks.of_region(region);
  for (uint64_t starts : job_->result().starts[region]) {
    for (; starts; starts &= starts - 1) {
      const size_t word = std::countr_zero(starts);
      store_relaxed(marks[word / 2], make_mark(word, SIZE_MAX));
    }
    marks += 64 / 2;
  }
}

void DeviceMarks::merge_slots(const DeviceResult::Candidate& candidate) const {
  const Word* region = space_.reservation.region(candidate.region).top;
  if (candidate.is_vetoed) space_.candidates.veto(region);
  for (const uint64_t slot : candidate.slots)
    space_.candidates.list_slot(space_.reservation.base() + slot, space_.reservation.index_of(region));
}

// The CPU also has marks for what is new, which lies in holes and pinned regions.
void DeviceMarks::compare_region(RegionIndex region) {
  const RegionKind kind = space_.snapshot.kinds()[region];
  const DeviceResult::Bits& starts = job_->result().starts[region];
  const Mark* marks = space_.marks.of_region(region);
  const Word* first = space_.reservation.region(region).top;
  for (size_t word = 0; word < region_words && kind != RegionKind::free; word += 2) {
    const Mark mark = load_relaxed(marks[word / 2]);
    const uint64_t devices = starts[word / 64] >> word % 64 & 3, cpus = mark ? 1U << mark_half(mark) : 0;
    if (devices == cpus) continue;
    if (devices == 0 && (kind == RegionKind::pinned ||
                         (had_holes_[region] && space_.holes.is_free(first + word + mark_half(mark)))))
      continue;
    if (devices != 0 || weak_ == WeakObjects::none)
      outcome_ = DeviceOutcome::differed;
    else if (DeviceOutcome matched = DeviceOutcome::matched; outcome_ == matched)
      outcome_.compare_exchange_strong(matched, DeviceOutcome::unclear);
  }
}

void DeviceMarks::work_on(size_t item, Stage stage) {
  const DeviceResult& result = job_->result();
  const size_t regions = space_.snapshot.region_count(), group = item - regions;
  if (item < regions) return stage == Stage::merging ? merge_region(item) : compare_region(item);
  if (group >= large_groups(result)) return merge_slots(result.candidates[group - large_groups(result)]);

  const std::span rest = std::span(result.large).subspan(group * tuning::large_objects_per_sweep);
  for (const size_t word : rest.first(std::min(rest.size(), tuning::large_objects_per_sweep))) {
    if (stage == Stage::merging)
      store_relaxed(space_.marks.data()[word / 2], make_mark(word, SIZE_MAX));
    else if (!space_.snapshot.covers(word) || space_.snapshot.is_white(word))
      outcome_ = DeviceOutcome::differed;
  }
}

bool DeviceMarks::advance() {
  const Stage stage = stage_;
  if (stage == Stage::waiting) return look_at_job();
  if (stage != Stage::merging && stage != Stage::comparing) return false;
  const size_t item = next_item_++;
  if (item >= items_) return false;
  work_on(item, stage);
  if (--items_left_ == 0) stage_ = Stage::over;
  return true;
}

}  // namespace jackdaw
