// Runs contenders on one back end, checks each one's result, and records its time or its work.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>

#include "bench/kernels/graphs.hpp"
#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

// The emulator's time says nothing about a device, so the commands only ever count its work.
enum class Measure { time, work };

struct Trial {
  Series series;
  std::function<void()> run;  // need not wait for the device
  // Throws if the last run's result is wrong, and spoils that result, so that no later run can inherit it.
  std::function<void()> check;
};

Series own_kernel(std::string name);
Series baseline(const std::string& name);

class Testbed {
 public:
  // Throws, with the reason, if the back end is not usable.
  Testbed(gpu::Backend backend, Measure measure, const Settings& settings, Result& result);

  gpu::Context& context() { return context_; }
  Result& result() { return result_; }
  bool timed() const { return measure_ == Measure::time; }
  bool on_device() const { return context_.backend() == gpu::Backend::cuda; }
  int repeat() const { return timed() ? settings_.repeat : 1; }
  std::string group_name(const std::string& group) const {
    return on_device() ? group : group + ", emulated";
  }

  // A filter may match the case's name, or that followed by "/" and one of our series.
  bool wants(const std::string& name, const std::vector<std::string>& own_series = {}) const;
  // Runs the wanted trials and the baselines, in turns. Returns the first's least time or words moved, or
  // infinity if it failed.
  double compare(const std::string& group, const std::string& name, const std::vector<Trial>& trials);

  // Waits for the device, and throws if anything has failed.
  void finish();
  // A Trial::check for one buffer.
  void expect(const gpu::Buffer<uint32_t>& output, const Words& expected);

 private:
  Run time(const Trial& trial);
  Run count_work(const Trial& trial);

  gpu::Context context_;
  Measure measure_;
  const Settings& settings_;
  Result& result_;
};

// A Trial::check for a result on the host.
void expect_equal(Words& output, const Words& expected);

}  // namespace jackdaw::bench
