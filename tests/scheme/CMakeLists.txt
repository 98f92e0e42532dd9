# scheme_test(NAME HEAP_OPTIONS PROGRAM [ARG]...): passes if the program exits with 0.
function(scheme_test name heap_options)
  add_test(NAME Scheme.${name} COMMAND jackdaw_command -I ${CMAKE_CURRENT_SOURCE_DIR} --gc ${heap_options} ${ARGN})
  set_tests_properties(Scheme.${name} PROPERTIES LABELS scheme TIMEOUT 300)
endfunction()

# Each test's first argument is a file that it may write.
file(GLOB small CONFIGURE_DEPENDS small/*.scm)
foreach(program IN LISTS small)
  cmake_path(GET program STEM name)
  scheme_test(${name} verify=off ${program} ${name}.scratch)
  scheme_test(${name}.stress stress=1,verify=on ${program} ${name}.stress.scratch)
endforeach()

set(large ${CMAKE_CURRENT_SOURCE_DIR}/large)
scheme_test(deep-nesting verify=on ${large}/deep-nesting.scm deep-nesting.scratch)
scheme_test(limits verify=off ${large}/limits.scm)
scheme_test(out-of-memory max-heap=32m ${large}/out-of-memory.scm)
scheme_test(races nursery=1m,verify=on ${large}/races.scm)
scheme_test(sharing nursery=1m,verify=on ${large}/sharing.scm)
scheme_test(wrong-arguments verify=on ${large}/wrong-arguments.scm ${PROJECT_SOURCE_DIR}/vm/lib/libraries.sld 150)

foreach(workload_and_size gcbench:12 binary-trees:12 splay:400 message-ring:1000 lru-cache:20000 ephemerons:40000)
  string(REPLACE ":" ";" parts ${workload_and_size})
  list(POP_FRONT parts name size)
  scheme_test(workload.${name} nursery=1m,verify=on ${PROJECT_SOURCE_DIR}/workloads/${name}.scm ${size})
endforeach()
