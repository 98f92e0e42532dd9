// A heap's options: one table for the C API, `--gc` and the variable JACKDAW_GC.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gc/base/tuning.hpp"
#include "gc/options/policies.hpp"
#include "gc/os/limits.hpp"

namespace jackdaw {

enum class Switch { off, on };
enum class Forwarding { owned, cas };
enum class StackScanning { precise, conservative };
enum class Alignment { eight, sixteen };
enum class GpuUse { automatic, off, on, emulated, automatic_emulated };

struct Options {
  size_t max_heap = 0;  // 0 until resolved
  size_t min_heap = 0;
  size_t nursery = 0;          // 0 follows the pause goal
  double pause_goal_ms = 0.5;  // infinite for `none`
  uint64_t workers = 0;        // 0 until resolved
  WakePolicy wake = WakePolicy::lazy;
  StealPolicy steal = StealPolicy::best_of_many;
  TerminationPolicy termination = TerminationPolicy::spinless;
  Switch chain_skip = Switch::on;
  Forwarding forwarding = Forwarding::owned;
  uint64_t queue_size = tuning::queue_tasks;
  GpuUse gpu = GpuUse::off;
  size_t gpu_threshold = 256 * MiB;
  size_t gpu_memory = 0;  // 0 is all that the device has
  uint64_t gpu_fail = 0;
  uint64_t stress = 0;
  Switch verify = Switch::off;
  uint64_t seed = 1;
  std::string log, trace;
  StackScanning stacks = StackScanning::precise;
  Alignment align = Alignment::eight;
  uint64_t ref_mask = 7, address_mask = ~uint64_t{0};
  std::vector<uint64_t> ref_tags{0};  // the references that the heap makes get the first

  Limits limits;  // as they were when the heap was made

  // Reads the variable's text, then the caller's, which wins. Throws Error, naming the option at fault.
  static Options parse(std::string_view variable, std::string_view given);

  // Fills in the defaults that depend on the machine, and checks the options against each other.
  void resolve(const Limits& found);

  std::string to_string() const;
  static std::string help();

  bool has_pause_goal() const { return std::isfinite(pause_goal_ms); }

  // Lazy waking never uses more workers than there are CPUs.
  unsigned usable_workers() const {
    return wake == WakePolicy::lazy ? std::min<uint64_t>(workers, limits.cpus) : workers;
  }
  bool verifies() const { return verify == Switch::on; }
  bool emulates_gpu() const { return gpu == GpuUse::emulated || gpu == GpuUse::automatic_emulated; }
  bool is_conservative() const { return stacks == StackScanning::conservative; }
  bool pads_objects() const { return align == Alignment::sixteen; }
  bool poisons() const { return verifies() || stress != 0; }

  // `address_mask` less the bits that an aligned address or a tag rules out.
  uint64_t address_bits() const { return address_mask & ~ref_mask & ~uint64_t{7}; }
};

inline constexpr size_t smallest_max_heap = 1 * MiB;
inline constexpr size_t largest_max_heap = 8192 * GiB;
inline constexpr unsigned most_workers = 1024;
inline constexpr uint64_t low_tag_mask = 15;  // the bits in which several tags may differ

}  // namespace jackdaw
