# Exhaustive checks of the scheduler's protocols, for two and three workers. Each planted bug must be found.

function(model_test name expected)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(MAKE_DIRECTORY ${folder})
  add_test(NAME Model.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${folder})
  set_tests_properties(Model.${name} PROPERTIES LABELS model TIMEOUT 120 PASS_REGULAR_EXPRESSION ${expected}
                       FAIL_REGULAR_EXPRESSION "max search depth too small|out of memory")
endfunction()

find_program(SPIN spin REQUIRED)
set(model ${CMAKE_CURRENT_SOURCE_DIR}/termination.pml)

find_path(RELACY_INCLUDE relacy/relacy.hpp REQUIRED)
add_executable(orderings orderings.cpp)
target_include_directories(orderings PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(orderings SYSTEM PRIVATE ${RELACY_INCLUDE})
# Relacy's fibers jump between stacks, and it replaces only the unsized operator delete.
target_compile_options(orderings PRIVATE -O1 -U_FORTIFY_SOURCE -fno-sized-deallocation)

foreach(workers 2 3)
  model_test(Sleep${workers} "errors: 0" ${SPIN} -DWORKERS=${workers} -run -m1000000 ${model})
  model_test(Queue${workers} "throughput:" orderings queue ${workers})
  model_test(Termination${workers} "throughput:" orderings termination ${workers})
endforeach()

model_test(FindsStealBeforeCountingBusy "assertion violated"
           ${SPIN} -DWORKERS=2 -DPLANT_STEAL_BEFORE_COUNTING_BUSY -run ${model})
model_test(FindsLookBeforeCountingAsleep "invalid end state \\(at"
           ${SPIN} -DWORKERS=2 -DPLANT_LOOK_BEFORE_COUNTING_ASLEEP -run ${model})
set(found "DATA RACE|USER ASSERT FAILED|UNINITIALIZED")
model_test(FindsRelaxedLoads ${found} orderings queue 2 loads)
model_test(FindsRelaxedStores ${found} orderings queue 2 stores)
model_test(FindsRelaxedCountLoads ${found} orderings termination 2 loads)
model_test(FindsRelaxedUpdates ${found} orderings termination 2 updates)
