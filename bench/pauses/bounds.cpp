#include "bench/pauses/bounds.hpp"

#include <jackdaw/heap.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <random>
#include <span>
#include <utility>

#include "bench/lab/figures.hpp"
#include "bench/lab/machine.hpp"
#include "bench/pauses/pause_record.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kNodeBytes = 64;

class Program {
 public:
  Program(const std::string& options, size_t nodes) : heap_(options), nodes_(nodes) {
    jd_push_frame(m_, &frame_, roots_.data(), roots_.size());
    jd_on_pause(
        heap_.get(), [](const jd_pause* pause, void* self) { static_cast<Program*>(self)->record(*pause); },
        this);
  }

  Run run(void (Program::*body)()) {
    const auto start = std::chrono::steady_clock::now();
    (this->*body)();
    run_.flags = jd_heap_options(heap_.get());
    run_.figures["total_ms"] =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    run_.figures["own_pause_max_ms"] = own_pause_max_ms_;
    run_.figures["full_collections"] = static_cast<double>(heap_.stats().full_count);
    run_.figures["old_collections"] = static_cast<double>(old_collections_);
    add_figures(run_);
    return run_;
  }

  void shuffled_list() {
    const size_t cells = 4 * nodes_;
    roots_[kData] = make(cells, 0);
    for (size_t cell = 0; cell < cells; ++cell) put(kData, cell, make(1, 0));
    for (size_t cell = cells; cell-- > 0; make(0, 0)) {
      const size_t other = random_() % (cell + 1);
      const jd_value chosen = get(kData, other);
      put(kData, other, get(kData, cell));
      jd_store(m_, jd_deref(chosen), 0, std::exchange(roots_[kTemporary], chosen));
    }
    roots_[kData] = 0;
    serve_until_collected(3);
  }

  void weak_objects() {
    const size_t keys = nodes_ / 2;
    roots_[kData] = make(2 * keys, 0);
    for (size_t key = 0; key < keys; ++key) {
      put(kData, 2 * key, make(1, 8));
      jd_finalize_later(m_, jd_deref(get(kData, 2 * key)));
      const jd_value value = make(1, 8);
      put(kData, 2 * key + 1, checked(jd_ephemeron(m_, get(kData, 2 * key), value)));
    }
    serve_until_collected(2);
    for (size_t key = 0; key < keys; key += 2) put(kData, 2 * key, 0);
    serve_until_collected(3);
  }

  void survival_jumps() {
    for (int jump = 0; jump < 4; ++jump) {
      for (size_t object = 0; object < 8 * nodes_; ++object) make(2, 8);
      build_lists();
      roots_ = {};
    }
  }

  void growth() {
    build_lists();
    serve_until_collected(1);
  }

  // Small objects thin out to a tenth, and long ones take their place; then the reverse.
  void shifting_sizes() {
    const std::array<size_t, 2> sizes{256, 2048};
    for (const size_t kind : {0, 1}) roots_.at(kind) = make(nodes_ * kNodeBytes / sizes.at(kind), 0);
    for (const size_t kind : {0, 1, 0, 1, 0}) {
      for (size_t slot = 0; slot < slot_count(1 - kind); ++slot)
        if (slot % 10 != 0) put(1 - kind, slot, 0);
      for (size_t slot = 0; slot < slot_count(kind) / 100 * 87; ++slot)
        if (!get(kind, slot)) put(kind, slot, make_beside_garbage(sizes.at(kind)));
    }
  }

  // Objects die at random, while the size of new ones goes from 32 bytes to 4 KiB and back, three times.
  void drifting_sizes() {
    const size_t live_bytes = nodes_ * kNodeBytes * 7 / 8;
    roots_[kData] = make(nodes_, 0);
    size_t count = 0, bytes = 0;
    for (size_t step = 0; step < 6 * 14; ++step) {
      const size_t size = 32 * std::exp2(0.5 * std::abs(static_cast<int>((step + 14) % 28) - 14));
      for (size_t made = 0; made < live_bytes / 4; made += size) {
        for (; count == nodes_ || bytes > live_bytes; put(kData, --count, 0)) {
          const size_t dying = random_() % count;
          bytes -= jd_size_of(jd_deref(get(kData, dying)));
          put(kData, dying, get(kData, count - 1));
        }
        put(kData, count, make_beside_garbage(size + random_() % (size / 4)));
        bytes += jd_size_of(jd_deref(get(kData, count++)));
      }
    }
  }

