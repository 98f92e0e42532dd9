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

foreach(name conservative coroutines intern_table layouts mistakes stack_maps)
  string(REPLACE _ - program ${name})
  add_executable(${program} ${name}.c)
  target_link_libraries(${program} PRIVATE Jackdaw::gc Threads::Threads)
endforeach()

if(TARGET Jackdaw::gc_static)
  add_executable(foreign-caller foreign_caller.c)
  target_link_libraries(foreign-caller PRIVATE Jackdaw::gc_static)
endif()

foreach(step RANGE 3)
  add_executable(porting-${step} porting.c)
  target_compile_definitions(porting-${step} PRIVATE STEP=${step})
  target_compile_options(porting-${step} PRIVATE -fno-strict-aliasing)
  target_link_libraries(porting-${step} PRIVATE Jackdaw::gc)
endforeach()
