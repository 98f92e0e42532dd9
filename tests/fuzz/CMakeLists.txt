# jackdaw_fuzzer(NAME LIBRARY...): the libFuzzer harness NAME_fuzzer.cpp, which scripts/fuzz runs.
# Builds other than the `fuzz` preset's only compile it.
function(jackdaw_fuzzer name)
  if(JACKDAW_SANITIZE MATCHES fuzzer)
    add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${name}_fuzzer.cpp)
  endif()
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
endfunction()

jackdaw_fuzzer(options jackdaw_parts)
if(JACKDAW_BUILD_VM)
  jackdaw_fuzzer(scheme jackdaw_vm)
endif()
