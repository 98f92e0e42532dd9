// Opens the back ends that the --gc options ask for, and runs the cases on each.
#include "bench/kernels/kernels.hpp"

#include <jackdaw/heap.hpp>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/graph_file.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

// Unless the user says otherwise, these commands want the device.
gpu::Backend backend_of(const std::string& gc) {
  const Heap heap(join_options(join_options("gpu=auto", variable("JACKDAW_GC")), gc));
  const std::vector<std::string> resolved = split(jd_heap_options(heap.get()), ',');
  if (std::ranges::count(resolved, "gpu=off") > 0) throw UsageError("gpu=off leaves no kernel to measure");
  return std::ranges::count(resolved, "gpu=emulated") > 0 ? gpu::Backend::emulated : gpu::Backend::cuda;
}

std::vector<gpu::Backend> backends_of(const Settings& settings) {
  std::vector<gpu::Backend> backends;
  for (const std::string& gc : settings.gc) add_once(backends, backend_of(gc));
  return backends;
}

Measure measure_for(gpu::Backend backend) {
  return backend == gpu::Backend::cuda ? Measure::time : Measure::work;
}

}  // namespace

void measure_kernels(const Settings& settings, const KernelSettings& kernel_settings, Result& result) {
  std::vector<HostGraph> graphs;
  graphs.reserve(kernel_settings.graph_files.size());
  for (const std::string& file : kernel_settings.graph_files) {
    graphs.push_back(parse_graph(file, read_file(file)));
  }
  for (const gpu::Backend backend : backends_of(settings)) {
    Testbed testbed(backend, measure_for(backend), settings, result);
    const gpu::DecisionTree tree = load_tree(testbed, kernel_settings.tree_file);
    if (graphs.empty()) {
      run_sort_cases(testbed);
      run_queue_cases(testbed);
      run_rank_cases(testbed);
    }
    run_search_cases(testbed, tree, graphs);
    validate(testbed, tree, graphs);
  }
}

void calibrate_kernels(const Settings& settings, const KernelSettings& kernel_settings, Result& result) {
  const std::vector<gpu::Backend> backends = backends_of(settings);
  if (backends.size() > 1) throw UsageError("calibrate takes one back end at a time");
  Testbed testbed(backends[0], measure_for(backends[0]), settings, result);
  calibrate(testbed, kernel_settings.tree_file);
}

}  // namespace jackdaw::bench
