# The `kernels` and `calibrate` commands.
find_package(benchmark 1.7 REQUIRED)

# Apart, so that the fuzzer builds nothing else.
add_library(jackdaw_graph_file STATIC graph_file.cpp)
target_include_directories(jackdaw_graph_file PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/gpu/include)
target_link_libraries(jackdaw_graph_file PRIVATE jackdaw_readers)

add_library(jackdaw_kernel_bench STATIC
  calibrate.cpp graphs.cpp kernels.cpp level_costs.cpp queue_cases.cpp rank_cases.cpp search_cases.cpp
  search_problem.cpp sort_cases.cpp testbed.cpp validate.cpp)
jackdaw_kernel_sources(jackdaw_kernel_bench queue_kernels.cpp)
target_link_libraries(jackdaw_kernel_bench PUBLIC jackdaw_graph_file jackdaw_lab Jackdaw::gpu PRIVATE benchmark::benchmark)

install(PROGRAMS record-gpu DESTINATION ${support_install})
