// The procedures that are written in C++. A name that starts with % is seen only by vm/lib/.
#pragma once

#include <span>
#include <vector>

#include "vm/runtime/instruction.hpp"

namespace jackdaw::vm {

std::span<const Builtin> control_builtins();
std::span<const Builtin> heap_builtins();
std::span<const Builtin> list_builtins();
std::span<const Builtin> number_builtins();
std::span<const Builtin> port_builtins();
std::span<const Builtin> random_builtins();
std::span<const Builtin> string_builtins();
std::span<const Builtin> table_builtins();
std::span<const Builtin> thread_builtins();
std::span<const Builtin> unicode_builtins();
std::span<const Builtin> vector_builtins();

inline std::vector<const Builtin*> all_builtins() {
  std::vector<const Builtin*> all;
  for (const auto group :
       {control_builtins, heap_builtins, list_builtins, number_builtins, port_builtins, random_builtins,
        string_builtins, table_builtins, thread_builtins, unicode_builtins, vector_builtins}) {
    for (const Builtin& builtin : group()) all.push_back(&builtin);
  }
  return all;
}

}  // namespace jackdaw::vm
