# The `kernels` and `calibrate` commands.
find_package(benchmark REQUIRED)

add_library(jackdaw_kernel_bench STATIC
  calibrate.cpp graph_file.cpp graphs.cpp kernels.cpp queue_cases.cpp rank_cases.cpp search_cases.cpp
  sort_cases.cpp testbed.cpp)
jackdaw_kernel_sources(jackdaw_kernel_bench queue_kernels.cpp)
target_link_libraries(jackdaw_kernel_bench PUBLIC jackdaw_lab Jackdaw::gpu PRIVATE benchmark::benchmark)

install(PROGRAMS record-gpu DESTINATION ${support_install})
