# The workloads, compiled once for each memory manager that is found, and the servers of `latency`.

function(add_support_program target manager library)
  add_executable(${target} programs/output.cpp ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE MEMORY_HEADER="bench/workloads/memory/${manager}.h")
  target_link_libraries(${target} PRIVATE ${library} Threads::Threads)
  file(RELATIVE_PATH support_to_lib ${CMAKE_INSTALL_FULL_LIBEXECDIR}/jackdaw ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${support_build}
                                             INSTALL_RPATH "$ORIGIN/${support_to_lib}")
  install(TARGETS ${target} DESTINATION ${support_install})
  add_dependencies(jackdaw-bench ${target})
endfunction()

function(add_workload_runner manager library)
  add_support_program(workload-${manager} ${manager} ${library}
    memory/${manager}.cpp programs/runner.cpp programs/binary_trees.c programs/gcbench.c
    programs/lru_cache.cpp programs/message_ring.cpp programs/splay.cpp ${ARGN})
endfunction()

set(servers main.cpp buffers.cpp cache.cpp queue.cpp tree.cpp)
list(TRANSFORM servers PREPEND ../latency/servers/)
add_support_program(server-jackdaw jackdaw Jackdaw::gc ${servers})

add_workload_runner(jackdaw Jackdaw::gc programs/ephemerons.cpp)

pkg_check_modules(bdwgc QUIET IMPORTED_TARGET bdw-gc>=8.2)
if(bdwgc_FOUND)
  add_workload_runner(bdwgc PkgConfig::bdwgc)
endif()

find_package(mimalloc QUIET)
if(mimalloc_FOUND)
  add_workload_runner(mimalloc mimalloc)
endif()
