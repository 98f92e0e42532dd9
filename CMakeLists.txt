cmake_minimum_required(VERSION 3.25)
project(Jackdaw VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A parallel copying garbage collector for short pauses on large heaps")

option(JACKDAW_BUILD_VM "Build the Scheme VM" ${PROJECT_IS_TOP_LEVEL})
option(JACKDAW_BUILD_STATIC "Build libjackdaw.a too" ${PROJECT_IS_TOP_LEVEL})
option(JACKDAW_OFFLOAD "Build the GPU library, and the heap's offload to it" ON)
include(CMakeDependentOption)
cmake_dependent_option(JACKDAW_BUILD_BENCH "Build jackdaw-bench" ${PROJECT_IS_TOP_LEVEL} JACKDAW_OFFLOAD OFF)
option(JACKDAW_CUDA "Compile the kernels for the device if a CUDA compiler is found" ON)
option(JACKDAW_DEFERRED_COPIES "Let idle workers copy object bodies (see docs/architecture.md)" ON)
option(JACKDAW_OWN_LIBSTDCXX "Link libstdc++ into the shared library, which then loads faster" ON)
option(JACKDAW_WERROR "Treat warnings as errors" OFF)
set(JACKDAW_SANITIZE "" CACHE STRING "Sanitizers, as given to -fsanitize=")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
endif()

# Each folder may link only to those above it in this list.
if(JACKDAW_OFFLOAD)
  include(cmake/Cuda.cmake)
  add_subdirectory(gpu)
endif()
add_subdirectory(gc)
if(JACKDAW_BUILD_VM)
  add_subdirectory(vm)
endif()
if(JACKDAW_BUILD_BENCH)
  add_subdirectory(bench)
endif()

include(cmake/Package.cmake)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING AND JACKDAW_OFFLOAD)
  add_subdirectory(tests)
endif()
