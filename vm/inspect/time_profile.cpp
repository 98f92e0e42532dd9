// Where the processor's time goes.
//
// A ticker asks each thread for a sample every millisecond. A thread answers at its next call, return or turn
// of a loop, or as it enters or leaves the heap's slow paths: so always while the procedure that spent the
// time is still running. The sample weighs as much CPU time as the thread has used since its last.
#include <ctime>
#include <set>
#include <thread>

#include "vm/inspect/call_tree.hpp"
#include "vm/inspect/profiles.hpp"

namespace jackdaw::vm {
namespace {

constexpr std::chrono::milliseconds kInterval{1};
constexpr size_t kMostFrames = 256;

class TimeProfiler : public Profiler {
 public:
  TimeProfiler(Runtime& runtime, const std::string& path) : runtime_(runtime), file_(path) {
    file_.open_or_refuse();
    samples_time = true;
    ticker_ = std::jthread([this](const std::stop_token& stop) { tick(stop); });
  }

  void sample(Thread& t, Activity activity) override {
    thread_local int64_t last_us = 0;
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    const int64_t now_us = now.tv_sec * 1'000'000 + now.tv_nsec / 1000,
                  spent = now_us - std::exchange(last_us, now_us);
    const std::lock_guard lock(mutex_);
    CallTree::Position position = tree_.add_stack(t, kMostFrames);
    if (activity != Activity::Scheme)
      position.node = tree_.child(activity == Activity::Collector ? 0 : position.node,
                                  activity == Activity::Collector ? "(garbage collector)" : "(compiler)");
    if (tree_.nodes()[position.node].procedure == position.procedure && position.line)
      ++ticks_[position.node][position.line];
    ++time_samples;
    samples_.push_back(
        {static_cast<uint32_t>(position.node), static_cast<uint32_t>(std::min<int64_t>(spent, UINT32_MAX))});
  }

  void report() override {
    ticker_ = {};
    const std::lock_guard lock(mutex_);
    print_top();
    write();
  }

 private:
  struct Sample {
    uint32_t node, us;
  };
  struct Cost {
    double self = 0, total = 0;
    std::map<uint32_t, size_t> lines = {};
  };

  void tick(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(kInterval);
      const std::lock_guard lock(runtime_.threads_mutex);
      for (const auto& [id, thread] : runtime_.threads) {
        if (thread) thread->request(Thread::kSample);
      }
    }
  }

  void print_top() {
    const auto& nodes = tree_.nodes();
    std::vector<double> own(nodes.size());
    double all = 0;
    for (const Sample sample : samples_) own[sample.node] += sample.us, all += sample.us;
    std::map<const CallTree::Procedure*, Cost> costs;
    for (size_t node = 1; node < nodes.size(); ++node) {
      Cost& cost = costs[nodes[node].procedure];
      cost.self += own[node];
      for (const auto& [line, ticks] : ticks_[node]) cost.lines[line] += ticks;
      std::set<const CallTree::Procedure*> callers;
      for (size_t at = node; at != 0 && own[node] > 0; at = nodes[at].parent) {
        if (callers.insert(nodes[at].procedure).second) costs[nodes[at].procedure].total += own[node];
      }
    }
    const size_t collector = tree_.child(0, "(garbage collector)");
    std::fprintf(stderr, "%.3f s in %zu samples, %.1f%% of it in the collector\n   self   total  procedure\n",
                 all / 1e6, samples_.size(), collector < own.size() ? 100 * own[collector] / all : 0);
    for (const auto& [procedure, cost] : top_ten(costs, [](const Cost& row) { return row.self; })) {
      std::string text = procedure->name;
      if (!procedure->file.empty()) text += " at " + procedure->place(procedure->line);
      const auto lines = top_ten(cost.lines, std::identity());
      if (!lines.empty() && lines[0].first != procedure->line)
        text += ", most at line " + std::to_string(lines[0].first);
      std::fprintf(stderr, " %5.1f%%  %5.1f%%  %s\n", 100 * cost.self / all, 100 * cost.total / all,
                   text.c_str());
    }
  }

  // A sample lasts until the next one's time, so each delta is the weight of the sample before.
  void write() {
    std::vector<size_t> hits(tree_.nodes().size());
    for (const Sample sample : samples_) ++hits[sample.node];
    file_.print("{\"nodes\":[");
    for (size_t node = 0; node < hits.size(); ++node) {
      file_.print("%s\n{", node ? "," : "");
      tree_.print_call_frame(file_, node);
      file_.print(R"(,"hitCount":%zu,"children":[)", hits[node]);
      const char* comma = "";
      for (const auto& [callee, child] : tree_.nodes()[node].children)
        file_.print("%s%zu", std::exchange(comma, ","), child + 1);
      file_.print(R"(],"positionTicks":[)");
      comma = "";
      for (const auto& [line, ticks] : ticks_[node])
        file_.print(R"(%s{"line":%u,"ticks":%zu})", std::exchange(comma, ","), line, ticks);
      file_.print("]}");
    }
    file_.print("],\n\"samples\":[");
    for (size_t i = 0; i < samples_.size(); ++i) file_.print("%s%u", i ? "," : "", samples_[i].node + 1);
    file_.print("],\n\"timeDeltas\":[");
    size_t end = 0;
    for (size_t i = 0; i < samples_.size(); end += samples_[i++].us)
      file_.print("%s%u", i ? "," : "", i ? samples_[i - 1].us : 0);
    file_.print("],\n\"startTime\":0,\"endTime\":%zu}\n", end);
    file_.close();
  }

  Runtime& runtime_;
  JsonFile file_;
  std::mutex mutex_;
  CallTree tree_;
  std::deque<Sample> samples_;
  std::map<size_t, std::map<uint32_t, size_t>> ticks_;  // of each node, by line
  std::jthread ticker_;
};

}  // namespace

std::unique_ptr<Profiler> make_time_profiler(Runtime& runtime, const std::string& path) {
  return std::make_unique<TimeProfiler>(runtime, path);
}

}  // namespace jackdaw::vm
