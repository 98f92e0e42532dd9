// The device's part in one full collection.
//
// The device only ever changes its own copy. A step's result is used only once it has arrived whole, and
// after a failure every later step declines, so the CPU takes over from wherever the device stopped.
#pragma once

#include "gc/compact/accelerator.hpp"
#include "gc/offload/fetched_marks.hpp"

namespace jackdaw {

class DeviceCollection final : public Accelerator {
 public:
  // When checked, the CPU repeats each step, and its own results stand. A difference then aborts under
  // `verify=on`, and is otherwise a failure of the device.
  enum class Checks { off, on };

  DeviceCollection(Context& context, Replica& replica, Checks checks, double deadline_ms);

  bool mark(std::span<const Slots> roots) override;
  void fetch_all_marks() override;
  void fetch_marks_around(std::span<const jd_value> references) override;
  void catch_up(std::span<const jd_value> late_roots) override;
  bool take_census(std::span<jd_census_row> rows) override;
  bool rank_regions(Plan& plan) override;
  bool index_sources(Plan& plan) override;
  bool list_slots(Plan& plan, std::span<const Slots> large_slots) override;

  bool marked() const { return marked_; }  // whether the collection went by the device's marks
  bool moved() const { return moved_; }    // whether the device has compacted the mirror
  bool disagreed() const { return disagreed_; }

 private:
  kernels::MarkedHeap marked_heap() const { return {mirror_.view(), marker_->marked().marks}; }
  Transfers transfers() const { return replica_.transfers(&context_.scheduler.pool); }
  void trace(std::span<const std::span<const jd_value>> roots);
  bool ok_or_fall_back();
  void check_marks();
  void check_mirror();
  void expect(bool same, const char* what);
  void list_and_move(Plan& plan, std::span<const Slots> large_slots);
  void fetch_offsets(gpu::Span<uint16_t> offsets, SlotList& list);

  Context& context_;
  Replica& replica_;
  gpu::Context& device_;
  Mirror& mirror_;
  bool checked_;
  double deadline_ms_;
  bool marked_ = false, moved_ = false, disagreed_ = false;
  bool large_are_swept_ = false;
  std::vector<Slots> roots_;
  std::optional<DeviceMarker> marker_;
  std::optional<FetchedMarks> fetched_;
  gpu::Buffer<PlanBlock> blocks_;
  gpu::Buffer<uint32_t> live_words_, sources_;
};

}  // namespace jackdaw
