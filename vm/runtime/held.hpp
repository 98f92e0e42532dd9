// Objects that the compiler's own structures keep alive. They lie in one vector, since each handle would cost
// every pause. All of this happens under the compiler's lock.
#pragma once

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

class Held {
 public:
  Held() = default;
  Held(const Held&) = delete;
  ~Held();  // touches no heap: the object goes at the next call of `release`

  // Makes room for that many more calls of `set`, which neither collects nor fails.
  static void reserve(Thread&, size_t count);
  static void release(Thread&);

  void set(Thread&, Value);
  bool is_empty() const { return !runtime_; }
  Value get() const { return runtime_ ? slots((*runtime_)[Shared::Held])[index_] : 0; }

 private:
  Runtime* runtime_ = nullptr;
  size_t index_ = 0;
};

}  // namespace jackdaw::vm
