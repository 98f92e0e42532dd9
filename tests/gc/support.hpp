// A heap for one test, and the few things that many tests do with one.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <jackdaw/jackdaw.h>

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "gc/base/phases.hpp"
#include "gc/object/object.hpp"
#include "tests/gc/counted_clock.hpp"
#include "tests/gc/sanitizers.hpp"

namespace jackdaw::test {

using testing::HasSubstr;

// A thread's attachment, with a few roots. It uses the default tags.
class Attached {
 public:
  explicit Attached(jd_heap* to);
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;
  ~Attached() { jd_detach(m); }

  jd_heap* const heap;
  jd_mutator* const m;
  std::array<jd_value, 8> roots{};

  // These collect, and throw when out of memory.
  jd_object* make(size_t slots, size_t raw_bytes = 0);
  jd_object* make_pinned(size_t slots, size_t raw_bytes = 0);
  jd_object* make_number(uint64_t value);
  void churn(size_t bytes);

  // Puts a new object at the head of the list in a root, linked through slot 0. False when out of memory.
  bool try_push(size_t root, size_t slots, size_t raw_bytes = 0);

  // Fills a root with an array of `count` new objects.
  void make_array(size_t root, size_t count, const std::function<jd_object*(size_t)>& element);

  jd_object* at(size_t root) const { return jd_deref(roots.at(root)); }
  jd_object* at(size_t root, size_t slot) const { return jd_deref(jd_load(at(root), slot)); }
  void store(size_t root, size_t slot, const jd_object* value) { jd_store(m, at(root), slot, jd_ref(value)); }

  jd_stats stats() const;

  // The work of one collection.
  jd_work collect(jd_collection kind);

  // Of the shape and the contents of all that the roots reach, whatever its addresses.
  uint64_t checksum() const;

  // No other mutator may be running.
  void verify(const char* when) const;

  // Runs the verifier and compares the checksum.
  void expect_intact(uint64_t expected_checksum) const;

  // The same around one more collection of each kind.
  void expect_intact();

 private:
  jd_frame frame_{};
};

// Throws if the heap cannot be made. Its idle timer is stopped, or a slow run would bring cycles of its own.
struct OwnedHeap {
  explicit OwnedHeap(const std::string& options);
  OwnedHeap(const OwnedHeap&) = delete;
  OwnedHeap& operator=(const OwnedHeap&) = delete;
  ~OwnedHeap() { jd_heap_destroy(owned); }
  jd_heap* const owned;
};

struct TestHeap : private OwnedHeap, Attached {
  explicit TestHeap(const std::string& options = "") : OwnedHeap(options), Attached(owned) {}

  // Runs `body(thread, index)` on so many attached threads at once, and parks meanwhile.
  void on_threads(unsigned count, const std::function<void(Attached&, unsigned)>& body);
};

// For a test of what a heap decides by itself: when to pause, tenure or assist, and what memory to keep. It
// has no threads and a counted clock, so one mutator makes it do the same in every run.
struct RepeatableHeap : private CountedClock, TestHeap {
  explicit RepeatableHeap(const std::string& options = "") : TestHeap("workers=1," + options) {}
};

// A heap whose cycles go only as far as the test takes them: it has no threads, and no copy passes its
// deadline.
struct SteppedHeap : TestHeap {
  explicit SteppedHeap(const std::string& options = "")
      : TestHeap("workers=1,pause-goal=100s,nursery=64m," + options) {}

  CyclePhase phase() const;

  // Goes as far as the snapshot. Returns the pauses that this took.
  size_t start_cycle();

  // False if there was nothing to do.
  bool step(size_t turns = 1);

  // A minor pause that the program has not asked for.
  void pause();

  // Steps and pauses until the cycle has reached the phase, or ended.
  void run_to(CyclePhase wanted);
  void finish_cycle() { run_to(CyclePhase::idle); }
  void run_cycle();
};

// Runs `body` in a process of its own, and fails if it does.
#define EXPECT_IN_CHILD(body) \
  EXPECT_EXIT(((body)(), _exit(testing::Test::HasFailure())), testing::ExitedWithCode(0), "")

// For a test that counts what automatic pauses do: none tenures because the machine was busy.
inline const std::string unhurried = "pause-goal=none";

inline constexpr jd_type node_type = JD_FIRST_TYPE;
inline constexpr jd_value some_immediate = 41;

inline uint64_t& number_in(jd_object* object) { return *static_cast<uint64_t*>(jd_raw(object)); }
inline bool is_young(const jd_object* object) { return jd_header_of(object) & JD_HEADER_YOUNG; }
inline bool is_cleared(const jd_object* ephemeron) { return !jd_ephemeron_get(ephemeron, nullptr, nullptr); }
inline uint64_t collections(const jd_stats& stats) { return stats.minor_count + stats.full_count; }

// A tenth of `size`, or less under a sanitizer. All of it if the variable JACKDAW_TEST_FULL_SIZE is set.
size_t scaled(size_t size);

// The numbers below `count`, in an order that depends on nothing else.
std::vector<size_t> shuffled(size_t count);

// Leaves in root 0 the heads of `lists` lists, whose cells are scattered through the heap. Each cell carries
// a tree of `carried` nodes. Returns the number of objects.
size_t build_lists(TestHeap& heap, size_t objects, size_t lists, size_t carried);

// A figure of /proc/self/status, such as "Threads" or "VmRSS" (in KiB).
size_t process_status(const std::string& name);

// Of this thread, so far.
long page_faults();

inline size_t resident_bytes() { return process_status("VmRSS") * KiB; }

// A folder that goes away with all in it.
struct Folder {
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::string operator/(const std::string& name) const { return path + "/" + name; }
  void write(const std::string& name, const std::string& text) const;
  std::string path;
};

std::string read_file(const std::string& path);

}  // namespace jackdaw::test
