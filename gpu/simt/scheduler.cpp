// The emulator's scheduler, and its checks for overruns, races in shared memory and deadlock.
#include "gpu/simt/scheduler.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace jackdaw::gpu::emulator {
namespace {

constexpr uint32_t lanes = 32;
// Odds, as one in so many. An atomic often gives way; now and then for long, as a descheduled warp does.
constexpr uint32_t yield_odds = 4;
constexpr uint32_t stall_odds = 64;

constinit thread_local Scheduler* active = nullptr;

Scheduler& scheduler() {
  if (active == nullptr) [[unlikely]] {
    // On a real device this is a segmentation fault, with no context to report it to.
    std::fputs("jackdaw: host code touched device memory or called a kernel's function\n", stderr);
    std::abort();
  }
  return *active;
}

}  // namespace

Scheduler::Scheduler(uint32_t resident_blocks, uint64_t seed, Counters& counters)
    : counters_(counters), random_(seed), resident_(resident_blocks) {}

// The top half of a 64-bit linear congruential generator. This is on the path of every switch.
uint32_t Scheduler::random_below(uint32_t bound) {
  random_ = random_ * 6364136223846793005U + 1442695040888963407U;
  return (random_ >> 32) * bound >> 32;
}

Status Scheduler::run(const internal::Launch& launch, uint32_t blocks, internal::Residency residency) {
  launch_ = launch;
  residency_ = residency;
  blocks_ = blocks;
  started_blocks_ = finished_blocks_ = 0;
  first_block_ = random_below(blocks);
  descending_ = random_below(2) == 0;
  grid_barrier_ = {};
  for (Block& block : resident_) start_block(block);

  active = this;
  running_ = pick();
  if (Fiber* first = fiber_for(*running_)) host_.switch_to(*first);
  active = nullptr;

  if (status_.ok() && finished_blocks_ < blocks_) status_ = deadlock();
  if (!status_.ok()) {
    ready_.clear();
    paused_.clear();
    idle_fibers_.clear();
    fibers_.clear();
  }
  return std::exchange(status_, {});
}

void Scheduler::start_block(Block& block) {
  block.threads.clear();
  if (started_blocks_ == blocks_) return;
  const uint32_t step = started_blocks_++;
  const uint32_t index = (first_block_ + (descending_ ? blocks_ - step : step)) % blocks_;
  for (uint32_t i = 0; i < launch_.threads; ++i) {
    block.threads.push_back({.place = {i, index, launch_.threads, blocks_}, .block = &block});
  }
  for (Thread& thread : block.threads) ready_.push_back(&thread);
  block.warps.assign(launch_.threads / lanes, {});
  block.shared.assign(launch_.shared_bytes, std::byte{poison});
  block.touches.assign(launch_.shared_bytes / 2, {});
  block.barrier = {};
  block.unfinished = launch_.threads;
}

void Scheduler::fiber_body() {
  Scheduler& self = scheduler();
  for (;;) {
    self.launch_.emulated_entry(self.launch_.kernel);
    self.finish_thread();
  }
}

// Returns when this fiber has been given another thread to start.
void Scheduler::finish_thread() {
  Fiber* fiber = running_->fiber;
  if (Block& block = *running_->block; --block.unfinished == 0) {
    ++finished_blocks_;
    start_block(block);
  }
  idle_fibers_.push_back(fiber);
  running_ = pick();
  Fiber* next = running_ != nullptr ? fiber_for(*running_) : &host_;
  if (next != fiber) fiber->switch_to(*next);
}

Fiber* Scheduler::fiber_for(Thread& thread) {
  if (thread.fiber != nullptr) return thread.fiber;
  if (!idle_fibers_.empty()) {
    thread.fiber = idle_fibers_.back();
    idle_fibers_.pop_back();
  } else if (auto fiber = Fiber::create(fiber_body, fibers_.size())) {
    thread.fiber = fibers_.emplace_back(std::move(fiber)).get();
  } else {
    status_ = {Error::out_of_memory, "the emulator has no memory for a thread's stack"};
  }
  return thread.fiber;
}

