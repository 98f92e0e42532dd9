// Moving frames between the stack and the heap.
#include "vm/interpreter/stack.hpp"

#include <algorithm>

namespace jackdaw::vm {
namespace {

// What a backtrace shows of a stack that overflowed.
constexpr int kKeptFrames = 64;
constexpr size_t kSavedStates = kRestWords + 1;

// The pending call of a frame that failed. It never returns. Register 1 holds the instruction at fault.
struct FailedCall {
  Instruction call{.handler = nullptr, .k = 0, .a = 3, .b = 0, .c = 0, .site_offset = sizeof(Instruction)};
  Site site{.live_before = 3,
            .live_after = 3,
            .code = 0,
            .operation = nullptr,
            .procedure = "",
            .where = {},
            .registers = 2,
            .procedure_line = 0,
            .outer_calls = 0};
};
constexpr FailedCall kFailed;

const Instruction* call_in(Value word) { return to_address<const Instruction>(word & ~kScrubbed); }

// The handler never returns, so the frames would only cost it the room to run in.
void drop_old_frames(Thread& t) {
  Value* oldest_kept = t.fp;
  for (int i = 0; i < kKeptFrames && oldest_kept != t.oldest_frame; ++i) {
    oldest_kept[-1] &= ~kScrubbed;
    oldest_kept -= caller_of(oldest_kept)->a;
  }
  t.fp = std::copy(oldest_kept, t.fp, t.oldest_frame);
  t.state[kRest] = kFalse;
  t.state[kRestWords] = 0;
}

}  // namespace

// The thread's state changes last, so running out of memory leaves it as it was.
Value capture(Thread& t) {
  const auto words = static_cast<size_t>(t.fp - t.oldest_frame);
  if (fixnum_value(t.state[kRestWords]) + words > kMaxStackWords) fail_stack_overflow();
  t.scrub_callers();
  Root newest(t, t.state[kRest]), oldest(t, kFalse);
  for (const Value* end = t.fp; end != t.oldest_frame;) {
    const int size = call_in(end[-1])->a;
    const Value frame = t.allocate(Type::Frame, 1 + size);
    slots(frame)[0] = t.state[kRest];
    end -= size;
    for (int i = 0; i < size; ++i) slots(frame)[1 + i] = end[i];
    if (oldest == kFalse)
      newest = frame;
    else
      t.store(oldest, 0, frame);
    oldest = frame;
  }
  const Value continuation = t.allocate(Type::Continuation, kSavedStates);
  t.state[kRest] = newest;
  t.state[kRestWords] += fixnum(static_cast<int64_t>(words));
  std::copy_n(t.state, kSavedStates, slots(continuation));
  if (words > 0) std::copy_n(t.fp, t.pc->site().registers, t.oldest_frame);
  t.fp = t.oldest_frame;
  return continuation;
}

void reinstate(Thread& t, Value continuation) { std::copy_n(slots(continuation), kSavedStates, t.state); }

const Instruction* restore_frame(Thread& t) {
  const Value frame = t.state[kRest];
  if (frame == kFalse) return nullptr;
  const size_t size = slot_count(frame) - 1;
  for (size_t i = 0; i < size; ++i) t.oldest_frame[i] = slots(frame)[1 + i];
  t.state[kRest] = slots(frame)[0];
  t.state[kRestWords] -= fixnum(static_cast<int64_t>(size));
  return call_in(slots(frame)[size]);
}

Value* push_failure(Thread& t, ErrorKind kind) {
  if (kind == ErrorKind::StackOverflow) drop_old_frames(t);
  const Instruction* fault = t.pc ? t.pc : t.tail_caller;
  t.fp[0] = fault ? fault->site().code : 0;
  t.fp[1] = from_address(fault);
  t.fp[2] = from_address(&kFailed.call);
  return t.fp + kFailed.call.a;
}

void walk_frames(const Thread& t, const std::function<bool(const Site&)>& visit) {
  const auto walk = [&](const Value* oldest, const Value* end) {
    while (end != oldest) {
      const Instruction* call = call_in(end[-1]);
      end -= call->a;
      if (call == &kFailed.call) call = call_in(end[1]);
      if (call && !visit(call->site())) return false;
    }
    return true;
  };
  if (!t.fp || (t.pc && !visit(t.pc->site())) || !walk(t.oldest_frame, t.fp)) return;
  for (Value rest = t.state[kRest]; rest != kFalse; rest = slots(rest)[0]) {
    if (!walk(slots(rest) + 1, slots(rest) + slot_count(rest))) return;
  }
}

}  // namespace jackdaw::vm
