// Moving frames between the stack and the heap.
#include "vm/interpreter/stack.hpp"

#include <algorithm>

namespace jackdaw::vm {
namespace {

// What a backtrace shows of a stack that overflowed.
constexpr int kKeptFrames = 64;

// The pending call of a frame that failed. It never returns. Register 1 holds the instruction at fault.
struct FailedCall {
  Instruction call{.handler = nullptr, .k = 0, .a = 3, .b = 0, .c = 0, .site_offset = sizeof(Instruction)};
  Site site{.live_before = 3,
            .live_after = 3,
            .code = 0,
            .operation = nullptr,
            .procedure = "",
            .where = {},
            .registers = 2};
};
constexpr FailedCall kFailed;

const Instruction* call_in(Value word) { return to_address<const Instruction>(word & ~kScrubbed); }

void skip_spent(Thread& t) {
  while (t.state[kRestWords] == 0 && t.state[kRest] != kFalse) {
    t.state[kRestWords] = slots(t.state[kRest])[kOlderWords];
    t.state[kRest] = slots(t.state[kRest])[kOlder];
  }
}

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

void fail_stack_overflow() {
  fail(ErrorKind::StackOverflow,
       "recursion is deeper than the limit of " + std::to_string(kMaxStackWords >> 17) + " MiB of frames");
}

Value capture(Thread& t) {
  const auto words = static_cast<size_t>(t.fp - t.oldest_frame);
  const Value depth = t.state[kRest] == kFalse ? 0 : slots(t.state[kRest])[kDepth] + t.state[kRestWords];
  if (fixnum_value(depth) + words > kMaxStackWords) fail_stack_overflow();
  t.scrub_callers();
  const Value continuation = t.allocate(Type::Continuation, kFirstWord + words);
  Value* saved = slots(continuation);
  std::copy_n(t.state, 3, saved);
  saved[kOlder] = t.state[kRest];
  saved[kOlderWords] = t.state[kRestWords];
  saved[kDepth] = depth;
  if (words == 0) return continuation;
  std::copy_n(t.oldest_frame, words, saved + kFirstWord);
  t.state[kRest] = continuation;
  t.state[kRestWords] = fixnum(static_cast<int64_t>(words));
  std::copy_n(t.fp, t.pc->site().registers, t.oldest_frame);
  t.fp = t.oldest_frame;
  return continuation;
}

void reinstate(Thread& t, Value continuation) {
  std::copy_n(slots(continuation), 3, t.state);
  t.state[kRest] = continuation;
  t.state[kRestWords] = fixnum(static_cast<int64_t>(slot_count(continuation)) - kFirstWord);
  skip_spent(t);
}

const Instruction* restore_frame(Thread& t) {
  if (t.state[kRest] == kFalse) return nullptr;
  const Value* end = slots(t.state[kRest]) + kFirstWord + fixnum_value(t.state[kRestWords]);
  const Instruction* call = call_in(end[-1]);
  std::copy(end - call->a, end, t.oldest_frame);
  t.state[kRestWords] -= fixnum(call->a);
  skip_spent(t);
  return call;
}

Value* push_failure(Thread& t, ErrorKind kind) {
  if (kind == ErrorKind::StackOverflow) drop_old_frames(t);
  t.fp[0] = t.pc ? t.pc->site().code : 0;
  t.fp[1] = from_address(t.pc);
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
  for (Value rest = t.state[kRest], words = t.state[kRestWords]; rest != kFalse; rest = slots(rest)[kOlder]) {
    if (!walk(slots(rest) + kFirstWord, slots(rest) + kFirstWord + fixnum_value(words))) return;
    words = slots(rest)[kOlderWords];
  }
}

}  // namespace jackdaw::vm
