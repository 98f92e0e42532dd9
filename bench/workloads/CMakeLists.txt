# The workloads, compiled once for each memory manager that is found.

function(add_workload_runner manager library)
  set(target workload-${manager})
  add_executable(${target} memory/${manager}.cpp programs/runner.cpp programs/binary_trees.c programs/gcbench.c
                 programs/lru_cache.cpp programs/message_ring.cpp programs/splay.cpp ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE MEMORY_HEADER="bench/workloads/memory/${manager}.h")
  target_link_libraries(${target} PRIVATE ${library} Threads::Threads)
  file(RELATIVE_PATH support_to_lib ${CMAKE_INSTALL_FULL_LIBEXECDIR}/jackdaw ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${support_build}
                                             INSTALL_RPATH "$ORIGIN/${support_to_lib}")
  install(TARGETS ${target} DESTINATION ${support_install})
  add_dependencies(jackdaw-bench ${target})
endfunction()

add_workload_runner(jackdaw Jackdaw::gc programs/ephemerons.cpp)

pkg_check_modules(bdwgc QUIET IMPORTED_TARGET bdw-gc>=8.2)
if(bdwgc_FOUND)
  add_workload_runner(bdwgc PkgConfig::bdwgc)
endif()

find_package(mimalloc QUIET)
if(mimalloc_FOUND)
  add_workload_runner(mimalloc mimalloc)
endif()
