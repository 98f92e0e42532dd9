pkg_check_modules(VM_LIBRARIES REQUIRED IMPORTED_TARGET gmp>=6.2 libutf8proc>=2.6 libedit>=3.1)

# The Scheme half of the standard libraries is embedded, so that the program needs no files.
file(GLOB core CONFIGURE_DEPENDS lib/*.scm lib/*.sld)
file(GLOB further CONFIGURE_DEPENDS lib/srfi/*.scm)
add_custom_command(
  OUTPUT standard_library.cpp
  COMMAND ${CMAKE_COMMAND} "-DCORE=${core}" "-DFURTHER=${further}" -DOUTPUT=standard_library.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${core} ${further} embed.cmake
  VERBATIM)

add_library(jackdaw_vm STATIC
  builtins/console.cpp builtins/control.cpp builtins/heap.cpp builtins/lists.cpp builtins/numbers.cpp
  builtins/ports.cpp builtins/random.cpp builtins/strings.cpp builtins/tables.cpp builtins/threads.cpp builtins/unicode.cpp
  builtins/vectors.cpp
  compiler/analyze.cpp compiler/compiler.cpp compiler/folding.cpp compiler/generator.cpp compiler/inlining.cpp
  compiler/jumps.cpp compiler/link.cpp compiler/liveness.cpp compiler/procedures.cpp compiler/reuse.cpp
  compiler/simplify.cpp compiler/switches.cpp
  expander/bodies.cpp expander/derived.cpp expander/expander.cpp expander/libraries.cpp
  expander/names.cpp expander/ordering.cpp expander/syntax_rules.cpp expander/system.cpp
  inspect/allocation_profile.cpp inspect/call_tree.cpp inspect/json_file.cpp inspect/snapshot.cpp
  inspect/time_profile.cpp
  interpreter/handlers.cpp interpreter/interpreter.cpp interpreter/slow_paths.cpp interpreter/stack.cpp
  reader/convert.cpp reader/reader.cpp reader/syntax.cpp
  runtime/collections.cpp runtime/equality.cpp runtime/error.cpp runtime/finalization.cpp runtime/gmp_memory.cpp
  runtime/held.cpp runtime/memory.cpp runtime/number_text.cpp runtime/numbers.cpp runtime/port.cpp
  runtime/printer.cpp runtime/runtime.cpp runtime/stack_memory.cpp runtime/symbols.cpp runtime/text.cpp
  runtime/thread.cpp
  vm.cpp standard_library.cpp)
target_include_directories(jackdaw_vm PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(jackdaw_vm PUBLIC Jackdaw::gc PRIVATE PkgConfig::VM_LIBRARIES Threads::Threads)
# Slots are read as values and as characters; flonums must round as the program wrote them.
target_compile_options(jackdaw_vm PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-semantic-interposition)
if(NOT JACKDAW_SANITIZE)
  target_compile_options(jackdaw_vm PRIVATE $<$<CONFIG:Release>:-O2>)
endif()
set_target_properties(jackdaw_vm PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Handlers jump to one another by tail calls, in every kind of build. Each starts a cache line.
set_source_files_properties(interpreter/handlers.cpp interpreter/slow_paths.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector;-fno-tree-vectorize;-falign-functions=64")

add_executable(jackdaw_command main.cpp)
set_target_properties(jackdaw_command PROPERTIES OUTPUT_NAME jackdaw)
target_link_libraries(jackdaw_command PRIVATE jackdaw_vm)
install(TARGETS jackdaw_command)
