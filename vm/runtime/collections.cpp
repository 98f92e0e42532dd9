// Measuring lists; making, filling and copying vectors.
#include "vm/runtime/collections.hpp"

#include <cstring>

namespace jackdaw::vm {
namespace {

// Stores between two polls: some microseconds' worth.
constexpr size_t kChunk = 4096;

}  // namespace

// Brent's method finds cycles: a mark is left at each power of two.
int64_t list_length(Thread& t, Value list) {
  int64_t length = 0, next_mark = 2 * kShortList;
  for (; is_pair(list) && length < kShortList; list = cdr(list)) ++length;
  for (Value mark = kNil; is_pair(list);) {
    if (list == mark) return -1;
    if (++length == next_mark) mark = list, next_mark *= 2;
    list = cdr(list);
    if (t.should_poll()) {
      const Root saved_list(t, list), saved_mark(t, mark);
      t.poll();
      list = saved_list, mark = saved_mark;
    }
  }
  return list == kNil ? length : -1;
}

void push_elements(Thread& t, ValueStack& stack, Value list) {
  const Root whole(t, list);
  for (int i = 0; i < kShortList && is_pair(list); ++i, list = cdr(list)) stack.push(car(list));
  if (list == kNil) return;
  Root rest(t, list);
  int64_t length = list_length(t, rest);
  if (length < 0) fail_type("a list", whole);
  for (; length > 0 && is_pair(rest); --length) {  // another thread may have cut it short
    stack.push(car(rest));
    rest = cdr(rest);
    t.poll();
  }
}

void check_length(size_t length) {
  if (length > kMaxLength)
    fail(ErrorKind::Resource,
         "a length of " + std::to_string(length) + " is above the limit of " + std::to_string(kMaxLength));
}

Value make_vector(Thread& t, size_t length, Value fill) {
  check_length(length);
  const Root element(t, fill);
  const Root vector(t, t.allocate(Type::Vector, length));
  if (element == 0) return vector;
  const size_t first = std::min(length, kChunk);  // needs no barrier until the first poll
  std::fill_n(slots(vector), first, Value{element});
  if (first < length) fill_vector(t, vector, first, length, element);
  return vector;
}

Value make_bytevector(Thread& t, std::string_view contents) {
  check_length(contents.size());
  const Value result = t.allocate(Type::Bytevector, 0, contents.size());
  contents.copy(reinterpret_cast<char*>(bytes(result)), contents.size());
  return result;
}

void fill_vector(Thread& t, Value vector, size_t start, size_t end, Value fill) {
  const Root target(t, vector), element(t, fill);
  while (start < end) {
    t.poll();
    const Value to = target, value = element;
    for (const size_t stop = std::min(end, start + kChunk); start < stop; ++start) t.store(to, start, value);
  }
}

// Goes backwards where the ranges overlap that way.
void copy_slots(Thread& t, const Root& to, size_t at, const Root& from, size_t start, size_t count) {
  for (size_t done = 0; done < count; t.poll()) {
    const size_t part = std::min(kChunk, count - done), offset = at > start ? count - done - part : done;
    jd_copy_slots(t.mutator, object_of(to), at + offset, object_of(from), start + offset, part);
    done += part;
  }
}

}  // namespace jackdaw::vm
