// Containers of Values for C++ code, whose contents are roots. They let a walk over data of any depth use no
// native stack, and poll as it goes. Also the basics of Scheme's own lists and vectors.
#pragma once

#include <algorithm>
#include <memory>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

class ValueStack {
 public:
  explicit ValueStack(Thread& thread) : mutator_(thread.mutator) {
    jd_push_frame(mutator_, &frame_, few_, 0);
  }
  ValueStack(const ValueStack&) = delete;
  ~ValueStack() {
    jd_pop_frame(mutator_, &frame_);
    if (capacity_ > kFew) free_grown(frame_.first, sizeof(Value) * capacity_);
  }

  size_t size() const { return frame_.count; }
  bool empty() const { return frame_.count == 0; }
  Value& operator[](size_t i) const { return frame_.first[i]; }
  Value& top() const { return frame_.first[frame_.count - 1]; }
  Value pop() { return frame_.first[--frame_.count]; }

  void push(Value value) {
    if (frame_.count == capacity_) grow();
    frame_.first[frame_.count++] = value;
  }

  // Pops everything into a list that ends in `tail`.
  Value pop_list(Thread& thread, Value tail = kNil) {
    while (!empty()) tail = thread.cons(pop(), tail);
    return tail;
  }

 private:
  static constexpr size_t kFew = 32;

  void grow();

  jd_mutator* mutator_;
  jd_frame frame_;
  size_t capacity_ = kFew;
  Value few_[kFew];
};

// Numbers objects 0, 1, 2 .. in the order that it first sees them. Nothing here collects.
class ObjectNumbers {
 public:
  explicit ObjectNumbers(Thread& thread) : mutator_(thread.mutator), objects_(thread) {}

  size_t size() const { return objects_.size(); }
  size_t operator()(Value object);

 private:
  // Of numbers, plus one.
  struct Table {
    struct Free {
      void operator()(uint32_t* block) const { free_block(block, bytes); }
      size_t bytes;
    };
    std::unique_ptr<uint32_t[], Free> entries;
    size_t size = 0;
  };

  uint32_t& find(const Table&, Value object) const;

  jd_mutator* mutator_;
  ValueStack objects_;
  Table table_,
      larger_;  // each new object does a little to prepare the second, so that growing is no long step
  size_t cleared_ = 0, copied_ = 0;
};

// Most lists are short: a walk looks for a cycle, and polls, only if it goes on this long.
inline constexpr int kShortList = 1024;

// The length of a proper list, or -1 for anything else, circular lists included.
int64_t list_length(Thread&, Value list);

// Throws for anything else.
size_t proper_length(Thread&, Value list);

// Throws if a vector, string or bytevector would be longer than the limit.
void check_length(size_t length);

Value make_vector(Thread&, size_t length, Value fill);
Value make_bytevector(Thread&, std::string_view contents, Type = Type::Bytevector);

// Appends some of an object's raw bytes.
void append_bytes(Thread&, Buffer& out, Value object, size_t start, size_t count);

// Before that many of a huge object's slots are written, takes the faults of its fresh pages, parked.
void prepare_pages(Thread&, const Root& object, size_t written_slots);

// These poll as they go, so that a huge vector delays no pause.
void fill_vector(Thread&, Value vector, size_t start, size_t end, Value fill);
void copy_slots(Thread&, const Root& to, size_t at, const Root& from, size_t start, size_t count);

}  // namespace jackdaw::vm
