# Each case runs on the emulator, and again on the device if there is one: offload_tests --gtest_filter='*/cuda'.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
jackdaw_test(offload_tests
  SOURCES auto_test.cpp failure_test.cpp marking_test.cpp mirror_test.cpp property_test.cpp support.cpp
  LIBRARIES gc_support jackdaw_parts)
