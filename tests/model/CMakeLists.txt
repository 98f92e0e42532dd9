# Exhaustive checks of the scheduler's, the safepoints' and the cycle's protocols, for two and three workers. Each planted bug must be found.

function(model_test name expected)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(MAKE_DIRECTORY ${folder})
  add_test(NAME Model.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${folder})
  set_tests_properties(Model.${name} PROPERTIES LABELS model TIMEOUT 600 PASS_REGULAR_EXPRESSION ${expected}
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

set(model ${CMAKE_CURRENT_SOURCE_DIR}/safepoints.pml)
model_test(Safepoints "errors: 0" ${SPIN} -run -m1000000 ${model})
foreach(bug PLANT_UNPARK_WITHOUT_LOOKING PLANT_TIMER_LEAVES_NO_MARK)
  model_test(Finds${bug} "assertion violated" ${SPIN} -D${bug} -run -m1000000 ${model})
endforeach()
model_test(FindsPLANT_PARK_WITHOUT_REPORTING "invalid end state \\(at"
           ${SPIN} -DPLANT_PARK_WITHOUT_REPORTING -run -m1000000 ${model})

set(model ${CMAKE_CURRENT_SOURCE_DIR}/end_of_marking.pml)
model_test(EndOfMarking "errors: 0" ${SPIN} -run -m1000000 ${model})
foreach(bug PLANT_NO_SEATS PLANT_NO_FLUSH PLANT_NO_BARRIER)
  model_test(Finds${bug} "assertion violated" ${SPIN} -D${bug} -run -m1000000 ${model})
endforeach()
