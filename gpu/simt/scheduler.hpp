// Runs a grid on one OS thread, in an order that a seed decides.
//
// A few blocks are resident at a time, and the others start, in a scrambled order, as those end. Each thread
// of a resident block is ready, running, at a barrier, paused or done. It gives way only at a barrier, a warp
// operation, a pause or (at random) an atomic. A thread gets a fiber when it starts, and one that ends hands
// its fiber straight to the next, so a kernel that never waits runs without a switch.
//
// A paused thread polls again only after an atomic has changed memory. So deadlock is exact: nothing is
// ready, and every paused thread has polled since the last change.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

#include <vector>

#include "gpu/simt/fiber.hpp"

namespace jackdaw::gpu::emulator {

// Fills new memory, so that reading it gives large, wrong numbers rather than convenient zeros.
inline constexpr int poison = 0xCD;

class Scheduler {
 public:
  Scheduler(uint32_t resident_blocks, uint64_t seed, Counters& counters);
  Status run(const internal::Launch& launch, uint32_t blocks, internal::Residency residency);

  // The calls of simt/internal/emulator.hpp, made by the running thread.
  const Place& place() const { return running_->place; }
  uint64_t work_done() const { return counters_.words_moved + counters_.atomics; }
  void check_access(size_t index, size_t size, size_t bytes);
  std::byte* shared_memory(size_t offset, size_t bytes);
  void check_shared_access(const void* base, size_t index, size_t size, size_t bytes, Access access);
  void before_atomic(Access access);
  void memory_changed() { ++memory_version_; }
  void pause();
  const std::array<uint64_t, 32>& exchange(uint64_t value);
  void sync_warp();
  void sync_block();
  void sync_grid();

 private:
  struct Block;
  enum class Wait : uint8_t { nothing, warp_operation, warp_barrier, block_barrier, grid_barrier, memory };

  struct Barrier {
    uint32_t arrived = 0;
    uint32_t passed = 0;  // how often it has opened
  };

  struct Warp {
    Barrier operation, barrier;
    // Two sets, because one lane can give its next value before another has read the last ones.
    std::array<uint64_t, 32> values[2];
  };

  struct Thread {
    Place place;
    Block* block;
    Fiber* fiber = nullptr;
    uint64_t polled_version = 0;
    Wait wait = Wait::nothing;
    bool in_shared_atomic = false;
  };

  // The last access of one kind to a word of shared memory, and the barriers that had been passed by then.
  struct Touch {
    static constexpr uint16_t nobody = 0xFFFF, many = 0xFFFE;
    uint32_t block_barriers = 0, warp_barriers = 0;
    uint16_t thread = nobody, warp = nobody;
  };

  struct Block {
    std::vector<Thread> threads;
    std::vector<Warp> warps;
    std::vector<std::byte> shared;
    std::vector<std::array<Touch, 3>> touches;  // by 16-bit word, then by Access
    Barrier barrier;
    uint32_t unfinished = 0;
  };

  static void fiber_body();
  uint32_t random_below(uint32_t bound);
  Warp& running_warp() const { return running_->block->warps[running_->place.thread / 32]; }

  void start_block(Block& block);
  void finish_thread();
  void wake_paused();
  Thread* pick();
  Fiber* fiber_for(Thread& thread);
  void give_way();
  bool arrive(Barrier& barrier, size_t expected, Wait wait);
  void release(std::span<Thread> threads);
  Status deadlock() const;
  [[noreturn]] void fault(Error error, std::string&& what);

  Counters& counters_;
  uint64_t random_;
  std::vector<Block> resident_;
  Fiber host_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> idle_fibers_;

  // The launch in progress.
  internal::Launch launch_{};
  internal::Residency residency_{};
  uint32_t blocks_ = 0, started_blocks_ = 0, finished_blocks_ = 0, first_block_ = 0;
  bool descending_ = false;
  Thread* running_ = nullptr;
  std::vector<Thread*> ready_, paused_;
  Barrier grid_barrier_;
  uint64_t memory_version_ = 1;
  Status status_;
};

}  // namespace jackdaw::gpu::emulator
