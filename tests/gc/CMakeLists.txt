find_package(nlohmann_json REQUIRED)

# The tests' own code is quick enough at -O1, and compiles in half the time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)

# Random mutators beside a plain model: see model/scenario.hpp. Its user links to the heap.
add_library(gc_model STATIC model/player.cpp model/root_set.cpp model/scenario.cpp model/shadow.cpp)
target_include_directories(gc_model PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/gc/include)
target_compile_definitions(gc_model PUBLIC JACKDAW_SANITIZE="${JACKDAW_SANITIZE}")

add_library(gc_support STATIC counted_clock.cpp support.cpp)
target_link_libraries(gc_support PUBLIC gc_model jackdaw_parts GTest::gmock)
target_link_options(gc_support INTERFACE LINKER:--wrap=clock_gettime)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
jackdaw_test(gc_tests SOURCES ${sources} LIBRARIES gc_support jackdaw_parts nlohmann_json::nlohmann_json)

add_executable(gc_soak soak/main.cpp soak/naps.cpp soak/refusals.cpp)
target_link_libraries(gc_soak PRIVATE gc_model jackdaw_parts)
target_link_options(gc_soak PRIVATE LINKER:--wrap=mmap,--wrap=mremap,--wrap=munmap,--wrap=madvise
                    LINKER:--wrap=pthread_create,--wrap=pthread_attr_setsigmask_np)
foreach(seed 1 2 3)  # Given no time it runs one seed, however fast the machine is.
  add_test(NAME Soak.PassesSeed${seed} COMMAND gc_soak 0 ${seed})
endforeach()

# Programs that see only the public API.
add_executable(gc_thread_locals programs/thread_locals.c)
target_link_libraries(gc_thread_locals PRIVATE Jackdaw::gc)
add_executable(gc_server programs/server.c programs/repeatable_heap.cpp)
target_link_libraries(gc_server PRIVATE gc_support jackdaw_parts)
add_test(NAME Guest.WorkersStartBesideLargeThreadLocals COMMAND gc_thread_locals)
if(NOT JACKDAW_SANITIZE)  # whose shadow memory stays resident
  add_test(NAME Leaks.AServerInCStaysFlat COMMAND gc_server)
endif()
