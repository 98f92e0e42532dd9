// Feeds arbitrary bytes to the Scheme reader, and what it reads to the printer, the expander and the
// compiler. Nothing that is compiled is run. Any Scheme error is fine; a crash, or a datum that does not read
// back as it was written, is not.
#include <semaphore.h>

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "vm/builtins/builtins.hpp"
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
  Buffer text;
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
    Port port(kText, Buffer(source));
    Arena arena;
    for (const Syntax* form : read_all(t, port, arena)) check_round_trip(t, form);
    port.rewind();
    if (source.find("include") == std::string::npos) compiler.compile_program(t, port);  // opens no files
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): most inputs end here
  }
}

// A Scheme thread that takes the inputs, one at a time.
class Machine {
 public:
  Machine() {
    sem_init(&given_, 0, 0);
    sem_init(&taken_, 0, 0);
    Thread::start(runtime_, [this](Thread& t) {
      runtime_.make_roots(t.mutator);
      Compiler compiler(t, {}, all_builtins());
      for (int i = 0; i < kInputsPerMachine; ++i) {
        while (sem_wait(&given_) != 0) continue;
        exercise(t, compiler, source_);
        sem_post(&taken_);
      }
    });
  }

  // False once the thread has ended.
  bool take(std::string source) {
    source_ = std::move(source);
    sem_post(&given_);
    while (sem_wait(&taken_) != 0) continue;
    if (++inputs_ < kInputsPerMachine) return true;
    std::unique_lock lock(runtime_.threads_mutex);
    runtime_.threads_changed.wait(lock, [&] { return runtime_.threads.empty(); });
    return false;
  }

 private:
  Runtime runtime_{"max-heap=256m,workers=1"};
  sem_t given_{}, taken_{};
  std::string source_;
  int inputs_ = 0;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static Machine* machine = nullptr;  // its thread outlives main
  if (!machine) machine = new Machine;
  if (!machine->take(std::string(data, data + size))) delete std::exchange(machine, nullptr);
  return 0;
}
