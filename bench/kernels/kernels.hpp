// The `kernels` and `calibrate` commands, which measure the GPU library alone.
#pragma once

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

struct KernelSettings {
  std::vector<std::string> graph_files;  // searched instead of the generated graphs
  std::string tree_file;                 // instead of the device's own calibration file
};

// Both use the device, or the emulator for a --gc with gpu=emulated. They throw if there is no usable GPU.
void measure_kernels(const Settings& settings, const KernelSettings& kernel_settings, Result& result);
void calibrate_kernels(const Settings& settings, const KernelSettings& kernel_settings, Result& result);

}  // namespace jackdaw::bench
