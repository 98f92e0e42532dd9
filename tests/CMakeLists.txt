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
