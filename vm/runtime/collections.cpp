// Growing the containers; measuring lists; making, filling and copying vectors.
#include "vm/runtime/collections.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace jackdaw::vm {
namespace {

// Stores between two polls: some microseconds' worth.
constexpr size_t kChunk = 4096;

}  // namespace

void ValueStack::grow() {
  const bool is_first = capacity_ == kFew;
  const size_t bytes = sizeof(Value) * capacity_;
  frame_.first =
      static_cast<Value*>(grow_briefly(is_first ? nullptr : frame_.first, is_first ? 0 : bytes, 2 * bytes));
  if (is_first) std::copy_n(few_, kFew, frame_.first);
  capacity_ *= 2;
}

uint32_t& ObjectNumbers::find(const Table& table, Value object) const {
  for (size_t at = jd_identity_hash(mutator_, object_of(object));; ++at) {
    uint32_t& entry = table.entries[at & (table.size - 1)];
    if (entry == 0 || objects_[entry - 1] == object) return entry;
  }
}

// From a quarter full on, a table of four times the size is cleared and then filled, well before half full.
size_t ObjectNumbers::operator()(Value object) {
  constexpr size_t kLeastTable = 64, kClearedAtOnce = 256, kCopiedAtOnce = 8;
  if (table_.size > 0) {
    if (const uint32_t known = find(table_, object)) return known - 1;
  }
  if (size() == UINT32_MAX) throw std::bad_alloc();
  if (larger_.size == 0 && 4 * size() >= table_.size) {
    const size_t entries = std::max(kLeastTable, 4 * table_.size), bytes = sizeof(uint32_t) * entries;
    larger_ = {{static_cast<uint32_t*>(resize_block(nullptr, 0, bytes)), Table::Free{bytes}}, entries};
    cleared_ = copied_ = 0;
  }
  if (larger_.size > 0) {
    const size_t count = std::min(kClearedAtOnce, larger_.size - cleared_);
    std::fill_n(larger_.entries.get() + cleared_, count, 0);
    cleared_ += count;
    if (cleared_ == larger_.size) {
      for (const size_t end = std::min(size(), copied_ + kCopiedAtOnce); copied_ < end; ++copied_)
        find(larger_, objects_[copied_]) = copied_ + 1;
      if (copied_ == size()) table_ = std::exchange(larger_, {});
    }
  }
  objects_.push(object);
  find(table_, object) = size();
  return size() - 1;
}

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

size_t proper_length(Thread& t, Value list) {
  const Root whole(t, list);
  const int64_t length = list_length(t, list);
  if (length < 0) fail_type("a list", whole);
  return length;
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

Value make_bytevector(Thread& t, std::string_view contents, Type type) {
  check_length(contents.size());
  const Value result = t.allocate_unfilled(type, 0, contents.size());
  const LongWork work(t, contents.size(), {result});
  contents.copy(reinterpret_cast<char*>(bytes(result)), contents.size());
  return result;
}

void append_bytes(Thread& t, Buffer& out, Value object, size_t start, size_t count) {
  const std::string_view part = raw_bytes(object).substr(start, count);
  const LongWork work(t, out.size() + count > out.capacity() ? out.size() + count : count, {object});
  out += part;
}

// Nothing is lost if the system refuses, or if the object moves meanwhile.
void prepare_pages(Thread& t, const Root& object, size_t written_slots) {
  constexpr size_t kLeastSlots = size_t{64} << 10;
  if (written_slots < kLeastSlots || written_slots < slot_count(object) / 2 || !t.runtime.threaded) return;
  const uintptr_t address = from_address(object_of(object)), offset = address % getpagesize();
  const size_t size = offset + jd_size_of(object_of(object));
  const Parked parked(t);
  madvise(to_address<void>(address - offset), size, MADV_POPULATE_WRITE);
}

void fill_vector(Thread& t, Value vector, size_t start, size_t end, Value fill) {
  const Root target(t, vector), element(t, fill);
  prepare_pages(t, target, end - start);
  while (start < end) {
    t.poll();
    const Value to = target, value = element;
    for (const size_t stop = std::min(end, start + kChunk); start < stop; ++start) t.store(to, start, value);
  }
}

// Goes backwards where the ranges overlap that way.
void copy_slots(Thread& t, const Root& to, size_t at, const Root& from, size_t start, size_t count) {
  prepare_pages(t, to, count);
  for (size_t done = 0; done < count; t.poll()) {
    const size_t part = std::min(kChunk, count - done), offset = at > start ? count - done - part : done;
    jd_copy_slots(t.mutator, object_of(to), at + offset, object_of(from), start + offset, part);
    done += part;
  }
}

}  // namespace jackdaw::vm
