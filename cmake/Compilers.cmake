# Stops at once if the C++ compiler is too old, and names it.

block()
  set(oldest_GNU 12)
  set(oldest_Clang 19)
  set(oldest "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  if(oldest AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS oldest)
    message(FATAL_ERROR "Jackdaw needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, or later. ${CMAKE_CXX_COMPILER} is "
                        "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}: name another with -DCMAKE_CXX_COMPILER.")
  endif()
endblock()
