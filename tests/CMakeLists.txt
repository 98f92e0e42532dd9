find_package(GTest 1.12 REQUIRED)
include(GoogleTest)

# jackdaw_test(NAME SOURCES ... LIBRARIES ...): a GoogleTest program whose cases ctest runs one by one.
function(jackdaw_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

add_subdirectory(gc)
if(NOT JACKDAW_SANITIZE MATCHES thread)  # which sees nothing of the emulator
  add_subdirectory(gpu)
endif()
add_subdirectory(offload)
if(JACKDAW_BUILD_VM)
  add_subdirectory(scheme)
  add_subdirectory(vm)
endif()
add_subdirectory(fuzz)
if(NOT JACKDAW_SANITIZE)
  add_subdirectory(install)
endif()
if(NOT JACKDAW_SANITIZE)  # The model checkers replace the threads and the allocator.
  add_subdirectory(model)
endif()
if(JACKDAW_BUILD_BENCH)
  add_subdirectory(bench)
endif()

# clang-tidy does not read these builds, so they need not parse the same headers for each file.
foreach(target jackdaw_parts jackdaw_gpu jackdaw_offload jackdaw_vm
               gc_tests gpu_tests offload_tests offload_cycle_tests vm_test)
  if(JACKDAW_SANITIZE AND TARGET ${target})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  endif()
endforeach()