 private:
  enum : size_t { kData, kTemporary, kRecent };

  // Another thread that takes the CPU in the middle of a pause is not the collector's doing.
  void record(const jd_pause& pause) {
    own_pause_max_ms_ =
        std::max(own_pause_max_ms_, std::min(pause.cpu_ms, pause.pause_ms - pause.safepoint_ms));
    old_collections_ += pause.cycle || pause.kind == JD_FULL;
    run_.pauses.push_back(to_pause(pause));
  }

  static jd_value checked(const jd_object* object) {
    if (!object) throw std::runtime_error(kOutOfMemory);
    return jd_ref(object);
  }
  jd_value make(size_t slots, size_t raw_bytes) { return checked(jd_allocate(m_, type_, slots, raw_bytes)); }
  jd_value make_beside_garbage(size_t bytes) {
    make(0, bytes - 8);
    return make(0, bytes - 8);
  }
  size_t slot_count(size_t root) const { return jd_slot_count(jd_deref(roots_.at(root))); }
  jd_value get(size_t root, size_t slot) const { return jd_load(jd_deref(roots_.at(root)), slot); }
  void put(size_t root, size_t slot, jd_value value) { jd_store(m_, jd_deref(roots_.at(root)), slot, value); }

  void build_lists() {
    roots_[kData] = make(1 + nodes_ / 1000, 0);
    for (size_t node = 0; node < nodes_; ++node) {
      const jd_value cell = make(1, kNodeBytes - 16);
      jd_slots(jd_deref(cell))[0] = get(kData, node / 1000);
      put(kData, node / 1000, cell);
    }
  }

  // A quarter of what it allocates lives for a while.
  void serve_until_collected(size_t collections) {
    roots_[kRecent] = make(1 << 18, 0);
    for (size_t made = 0, end = old_collections_ + collections; old_collections_ < end; ++made) {
      const jd_value object = make(2, 100);
      if (made % 4 == 0) put(kRecent, made / 4 % slot_count(kRecent), object);
      while (made % 64 == 0 && jd_next_finalizable(m_)) {
      }
    }
  }

  Heap heap_;
  Mutator mutator_{heap_};
  jd_mutator* m_ = mutator_.get();
  jd_type type_ = heap_.define_type("node");
  std::array<jd_value, 3> roots_{};
  jd_frame frame_{};
  size_t nodes_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run does the same work
  Run run_;
  double own_pause_max_ms_ = 0;
  size_t old_collections_ = 0;
};

struct Bound {
  const char* name;
  void (Program::*body)();
  bool is_tight;  // its heap is 1.5 times its live data; the others have no limit
};

constexpr std::array kBounds{Bound{"bounds/shuffled-list", &Program::shuffled_list, false},
                             Bound{"bounds/weak-objects", &Program::weak_objects, false},
                             Bound{"bounds/survival-jumps", &Program::survival_jumps, false},
                             Bound{"bounds/growth", &Program::growth, false},
                             Bound{"bounds/shifting-sizes", &Program::shifting_sizes, true},
                             Bound{"bounds/drifting-sizes", &Program::drifting_sizes, true}};

}  // namespace

void measure_bounds(const Settings& settings, size_t nodes, Result& result) {
  require_memory(2 * nodes * kNodeBytes / kMiB);
  for (const Bound& bound : kBounds) {
    if (!settings.wants_case(bound.name)) continue;
    std::string defaults = "workers=" + std::to_string(settings.workers);
    if (bound.is_tight)
      defaults += ",max-heap=" + std::to_string(std::max(nodes * kNodeBytes * 3 / 2, 4 * kMiB));
    std::vector<Contender> contenders;
    contenders.reserve(settings.gc.size());
    for (const std::string& gc : settings.gc)
      contenders.push_back(
          {own_series(gc), [=] { return Program(join_options(defaults, gc), nodes).run(bound.body); }});
    interleave(result, "Programs that ask for long pauses", bound.name, contenders, settings.repeat);
  }
}

}  // namespace jackdaw::bench
