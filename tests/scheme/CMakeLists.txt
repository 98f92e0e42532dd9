# scheme_test(NAME HEAP_OPTIONS PROGRAM [ARG]...): passes if the program exits with 0.
function(scheme_test name heap_options)
  add_test(NAME Scheme.${name} COMMAND jackdaw_command -I ${CMAKE_CURRENT_SOURCE_DIR} --gc ${heap_options} ${ARGN})
  set_tests_properties(Scheme.${name} PROPERTIES LABELS scheme TIMEOUT 600)
endfunction()

set(stress 1)
if(JACKDAW_SANITIZE)  # Each collection is several times slower.
  set(stress 13)
endif()

# Each test's first argument is a file that it may write.
file(GLOB small CONFIGURE_DEPENDS small/*.scm)
foreach(program IN LISTS small)
  cmake_path(GET program STEM name)
  scheme_test(${name} verify=off ${program} ${name}.scratch)
  scheme_test(${name}.stress stress=${stress},verify=on ${program} ${name}.stress.scratch)
endforeach()

set(large ${CMAKE_CURRENT_SOURCE_DIR}/large)
scheme_test(deep-nesting verify=on ${large}/deep-nesting.scm deep-nesting.scratch)
scheme_test(closure-groups nursery=32k,workers=1 ${large}/closure-groups.scm)
scheme_test(limits verify=off ${large}/limits.scm)
scheme_test(out-of-memory max-heap=32m ${large}/out-of-memory.scm)
scheme_test(races nursery=1m,verify=on ${large}/races.scm)
scheme_test(wide-frames nursery=256k,verify=on ${large}/wide-frames.scm)
scheme_test(sharing nursery=1m,verify=on ${large}/sharing.scm)
scheme_test(char-sets verify=off ${large}/char-sets.scm)
scheme_test(full-heap max-heap=64m ${large}/full-heap.scm)
scheme_test(safe-for-space verify=off ${large}/safe-for-space.scm)
scheme_test(long-primitives verify=off ${large}/long-primitives.scm)

# Sanitizers are slow, and keep memory of their own.
set(libraries ${PROJECT_SOURCE_DIR}/vm/lib/libraries.sld)
if(JACKDAW_SANITIZE)
  scheme_test(server verify=off ${large}/server.scm server.scratch 200)
  scheme_test(wrong-arguments verify=off ${large}/wrong-arguments.scm ${libraries} 10)
else()
  # With a heap of one size and one malloc arena, what is resident owes nothing to timing.
  set(steady min-heap=16m,max-heap=16m,nursery=1m,pause-goal=none,workers=1)
  scheme_test(server ${steady} ${large}/server.scm server.scratch 5000 0.1)
  scheme_test(flat-memory ${steady} ${large}/flat-memory.scm flat-memory.scratch)
  set_tests_properties(Scheme.server PROPERTIES ENVIRONMENT MALLOC_ARENA_MAX=1)
  scheme_test(wrong-arguments verify=on ${large}/wrong-arguments.scm ${libraries} 150)
endif()

# The tests with several threads, which ThreadSanitizer runs.
set_property(TEST Scheme.threads Scheme.threads.stress Scheme.sharing Scheme.server APPEND PROPERTY LABELS scheme_threads)

foreach(workload_and_size gcbench:12 binary-trees:12 splay:400 message-ring:1000 lru-cache:20000 ephemerons:40000)
  string(REPLACE ":" ";" parts ${workload_and_size})
  list(POP_FRONT parts name size)
  scheme_test(workload.${name} nursery=1m,verify=on ${PROJECT_SOURCE_DIR}/workloads/${name}.scm ${size})
endforeach()
