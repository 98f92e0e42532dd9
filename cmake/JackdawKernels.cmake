# jackdaw_kernel_sources(TARGET FILE...) adds C++ files that define or launch kernels to TARGET, which must
# link to Jackdaw::gpu.
#
# Where the project has enabled CUDA, nvcc compiles each file: its device pass makes the device's code and
# its host pass the emulator's. Otherwise the C++ compiler makes the emulator's alone.
function(jackdaw_kernel_sources target)
  if(NOT CMAKE_CUDA_COMPILER_LOADED OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12
     OR (DEFINED JACKDAW_HAS_CUDA AND NOT JACKDAW_HAS_CUDA))
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()

  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # which first knew nvcc's flag for C++20
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  endif()

  # This twin is never built. It gives clang-tidy and editors a plain C++ command for each file.
  set(twin ${target}_as_cxx)
  if(NOT TARGET ${twin})
    add_library(${twin} OBJECT EXCLUDE_FROM_ALL)
    target_include_directories(${twin} PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    target_compile_definitions(${twin} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-Wall,-Wextra>")
  endif()
  target_sources(${twin} PRIVATE ${ARGN})

  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
    string(MAKE_C_IDENTIFIER ${name} name)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels/${name}.cu)
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${file}\"\n")
    target_sources(${target} PRIVATE ${wrapper})
  endforeach()
endfunction()
