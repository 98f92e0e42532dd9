// The offload of a build with JACKDAW_OFFLOAD=OFF, in which the CPU does everything.
#include <jackdaw/heap.hpp>

#include "gc/offload/offload.hpp"

namespace jackdaw {

class DeviceCollection {};
class Replica {};

Offload::Offload(Context& context, const Safepoints& safepoints)
    : context_(context), safepoints_(safepoints), arbiter_(context.options.gpu_threshold) {
  if (context.options.gpu == GpuUse::on || context.options.gpu == GpuUse::emulated)
    throw Error("heap option 'gpu': this build has no offload");
}

Offload::~Offload() = default;

Accelerator* Offload::before_full() {
  context_.pause.marker_reason = "this build has no offload";
  return nullptr;
}

void Offload::forget_mirror() {}
void Offload::after_full(size_t) {}
bool Offload::puts_off_snapshot(size_t) { return false; }
std::shared_ptr<DeviceJob> Offload::start_job(const WordList&) { return nullptr; }
void Offload::end_cycle(DeviceOutcome, jd_cycle&) {}
void Offload::end_pause() {}
void Offload::after_pause() {}
void Offload::abandon_device() {}
void Offload::take_stores(MutatorState&, std::span<const jd_value* const>) {}

}  // namespace jackdaw
