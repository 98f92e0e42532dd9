# The examples and the model's scenarios, for another machine, against its install.
cmake_minimum_required(VERSION 3.25)
project(CrossPrograms LANGUAGES C CXX)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)

find_package(Jackdaw REQUIRED COMPONENTS gc)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(${root}/examples examples)

file(GLOB model ${root}/tests/gc/model/*.cpp)
add_executable(scenarios ../scenarios.cpp ${model})
target_compile_features(scenarios PRIVATE cxx_std_20)
target_compile_definitions(scenarios PRIVATE JACKDAW_SANITIZE="")
target_include_directories(scenarios PRIVATE ${root})
target_link_libraries(scenarios PRIVATE Jackdaw::gc_static -static)
