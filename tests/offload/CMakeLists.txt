# Each case runs on the emulator, and again on the device if there is one: offload_tests --gtest_filter='*/cuda'.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
add_library(offload_support STATIC support.cpp)
target_link_libraries(offload_support PUBLIC gc_support Jackdaw::gpu)

jackdaw_test(offload_cycle_tests
  SOURCES concurrent_test.cpp cycle_auto_test.cpp cycle_test.cpp
  LIBRARIES offload_support jackdaw_parts)
if(JACKDAW_SANITIZE MATCHES thread)  # The others have little for it to see.
  return()
endif()

jackdaw_test(offload_tests
  SOURCES auto_test.cpp failure_test.cpp guest_test.cpp marking_test.cpp mirror_test.cpp property_test.cpp
  LIBRARIES offload_support jackdaw_parts)

if(JACKDAW_BUILD_BENCH)
  jackdaw_test(offload_bench_tests SOURCES bench_test.cpp LIBRARIES jackdaw_lab)
endif()

if(NOT JACKDAW_BUILD_VM)
  return()
endif()

# `stress` brings the full collections that so small a program would not need.
set(scheme ${PROJECT_SOURCE_DIR}/tests/scheme)
function(emulated_scheme_test name heap_options)
  add_test(NAME EmulatedScheme.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-scheme
    $<TARGET_FILE:jackdaw_command> verify=on,${heap_options} -I ${scheme} ${ARGN})
  set_tests_properties(EmulatedScheme.${name} PROPERTIES LABELS offload_tests TIMEOUT 600)
endfunction()

foreach(name control data heap srfis threads)
  emulated_scheme_test(${name} stress=40 ${scheme}/small/${name}.scm ${name}.scratch)
endforeach()
emulated_scheme_test(deep-nesting nursery=1m ${scheme}/large/deep-nesting.scm deep-nesting.scratch 20000)
emulated_scheme_test(out-of-memory max-heap=8m ${scheme}/large/out-of-memory.scm)
emulated_scheme_test(races nursery=1m ${scheme}/large/races.scm)

foreach(workload_and_size gcbench:10 binary-trees:10 splay:100 message-ring:500 lru-cache:2000 ephemerons:10000)
  string(REPLACE ":" ";" parts ${workload_and_size})
  list(POP_FRONT parts name size)
  emulated_scheme_test(workload.${name} stress=1000 ${PROJECT_SOURCE_DIR}/workloads/${name}.scm ${size})
endforeach()