void Scheduler::wake_paused() {
  std::erase_if(paused_, [&](Thread* thread) {
    if (std::exchange(thread->polled_version, memory_version_) == memory_version_) return false;
    ready_.push_back(thread);
    return true;
  });
}

// Null if no thread can run.
Scheduler::Thread* Scheduler::pick() {
  // These odds keep the cost of polling below that of the threads that work.
  if (!paused_.empty() && (ready_.empty() || random_below(4 * paused_.size()) == 0)) wake_paused();
  if (ready_.empty()) return nullptr;
  std::swap(ready_[random_below(ready_.size())], ready_.back());
  Thread* thread = ready_.back();
  ready_.pop_back();
  thread->wait = Wait::nothing;
  return thread;
}

// The caller has put the running thread where it will be found again.
void Scheduler::give_way() {
  Fiber* fiber = running_->fiber;
  running_ = pick();
  Fiber* next = running_ != nullptr ? fiber_for(*running_) : nullptr;
  if (next != fiber) fiber->switch_to(next != nullptr ? *next : host_);
}

void Scheduler::before_atomic(Access access) {
  if (std::exchange(running_->in_shared_atomic, false)) return;
  if (access == Access::atomic) ++counters_.atomics;
  const uint32_t draw = random_below(stall_odds);
  if (draw == 0) {
    // Stalled, not polling: it must be woken whether or not memory changes.
    const uint64_t polled = std::exchange(running_->polled_version, 0);
    pause();
    running_->polled_version = polled;
  } else if (draw % yield_odds == 0) {
    ready_.push_back(running_);
    give_way();
  }
}

void Scheduler::pause() {
  running_->wait = Wait::memory;
  paused_.push_back(running_);
  give_way();
}

// True for the last thread to arrive, which must release the others. They return once it has.
bool Scheduler::arrive(Barrier& barrier, size_t expected, Wait wait) {
  if (++barrier.arrived < expected) {
    running_->wait = wait;
    give_way();
    return false;
  }
  barrier = {0, barrier.passed + 1};
  return true;
}

void Scheduler::release(std::span<Thread> threads) {
  for (Thread& thread : threads) {
    if (&thread != running_) ready_.push_back(&thread);
  }
}

const std::array<uint64_t, 32>& Scheduler::exchange(uint64_t value) {
  Warp& warp = running_warp();
  const uint32_t lane = running_->place.thread % lanes;
  auto& values = warp.values[warp.operation.passed % 2];
  values[lane] = value;
  if (arrive(warp.operation, lanes, Wait::warp_operation)) release({running_ - lane, lanes});
  return values;
}

void Scheduler::sync_warp() {
  if (arrive(running_warp().barrier, lanes, Wait::warp_barrier)) {
    release({running_ - running_->place.thread % lanes, lanes});
  }
}

void Scheduler::sync_block() {
  Block& block = *running_->block;
  if (arrive(block.barrier, launch_.threads, Wait::block_barrier)) release(block.threads);
}

void Scheduler::sync_grid() {
  if (residency_ != internal::Residency::whole_grid) {
    fault(Error::deadlock, "a grid barrier in a kernel that launch_resident did not start");
  }
  if (arrive(grid_barrier_, size_t{blocks_} * launch_.threads, Wait::grid_barrier)) {
    for (Block& block : resident_) {
      ++block.barrier.passed;
      release(block.threads);
    }
  }
}

void Scheduler::check_access(size_t index, size_t size, size_t bytes) {
  if (index >= size) [[unlikely]] {
    fault(Error::overrun, "index " + std::to_string(index) + " in a buffer of " + std::to_string(size));
  }
  counters_.words_moved += (bytes + 3) / 4;
}

