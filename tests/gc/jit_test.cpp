// The sequences of <jackdaw/jit.h>, line for line, with nothing but its offsets.
#include <jackdaw/jit.h>

#include <atomic>
#include <bit>

#include "tests/gc/support.hpp"

namespace jackdaw::test {
namespace {

enum class StoreFilter { none, used };

class JitCode {
 public:
  JitCode(jd_mutator* mutator, StoreFilter filter)
      : mutator_(mutator), m_(reinterpret_cast<uint64_t>(mutator)), filter_(filter) {}

  jd_object* allocate(size_t slots, size_t raw_bytes) const {
    const uint64_t object = load(m_ + JD_OFFSET_TOP), bytes = 8 * jd_words_for(slots, raw_bytes);
    if (object + bytes > load(m_ + JD_OFFSET_LIMIT))
      return jd_allocate_slow(mutator_, node_type, slots, raw_bytes);
    *at(m_ + JD_OFFSET_TOP) = object + bytes;
    *at(object) = jd_header_make(node_type, slots, raw_bytes);
    return jd_deref(object);
  }

  jd_object* allocate_number(uint64_t number) const {
    jd_object* object = allocate(0, 8);
    number_in(object) = number;
    return object;
  }

  // Says whether it called jd_store_slow.
  bool store(jd_object* object, size_t i, jd_value value) const {
    const uint64_t slot = jd_ref(object) + JD_OFFSET_SLOTS + 8 * i;
    const bool calls = !(load(jd_ref(object)) & load(m_ + JD_OFFSET_SKIP_BARRIER)) &&
                       (filter_ == StoreFilter::none || passes_filter(slot, value));
    if (calls) jd_store_slow(mutator_, object, i, value);
    __atomic_store_n(at(slot), value, __ATOMIC_RELEASE);
    return calls;
  }

  void poll() const {
    if (load<uint32_t>(m_ + JD_OFFSET_STOP_REQUESTED)) jd_poll_slow(mutator_);
  }

 private:
  template <class T = uint64_t>
  static T* at(uint64_t address) {
    return std::bit_cast<T*>(address);
  }
  template <class T = uint64_t>
  static T load(uint64_t address) {
    return __atomic_load_n(at<T>(address), __ATOMIC_RELAXED);
  }

  bool passes_filter(uint64_t slot, jd_value value) const {
    if (load<uint32_t>(m_ + JD_OFFSET_WATCH_STORES)) return true;
    const uint64_t word =
        std::rotr((value & load(m_ + JD_OFFSET_DECODER_MASK)) - load(m_ + JD_OFFSET_DECODER_ORIGIN), 3);
    if (word >= load(m_ + JD_OFFSET_DECODER_WORDS)) return false;
    if (!load<uint8_t>(load(m_ + JD_OFFSET_MAY_BE_YOUNG) + (word >> JD_REGION_WORD_SHIFT))) return false;
    return !(load(load(m_ + JD_OFFSET_REMEMBERED) + slot / 512 * 8) >> (slot / 8 % 64) & 1);
  }

  jd_mutator* mutator_;
  uint64_t m_;
  StoreFilter filter_;
};

constexpr size_t table_slots = 300;

// Root 0 becomes an old array of old numbers, each its own index.
void make_old_table(Attached& thread) {
  thread.make_array(0, table_slots, [&](size_t i) { return thread.make_number(i); });
  while (is_young(thread.at(0)) || is_young(thread.at(0, 0))) thread.collect(JD_MINOR);
}

// Overwrites old slots with a young reference, an old one and an immediate, and drops the old one's source.
void rewrite_table(Attached& thread, const JitCode& code) {
  for (size_t i = 0; i < table_slots; i += 3) {
    const jd_object* young = code.allocate_number(1000 + i);
    code.store(thread.at(0), i, jd_ref(young));
    code.store(thread.at(0), i + 1, jd_load(thread.at(0), i + 2));
    code.store(thread.at(0), i + 2, some_immediate);
  }
}

void expect_rewritten(const Attached& thread) {
  for (size_t i = 0; i < table_slots; i += 3) {
    ASSERT_EQ(number_in(thread.at(0, i)), 1000 + i);
    ASSERT_EQ(number_in(thread.at(0, i + 1)), i + 2);
    ASSERT_EQ(jd_load(thread.at(0), i + 2), some_immediate);
  }
}

class JitSequences : public testing::TestWithParam<StoreFilter> {};
INSTANTIATE_TEST_SUITE_P(, JitSequences, testing::Values(StoreFilter::none, StoreFilter::used),
                         [](const auto& test) {
                           return test.param == StoreFilter::used ? "filtered" : "plain";
                         });

TEST_P(JitSequences, KeepWhatTheyStoreWhileAnotherThreadPolls) {
  for (const char* options : {"nursery=64k", "nursery=64k,verify=on"}) {
    TestHeap heap(options);
    std::atomic<bool> done{false};
    heap.on_threads(2, [&](Attached& thread, unsigned index) {
      const JitCode code(thread.m, GetParam());
      while (index == 0 && !done) code.poll();
      if (index == 0) return;
      make_old_table(thread);
      rewrite_table(thread, code);
      for (const uint64_t before = collections(thread.stats()); collections(thread.stats()) < before + 3;)
        code.allocate(100, 0);
      thread.collect(JD_FULL);
      expect_rewritten(thread);
      done = true;
    });
  }
}

// With `verify=on`, the heap aborts if the mirror has missed a store.
TEST_P(JitSequences, ShowEveryStoreToAMirror) {
  if (thread_sanitized) GTEST_SKIP() << "the emulator does not run under ThreadSanitizer";
  for (const char* options : {"gpu=emulated", "gpu=emulated,verify=on"}) {
    TestHeap heap(options);
    make_old_table(heap);
    heap.collect(JD_FULL);
    rewrite_table(heap, JitCode(heap.m, GetParam()));
    const jd_work work = heap.collect(JD_FULL);
    EXPECT_GT(work.gpu_launches, 0U);
    EXPECT_EQ(work.traced_objects, 1 + table_slots / 3 * 2);
    expect_rewritten(heap);
  }
}

TEST(JitFilter, CallsOnlyForAYoungValueInASlotNotYetRemembered) {
  TestHeap heap;
  const JitCode code(heap.m, StoreFilter::used);
  make_old_table(heap);
  heap.roots[1] = jd_ref(code.allocate(1, 0));
  EXPECT_FALSE(code.store(heap.at(1), 0, heap.roots[1]));
  EXPECT_FALSE(code.store(heap.at(0), 0, some_immediate));
  EXPECT_FALSE(code.store(heap.at(0), 0, heap.roots[0]));
  EXPECT_TRUE(code.store(heap.at(0), 70, heap.roots[1]));

  // The slot's bit may wait until a buffer of stores is full.
  for (int i = 0; i < 100'000; ++i) code.store(heap.at(0), 70, heap.roots[1]);
  EXPECT_FALSE(code.store(heap.at(0), 70, heap.roots[1]));
  EXPECT_TRUE(code.store(heap.at(0), 71, heap.roots[1]));
}

}  // namespace
}  // namespace jackdaw::test
