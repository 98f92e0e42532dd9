// From source to procedures that take no arguments. One thread compiles at a time.
#pragma once

#include <memory>
#include <string>

#include "vm/expander/expander.hpp"
#include "vm/runtime/port.hpp"

namespace jackdaw::vm {

class Compiler {
 public:
  Compiler(Thread& thread, std::vector<std::string> library_path)
      : expander_(thread, std::move(library_path)) {}

  // The value of a name in vm/lib/, as a procedure that returns it.
  Value compile_standard(Thread&, std::string_view name);

  // These two compile a file whole, unless it may `load` macros or redefine its variables with `eval`. Then
  // they only prepare the scope, and rewind the port for compile_next.
  Value compile_program(Thread&, Port&);
  Value compile_loaded(Thread&, Port&, Scope*);

  // The end-of-file object if no form is left.
  Value compile_next(Thread&, Port&, Scope*);
  Value compile_datum(Thread&, Value datum, Scope*);

  Scope* interaction_scope(Thread&);
  Scope* immutable_scope(Thread&);  // a new one, with nothing in it

 private:
  Value compile(Thread&, const Forms&, Scope*, std::unique_ptr<Arena>);
  Value prepare(Thread&, const Forms&, Port&, Scope*, std::unique_ptr<Arena>);

  std::mutex mutex_;
  std::vector<std::unique_ptr<Arena>> kept_;  // those that definitions refer to
  Expander expander_;
  Scope* interaction_ = nullptr;
};

}  // namespace jackdaw::vm
