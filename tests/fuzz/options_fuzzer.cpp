// Any text gives either an error that names an option, or options that read back the same and make a heap
// that works.
#include <jackdaw/heap.hpp>

#include "gc/base/error.hpp"
#include "gc/options/options.hpp"

using namespace jackdaw;

namespace {

void use_heap(Options options) {
  // The fuzzer must not write files, commit memory or start threads at will.
  options.log = options.trace = "";
  if (options.min_heap > 4 * MiB || options.workers > 4 || options.queue_size > 4096) return;
  if (options.gpu == GpuUse::on) return;

  Heap heap(options.to_string());
  Mutator mutator(heap);
  const Root parent = mutator.allocate(JD_FIRST_TYPE, 1);
  mutator.collect(JD_FULL);
  mutator.store(parent, 0, mutator.allocate(JD_FIRST_TYPE, 0, 5));
  mutator.collect(JD_MINOR);
  if (mutator.raw_size(mutator.load(parent, 0)) != 5) fatal("an object was lost");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const Limits limits{.cpus = 2, .ram_bytes = 64 * MiB};
  Options options;
  try {
    // What precedes a zero byte stands for the variable.
    const size_t zero = text.find('\0');
    options = Options::parse(text.substr(0, zero == text.npos ? 0 : zero), text.substr(zero + 1));
    options.resolve(limits);
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("heap option") == text.npos)
      fatal("a vague error: %s", error.what());
    return 0;
  }

  const std::string printed = options.to_string();
  Options again = Options::parse("", printed);
  again.resolve(limits);
  if (again.to_string() != printed) fatal("%s reads back as %s", printed.c_str(), again.to_string().c_str());
  use_heap(options);
  return 0;
}
