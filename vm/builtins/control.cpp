// What `eval`, errors and the process need from C++.
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "vm/builtins/checks.hpp"
#include "vm/builtins/console.hpp"
#include "vm/compiler/compiler.hpp"
#include "vm/interpreter/interpreter.hpp"
#include "vm/runtime/numbers.hpp"

namespace jackdaw::vm {
namespace {

using Clock = std::chrono::steady_clock;

Value as_environment(Value v) { return expect(v, Type::Environment, "an environment"); }

Value open_program(Thread& t, Arguments a) {
  const std::string path = as_path(t, a[0]);
  if (path != "-") return make_port(t, Port::open_source(t, path));
  return make_port(t, Port(Port::kInput | Port::kTextual, STDIN_FILENO, "stdin").read_whole(t));
}

Value open_expression(Thread& t, Arguments a) {
  auto port = std::make_unique<Port>(Port::kInput | Port::kTextual, as_utf8(t, a[0]));
  port->set_name("-e");
  return make_port(t, std::move(port));
}

// With one argument, describes it. With two, the second is the description of its cause.
Value report(Thread& t, Arguments a) {
  Buffer text = a.has(1) ? as_utf8(t, a[1]) : "";
  text += describe_uncaught(t, a[0]);
  const Parked parked(t);
  flush_ports(t.runtime, BusyPorts::Skip);
  std::fwrite(text.data(), 1, text.size(), stderr);
  return kUnspecified;
}

Value end_program(Thread& t, Arguments a) {
  const Value status = a.has(0) ? a[0] : kTrue;
  const int code = is_fixnum(status) ? static_cast<int>(fixnum_value(status) & 0xff) : status == kFalse;
  if (t.runtime.profiler) t.runtime.profiler->at_end(t);
  t.runtime.finish(code);
  throw Termination{};
}

Value accepts(Thread&, Arguments a) {
  const int64_t count = fixnum_value(a[1]);
  for (const Instruction* entry = entry_of(a[0]);; entry = entry->at<Instruction>(entry->c)) {
    if (entry->a == kIsBuiltin)
      return boolean(entry->k && to_address<const Builtin>(entry->k)->least <= count);
    if (entry->a == count || (entry->a == kTakesRest && entry->b <= count)) return kTrue;
    if (entry->c == 0) return kFalse;
  }
}

Value string_list(Thread& t, const auto& strings) {
  return make_list(t, 0, strings.size(), [&](size_t i) { return make_string(t, strings[i]); });
}

Value features(Thread& t, Arguments) {
  const std::vector<std::string> all = t.runtime.compiler->features();
  return make_list(t, 0, all.size(), [&](size_t i) { return intern(t, all[i]); });
}

Value environment_variables(Thread& t, Arguments) {
  size_t count = 0;
  while (environ[count]) ++count;
  return make_list(t, 0, count, [&](size_t i) {
    const std::string_view entry = environ[i];
    const size_t equals = std::min(entry.find('='), entry.size());
    const Root name(t, make_string(t, entry.substr(0, equals)));
    const Value value = make_string(t, entry.substr(std::min(equals + 1, entry.size())));
    return t.cons(name, value);
  });
}

constexpr Builtin kControlBuiltins[] = {
    {"%compile", 2, 2,
     [](Thread& t, Arguments a) { return t.runtime.compiler->compile_datum(t, a[0], as_environment(a[1])); }},
    {"%compile-next", 2, 2,
     [](Thread& t, Arguments a) {
       return t.runtime.compiler->compile_next(t, port_of(a[0]), as_environment(a[1]));
     }},
    {"%compile-program", 1, 1,
     [](Thread& t, Arguments a) { return t.runtime.compiler->compile_program(t, port_of(a[0])); }},
    {"%prepare-load", 1, 1,
     [](Thread& t, Arguments a) { return t.runtime.compiler->prepare_load(t, port_of(a[0])); }},
    {"%open-source", 1, 1,
     [](Thread& t, Arguments a) { return make_port(t, Port::open_source(t, as_path(t, a[0]))); }},
    {"%open-program", 1, 1, open_program},
    {"%preloads", 0, 0, [](Thread& t, Arguments) { return string_list(t, t.runtime.preloads); }},
    {"%open-expression", 1, 1, open_expression},
    {"%open-console", 0, 0, [](Thread& t, Arguments) { return open_console(t, *t.runtime.compiler); }},
    {"%make-environment", 1, 1, [](Thread& t, Arguments a) { return t.make(Type::Environment, {a[0]}); }},
    {"%copy-record-type", 1, 1,
     [](Thread& t, Arguments a) { return t.make(Type::RecordType, {slots(a[0])[0], slots(a[0])[1]}); }},
    {"%make-error", 2, 2,
     [](Thread& t, Arguments a) {
       return t.make(Type::Condition, {fixnum(static_cast<int>(ErrorKind::Plain)), a[0], a[1], kFalse});
     }},
    {"%accepts?", 2, 2, accepts},
    {"%describe", 1, 1, [](Thread& t, Arguments a) { return make_string(t, describe_uncaught(t, a[0])); }},
    {"%write-report", 1, 2, report},
    {"emergency-exit", 0, 1, end_program},
    {"command-line", 0, 0, [](Thread& t, Arguments) { return string_list(t, t.runtime.command_line); }},
    {"features", 0, 0, features},
    {"get-environment-variables", 0, 0, environment_variables},
    {"current-second", 0, 0,
     [](Thread& t, Arguments) {
       return make_flonum(
           t, std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count());
     }},
    {"current-jiffy", 0, 0,
     [](Thread&, Arguments) { return fixnum(Clock::now().time_since_epoch().count()); }},
    {"jiffies-per-second", 0, 0, [](Thread&, Arguments) { return fixnum(Clock::period::den); }},
};

}  // namespace

std::span<const Builtin> control_builtins() { return kControlBuiltins; }

}  // namespace jackdaw::vm
