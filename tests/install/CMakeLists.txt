# `packages`, `fetched` and `aarch64` take longer, and .ci/run calls them.
add_test(NAME Install.WorksFromAnotherPrefix COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed ${PROJECT_BINARY_DIR})
add_test(NAME Configure.NamesWhatIsTooOld COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/too-old)
add_test(NAME Manual.MatchesTheExamplesHeadersAndOptions COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual)

# The check builds these itself. Here they get the project's warnings, and a command for clang-tidy.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
add_library(install_host OBJECT host.c)
target_link_libraries(install_host PRIVATE Jackdaw::gc)
add_library(install_scenarios OBJECT scenarios.cpp)
target_link_libraries(install_scenarios PRIVATE gc_model)
