cmake_minimum_required(VERSION 3.25)
project(Jackdaw VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A parallel copying garbage collector for short pauses on large heaps")

option(JACKDAW_BUILD_VM "Build the Scheme VM" ${PROJECT_IS_TOP_LEVEL})
option(JACKDAW_BUILD_BENCH "Build jackdaw-bench" ${PROJECT_IS_TOP_LEVEL})
option(JACKDAW_CUDA "Compile the kernels for the device if a CUDA compiler is found" ON)
option(JACKDAW_DEFERRED_COPIES "Let idle workers copy object bodies (see docs/architecture.md)" ON)
option(JACKDAW_WERROR "Treat warnings as errors" OFF)
set(JACKDAW_SANITIZE "" CACHE STRING "Sanitizers, as given to -fsanitize=")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Cuda.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
endif()

# Each folder may link only to those above it in this list.
add_subdirectory(gpu)
add_subdirectory(gc)
if(JACKDAW_BUILD_VM)
  add_subdirectory(vm)
endif()
if(JACKDAW_BUILD_BENCH)
  add_subdirectory(bench)
endif()

include(cmake/Package.cmake)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  add_subdirectory(tests)
endif()
