// Containers of Values for C++ code, whose contents are roots. They let a walk over data of any depth use no
// native stack, and poll as it goes. Also the basics of Scheme's own lists and vectors.
#pragma once

#include <algorithm>
#include <vector>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

class ValueStack {
 public:
  explicit ValueStack(Thread& thread) : mutator_(thread.mutator) {
    jd_push_frame(mutator_, &frame_, few_, 0);
  }
  ValueStack(const ValueStack&) = delete;
  ~ValueStack() { jd_pop_frame(mutator_, &frame_); }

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

  [[gnu::noinline]] void grow() {
    std::vector<Value> larger(capacity_ *= 2);
    std::copy_n(frame_.first, frame_.count, larger.begin());
    many_.swap(larger);
    frame_.first = many_.data();
  }

  jd_mutator* mutator_;
  jd_frame frame_;
  size_t capacity_ = kFew;
  Value few_[kFew];
  std::vector<Value> many_;
};

// Numbers objects 0, 1, 2 .. in the order that it first sees them. Nothing here collects.
class ObjectNumbers {
 public:
  explicit ObjectNumbers(Thread& thread) : mutator_(thread.mutator), objects_(thread) {}

  size_t size() const { return objects_.size(); }

  size_t operator()(Value object) {
    if (2 * size() >= table_.size()) grow();
    size_t& entry = find(object);
    if (entry == 0) {
      objects_.push(object);
      entry = size();
    }
    return entry - 1;
  }

 private:
  size_t& find(Value object) {
    for (size_t at = jd_identity_hash(mutator_, object_of(object));; ++at) {
      size_t& entry = table_[at & (table_.size() - 1)];
      if (entry == 0 || objects_[entry - 1] == object) return entry;
    }
  }

  void grow() {
    table_.assign(std::max<size_t>(64, 4 * table_.size()), 0);
    for (size_t i = 0; i < size(); ++i) find(objects_[i]) = i + 1;
  }

  jd_mutator* mutator_;
  ValueStack objects_;
  std::vector<size_t> table_;  // numbers, plus one
};

// Most lists are short: a walk looks for a cycle, and polls, only if it goes on this long.
inline constexpr int kShortList = 1024;

// The length of a proper list, or -1 for anything else, circular lists included.
int64_t list_length(Thread&, Value list);

// Pushes the elements of what must be a proper list.
void push_elements(Thread&, ValueStack&, Value list);

// Throws if a vector, string or bytevector would be longer than the limit.
void check_length(size_t length);

Value make_vector(Thread&, size_t length, Value fill);
Value make_bytevector(Thread&, std::string_view contents);

// These poll as they go, so that a huge vector delays no pause.
void fill_vector(Thread&, Value vector, size_t start, size_t end, Value fill);
void copy_slots(Thread&, const Root& to, size_t at, const Root& from, size_t start, size_t count);

}  // namespace jackdaw::vm
