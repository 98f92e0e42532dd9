// For a program in C: a heap that does the same in every run, as RepeatableHeap does.
#include "tests/gc/support.hpp"

extern "C" jd_heap* repeatable_heap() {
  static const jackdaw::test::CountedClock clock;
  static const jackdaw::test::OwnedHeap heap("workers=1");
  return heap.owned;
}
