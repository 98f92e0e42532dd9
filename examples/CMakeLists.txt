# The examples, as a project of their own that uses an installed Jackdaw.
cmake_minimum_required(VERSION 3.25)
project(JackdawExamples LANGUAGES C CXX)

if(NOT TARGET Jackdaw::gc)
  find_package(Jackdaw 0.2 REQUIRED COMPONENTS gc)
endif()

add_executable(smallest-c smallest.c)
target_link_libraries(smallest-c PRIVATE Jackdaw::gc)

add_executable(smallest-cpp smallest.cpp)
target_link_libraries(smallest-cpp PRIVATE Jackdaw::gc)
target_compile_features(smallest-cpp PRIVATE cxx_std_17)

find_package(Threads REQUIRED)
add_executable(stack-machine stack_machine.c)
target_link_libraries(stack-machine PRIVATE Jackdaw::gc Threads::Threads)
