// Runs scripts of pushes and pops on each kind of queue, and records when each began and ended.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

#include <vector>

namespace jackdaw::gpu {

enum class QueueKind { broker, distributor, stealing };
enum class Actor { thread, warp };

struct Operation {
  enum Kind : uint32_t { nothing, push, pop } kind = nothing;
  uint32_t value = 0;  // given for a push, recorded for a pop
  bool succeeded = false;
  uint32_t began = 0, ended = 0;  // on a clock that all threads share
};

inline constexpr uint32_t script_block_threads = 64;

struct QueueScript {
  QueueKind kind;
  Actor actor;
  uint32_t capacity, start, blocks;
  // One launch for each phase, on the same queue. Thread t does operations t, t + threads, and so on.
  std::vector<std::vector<Operation>> phases{};
};

// Fills in the results.
void run_script(Context& context, QueueScript& script);

}  // namespace jackdaw::gpu
