#include "gc/offload/phase.hpp"

#ifdef JACKDAW_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) void()
#define nvtxRangePop() void()
#endif

namespace jackdaw {

Phase::Phase(PauseRecord& pause, PausePhase phase) : pause_(pause), phase_(phase) {
  nvtxRangePushA(name_of(phase));
}

Phase::~Phase() {
  nvtxRangePop();
  pause_.end_phase(phase_);
}

}  // namespace jackdaw
