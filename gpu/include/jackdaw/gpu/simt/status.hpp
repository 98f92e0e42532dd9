// How the library reports failure. Nothing in it throws or aborts on bad input or a failing device.
#pragma once

#include <cstdint>
#include <string>

namespace jackdaw::gpu {

enum class Error : uint32_t {
  none,
  // Found by the host.
  no_device,
  out_of_memory,
  device_failure,
  forked,  // the context belongs to the parent process
  bad_argument,
  bad_file,
  // Found in the input by a kernel.
  key_out_of_range,
  duplicate_key,
  bad_list,
  bad_edge,
  bad_root,
  // Found in a kernel by the emulator.
  overrun,
  race,
  deadlock,
  // Found by a context that has a wait limit.
  timed_out,
};

struct Status {
  Error error = Error::none;
  std::string message;  // one line, fit for a log

  [[nodiscard]] bool ok() const { return error == Error::none; }
};

}  // namespace jackdaw::gpu
