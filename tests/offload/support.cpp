#include "tests/offload/support.hpp"

#include <cstdlib>

#include "gc/heap/heap.hpp"

namespace jackdaw::test {

void note_full_pauses(jd_heap* heap, std::vector<FullPause>& pauses) {
  const auto note = [](const jd_pause* pause, void* context) {
    if (pause->kind == JD_FULL)
      static_cast<std::vector<FullPause>*>(context)->push_back(
          {pause->marker, pause->marker_reason, pause->work, pause->live_bytes, pause->gpu_memory_bytes});
  };
  jd_on_pause(heap, note, &pauses);
}

void NotingHeap::settle() const { heap->offload.settle(); }

void NotingHeap::step() {
  collect(JD_MINOR);
  settle();
}

void NotingHeap::make_tree(size_t root, size_t nodes, size_t garbage) {
  make_array(root, nodes, [&](size_t) {
    for (size_t i = 0; i < garbage; ++i) make(2);
    return make(2);
  });
  for (size_t i = 1; i < nodes; ++i) jd_store(m, at(root, (i - 1) / 2), i % 2, jd_ref(at(root, i)));
  roots.at(root) = jd_ref(at(root, 0));
}

void NotingHeap::thin_out(size_t root) {
  for (size_t slot = 0; slot < jd_slot_count(at(root)); slot += 2)
    jd_store(m, at(root), slot, some_immediate);
}

AutoHeap::AutoHeap(const std::string& more, const Offload::Times& times)
    : NotingHeap("gpu=auto-emulated,gpu-threshold=1m,nursery=64m," + more) {
  heap->offload.assume(times);
  make_array(0, pairs, [&](size_t) { return make(2); });
  EXPECT_EQ(next().marker, "cpu");
  step();
  EXPECT_TRUE(m->watch_stores);
}

FullPause AutoHeap::next() {
  const uint64_t before = checksum();
  collect_full();
  settle();
  expect_intact(before);
  return pauses.back();
}

CyclingHeap::CyclingHeap(const std::string& options) : SteppedHeap(options) {
  heap->offload.hold_thread();
  const auto note = [](const jd_pause* pause, void* context) {
    if (pause->cycle)
      static_cast<CyclingHeap*>(context)->cycles.push_back(
          {pause->cycle->marker, pause->work, pause->cycle->live_bytes});
  };
  jd_on_pause(heap, note, this);
}

void CyclingHeap::settle() const { heap->offload.settle(); }

void CyclingHeap::take_snapshot() {
  for (heap->cycle.start(Cause::stress); phase() == CyclePhase::preparing; pause()) settle();
}

void CyclingHeap::advance_to(CyclePhase wanted) {
  for (; phase() != wanted && phase() != CyclePhase::idle; pause()) {
    settle();
    step(SIZE_MAX);
  }
}

EndedCycle CyclingHeap::finish() {
  advance_to(CyclePhase::idle);
  return cycles.back();
}

EndedCycle CyclingHeap::next() {
  const uint64_t before = checksum();
  take_snapshot();
  finish();
  expect_intact(before);
  return cycles.back();
}

void OnEachDevice::SetUp() {
  if (GetParam() == Device::emulated || std::getenv("JACKDAW_REQUIRE_GPU")) return;
  jd_heap* heap = jd_heap_create("gpu=on");
  if (!heap) GTEST_SKIP() << jd_last_error();
  jd_heap_destroy(heap);
}

std::string OnEachDevice::on(const std::string& more) const {
  return (GetParam() == Device::cuda ? "gpu=on," : "gpu=emulated,") + more;
}

void OnEachDevice::expect_all_on_device(const std::vector<FullPause>& pauses) const {
  ASSERT_FALSE(pauses.empty());
  for (const FullPause& pause : pauses) {
    ASSERT_EQ(pause.marker, marker()) << pause.reason;
    ASSERT_THAT(pause.reason, testing::StartsWith("gpu="));
    ASSERT_GT(pause.work.gpu_launches, 0U);
  }
}

void PrintTo(Device device, std::ostream* out) { *out << (device == Device::cuda ? "cuda" : "emulated"); }

}  // namespace jackdaw::test
