// Running procedures.
#pragma once

#include <string>

#include "vm/runtime/thread.hpp"

namespace jackdaw::vm {

// Calls a procedure with no arguments, on a thread that is not running one. Errors are raised in Scheme.
Value run(Thread&, Value procedure);

Value make_condition(Thread&, const Error&);

// Describes an object that was raised and not handled, with its place and the calls that led there.
std::string describe_uncaught(Thread&, Value raised);

}  // namespace jackdaw::vm
