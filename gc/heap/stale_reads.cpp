#include "gc/heap/stale_reads.hpp"

#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <string_view>
#include <tuple>

#include "gc/object/object.hpp"

namespace jackdaw {
namespace {

std::atomic<unsigned> notices{0};

// On x86-64 the poison is no valid address, and using it through rbp raises the second.
constexpr std::array fault_signals{SIGSEGV, SIGBUS};

// The program may have taken off a tag, and added a field's offset.
bool looks_poisoned(Word word) { return ((word ^ poison) & 0x00007fffff000000) == 0; }

void on_fault(int signal, siginfo_t*, void* context) {
  constexpr std::string_view message =
      "jackdaw: verify: this crash follows a read through a stale reference: its object had moved or died. "
      "Keep references in roots across calls that collect, and read them again afterwards\n";
  const auto registers = std::bit_cast<std::array<Word, sizeof(mcontext_t) / word_bytes>>(
      static_cast<const ucontext_t*>(context)->uc_mcontext);
  if (std::ranges::any_of(registers, looks_poisoned))
    std::ignore = write(STDERR_FILENO, message.data(), message.size());
  std::ignore = raise(signal);  // the default action, once this returns
}

struct sigaction current_action(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action;
}

}  // namespace

StaleReadNotice::StaleReadNotice() {
  ++notices;
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  for (const int signal : fault_signals)
    if (current_action(signal).sa_handler == SIG_DFL) sigaction(signal, &action, nullptr);
}

StaleReadNotice::~StaleReadNotice() {
  if (--notices != 0) return;
  for (const int signal : fault_signals)
    if (current_action(signal).sa_sigaction == on_fault) std::ignore = std::signal(signal, SIG_DFL);
}

}  // namespace jackdaw
