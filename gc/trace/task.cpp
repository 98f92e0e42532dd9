#include "gc/trace/task.hpp"

#include <bit>
#include <cstring>

#include "gc/base/error.hpp"

namespace jackdaw {

bool TaskStack::try_grow(size_t tasks) {
  const size_t held = size(), needed = (held + tasks) * sizeof(Task);
  if (bottom != start()) std::memmove(start(), bottom, held * sizeof(Task));
  const size_t wanted = std::max(bytes_, std::bit_ceil(2 * needed));
  if (wanted > memory_.bytes()) memory_.resize(wanted);
  bytes_ = std::min(wanted, memory_.bytes());
  bottom = start();
  top = bottom + held;
  return needed <= bytes();
}

void TaskStack::grow(size_t tasks) {
  if (try_grow(tasks)) return;
  check(overflow && tasks <= least_capacity, "a worklist that cannot grow has somewhere to overflow to");
  overflow->take({bottom, top});
  rewind();
}

}  // namespace jackdaw
