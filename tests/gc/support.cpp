#include "tests/gc/support.hpp"

#include <sys/resource.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "gc/heap/pause.hpp"
#include "gc/heap/verify.hpp"
#include "tests/gc/model/random.hpp"

namespace jackdaw::test {
namespace {

template <class T>
T* or_throw(T* made) {
  if (!made) throw std::runtime_error(jd_last_error());
  return made;
}

// Heaps have threads, so a death test starts the program afresh instead of forking it.
struct DeathTestsRestart : testing::Environment {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};
[[maybe_unused]] const auto* const environment = testing::AddGlobalTestEnvironment(new DeathTestsRestart);

}  // namespace

OwnedHeap::OwnedHeap(const std::string& options)
    : owned(or_throw(jd_heap_create(("max-heap=2g," + options).c_str()))) {
  owned->idle_timer.stop();
  jd_define_type(owned, "node");
}

Attached::Attached(jd_heap* to) : heap(to), m(or_throw(jd_attach(to))) {
  jd_push_frame(m, &frame_, roots.data(), roots.size());
}

jd_object* Attached::make(size_t slots, size_t raw_bytes) {
  return or_throw(jd_allocate(m, node_type, slots, raw_bytes));
}

jd_object* Attached::make_pinned(size_t slots, size_t raw_bytes) {
  return or_throw(jd_allocate_pinned(m, node_type, slots, raw_bytes));
}

jd_object* Attached::make_number(uint64_t value) {
  jd_object* object = make(0, sizeof value);
  number_in(object) = value;
  return object;
}

void Attached::churn(size_t bytes) {
  for (size_t made = 0; made < bytes; made += KiB) make(0, KiB - 8);
}

bool Attached::try_push(size_t root, size_t slots, size_t raw_bytes) {
  jd_object* head = jd_allocate(m, node_type, slots, raw_bytes);
  if (!head) return false;
  jd_store(m, head, 0, roots.at(root));
  roots.at(root) = jd_ref(head);
  return true;
}

void Attached::make_array(size_t root, size_t count, const std::function<jd_object*(size_t)>& element) {
  roots.at(root) = jd_ref(make(count));
  for (size_t i = 0; i < count; ++i) store(root, i, element(i));
}

jd_stats Attached::stats() const {
  jd_stats all;
  jd_heap_stats(heap, &all, sizeof all);
  return all;
}

jd_work Attached::collect(jd_collection kind) {
  using Counters = std::array<uint64_t, sizeof(jd_work) / sizeof(uint64_t)>;
  const auto before = std::bit_cast<Counters>(stats().work);
  jd_collect(m, kind);
  auto after = std::bit_cast<Counters>(stats().work);
  std::ranges::transform(after, before, after.begin(), std::minus());
  return std::bit_cast<jd_work>(after);
}

uint64_t Attached::checksum() const {
  const Reservation& reservation = heap->space.reservation;
  const Table<uint32_t> numbers(reservation.words() / 2);  // in the order of discovery
  std::vector<jd_object*> found;
  uint64_t sum = 0;
  const auto add = [&](uint64_t word) { sum = mix(sum + word); };
  const auto reach = [&](jd_value value) {
    const Word* object = reservation.object_of(value);
    if (!object) return add(value);
    uint32_t& number = numbers[reservation.index_of(object) / 2];
    if (number == 0) {
      found.push_back(jd_deref(value));
      number = found.size();
    }
    add(~uint64_t{number});
  };

  for (const jd_value root : roots) reach(root);
  for (size_t scanned = 0; scanned < found.size();) {
    jd_object* object = found[scanned++];
    add(jd_type_of(object));
    if (jd_value key = 0, value = 0; jd_type_of(object) == JD_EPHEMERON_TYPE) {
      add(jd_ephemeron_get(object, &key, &value));
      reach(key);
      reach(value);
      continue;
    }
    for (const jd_value slot : all_slots_of(words_of(object))) reach(slot);
    add(std::hash<std::string_view>()({static_cast<const char*>(jd_raw(object)), jd_raw_size(object)}));
  }
  return sum;
}

void Attached::verify(const char* when) const {
  const HeapLock lock(*heap);
  const Seats::All seats(heap->cycle.seats, INFINITY);
  heap->flush_buffers(MutatorState::of(m));  // as a pause would
  verify_heap(*heap, when);
}

void Attached::expect_intact(uint64_t expected_checksum) const {
  verify("at the end of a test");
  EXPECT_EQ(checksum(), expected_checksum);
}

void Attached::expect_intact() {
  const uint64_t before = checksum();
  jd_collect(m, JD_MINOR);
  verify("after a test's minor collection");
  jd_collect(m, JD_FULL);
  expect_intact(before);
}

void TestHeap::on_threads(unsigned count, const std::function<void(Attached&, unsigned)>& body) {
  const auto run = [&](unsigned index) {
    Attached thread(heap);
    EXPECT_NO_THROW(body(thread, index));
  };
  jd_park(m);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (unsigned index = 0; index < count; ++index) threads.emplace_back(run, index);
  for (std::thread& thread : threads) thread.join();
  jd_unpark(m);
}

CyclePhase SteppedHeap::phase() const { return heap->cycle.phase(); }

size_t SteppedHeap::start_cycle() {
  heap->cycle.start(Cause::stress);
  size_t pauses = 0;
  for (; phase() == CyclePhase::preparing; ++pauses) pause();
  return pauses;
}

bool SteppedHeap::step(size_t turns) { return heap->cycle.step({.end_ms = INFINITY, .turns = turns}); }

void SteppedHeap::pause() {
  run_pause(MutatorState::of(m), {.cause = Cause::cycle});
  MutatorState::of(m).next_assist_ms = INFINITY;
}

void SteppedHeap::run_to(CyclePhase wanted) {
  while (phase() != wanted && phase() != CyclePhase::idle) {
    step(SIZE_MAX);
    pause();
  }
}

void SteppedHeap::run_cycle() {
  start_cycle();
  finish_cycle();
}

size_t scaled(size_t size) {
  if (std::getenv("JACKDAW_TEST_FULL_SIZE")) return size;
  return size / (sanitized ? 50 : 10);
}

std::vector<size_t> shuffled(size_t count) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  model::Random(count).shuffle(order);
  return order;
}

size_t build_lists(TestHeap& heap, size_t objects, size_t lists, size_t carried) {
  heap.make_array(1, objects, [&](size_t) { return heap.make(2); });
  heap.roots[0] = jd_ref(heap.make(lists));
  const std::vector<size_t> order = shuffled(objects);
  const size_t cells = objects / (1 + carried);
  for (size_t cell = 0; cell < cells; ++cell) {
    const auto node = [&](size_t i) { return heap.at(1, order[cell * (1 + carried) + i]); };
    for (size_t i = 1; i <= carried; ++i) jd_store(heap.m, node(i / 2), i == 1 ? 0 : i % 2, jd_ref(node(i)));
    jd_store(heap.m, node(0), 1, jd_load(heap.at(0), cell % lists));
    heap.store(0, cell % lists, node(0));
  }
  heap.roots[1] = 0;
  return cells * (1 + carried) + 1;
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

size_t process_status(const std::string& name) {
  const std::string status = read_file("/proc/self/status");
  return std::stoull(status.substr(status.find('\n' + name + ':') + name.size() + 2));
}

Folder::Folder() : path(testing::TempDir() + "jackdaw-XXXXXX") {
  if (!mkdtemp(path.data())) throw std::runtime_error("cannot make " + path);
}

void Folder::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
  std::ofstream(*this / name) << text;
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace jackdaw::test
