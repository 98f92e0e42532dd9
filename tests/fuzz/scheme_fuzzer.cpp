// Feeds arbitrary bytes to the Scheme reader, and what it reads to the printer, the expander and the
// compiler. Nothing that is compiled is run. Any Scheme error is fine; a crash, or a datum that does not read
// back as it was written, is not.
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "vm/compiler/compiler.hpp"
#include "vm/reader/reader.hpp"
#include "vm/runtime/equality.hpp"
#include "vm/runtime/printer.hpp"

namespace {

using namespace jackdaw::vm;

constexpr int kText = Port::kInput | Port::kTextual;
// A compiler keeps the definitions that it has seen, so each serves only this many inputs.
constexpr int kInputsPerMachine = 500;

void check_round_trip(Thread& t, const Syntax* syntax) {
  const Root datum(t, to_datum(t, syntax));
  std::string text;
  print(t, text, datum, Style::WriteShared);
  Port port(kText, text);
  Arena arena;
  Value again = 0;
  try {
    again = to_datum(t, read_syntax(t, port, arena));
  } catch (const Error&) {
    std::abort();
  }
  if (!is_equal(t, datum, again) && text.find("nan.0") == std::string::npos) std::abort();
}

void exercise(Thread& t, Compiler& compiler, const std::string& source) {
  try {
    Port port(kText, source);
    Arena arena;
    for (const Syntax* form : read_all(t, port, arena)) check_round_trip(t, form);
    port.rewind();
    if (source.find("include") == std::string::npos) compiler.compile_program(t, port);  // opens no files
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): most inputs end here
  }
}

struct Machine {
  void wait() {
    std::unique_lock lock(runtime.threads_mutex);
    runtime.threads_changed.wait(lock, [&] { return runtime.threads.empty(); });
  }

  Runtime runtime{"max-heap=256m,workers=1"};
  std::optional<Compiler> compiler;
  int inputs = 0;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static std::optional<Machine> machine;
  if (!machine || ++machine->inputs == kInputsPerMachine) machine.emplace();
  Thread::start(machine->runtime, [&](Thread& t) {
    if (!machine->compiler) {
      for (Value*& root : t.runtime.roots) root = jd_handle_new(t.mutator, kNil);
      machine->compiler.emplace(t, std::vector<std::string>());
    }
    exercise(t, *machine->compiler, std::string(data, data + size));
  });
  machine->wait();
  return 0;
}
