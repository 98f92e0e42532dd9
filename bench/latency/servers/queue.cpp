// queue: one long list of messages, first in and first out. All that a request allocates survives.

#include "bench/latency/servers/server.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kMessages = 4;

enum Slot { kNext, kBody, kMessageSlots };

uint64_t& number_of(ref message) { return *words_of(message, kMessageSlots); }

class Queue final : public Server {
 public:
  Queue(mutator* m, uint64_t messages) : m_(m), ends_(m) {
    ends_[kHead] = ends_[kTail] = make_message();
    while (pushed_ < messages) push();
  }

  uint64_t serve(Random& /*random*/) override {
    for (int i = 0; i < kMessages; ++i) {
      push();
      const ref head = ends_[kHead];
      check_message(head, popped_++);
      ends_[kHead] = load(head, kNext);
      store(m_, head, kNext, 0);  // as a library's queue does, so that a dead message holds no later one
    }
    return number_of(ends_[kHead]);
  }

  void check() const override {
    uint64_t number = popped_;
    for (ref message = ends_[kHead]; message; message = load(message, kNext))
      check_message(message, number++);
    require(number == pushed_);
  }

 private:
  enum End { kHead, kTail, kEnds };

  ref make_message() {
    Roots<1> body(m_);
    body[0] = make_chain(m_, pushed_, kValueCells);
    const ref message = allocate(m_, kMessageSlots, sizeof pushed_);
    fill(message, kBody, body[0]);
    number_of(message) = pushed_++;
    return message;
  }

  void push() {
    const ref message = make_message();
    store(m_, ends_[kTail], kNext, message);
    ends_[kTail] = message;
  }

  static void check_message(ref message, uint64_t number) {
    require(number_of(message) == number);
    check_chain(load(message, kBody), number, kValueCells);
  }

  mutator* m_;
  Roots<kEnds> ends_;
  uint64_t pushed_ = 0, popped_ = 0;
};

}  // namespace

std::unique_ptr<Server> make_queue(mutator* m, uint64_t items) { return std::make_unique<Queue>(m, items); }

}  // namespace jackdaw::bench
