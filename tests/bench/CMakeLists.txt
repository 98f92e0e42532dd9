add_compile_options(-O1)

jackdaw_test(bench_tests
  SOURCES command_test.cpp explanation_test.cpp figures_test.cpp files_test.cpp gate_test.cpp latency_test.cpp
          logs_test.cpp report_test.cpp shapes_test.cpp
  LIBRARIES jackdaw_lab Jackdaw::gpu)
add_dependencies(bench_tests jackdaw-bench)
if(JACKDAW_BUILD_VM)
  add_dependencies(bench_tests jackdaw_command)
endif()
target_compile_definitions(bench_tests PRIVATE
  JACKDAW_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  JACKDAW_BENCH_SONAME="$<TARGET_SONAME_FILE_NAME:jackdaw_gc>"
  JACKDAW_BENCH_LIBRARY="${bin_to_lib}/libjackdaw.so"
  JACKDAW_LIBRARY_FILE="$<TARGET_FILE:Jackdaw::gc>")
