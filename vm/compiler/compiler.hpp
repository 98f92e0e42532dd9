// From source to procedures that take no arguments. One thread compiles at a time.
#pragma once

#include <list>
#include <memory>
#include <string>

#include "vm/expander/expander.hpp"
#include "vm/runtime/port.hpp"

namespace jackdaw::vm {

// An `environment` is an object of that type.
class Compiler {
 public:
  Compiler(Thread& thread, LibraryPath library_path, std::span<const Builtin* const> builtins)
      : expander_(thread, std::move(library_path), builtins) {}

  // The value of a name in vm/lib/, as a procedure that returns it.
  Value compile_standard(Thread&, std::string_view name);

  // Compiles a file whole, unless it may `load` macros or redefine its variables with `eval`. Then it does as
  // prepare_load.
  Value compile_program(Thread&, Port&);

  // Prepares the interactive scope for a file, and rewinds the port for compile_next.
  Value prepare_load(Thread&, Port&);

  // The end-of-file object if no form is left.
  Value compile_next(Thread&, Port&, Value environment);
  Value compile_datum(Thread&, Value datum, Value environment);

  std::vector<std::string> features() const { return expander_.features(); }

  // The names of the interactive scope that start so, in order. The thread is parked.
  std::vector<std::string> completions(std::string_view prefix);

 private:
  // The scope of an environment's imports. Only the most recent are kept, and the rest are made again.
  struct Imports {
    std::string text;
    Scope scope{Scope::Kind::Immutable};
  };

  Value compile(Thread&, const Forms&, Scope*, std::shared_ptr<Arena>);
  Value compile_in(Thread&, const Syntax*, Value environment, std::shared_ptr<Arena>);
  Value prepare(Thread&, const Forms&, Port&, std::shared_ptr<Arena>);

  std::mutex mutex_;
  Expander expander_;
  std::list<Imports> environments_;  // the last used first
};

}  // namespace jackdaw::vm
