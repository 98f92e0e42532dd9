#include "gc/trace/task.hpp"

#include <bit>
#include <cstring>
#include <new>

#include "gc/base/error.hpp"

namespace jackdaw {

void TaskStack::grow(size_t tasks) {
  const size_t held = size(), needed = 2 * (held + tasks) * sizeof(Task);
  if (bottom != start()) std::memmove(start(), bottom, held * sizeof(Task));
  try {
    if (needed > bytes()) memory_.resize(std::bit_ceil(needed));
  } catch (const std::bad_alloc&) {
    fatal("the system refused %zu bytes for a worklist in the middle of a collection", needed);
  }
  bottom = start();
  top = bottom + held;
}

}  // namespace jackdaw
