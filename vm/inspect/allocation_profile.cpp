// Which lines allocate, and whose objects survive.
//
// A sample is the object that holds a byte chosen at random. The intervals between those grow as the profile
// does. Only the heap's slow path reports here; so when the next such byte lies within a thread's buffer, a
// filler takes up the room that would come after it.
//
// An entry of a weak array follows each sample. An object for each would keep regions from emptying, and so
// change what the collector does.
#include <random>

#include "vm/inspect/call_tree.hpp"
#include "vm/inspect/profiles.hpp"

namespace jackdaw::vm {
namespace {

constexpr size_t kLeastInterval = size_t{16} << 10, kMostInterval = size_t{1} << 20, kWantedSamples = 250;
constexpr size_t kMostSiteFrames = 32, kEntriesAtOnce = 1024;
// An object survives if it outlives this many pauses: the first may come just after it was made.
constexpr size_t kPausesToSurvive = 2;

class AllocationProfiler : public Profiler {
 public:
  AllocationProfiler(Runtime& runtime, const std::string& path) : heap_(runtime.heap), file_(path) {
    file_.open_or_refuse();
    jd_on_pause(
        heap_, [](const jd_pause*, void* self) { ++static_cast<AllocationProfiler*>(self)->pauses_; }, this);
  }

  ~AllocationProfiler() override { jd_on_pause(heap_, nullptr, nullptr); }

  void before_allocation(Thread& t) override {
    const char* top = t.mutator->top;  // a pause may have taken the buffer away
    if (top > own.top && top <= own.end) own.unsampled += top - std::exchange(own.top, nullptr);
    own.end = nullptr;
    if (!own.entry.array) own.entry = take_entry(t);
  }

  void after_allocation(Thread& t, Value object) override {
    own.unsampled += jd_size_of(object_of(object));
    if (own.unsampled > own.interval) take(t, object);
    own.end = __atomic_load_n(&t.mutator->limit, __ATOMIC_RELAXED);
    const size_t room = own.end ? own.end - t.mutator->top : 0, wanted = own.interval - own.unsampled;
    if (room >= wanted + JD_MIN_OBJECT_BYTES)
      jd_try_allocate(t.mutator, static_cast<jd_type>(Type::Bytevector), 0, (room - wanted - 1) / 8 * 8);
    own.top = t.mutator->top;
  }

  void take(Thread& t, Value object) {
    const std::lock_guard lock(mutex_);
    const CallTree::Position position = tree_.add_stack(t, kMostSiteFrames);
    Line& line = lines_[{position.procedure, position.line}];
    const size_t weight = std::exchange(own.unsampled, 0);
    line.allocated += weight;
    sizes_[position.node] += weight;
    total_ += weight;
    const size_t mean = std::clamp(total_ / kWantedSamples, kLeastInterval, kMostInterval);
    own.interval = mean / 2 + random_() % mean;

    jd_weak_set(t.mutator, object_of(*own.entry.array), own.entry.index, object);
    young_.push_back({std::exchange(own.entry, {}), &line, weight, pauses_});
    for (; young_.front().born + kPausesToSurvive <= young_.back().born; young_.pop_front())
      promote(t, young_.front());
    if (old_.size() < 2 * pruned_size_) return;
    std::erase_if(old_, [&](const Sample& sample) { return drop_if_dead(t, sample); });
    pruned_size_ = std::max(old_.size(), kWantedSamples);
  }

  void at_end(Thread& t) override {
    t.scrub();
    jd_collect(t.mutator, JD_FULL);
    const std::lock_guard lock(mutex_);
    for (; !young_.empty(); young_.pop_front()) promote(t, young_.front());
    for (const Sample& sample : std::exchange(old_, {}))
      sample.line->alive += drop_if_dead(t, sample) ? 0 : sample.weight;
  }

