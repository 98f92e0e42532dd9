// Runs one server under one load, in a process of its own, and prints a transcript (see lab/transcript.hpp).
//
//   server-jackdaw NAME ITEMS MUTATORS RATE spin|sleep LEAST_MS MOST_MS OLD_COLLECTIONS HEAP_OPTIONS
//
// Each mutator fills a server of its own with ITEMS, warms it up back to back, and takes an equal share of
// the RATE; 0 means back to back. The main thread lets that settle, and then times it for LEAST_MS and until
// there have been OLD_COLLECTIONS, or for MOST_MS. Times are on the clock of the heap's pause log.

#include <atomic>
#include <barrier>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <map>
#include <thread>
#include <vector>

#include "bench/latency/servers/server.hpp"
#include "bench/workloads/programs/output.hpp"

namespace jackdaw::bench {
namespace {

using std::chrono::milliseconds;

constexpr int kWarmUpRequests = 100'000;
constexpr milliseconds kSettling{1000}, kWatchInterval{100};

enum class Stage { settling, timed, over };

struct alignas(64) Tally {
  Latencies latencies;
  uint64_t served = 0;
  uint64_t digest = 0;  // of the answers in the warm-up
};

class Load {
 public:
  explicit Load(const std::vector<std::string>& arguments)
      : make_server_(std::map<std::string, decltype(&make_cache)>{
            {"cache", make_cache}, {"tree", make_tree}, {"queue", make_queue}, {"buffers", make_buffers}}
                         .at(arguments[0])),
        items_(std::stoull(arguments[1])),
        tallies_(std::stoi(arguments[2])),
        rate_(std::stod(arguments[3])),
        sleeps_(arguments[4] == "sleep"),
        least_(std::stoll(arguments[5])),
        most_(std::stoll(arguments[6])),
        wanted_collections_(std::stoull(arguments[7])),
        heap_(jd_heap_create(arguments[8].c_str())),
        everyone_(std::ssize(tallies_) + 1) {
    if (!heap_) throw std::runtime_error(jd_last_error());
    jd_define_type(heap_, "object");
  }

  void run() {
    const int64_t epoch = find_log_epoch();
    std::vector<std::jthread> mutators;
    mutators.reserve(tallies_.size());
    for (size_t index = 0; index < tallies_.size(); ++index)
      mutators.emplace_back([this, index] { exit_on_error([&] { mutate(index); }); });
    everyone_.arrive_and_wait();
    std::this_thread::sleep_for(std::min(kSettling, least_));

    const uint64_t collections_before = old_collections();
    const std::clock_t cpu_start = std::clock();
    start_ = now_ns();
    stage_ = Stage::timed;
    std::this_thread::sleep_for(least_);
    while (old_collections() - collections_before < wanted_collections_ &&
           std::chrono::nanoseconds(now_ns() - start_) < most_)
      std::this_thread::sleep_for(kWatchInterval);
    end_ = now_ns();
    stage_ = Stage::over;
    print_window(start_ - epoch, end_ - epoch, cpu_start);
    std::printf("@figure old_collections %" PRIu64 "\n", old_collections() - collections_before);
    everyone_.arrive_and_wait();
    mutators.clear();

    uint64_t served = 0, digest = 0;
    for (const Tally& tally : tallies_) {
      print_latencies(tally.latencies);
      served += tally.served;
      digest += tally.digest;
    }
    std::printf("@figure requests_per_s %f\n", served * 1e9 / (end_ - start_));
    std::printf("@got answers %" PRIx64 "\n@flags %s\n", digest, jd_heap_options(heap_));
    print_huge_pages();
  }

 private:
  mutator* attach() const {
    mutator* m = jd_attach(heap_);
    if (!m) throw std::runtime_error(jd_last_error());
    return m;
  }

  int64_t find_log_epoch() const {
    int64_t epoch = 0;
    const auto on_pause = [](const jd_pause* pause, void* found) {
      *static_cast<int64_t*>(found) =
          now_ns() - static_cast<int64_t>((pause->start_ms + pause->pause_ms) * 1e6);
    };
    mutator* m = attach();
    jd_on_pause(heap_, on_pause, &epoch);
    jd_collect(m, JD_MINOR);
    jd_on_pause(heap_, nullptr, nullptr);
    jd_detach(m);
    return epoch;
  }

  uint64_t old_collections() const {
    jd_stats stats{};  // an older library leaves the later fields alone
    jd_heap_stats(heap_, &stats, sizeof stats);
    return stats.full_count + stats.cycles;
  }

  void mutate(size_t index) {
    mutator* m = attach();
    {
      Tally& tally = tallies_[index];
      Random random(index + 1);
      const std::unique_ptr<Server> server = make_server_(m, items_);
      for (int i = 0; i < kWarmUpRequests; ++i) tally.digest = tally.digest * 31 + server->serve(random);
      wait_for_everyone(m);
      Tally unused;
      serve_during(Stage::settling, now_ns(), m, *server, random, unused);
      const double offset = rate_ > 0 ? index * 1e9 / rate_ : 0;
      serve_during(Stage::timed, start_ + static_cast<int64_t>(offset), m, *server, random, tally);
      wait_for_everyone(m);  // a check does not poll, and must delay no request
      server->check();
    }
    jd_detach(m);
  }

  void wait_for_everyone(mutator* m) {
    jd_park(m);
    everyone_.arrive_and_wait();
    jd_unpark(m);
  }

  void serve_during(Stage stage, int64_t first, mutator* m, Server& server, Random& random, Tally& tally) {
    const double interval = rate_ > 0 ? tallies_.size() * 1e9 / rate_ : 0;
    const auto arrival_of = [&](uint64_t request) {
      return first + static_cast<int64_t>(request * interval);
    };
    for (int64_t now = now_ns(); stage_ == stage;) {
      const int64_t arrival = interval > 0 ? arrival_of(tally.served) : now;
      if (now < arrival) wait_until(arrival, m);
      server.serve(random);
      now = now_ns();
      tally.latencies.add(now - arrival);
      ++tally.served;
    }
    if (stage != Stage::timed || interval == 0) return;
    // Requests that are still waiting count with their wait so far.
    for (uint64_t request = tally.served; arrival_of(request) < end_; ++request)
      tally.latencies.add(end_ - arrival_of(request));
  }

  void wait_until(int64_t arrival, mutator* m) const {
    if (sleeps_) {
      jd_park(m);
      std::this_thread::sleep_for(std::chrono::nanoseconds(arrival - now_ns()));
      jd_unpark(m);
    }
    while (now_ns() < arrival) jd_poll(m);
  }

  decltype(&make_cache) make_server_;
  uint64_t items_;
  std::vector<Tally> tallies_;
  double rate_;
  bool sleeps_;
  milliseconds least_, most_;
  uint64_t wanted_collections_;
  jd_heap* heap_;
  std::barrier<> everyone_;
  std::atomic<Stage> stage_ = Stage::settling;
  int64_t start_ = 0, end_ = 0;  // each is written before stage_ says so
};

}  // namespace
}  // namespace jackdaw::bench

int main(int argc, char** argv) {
  jackdaw::bench::exit_on_error([&] {
    if (argc != 10) throw std::runtime_error("this program is for jackdaw-bench to run");
    jackdaw::bench::Load({argv + 1, argv + argc}).run();
  });
}