std::byte* Scheduler::shared_memory(size_t offset, size_t bytes) {
  if (offset + bytes > launch_.shared_bytes) {
    fault(Error::overrun, "taking " + std::to_string(offset + bytes) + " bytes of shared memory, of " +
                              std::to_string(launch_.shared_bytes) + " declared");
  }
  return running_->block->shared.data() + offset;
}

void Scheduler::check_shared_access(const void* base, size_t index, size_t size, size_t bytes,
                                    Access access) {
  if (index >= size) [[unlikely]] {
    fault(Error::overrun, "index " + std::to_string(index) + " in a shared array of " + std::to_string(size));
  }
  Block& block = *running_->block;
  const size_t offset = static_cast<const std::byte*>(base) - block.shared.data() + index * bytes;
  const auto thread = static_cast<uint16_t>(running_->place.thread);
  Touch now{block.barrier.passed, running_warp().barrier.passed, thread,
            static_cast<uint16_t>(thread / lanes)};
  const auto unordered = [&](const Touch& earlier) {
    return earlier.thread != Touch::nobody && earlier.thread != thread &&
           earlier.block_barriers == now.block_barriers &&
           (earlier.warp != now.warp || earlier.warp_barriers == now.warp_barriers);
  };

  auto& touches = block.touches[offset / 2];
  for (const Access other : {Access::load, Access::store, Access::atomic}) {
    const bool conflicts = other != access || access == Access::store;
    if (conflicts && unordered(touches[static_cast<size_t>(other)])) [[unlikely]] {
      fault(Error::race,
            "no barrier since another thread used byte " + std::to_string(offset) + " of shared memory");
    }
  }
  Touch& last = touches[static_cast<size_t>(access)];
  if (unordered(last)) {
    now.thread = Touch::many;
    if (last.warp != now.warp) now.warp = Touch::many;
  }
  last = now;
  running_->in_shared_atomic = access == Access::atomic;
}

Status Scheduler::deadlock() const {
  constexpr std::array names = {"have ended",
                                "are at a warp vote or shuffle",
                                "are at a warp barrier",
                                "are at a block barrier",
                                "are at a grid barrier",
                                "poll memory"};
  std::array<size_t, names.size()> counts{};
  for (const Block& block : resident_) {
    for (const Thread& thread : block.threads) ++counts[static_cast<size_t>(thread.wait)];
  }
  std::string message = "deadlock: of the resident threads";
  for (size_t i = 0; i < names.size(); ++i) {
    if (counts[i] > 0) message += ", " + std::to_string(counts[i]) + " " + names[i];
  }
  if (started_blocks_ < blocks_)
    message += "; " + std::to_string(blocks_ - started_blocks_) + " blocks cannot start";
  return {Error::deadlock, message};
}

void Scheduler::fault(Error error, std::string&& what) {
  status_ = {error, std::move(what)};  // Moved, because nothing on this stack will be destroyed.
  status_.message +=
      ", in thread " + std::to_string(place().thread) + " of block " + std::to_string(place().block);
  running_->fiber->switch_to(host_);
  std::abort();  // The host never resumes a launch that has failed.
}

const Place& place() { return scheduler().place(); }
uint64_t work_done() { return scheduler().work_done(); }
void check_access(size_t index, size_t size, size_t bytes) { scheduler().check_access(index, size, bytes); }
std::byte* shared_memory(size_t offset, size_t bytes) { return scheduler().shared_memory(offset, bytes); }
void check_shared_access(const void* base, size_t index, size_t size, size_t bytes, Access access) {
  scheduler().check_shared_access(base, index, size, bytes, access);
}
void before_atomic(Access access) { scheduler().before_atomic(access); }
void memory_changed() { scheduler().memory_changed(); }
void pause() { scheduler().pause(); }
const std::array<uint64_t, 32>& exchange(uint64_t value) { return scheduler().exchange(value); }
void sync_warp() { scheduler().sync_warp(); }
void sync_block() { scheduler().sync_block(); }
void sync_grid() { scheduler().sync_grid(); }

}  // namespace jackdaw::gpu::emulator
