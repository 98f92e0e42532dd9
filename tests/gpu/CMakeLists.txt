# Each case runs on the emulator, and again on the device if there is one: gpu_tests --gtest_filter='*/cuda'.
# The tests' own kernels are in files apart, so that nvcc never compiles GoogleTest.
jackdaw_test(gpu_tests
  SOURCES context_test.cpp decision_tree_test.cpp queue_test.cpp rank_test.cpp search_test.cpp simt_test.cpp
          sort_test.cpp support.cpp
  LIBRARIES Jackdaw::gpu)
jackdaw_kernel_sources(gpu_tests queue_kernels.cpp simt_kernels.cpp word_heap.cpp)

add_executable(gpu_example)
jackdaw_kernel_sources(gpu_example example.cpp)
target_link_libraries(gpu_example PRIVATE Jackdaw::gpu)
add_test(NAME gpu_example COMMAND gpu_example emulated)
set_tests_properties(gpu_example PROPERTIES PASS_REGULAR_EXPRESSION "^1 2 5 7 9 \n$" LABELS gpu_tests)

if(TARGET jackdaw_kernel_bench)
  jackdaw_test(kernel_bench_tests SOURCES bench_test.cpp LIBRARIES jackdaw_kernel_bench)
endif()
