# jackdaw-bench, and the programs and sources that it runs.

find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

# Those live in one folder, at the same place relative to the program in the build tree and in an install.
set(support_install ${CMAKE_INSTALL_LIBEXECDIR}/jackdaw)
file(RELATIVE_PATH bin_to_support ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/jackdaw)
cmake_path(SET support_build NORMALIZE ${PROJECT_BINARY_DIR}/bin/${bin_to_support})

file(GLOB java_sources CONFIGURE_DEPENDS peers/*.java)
file(GLOB scheme_workloads CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/workloads/*.scm)
function(add_support_files folder)
  foreach(source ${ARGN})
    cmake_path(GET source FILENAME name)
    configure_file(${source} ${support_build}/${folder}/${name} COPYONLY)
  endforeach()
  install(FILES ${ARGN} DESTINATION ${support_install}/${folder})
endfunction()
add_support_files("" ${java_sources} peers/chez.ss ${scheme_workloads})
add_support_files(go peers/go/go.mod peers/go/main.go peers/go/servers.go)

# What reads users' files is apart, so that the fuzzers build nothing else.
add_library(jackdaw_readers STATIC
  lab/figures.cpp lab/result_file.cpp lab/text.cpp
  logs/go_log.cpp logs/hotspot_log.cpp logs/lines.cpp logs/pause_log.cpp)
target_include_directories(jackdaw_readers PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(jackdaw_readers PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

add_library(jackdaw_lab STATIC
  lab/experiment.cpp lab/machine.cpp lab/process.cpp lab/statistics.cpp lab/transcript.cpp
  latency/latency.cpp
  pauses/blueprint.cpp pauses/bounds.cpp pauses/empty.cpp pauses/forest.cpp pauses/offload.cpp
  pauses/old_heap.cpp pauses/pauses.cpp pauses/shapes.cpp pauses/specimen.cpp pauses/subject.cpp
  peers/go.cpp peers/hotspot.cpp
  report/caveats.cpp report/chart.cpp report/comparison.cpp report/csv.cpp report/diagnosis.cpp
  report/explanation.cpp report/gate.cpp report/grid.cpp report/hgrm.cpp report/html.cpp report/report.cpp
  report/summary.cpp report/table.cpp report/views.cpp
  scaling/scaling.cpp scaling/simulation.cpp
  workloads/embedder.cpp workloads/scheme.cpp workloads/workloads.cpp)
target_link_libraries(jackdaw_lab PUBLIC jackdaw_readers Jackdaw::gc PRIVATE Boost::context)
target_compile_definitions(jackdaw_lab PRIVATE
  JACKDAW_BENCH_SUPPORT="${bin_to_support}"
  JACKDAW_BENCH_LIBRARY="${bin_to_lib}/libjackdaw.so"
  JACKDAW_BENCH_SONAME="$<TARGET_SONAME_FILE_NAME:jackdaw_gc>"
  JACKDAW_BENCH_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, $<CONFIG>")

add_subdirectory(kernels)

add_executable(jackdaw-bench main.cpp)
target_link_libraries(jackdaw-bench PRIVATE jackdaw_lab jackdaw_kernel_bench CLI11::CLI11)
set_target_properties(jackdaw-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS jackdaw-bench)

add_subdirectory(workloads)

# Nothing in it is timed, and its library is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1)
