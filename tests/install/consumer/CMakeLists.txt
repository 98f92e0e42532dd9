# A project that finds an installed Jackdaw: in C alone, or with -DWITH_GPU=ON for the GPU library.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C)
if(WITH_GPU)
  enable_language(CXX)
endif()

find_package(Jackdaw REQUIRED)

add_executable(host ../host.c)
target_link_libraries(host PRIVATE Jackdaw::gc ${CMAKE_DL_LIBS})

if(WITH_GPU)
  add_executable(gpu-example)
  jackdaw_kernel_sources(gpu-example ../../gpu/example.cpp)
  target_link_libraries(gpu-example PRIVATE Jackdaw::gpu)
endif()
