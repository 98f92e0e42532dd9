// Entering the interpreter, and turning C++ errors into Scheme's.
#include "vm/interpreter/interpreter.hpp"

#include <utility>

#include "vm/interpreter/slow_paths.hpp"
#include "vm/interpreter/stack.hpp"
#include "vm/runtime/collections.hpp"
#include "vm/runtime/printer.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

constexpr size_t kShownLines = 20, kVisitedFrames = 1000, kShownBytes = 2000;

// The oldest frame returns here, as if to a call whose frame were its own.
constexpr Instruction kBottom[] = {{nullptr, 0, 0, 0, 0, 0}, {slow::underflow, 0, 0, 0, 0, 0}};

const char* running_operation(const Thread& t) {
  if (t.pc) return t.pc->site().operation;
  const Instruction* entry = is_procedure(t.fp[0]) ? entry_of(t.fp[0]) : nullptr;
  return entry && entry->a == kIsBuiltin ? entry->site().procedure : nullptr;
}

// The standard procedure that was running, if any. A private name of one word stands for the public one.
std::string_view culprit(const Thread& t) {
  const char* operation = running_operation(t);
  const std::string_view name = operation ? operation : "";
  if (!name.starts_with('%')) return name;
  return name.find_first_of("-@") == std::string_view::npos ? name.substr(1) : "";
}

// Leaves a frame that holds a call of `raise`.
void prepare_raise(Thread& t, Error& error) {
  if (std::exchange(t.in_monitor, false)) t.runtime.monitor.unlock();
  const std::string_view name = culprit(t);
  const bool is_blamed = error.kind == ErrorKind::Plain || error.kind == ErrorKind::File;
  if (!name.empty() && is_blamed) error.message.insert(0, std::string(name) + ": ");
  Value* frame = push_failure(t, error.kind);
  frame[0] = t.runtime[Shared::Raise];
  t.save_arguments(frame, 0);
  if (!is_procedure(frame[0])) throw error;
  if (error.kind == ErrorKind::StackOverflow) t.trim_stack();
  frame[1] = make_condition(t, error);
  t.argument_count = 1;
}

void describe_object(Thread& t, Buffer& out, Value raised) {
  if (!is(raised, Type::Condition))
    return print(t, out += "uncaught exception: ", raised, Style::Write, kShownBytes);
  Root irritants(t, slots(raised)[2]);
  print(t, out, slots(raised)[1], Style::Display, kShownBytes);
  for (; is_pair(irritants) && out.size() < kShownBytes; irritants = cdr(irritants))
    print(t, out += ' ', car(irritants), Style::Write, kShownBytes);
}

}  // namespace

Value run(Thread& t, Value procedure) {
  t.native_stack = static_cast<const char*>(__builtin_frame_address(0));
  t.oldest_frame[-1] = from_address(kBottom);
  t.oldest_frame[0] = procedure;
  t.save_arguments(t.oldest_frame, 0);
  for (;;) {
    Error error;
    try {
      slow::adapt(t, entry_of(t.fp[0]), t.fp, t.mutator, t.argument_count, nullptr);
      t.fp = nullptr;
      return t.oldest_frame[0];
    } catch (Error& thrown) {
      error = std::move(thrown);
    } catch (const std::bad_alloc&) {
      error = {ErrorKind::Resource, "out of memory"};
    }
    prepare_raise(t, error);
  }
}

Value make_condition(Thread& t, const Error& error) {
  const Root irritants(t, error.irritant == kUnbound ? kNil : t.cons(error.irritant, kNil));
  const Root place(t, error.place.empty() ? kFalse : make_string(t, error.place));
  const Value message = make_string(t, error.message);
  return t.make(Type::Condition, {fixnum(static_cast<int>(error.kind)), message, irritants, place});
}

std::string describe_uncaught(Thread& t, Value object) {
  const Root raised(t, object);
  std::string place(is(raised, Type::Condition) && slots(raised)[3] != kFalse ? to_utf8(t, slots(raised)[3])
                                                                              : "");
  std::vector<std::pair<std::string, size_t>> lines;  // each with how often it repeats
  size_t visited = 0;
  bool is_cut_short = false;
  walk_frames(t, [&](const Site& site) {
    site.for_each_procedure([&](const char* name, uint32_t, Location at) {
      if (!at.file) return;
      if (place.empty()) place = at.text();
      std::string line = std::string("  in ") + name + " at " + at.text();
      if (lines.empty() || lines.back().first != line) lines.emplace_back(std::move(line), 0);
      ++lines.back().second;
    });
    is_cut_short = lines.size() >= kShownLines || ++visited == kVisitedFrames;
    return !is_cut_short;
  });

  Buffer message;
  describe_object(t, message, raised);
  std::string out = (place.empty() ? "jackdaw" : place) + ": error: " + std::string(message) + "\n";
  for (const auto& [line, count] : lines)
    out += line + (count > 1 ? " (" + std::to_string(count) + " times)\n" : "\n");
  return is_cut_short ? out + "  ...\n" : out;
}

}  // namespace jackdaw::vm
