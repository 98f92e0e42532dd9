// The copies that spin-less termination leaves for idle workers (Horie, Ogata, Takeuchi and Horii, ISMM
// 2019).
//
// Tracing needs only the new address of an object without slots. So the worker that wins its forwarding
// writes the new header and may leave the body for later. Each worker empties its own queue before it leaves
// a trace, so all bodies are in place before anything reads one or from-space is reused.
//
// US patent 10,769,063 claims this deferral. It is all in this file, and -DJACKDAW_DEFERRED_COPIES=OFF leaves
// it out.
#pragma once

#include <cstring>
#include <deque>

#include "gc/trace/context.hpp"

namespace jackdaw {

#if JACKDAW_DEFERRED_COPIES

class DeferredCopies {
 public:
  explicit DeferredCopies(Context& context) : context_(context) {
    if (context.options.termination == TerminationPolicy::spinless)
      for (size_t worker = 0; worker < context.workers.size(); ++worker)
        queues_.emplace_back(context.options.queue_size);
  }

  // For a forwarded object without slots. False if the caller should copy it now: only a hungry worker gains
  // by it.
  bool defer(unsigned worker, const Word* from, size_t words) {
    if (words < tuning::deferred_words || queues_.empty() || context_.scheduler.hungry() == 0) return false;
    const auto record = reinterpret_cast<uint64_t>(from);
    if (queues_[worker].push({&record, 1}) == 0) return false;
    ++context_.workers[worker].work.deferred_copies;
    return true;
  }

  // Does a few copies, the worker's own first. False only if its own queue is empty.
  bool copy_some(unsigned worker) {
    for (size_t i = 0; i < queues_.size(); ++i) {
      StealQueue& queue = queues_[(worker + i) % queues_.size()];
      if (queue.size() == 0) continue;
      context_.timeline.enter(worker, Activity::deferred_copies);
      std::array<uint64_t, 16> records{};
      for (const uint64_t record : std::span(records).first(queue.take(records))) {
        const auto* from = reinterpret_cast<const Word*>(record);
        auto* to = reinterpret_cast<Word*>(load_relaxed(*from) - JD_HEADER_FORWARDED);
        std::memcpy(to + 1, from + 1, (small_object_words(*to) - 1) * word_bytes);
      }
      return true;
    }
    return false;
  }

 private:
  Context& context_;
  std::deque<StealQueue> queues_;
};

#else

struct DeferredCopies {
  explicit DeferredCopies(Context&) {}
  static bool defer(unsigned, const Word*, size_t) { return false; }
  static bool copy_some(unsigned) { return false; }
};

#endif

}  // namespace jackdaw