  void report() override {
    const std::lock_guard lock(mutex_);
    std::fprintf(stderr, "%.1f MiB allocated\n", mib(total_));
    print_top("allocate most", [](const Line& line) { return line.allocated; });
    print_top("keep most", [](const Line& line) { return line.alive + line.survived / 1024; });
    file_.print("{\"head\":");
    write_node(0);
    file_.print(",\n\"samples\":[");
    size_t ordinal = 0;
    for (const auto& [node, bytes] : sizes_) {
      file_.print(R"(%s{"size":%zu,"nodeId":%zu,"ordinal":%zu})", ordinal ? "," : "", bytes, node + 1,
                  ordinal);
      ++ordinal;
    }
    file_.print("]}\n");
    file_.close();
  }

 private:
  struct Line {
    size_t allocated = 0, survived = 0, alive = 0;
  };
  struct Entry {
    Value* array;  // a handle
    size_t index;
  };
  struct Sample {
    Entry entry;
    Line* line;
    size_t weight, born;
  };
  struct PerThread {
    size_t unsampled, interval;
    const char *top, *end;  // of its buffer, after the last slow allocation
    Entry entry;            // for its next sample: nothing may collect once the object is made
  };
  static inline thread_local PerThread own;

  static double mib(size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

  Entry take_entry(Thread& t) {
    std::unique_lock lock(mutex_);
    if (free_.empty()) {
      lock.unlock();
      const jd_object* array = jd_weak_array(t.mutator, kEntriesAtOnce, 0);
      Value* handle = array ? jd_handle_new(t.mutator, jd_ref(array) + kObjectTag) : nullptr;
      if (!handle) throw std::bad_alloc();
      lock.lock();
      for (size_t i = 0; i < kEntriesAtOnce; ++i) free_.push_back({handle, i});
    }
    const Entry entry = free_.back();
    free_.pop_back();
    return entry;
  }

  bool drop_if_dead(const Thread& t, const Sample& sample) {
    if (jd_weak_get(t.mutator, object_of(*sample.entry.array), sample.entry.index)) return false;
    free_.push_back(sample.entry);
    return true;
  }

  void promote(const Thread& t, const Sample& sample) {
    if (drop_if_dead(t, sample)) return;
    sample.line->survived += sample.weight;
    old_.push_back(sample);
  }

  void print_top(const char* title, size_t (*weight)(const Line&)) const {
    std::fprintf(stderr, " allocated   survived  at the end  MiB, of the lines that %s\n", title);
    for (const auto& [place, line] : top_ten(lines_, weight)) {
      const auto& [procedure, number] = place;
      std::fprintf(stderr, "%10.1f %10.1f  %10.1f  %s%s%s\n", mib(line.allocated), mib(line.survived),
                   mib(line.alive), procedure->name.c_str(), procedure->file.empty() ? "" : " at ",
                   procedure->place(number).c_str());
    }
  }

  void write_node(size_t node) {
    const auto own_size = sizes_.find(node);
    file_.print("\n{");
    tree_.print_call_frame(file_, node);
    file_.print(R"(,"selfSize":%zu,"children":[)", own_size == sizes_.end() ? 0 : own_size->second);
    const char* comma = "";
    for (const auto& [callee, child] : tree_.nodes()[node].children) {
      file_.print("%s", std::exchange(comma, ","));
      write_node(child);
    }
    file_.print("]}");
  }

  jd_heap* heap_;
  JsonFile file_;
  std::atomic<size_t> pauses_ = 0;
  std::mutex mutex_;  // nothing collects while it is held
  CallTree tree_;
  std::map<std::pair<const CallTree::Procedure*, uint32_t>, Line> lines_;
  std::map<size_t, size_t> sizes_;  // of each node
  std::deque<Sample> young_, old_;
  std::vector<Entry> free_;
  size_t total_ = 0, pruned_size_ = kWantedSamples;
  std::minstd_rand random_;
};

}  // namespace

std::unique_ptr<Profiler> make_allocation_profiler(Runtime& runtime, const std::string& path) {
  return std::make_unique<AllocationProfiler>(runtime, path);
}

}  // namespace jackdaw::vm
