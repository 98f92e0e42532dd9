// The vector of held objects. Its free places are listed outside the heap, with those not yet cleared last.
#include "vm/runtime/held.hpp"

#include "vm/runtime/collections.hpp"

namespace jackdaw::vm {

Held::~Held() {
  if (runtime_) runtime_->free_held.push_back(index_);
}

void Held::release(Thread& t) {
  for (Runtime& runtime = t.runtime; runtime.cleared_held < runtime.free_held.size(); t.let_pause())
    t.store(runtime[Shared::Held], runtime.free_held[runtime.cleared_held++], 0);
}

void Held::reserve(Thread& t, size_t count) {
  constexpr size_t kLeast = 64;
  release(t);
  Runtime& runtime = t.runtime;
  if (runtime.free_held.size() >= count) return;
  const Root old(t, runtime[Shared::Held]);
  const size_t before = old == kNil ? 0 : slot_count(old), after = 2 * before + std::max(count, kLeast);
  const Root larger(t, t.allocate(Type::Vector, after));
  copy_slots(t, larger, 0, old, 0, before);
  runtime.free_held.reserve(after);
  runtime[Shared::Held] = larger;
  for (size_t i = before; i < after; ++i) runtime.free_held.push_back(i);
  runtime.cleared_held = runtime.free_held.size();
}

void Held::set(Thread& t, Value value) {
  if (!runtime_) {
    runtime_ = &t.runtime;
    index_ = runtime_->free_held.back();
    runtime_->free_held.pop_back();
    runtime_->cleared_held = std::min(runtime_->cleared_held, runtime_->free_held.size());
  }
  t.store((*runtime_)[Shared::Held], index_, value);
}

}  // namespace jackdaw::vm
